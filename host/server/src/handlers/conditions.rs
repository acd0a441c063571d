// SPDX-License-Identifier: BSD-3-Clause
//! Entity tags, and the requests that are conditional on them.

use http::header::{ETAG, IF_MATCH, IF_NONE_MATCH};
use http::{HeaderMap, HeaderName, StatusCode};

use crate::reply::Response;

/// The versions that a change may replace, if the caller says.
pub(super) fn expected_versions(headers: &HeaderMap) -> Option<Vec<String>> {
    let expected: Vec<_> = items(headers, IF_MATCH).map(version_in).map(String::from).collect();
    (headers.contains_key(IF_MATCH) && expected != ["*"]).then_some(expected)
}

/// The reply to a caller who holds this version already.
pub(crate) fn not_modified(headers: &HeaderMap, version: &str) -> Option<Response> {
    let is_held = |held: &str| held == "*" || version_in(held) == version;
    items(headers, IF_NONE_MATCH).any(is_held).then(|| {
        let mut response = Response::default();
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        response
    })
}

pub(crate) fn tagged(mut response: Response, version: &str) -> Response {
    response.headers_mut().extend(format!("\"{version}\"").parse().ok().map(|tag| (ETAG, tag)));
    response
}

/// Proxies that compress a reply weaken its tag, and people leave out the quotes.
fn version_in(tag: &str) -> &str {
    tag.trim_start_matches("W/").trim_matches('"')
}

/// The entries of a header that holds a list.
pub(super) fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}
