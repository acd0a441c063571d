//! The way of one request: route, authenticate, authorise, handle.

use std::sync::Arc;

use foldhash::HashMap;
use http::{HeaderMap, Request, Version};
use hyper::body::{Body, Incoming};
use velocity_document::quoted;
use velocity_engine::{Engine, Namespace};

use crate::auth::{Authenticator, Role};
use crate::handlers::{self, Call};
use crate::problem::{Code, Problem};
use crate::reply::{FragmentCache, Response};
use crate::request;
use crate::routes::{self, Operation, Public};
use crate::settings::ServerSettings;

pub(crate) struct Api {
    engine: Arc<Engine>,
    authenticator: Arc<dyn Authenticator>,
    pub(crate) settings: ServerSettings,
    /// By namespace.
    fragments: HashMap<String, FragmentCache>,
}

impl Api {
    pub(crate) fn new(
        engine: Arc<Engine>,
        authenticator: Arc<dyn Authenticator>,
        settings: ServerSettings,
    ) -> Self {
        let cache = |namespace: &Namespace| {
            (namespace.name().to_owned(), FragmentCache::new(namespace.features()))
        };
        let fragments = engine.namespaces().map(cache).collect();
        Self { engine, authenticator, settings, fragments }
    }

    pub(crate) async fn respond(&self, request: Request<Incoming>) -> Response {
        let version = request.version();
        match self.dispatch(request).await {
            // HTTP/1.0 ends such a body by closing, just as a failure would.
            Ok(response)
                if version < Version::HTTP_11 && response.body().size_hint().exact().is_none() =>
            {
                Problem::new(Code::Validation, "this reply is streamed, which takes HTTP/1.1")
                    .into_response()
            }
            Ok(response) => response,
            Err(problem) => problem.into_response(),
        }
    }

    async fn dispatch(&self, request: Request<Incoming>) -> Result<Response, Problem> {
        let (head, body) = request.into_parts();
        let Some((namespace, path)) = routes::split_namespace(head.uri.path()) else {
            return match routes::find(routes::PUBLIC, &head.method, head.uri.path())? {
                Public::Health => Ok(handlers::health()),
                Public::Readiness => handlers::readiness(&self.engine),
                Public::OpenApi => Ok(handlers::open_api()),
                Public::Reference => Ok(crate::reference::page()),
            };
        };
        let (role, operation) = routes::find(routes::NAMESPACED, &head.method, path)?;
        let namespace = self.authorise(&head.headers, namespace, role)?;
        request::check_parameters(&head.uri, operation.parameters())?;
        let call = Call {
            head: &head,
            deadline: request::deadline(&head.headers, self.settings.max_deadline)?,
            namespace,
            fragments: &self.fragments[namespace.name()],
            settings: &self.settings,
        };
        match operation {
            Operation::One(mode) => handlers::one(&call, mode, body).await,
            Operation::Batch(mode) => handlers::batch(&call, mode, body).await,
            Operation::Capabilities => Ok(handlers::capabilities(&self.engine)),
            Operation::Features => handlers::features(&call),
        }
    }

    /// Whether a namespace exists is told only to a caller who may use it.
    fn authorise(
        &self,
        headers: &HeaderMap,
        namespace: &str,
        role: Role,
    ) -> Result<&Namespace, Problem> {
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
        if !principal.roles.contains(&role) {
            let detail = format!("key '{}' lacks the role '{role}'", principal.name);
            return Err(Problem::new(Code::Forbidden, detail));
        }
        self.engine.namespace(namespace).ok_or_else(|| {
            let detail = format!("namespace {} is not configured", quoted(namespace));
            Problem::new(Code::UnknownNamespace, detail)
        })
    }
}
