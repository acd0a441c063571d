// SPDX-License-Identifier: BSD-3-Clause
//! The API reference: one page that draws `/openapi.json`, and loads nothing else.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderValue;
use http::header::CONTENT_SECURITY_POLICY;
use sha2::{Digest, Sha256};

use crate::reply::{self, Response};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("schemas.js"),
    include_str!("trial.js"),
    include_str!("page.js"),
);

/// People type their keys into the page, so it may run only its own code and call only this server.
static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         connect-src 'self'; form-action 'none'; frame-ancestors 'none'; base-uri 'none'"
    );
    policy.try_into().expect("base64 is visible ASCII")
});

pub(crate) fn page() -> Response {
    let html = format!(include_str!("page.html"), style = STYLE, script = SCRIPT);
    let mut response = reply::ok("text/html; charset=utf-8", html.into_bytes());
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, POLICY.clone());
    response
}
