// SPDX-License-Identifier: BSD-3-Clause
//! The way of one request: route, authenticate, authorise, handle.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use foldhash::HashMap;
use http::header::CONNECTION;
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Request, Version};
use hyper::body::{Body, Incoming};
use velocity_document::quoted;
use velocity_engine::{Engine, Namespace};

use crate::auth::{Authenticator, Principal, Role};
use crate::gate::Gates;
use crate::handlers::{self, Call};
use crate::metrics::{NamespaceMetrics, Problems};
use crate::problem::{Code, Problem};
use crate::reply::{FragmentCache, Response};
use crate::request::{self, Room};
use crate::routes::{self, Operation, Public};
use crate::settings::ServerSettings;

pub(crate) struct Api {
    pub(crate) engine: Arc<Engine>,
    authenticator: Arc<dyn Authenticator>,
    pub(crate) settings: ServerSettings,
    pub(crate) gates: Gates,
    /// By namespace.
    pub(crate) tenants: HashMap<String, Tenant>,
    /// Of requests that reached no namespace.
    pub(crate) refusals: Problems,
    is_stopping: AtomicBool,
}

/// What the server keeps for one namespace.
pub(crate) struct Tenant {
    pub(crate) fragments: FragmentCache,
    pub(crate) metrics: NamespaceMetrics,
    pub(crate) room: Room,
}

impl Api {
    pub(crate) fn new(
        engine: Arc<Engine>,
        authenticator: Arc<dyn Authenticator>,
        settings: ServerSettings,
    ) -> Self {
        let backends = engine.backends();
        let tenant = |namespace: &Namespace| Tenant {
            fragments: FragmentCache::new(namespace.features()),
            metrics: NamespaceMetrics::new(backends.keys().cloned()),
            room: Room::new(settings.max_namespace_bytes.max(settings.max_body_bytes)),
        };
        Self {
            tenants: engine.namespaces().map(|each| (each.name().into(), tenant(each))).collect(),
            engine,
            authenticator,
            settings,
            gates: Gates::default(),
            refusals: Problems::default(),
            is_stopping: AtomicBool::new(false),
        }
    }

    /// From now on the server is not ready, and each reply ends its connection.
    pub(crate) fn begin_to_stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub(crate) async fn respond(&self, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let result = match routes::split_namespace(head.uri.path()) {
            Some((namespace, path)) => self.in_namespace(namespace, path, &head, body).await,
            None => self.in_public(&head),
        };
        let mut response = result.unwrap_or_else(|problem| problem.into_response(head.uri.path()));
        if self.is_stopping.load(Ordering::Relaxed) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    fn in_public(&self, head: &Parts) -> Result<Response, Problem> {
        let found = routes::find(routes::PUBLIC, &head.method, head.uri.path());
        match found.inspect_err(|problem| self.note_refusal(problem))?.1 {
            Public::Health => Ok(handlers::health()),
            Public::Readiness if self.is_stopping.load(Ordering::Relaxed) => {
                Err(Problem::new(Code::Unavailable, "the server is stopping"))
            }
            Public::Readiness => handlers::readiness(&self.engine),
            Public::OpenApi => Ok(handlers::open_api()),
            Public::Reference => Ok(crate::reference::page()),
        }
    }

    async fn in_namespace(
        &self,
        namespace: &str,
        path: &str,
        head: &Parts,
        body: Incoming,
    ) -> Result<Response, Problem> {
        let started = Instant::now();
        let refused = |problem: &Problem| self.note_refusal(problem);
        let (route, (role, operation)) =
            routes::find(routes::NAMESPACED, &head.method, path).inspect_err(refused)?;
        let (principal, namespace) =
            self.authorise(&head.headers, namespace, role).inspect_err(refused)?;
        let tenant = &self.tenants[namespace.name()];

        let result = async {
            request::check_parameters(&head.uri, operation.parameters())?;
            let call = Call {
                head,
                deadline: request::deadline(&head.headers, self.settings.max_deadline)?,
                key_name: &principal.name,
                namespace,
                tenant,
                settings: &self.settings,
            };
            fit_to(head.version, self.dispatch(&call, operation, body).await?)
        }
        .await;

        let (problem, duration) = (result.as_ref().err().map(Problem::code), started.elapsed());
        tenant.metrics.count_request(route, problem, duration);
        // Neither the path nor a problem's detail is logged, since both can hold the caller's text.
        tracing::debug!(
            namespace = namespace.name(),
            key = principal.name,
            method = head.method.as_str(),
            route = routes::NAMESPACED[route].path,
            code = problem.map_or("OK", Code::name),
            duration_us = duration.as_micros() as u64,
            "answered"
        );
        result
    }

    async fn dispatch(
        &self,
        call: &Call<'_>,
        operation: Operation,
        body: Incoming,
    ) -> Result<Response, Problem> {
        match operation {
            Operation::One(mode) => handlers::one(call, mode, body).await,
            Operation::Batch(mode) => handlers::batch(call, mode, body).await,
            Operation::Capabilities => Ok(handlers::capabilities(&self.engine)),
            // Boxed, so that the future of every request to count stays small.
            Operation::Features => Box::pin(handlers::features(call)).await,
            Operation::ReplaceFeatures => Box::pin(handlers::replace_features(call, body)).await,
            Operation::Import => Box::pin(handlers::import(call, body)).await,
            Operation::Seed => Box::pin(handlers::seed(call, body)).await,
            Operation::Export => Box::pin(handlers::export(call)).await,
            Operation::Purge => Box::pin(handlers::purge(call, body)).await,
            Operation::Audit => Box::pin(handlers::audit(call)).await,
            Operation::Gate(operation) => Box::pin(self.gates.respond(call, operation, body)).await,
        }
    }

    fn note_refusal(&self, problem: &Problem) {
        self.refusals.count(problem.code());
        tracing::debug!(code = problem.code().name(), "refused");
    }

    /// Whether a namespace exists is told only to a caller who may use it.
    fn authorise(
        &self,
        headers: &HeaderMap,
        namespace: &str,
        role: Role,
    ) -> Result<(Arc<Principal>, &Namespace), Problem> {
        let principal = self.authenticator.authenticate(headers).ok_or_else(|| {
            Problem::new(
                Code::Unauthenticated,
                "send a valid key in X-API-Key or Authorization: Bearer",
            )
        })?;
        if !principal.namespaces.contains(namespace) {
            let detail =
                format!("key '{}' is not for namespace {}", principal.name, quoted(namespace));
            return Err(Problem::new(Code::Forbidden, detail));
        }
        if !principal.roles.iter().any(|held| held.covers(role)) {
            let detail = format!("key '{}' lacks the role '{role}'", principal.name);
            return Err(Problem::new(Code::Forbidden, detail));
        }
        let namespace = self.engine.namespace(namespace).ok_or_else(|| {
            let detail = format!("namespace {} is not configured", quoted(namespace));
            Problem::new(Code::UnknownNamespace, detail)
        })?;
        Ok((principal, namespace))
    }
}

/// HTTP/1.0 ends a body of unknown length by closing, just as a failure would.
fn fit_to(version: Version, response: Response) -> Result<Response, Problem> {
    if version < Version::HTTP_11 && response.body().size_hint().exact().is_none() {
        return Err(Problem::new(Code::Validation, "this reply is streamed, which takes HTTP/1.1"));
    }
    Ok(response)
}
