// SPDX-License-Identifier: BSD-3-Clause
//! Gives the HTTP pool its connections, through the same grants as `tcp`.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use http::uri::Scheme;
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::TokioIo;

use crate::net::{DialError, Dialer, Stream};

tokio::task_local! {
    /// Set around each request, since the pool passes a connector nothing but the URI.
    pub(super) static CONNECT_TIMEOUT: Duration;
}

#[derive(Clone)]
pub(super) struct Connector(pub(super) Dialer);

impl tower_service::Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = DialError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, DialError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), DialError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let dialer = self.0.clone();
        // The pool may finish connecting in the background, after the request has found another link.
        let timeout = CONNECT_TIMEOUT.try_get().unwrap_or(dialer.settings.limits().call_time);
        Box::pin(async move {
            let is_plain = uri.scheme() == Some(&Scheme::HTTP);
            let port = uri.port_u16().unwrap_or(if is_plain { 80 } else { 443 });
            let granted = dialer.authorize(uri.host().ok_or(DialError::NotAHost)?, port)?;
            let connect = async {
                let stream = dialer.dial(&granted).await?;
                Ok(if is_plain { stream } else { Box::new(dialer.secure(&granted, stream).await?) })
            };
            let connected = tokio::time::timeout(timeout, connect).await;
            connected.map_err(|_| DialError::TimedOut(granted.endpoint()))?.map(TokioIo::new)
        })
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}
