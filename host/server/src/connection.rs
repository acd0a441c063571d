// SPDX-License-Identifier: BSD-3-Clause
//! One client's connection: its task, and the handle by which the server watches it.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsAcceptor;

use crate::api::Api;
use crate::reply::Body;

const MAX_HEADER_BYTES: usize = 32 << 10;

/// Closing a socket with unread input resets it, and a client that is still sending a refused
/// body would lose the refusal. So the rest is read and dropped, for this long at most.
const LINGER: Duration = Duration::from_secs(2);

/// How long a drain waits for a request that may be on its way over a connection that seems idle.
const LAST_CALL: Duration = Duration::from_secs(1);

/// Goes up as a request begins and as its reply is ready, so it is odd while one is under way.
#[derive(Default)]
struct Steps(AtomicU64);

impl Steps {
    fn advance(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    /// Shows that a streamed reply is moving.
    fn stir(&self) {
        self.0.fetch_add(2, Ordering::Relaxed);
    }
}

pub(crate) struct Connection {
    task: AbortHandle,
    /// Dropping it asks the task to finish its request and close.
    keep_open: Option<oneshot::Sender<Infallible>>,
    steps: Arc<Steps>,
    steps_seen: u64,
    unchanged_since: Instant,
}

impl Connection {
    pub(crate) fn spawn(
        stream: TcpStream,
        tls: Option<TlsAcceptor>,
        api: Arc<Api>,
        tasks: &mut JoinSet<()>,
    ) -> Self {
        let (keep_open, draining) = oneshot::channel();
        let steps = Arc::<Steps>::default();
        let task = tasks.spawn(serve(stream, tls, api, steps.clone(), draining));
        Self {
            task,
            keep_open: Some(keep_open),
            steps,
            steps_seen: 0,
            unchanged_since: Instant::now(),
        }
    }

    pub(crate) fn id(&self) -> Id {
        self.task.id()
    }

    pub(crate) fn drain(&mut self) {
        self.keep_open = None;
    }

    /// A request that is under way is left to its deadline.
    pub(crate) fn cut_off_if_stalled(
        &mut self,
        now: Instant,
        header_timeout: Duration,
        idle_timeout: Duration,
    ) {
        let steps = self.steps.0.load(Ordering::Relaxed);
        if steps != self.steps_seen {
            (self.steps_seen, self.unchanged_since) = (steps, now);
        }
        let patience = if steps == 0 { header_timeout } else { idle_timeout };
        if steps.is_multiple_of(2) && now - self.unchanged_since >= patience {
            self.task.abort();
        }
    }
}

async fn serve(
    mut stream: TcpStream,
    tls: Option<TlsAcceptor>,
    api: Arc<Api>,
    steps: Arc<Steps>,
    draining: oneshot::Receiver<Infallible>,
) {
    if stream.set_nodelay(true).is_err() {
        return;
    }
    let may_be_sending = match tls {
        None => exchange(&mut stream, &api, &steps, draining).await,
        // Boxed, so that plain connections do not carry the room for it.
        Some(tls) => {
            Box::pin(async {
                let secured = tls.accept(&mut stream).await;
                match secured.inspect_err(|error| tracing::debug!(%error, "no TLS handshake")) {
                    Ok(secured) => exchange(secured, &api, &steps, draining).await,
                    Err(_) => false,
                }
            })
            .await
        }
    };
    if may_be_sending {
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
}

/// Serves requests until the connection ends. Tells whether the client may still be sending.
///
/// Errors here are the client's own, such as a reset, and hyper has answered those that it can.
async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    api: &Api,
    steps: &Arc<Steps>,
    draining: oneshot::Receiver<Infallible>,
) -> bool {
    let service = service_fn(|request| async move {
        steps.advance();
        let mut response = api.respond(request).await;
        steps.advance();
        if matches!(response.body(), Body::Streamed { .. }) {
            let steps = steps.clone();
            response = response.map(|body| body.watched(move || steps.stir()));
        }
        Ok::<_, Infallible>(response)
    });
    let mut builder = http1::Builder::new();
    // With `half_close`, a client that hangs up does not interrupt its request.
    builder.half_close(true).header_read_timeout(None).max_header_size(MAX_HEADER_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = connection.as_mut() => true,
        _ = draining => {
            if timeout(LAST_CALL, connection.as_mut()).await.is_ok() {
                return true;
            }
            let is_answering = !steps.0.load(Ordering::Relaxed).is_multiple_of(2);
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
            is_answering
        }
    }
}
