// SPDX-License-Identifier: BSD-3-Clause
//! Writes replies.

mod answer;
mod body;
mod fragments;
mod json;
pub(crate) mod timestamp;

use bytes::Bytes;
use futures_util::Stream;
use http::HeaderValue;
use http::header::CONTENT_TYPE;

pub(crate) use answer::{size_hint, write_answer};
pub(crate) use body::Body;
pub(crate) use fragments::FragmentCache;
pub(crate) use json::Json;

use crate::problem::Problem;

pub(crate) type Response = http::Response<Body>;

pub(crate) fn ok(content_type: &'static str, body: Vec<u8>) -> Response {
    with_body(content_type, Body::Whole(body))
}

/// A reply whose chunks are made only as fast as the client takes them.
///
/// A failure before the first chunk is returned. A later one, or a total other than `length`, cuts
/// the connection before the body is whole. An empty chunk sends nothing, but counts as progress.
pub(crate) async fn streamed(
    content_type: &'static str,
    length: Option<u64>,
    chunks: impl Stream<Item = Result<Bytes, Problem>> + Send + 'static,
) -> Result<Response, Problem> {
    Ok(with_body(content_type, Body::streamed(length, chunks).await?))
}

fn with_body(content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
