// SPDX-License-Identifier: BSD-3-Clause
//! A request through `wasi:http`.

use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, OutgoingRequest, RequestOptions, Scheme, http_error_code};
use wasip2::io::streams::StreamError;

use crate::Outcome;

pub(crate) fn get(scheme: &str, authority: &str, timeout_ms: u64) -> Outcome {
    let request = OutgoingRequest::new(Fields::new());
    request
        .set_scheme(Some(&if scheme == "https" { Scheme::Https } else { Scheme::Http }))
        .unwrap();
    request.set_authority(Some(authority)).unwrap();
    request.set_path_with_query(Some("/")).unwrap();
    let options = RequestOptions::new();
    options.set_first_byte_timeout(Some(timeout_ms * 1_000_000)).unwrap();
    options.set_between_bytes_timeout(Some(timeout_ms * 1_000_000)).unwrap();

    let pending = outgoing_handler::handle(request, Some(options))?;
    pending.subscribe().block();
    let response = pending.get().unwrap().unwrap()?;
    let body = response.consume().unwrap();
    let stream = body.stream().unwrap();
    let mut bytes = Vec::new();
    loop {
        match stream.blocking_read(4096) {
            Ok(part) => bytes.extend(part),
            Err(StreamError::Closed) => return Ok(String::from_utf8(bytes)?),
            Err(StreamError::LastOperationFailed(error)) => {
                return Err(http_error_code(&error).unwrap().into());
            }
        }
    }
}
