// SPDX-License-Identifier: BSD-3-Clause
//! A body of any size, read a chunk at a time.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::time::timeout;

use super::body::{cut_short, too_large};
use crate::problem::{Code, Problem};

/// The client is read only as fast as chunks are asked for, so memory stays flat.
pub(crate) struct Upload {
    body: Incoming,
    idle_timeout: Duration,
    max_bytes: u64,
    received_bytes: u64,
}

impl Upload {
    pub(crate) fn new(body: Incoming, idle_timeout: Duration) -> Self {
        Self { body, idle_timeout, max_bytes: u64::MAX, received_bytes: 0 }
    }

    /// Refuses a larger body: at once if it states its length, and otherwise as it passes the limit.
    pub(crate) fn at_most(self, max_bytes: u64) -> Result<Self, Problem> {
        if self.body.size_hint().lower() > max_bytes {
            return Err(too_large(max_bytes));
        }
        Ok(Self { max_bytes, ..self })
    }

    /// The next chunk. `None` means that the whole body has arrived: one that is cut is an error.
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>, Problem> {
        loop {
            let Ok(frame) = timeout(self.idle_timeout, self.body.frame()).await else {
                let detail = format!("nothing of the body arrived for {:?}", self.idle_timeout);
                return Err(Problem::new(Code::DeadlineExceeded, detail));
            };
            let Some(frame) = frame else { return Ok(None) };
            let Ok(chunk) = frame.map_err(cut_short)?.into_data() else { continue };
            self.received_bytes += chunk.len() as u64;
            if self.received_bytes > self.max_bytes {
                return Err(too_large(self.max_bytes));
            }
            return Ok(Some(chunk));
        }
    }
}
