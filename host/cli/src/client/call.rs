// SPDX-License-Identifier: BSD-3-Clause
//! One request, from its parts to its reply's head.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use anyhow::{Context, anyhow};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::Method;
use hyper::body::Bytes;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::Value;
use url::Position;

use super::connect::connect;
use super::reply::Reply;
use super::{Client, Input};
use crate::exit::Exit;

/// Longer than the longest deadline that a server grants, so that its own verdict comes first.
const PATIENCE: Duration = Duration::from_secs(90);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) type Body = UnsyncBoxBody<Bytes, io::Error>;

#[must_use]
pub(crate) struct Call<'a> {
    client: &'a Client,
    target: String,
    head: hyper::http::request::Builder,
    body: Body,
    patience: Duration,
}

impl<'a> Call<'a> {
    pub(super) fn new(client: &'a Client, method: Method, segments: &[&str]) -> Self {
        let mut target = format!("{}/v1", client.url.path().trim_end_matches('/'));
        for segment in [client.namespace.as_str()].iter().chain(segments) {
            target += &format!("/{}", escaped(segment));
        }
        let head = hyper::Request::builder()
            .method(method)
            .header(HOST, &client.url[Position::BeforeHost..Position::AfterPort])
            .header("x-api-key", &client.key);
        Self { client, target, head, body: Body::default(), patience: PATIENCE }
    }

    /// Adds a query parameter, if it has a value.
    pub(crate) fn parameter(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            let separator = if self.target.contains('?') { '&' } else { '?' };
            self.target += &format!("{separator}{name}={}", escaped(&value.to_string()));
        }
        self
    }

    /// Adds a header, if it has a value.
    pub(crate) fn header(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            self.head = self.head.header(name, value.to_string());
        }
        self
    }

    pub(crate) fn json(self, body: &Value) -> Self {
        self.bytes("application/json", body.to_string().into_bytes())
    }

    pub(crate) fn bytes(mut self, content_type: &str, body: Vec<u8>) -> Self {
        self.body = Full::from(body).map_err(|never| match never {}).boxed_unsync();
        self.header(CONTENT_TYPE.as_str(), Some(content_type))
    }

    /// Streams the body, with a progress bar.
    pub(crate) fn upload(mut self, content_type: &str, input: Input) -> Self {
        let length = input.length();
        self.body = input.into_body();
        self.header(CONTENT_TYPE.as_str(), Some(content_type))
            .header(CONTENT_LENGTH.as_str(), length)
            .patient()
    }

    /// Waits for the reply however long it takes, for work that has no deadline.
    pub(crate) fn patient(self) -> Self {
        Self { patience: Duration::MAX, ..self }
    }

    /// A reply that is no success is an error, with a [`Problem`](super::Problem) behind it.
    pub(crate) async fn send(self) -> anyhow::Result<Reply> {
        let request = self.head.uri(self.target).body(self.body);
        let request = request.context("an option cannot be sent over HTTP")?;
        let mut sender = connect(self.client).await?;
        let unanswered = |reason: anyhow::Error| {
            let context =
                "the server did not answer, so the request may or may not have taken effect";
            Exit::Unavailable.because(reason.context(context))
        };
        match tokio::time::timeout(self.patience, sender.send_request(request)).await {
            Ok(Ok(response)) => Reply::of(response).await,
            Ok(Err(error)) if error.is_user() => Err(error).context("cannot send all of the input"),
            Ok(Err(error)) => Err(unanswered(error.into())),
            Err(_) => Err(unanswered(anyhow!("gave up after {PATIENCE:?}"))),
        }
    }

    /// Sends it, and reads a reply of JSON.
    pub(crate) async fn send_for_json(self) -> anyhow::Result<Value> {
        self.send().await?.json().await
    }
}

fn escaped(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}
