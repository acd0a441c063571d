// SPDX-License-Identifier: BSD-3-Clause
//! Collects a body, within its limit and its deadline.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::time::{Instant, timeout_at};

use super::Share;
use crate::problem::{Code, Problem};

/// The body counts against its namespace for as long as `share` is held.
pub(crate) async fn read_body(
    share: &mut Share<'_>,
    mut body: Incoming,
    max_bytes: usize,
    deadline: Instant,
) -> Result<Bytes, Problem> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_large(max_bytes as u64));
    }
    share.grow_to(body.size_hint().lower() as usize)?;
    // Memory grows with what arrives, not with what `Content-Length` promises.
    let mut collected = Vec::new();
    while let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| too_slow())? {
        let Ok(chunk) = frame.map_err(cut_short)?.into_data() else { continue };
        if collected.len() + chunk.len() > max_bytes {
            return Err(too_large(max_bytes as u64));
        }
        share.grow_to(collected.len() + chunk.len())?;
        if collected.is_empty() && body.is_end_stream() {
            return Ok(chunk);
        }
        collected.extend_from_slice(&chunk);
    }
    Ok(collected.into())
}

pub(super) fn cut_short(_: hyper::Error) -> Problem {
    Problem::invalid("body", "is cut short or wrongly framed")
}

pub(super) fn too_large(max_bytes: u64) -> Problem {
    Problem::new(Code::TooLarge, format!("the body has more than {max_bytes} bytes")).at("body")
}

fn too_slow() -> Problem {
    let detail = "the body did not arrive before the deadline, so nothing was written";
    Problem::new(Code::DeadlineExceeded, detail)
}
