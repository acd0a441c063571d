// SPDX-License-Identifier: BSD-3-Clause
//! `wasi:http`: requests to granted endpoints, over a pool of connections for each instance.

mod body;
mod connector;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::TokioTimer;
use tokio::sync::watch;
use wasmtime_wasi_http::p2::bindings::http::types::ErrorCode;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use self::body::TimedBody;
use self::connector::{CONNECT_TIMEOUT, Connector};
use super::log::{self, Level};
use crate::Settings;
use crate::guest::GuestState;
use crate::net::{DialError, Dialer};

/// Shorter than the idle timeouts of common servers, so that they seldom close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// Each request that a guest holds open keeps about this much of its body in the host's memory.
const BODY_CHUNK_BYTES: usize = 64 << 10;

impl WasiHttpView for GuestState {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView {
            hooks: &mut self.http_client,
            table: &mut self.resources,
            ctx: &mut self.http,
        }
    }
}

pub(crate) struct HttpClient {
    pool: Client<Connector, WasiBody>,
    settings: Arc<Settings>,
    _instance_lives: watch::Sender<()>,
}

impl HttpClient {
    pub(crate) fn new(dialer: Dialer) -> Self {
        let (lives, ended) = watch::channel(());
        let settings = dialer.settings.clone();
        let pool = Client::builder(UntilInstanceEnds(ended))
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(Connector(dialer));
        Self { pool, settings, _instance_lives: lives }
    }
}

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Exchange = Box<dyn Future<Output = Result<(Response<WasiBody>, Completion), Error>> + Send>;

impl WasiHttpHooks for HttpClient {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Exchange {
        let (pool, settings) = (self.pool.clone(), self.settings.clone());
        let options = options.unwrap_or_default();
        let call_time = settings.limits().call_time;
        // The pool does not say when it has connected or sent the body, so one wait covers all of that.
        let head_timeout = options.first_byte_timeout.map_or(Duration::MAX, |first_byte| {
            first_byte.saturating_add(options.connect_timeout.unwrap_or_default())
        });
        Box::new(async move {
            let head = CONNECT_TIMEOUT
                .scope(options.connect_timeout.unwrap_or(call_time), pool.request(request));
            let head = tokio::time::timeout(head_timeout, head).await;
            let response = head
                .map_err(|_| Error::ConnectionReadTimeout)?
                .map_err(|error| explain(&settings, &error))?;
            let response = response
                .map(|body| TimedBody::new(body, options.between_bytes_timeout).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Completion))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BODY_CHUNK_BYTES
    }

    /// The default would write to the host's log, past the backend's cap.
    fn p2_error_from_hyper(&mut self, _: &hyper::Error) -> ErrorCode {
        ErrorCode::HttpResponseIncomplete
    }
}

/// `wasi:http`'s errors carry no text, so the cause goes to the log.
fn explain(settings: &Settings, error: &legacy::Error) -> Error {
    let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<DialError>()) else {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        log::write(settings, Level::Warn, &format!("an HTTP exchange failed: {cause}"));
        return Error::ConnectionTerminated;
    };
    log::write(settings, Level::Warn, &cause.to_string());
    match cause {
        DialError::NotAHost => Error::HttpRequestUriInvalid,
        DialError::Denied(_) => Error::HttpRequestDenied,
        DialError::TooMany(_) => Error::ConnectionLimitReached,
        DialError::Resolve(..) => Error::DestinationNotFound,
        DialError::Connect(..) => Error::ConnectionRefused,
        DialError::Tls(..) => Error::TlsProtocolError,
        DialError::TimedOut(_) => Error::ConnectionTimeout,
    }
}

/// Runs the pool's tasks, which own its sockets, no longer than the instance.
#[derive(Clone)]
struct UntilInstanceEnds(watch::Receiver<()>);

impl<Task: Future<Output = ()> + Send + 'static> hyper::rt::Executor<Task> for UntilInstanceEnds {
    fn execute(&self, task: Task) {
        let mut ended = self.0.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = task => {}
                _ = ended.changed() => {}
            }
        });
    }
}
