// SPDX-License-Identifier: BSD-3-Clause
//! `/metrics`, on a listener of its own, so that a full API does not hide its own numbers.

use std::convert::Infallible;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::{Method, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::problem::{Code, Problem};
use crate::reply::{self, Response};
use crate::server::accept;

const MAX_CONNECTIONS: usize = 32;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(10);

/// Answers `GET /metrics` in the OpenMetrics text format, with no key, until it is dropped.
pub async fn serve_metrics(listener: TcpListener, registry: Registry) {
    let streams = stream::unfold((), |()| async { Some((accept(&listener).await, ())) });
    streams.for_each_concurrent(MAX_CONNECTIONS, |stream| scrape(stream, &registry)).await;
}

async fn scrape(stream: TcpStream, registry: &Registry) {
    let service =
        service_fn(|request| async move { Ok::<_, Infallible>(page(&request, registry)) });
    let connection =
        http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    // A scrape that fails is the scraper's to report.
    let _ = timeout(SCRAPE_TIMEOUT, connection).await;
}

fn page(request: &Request<Incoming>, registry: &Registry) -> Response {
    let path = request.uri().path();
    if path != "/metrics" {
        return Problem::new(Code::NotFound, "this listener has only /metrics").into_response(path);
    }
    if ![Method::GET, Method::HEAD].contains(request.method()) {
        return Problem::method_not_allowed("GET").into_response(path);
    }
    let mut page = String::new();
    text::encode(&mut page, registry).expect("writing to a string does not fail");
    reply::ok("application/openmetrics-text; version=1.0.0; charset=utf-8", page.into_bytes())
}
