// SPDX-License-Identifier: BSD-3-Clause
//! Calls participants over HTTP. Their addresses come only from the configuration.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use serde_json::json;
use url::Url;
use velocity_gate::{Callback, Participants};
use velocity_sandbox::Trust;

use super::views;
use crate::request::IDEMPOTENCY_KEY;

/// A service that helps to produce snapshots.
#[derive(Clone)]
pub struct Participant {
    /// What policies call it.
    pub name: String,
    /// The callback's name is added to its path.
    pub url: Url,
    /// The only namespaces whose resources may name it.
    pub namespaces: BTreeSet<String>,
    /// Sent with every callback, so that it can tell them from anybody else's requests.
    pub authorization: Option<HeaderValue>,
    /// Who may vouch for its certificate.
    pub trust: Arc<Trust>,
}

/// One namespace's participants.
pub(super) struct Callbacks {
    namespace: String,
    by_name: HashMap<String, (Participant, HttpClient)>,
}

/// It follows no redirects and uses no proxy.
type HttpClient = Client<HttpsConnector<HttpConnector>, Full<Bytes>>;

impl Callbacks {
    pub(super) fn new(namespace: &str, all: &[Participant]) -> Self {
        let allowed = all.iter().filter(|each| each.namespaces.contains(namespace));
        let by_name = allowed.map(|each| (each.name.clone(), (each.clone(), client(&each.trust))));
        Self { namespace: namespace.to_owned(), by_name: by_name.collect() }
    }

    fn request(&self, to: &Participant, callback: &Callback) -> http::Result<Request<Full<Bytes>>> {
        let (phase, session) = (callback.phase.name(), callback.session);
        let body = json!({
            "action": phase,
            "participant": to.name,
            "namespace": self.namespace,
            "resource": callback.resource,
            "sessionId": session.to_string(),
            "fencingToken": callback.token.to_string(),
            "version": callback.version.to_string(),
            "expiresAt": views::time(callback.expires_at),
        });
        let mut request =
            Request::post(format!("{}/{phase}", to.url.as_str().trim_end_matches('/')))
                .header(CONTENT_TYPE, "application/json")
                .header(IDEMPOTENCY_KEY.label, format!("{session}-{}-{phase}", to.name));
        if let Some(authorization) = &to.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        request.body(body.to_string().into())
    }
}

impl Participants for Callbacks {
    fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    fn call(&self, name: &str, callback: &Callback) -> BoxFuture<'static, Result<(), String>> {
        let sent = self.by_name.get(name).map(|(participant, client)| {
            self.request(participant, callback).map(|request| client.request(request))
        });
        Box::pin(async move {
            let sent = sent.ok_or("is no longer in the server's configuration")?;
            let sent = sent.map_err(|error| format!("cannot be called: {error}"))?;
            match sent.await.map(|response| response.status()) {
                Ok(status) if status.is_success() => Ok(()),
                Ok(status) => Err(format!("answered {status}")),
                Err(error) => Err(format!("could not be reached: {}", root_cause(&error))),
            }
        })
    }
}

/// Callbacks are rare, so no connection is kept that might have gone stale by the next.
fn client(trust: &Trust) -> HttpClient {
    let tls = HttpsConnectorBuilder::new().with_tls_config((*trust.client_config()).clone());
    let connector = tls.https_or_http().enable_http1().build();
    Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build(connector)
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a dyn Error {
    error.source().map_or(error, root_cause)
}
