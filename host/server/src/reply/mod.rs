//! Writes replies.

mod answer;
mod fragments;
mod json;
mod timestamp;

use std::io::Cursor;

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use http_body_util::Full;

pub(crate) use answer::{size_hint, write_answer};
pub(crate) use fragments::FragmentCache;
pub(crate) use json::Json;

/// A cursor hands hyper the buffer as it is, where `Bytes` would allocate to share it.
pub(crate) type Response = http::Response<Full<Cursor<Vec<u8>>>>;

pub(crate) fn ok(content_type: &'static str, body: Vec<u8>) -> Response {
    let mut response = Response::new(Full::new(Cursor::new(body)));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
