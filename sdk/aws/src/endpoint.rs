// SPDX-License-Identifier: BSD-3-Clause
//! Where requests go.

use std::fmt;
use std::str::FromStr;

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Text as one segment of a path or one value of a query, encoded as signatures require.
pub fn escape(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

/// An `http` or `https` URL.
#[derive(Debug, Clone)]
pub(crate) struct Endpoint {
    pub(crate) is_tls: bool,
    /// Without the scheme's own port, which the `Host` header, and so the signature, leaves out.
    pub(crate) authority: String,
    /// The path and the query.
    pub(crate) target: String,
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        const MALFORMED: &str = "expected a URL that starts with https:// or http://";
        let uri: Uri = url.trim().parse().map_err(|_| MALFORMED)?;
        let (is_tls, usual_port) = match uri.scheme_str() {
            Some("https") => (true, ":443"),
            Some("http") => (false, ":80"),
            _ => return Err(MALFORMED),
        };
        let authority = uri.authority().ok_or(MALFORMED)?.as_str().to_ascii_lowercase();
        if authority.contains('@') {
            return Err("keys go into `accessKeyId` and `secretAccessKey`, not into the URL");
        }
        let authority = authority.strip_suffix(usual_port).unwrap_or(&authority).to_owned();
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self { is_tls, authority, target: format!("{}{query}", uri.path()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_split_as_it_will_be_signed() {
        for (url, authority, target) in [
            ("https://S3.example.com:443", "s3.example.com", "/"),
            ("http://127.0.0.1:8080/v1/keys?role=a", "127.0.0.1:8080", "/v1/keys?role=a"),
            ("http://[::1]:443/", "[::1]:443", "/"),
        ] {
            let endpoint: Endpoint = url.parse().unwrap();
            assert_eq!((&*endpoint.authority, &*endpoint.target), (authority, target));
        }
        for url in ["s3://bucket", "example.com", "https://key:secret@example.com", ""] {
            assert!(url.parse::<Endpoint>().is_err(), "{url}");
        }
    }
}
