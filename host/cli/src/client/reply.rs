// SPDX-License-Identifier: BSD-3-Clause
//! What the server answered.

use std::fmt;

use anyhow::Context;
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::{Response, StatusCode};
use serde_json::{Value, json};

use super::{Output, output};
use crate::exit::Exit;

/// The most that is held in memory. What may be larger is saved as it arrives.
const MAX_BYTES: usize = 256 << 20;

/// A success, whose body has not been read yet.
pub(crate) struct Reply(Response<Incoming>);

impl Reply {
    pub(super) async fn of(response: Response<Incoming>) -> anyhow::Result<Self> {
        let (status, reply) = (response.status(), Self(response));
        if status.is_success() {
            return Ok(reply);
        }
        // A proxy in front may answer in its own way.
        let json = reply.json().await.ok().filter(|json| json["code"].is_string());
        let detail = format!("the reply is {status}, and not from Velocity; check --url");
        let json = json.unwrap_or_else(|| json!({"status": status.as_u16(), "detail": detail}));
        let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        Err(if is_passing { Exit::Unavailable } else { Exit::Failed }.because(Problem { json }))
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    pub(crate) async fn json(self) -> anyhow::Result<Value> {
        let body = Limited::new(self.0.into_body(), MAX_BYTES).collect().await;
        let bytes = body.map_err(|error| cut_short(anyhow::Error::from_boxed(error)))?.to_bytes();
        serde_json::from_slice(&bytes).context("the reply is not JSON; check --url")
    }

    /// Streams the body, with a progress bar, and shows each chunk to `inspect`.
    /// [`Output::finish`] is left to the caller, who may have something to check first.
    pub(crate) async fn save(
        self,
        to: &mut Output,
        mut inspect: impl FnMut(&[u8]),
    ) -> anyhow::Result<()> {
        let mut body = self.0.into_body();
        let progress = output::progress(body.size_hint().exact());
        while let Some(frame) = body.frame().await {
            if let Ok(chunk) = frame.map_err(|error| cut_short(error.into()))?.into_data() {
                inspect(&chunk);
                to.write(&chunk)?;
                progress.inc(chunk.len() as u64);
            }
        }
        Ok(())
    }
}

fn cut_short(reason: anyhow::Error) -> anyhow::Error {
    Exit::Unavailable.because(reason.context("the reply was cut short; the server's log tells why"))
}

/// A reply that is no success.
#[derive(Debug, thiserror::Error)]
pub(crate) struct Problem {
    pub(crate) json: Value,
}

impl Problem {
    pub(crate) fn behind(error: &anyhow::Error) -> Option<&Self> {
        Exit::split(error).1.downcast_ref()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.json["detail"].as_str().unwrap_or_default().lines().collect();
        let lines: Vec<_> = lines.into_iter().map(output::printable).collect();
        formatter.write_str(&lines.join("\n"))?;
        match &self.json["code"] {
            Value::Null => Ok(()),
            code => write!(formatter, " ({})", output::text(code)),
        }
    }
}
