// SPDX-License-Identifier: BSD-3-Clause
//! Components on their way in and out.

use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{CONTENT_ENCODING, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderMap, HeaderValue, StatusCode};
use hyper::body::{Body, Incoming};
use velocity_gate::{Error, MediaType, Offer, Sha256};

use super::handlers::{Asked, reply};
use super::views;
use crate::handlers::{not_modified, tagged};
use crate::problem::{Code, Problem};
use crate::reply::{self, Response};
use crate::request::{self, Header, Upload};

/// A store's chunk is sent in pieces, so that a slow client shows its progress.
const PIECE_BYTES: usize = 256 << 10;

static CHECKSUM: Header = Header::new("x-checksum-sha256", "X-Checksum-SHA256");
static ENCODING: Header = Header::new("content-encoding", "Content-Encoding");
static MEDIA_TYPE: Header = Header::new("content-type", "Content-Type");

pub(super) async fn upload(asked: &Asked<'_>, body: Incoming) -> Result<Response, Problem> {
    let headers = &asked.http.head.headers;
    let length = body.size_hint().exact().ok_or_else(|| {
        let code = Code::Gate("LENGTH_REQUIRED", StatusCode::LENGTH_REQUIRED);
        Problem::new(code, "a component needs a Content-Length")
    })?;
    let offer = Offer {
        token: asked.token()?,
        length,
        sha256: checksum(headers)?,
        media_type: media_type(headers)?,
        encoding: request::header(headers, &ENCODING)?.map(str::to_ascii_lowercase),
        resource: asked.call.resource.to_owned(),
        idempotency_key: asked.call.idempotency_key.map(str::to_owned),
        session: asked.session()?,
        name: asked.component.to_owned(),
    };
    let upload = Upload::new(body, asked.http.settings.upload_timeout);
    let frames = stream::try_unfold(upload, |mut upload| async move {
        match upload.next().await {
            Err(problem) if problem.code() == Code::DeadlineExceeded => Err(Error::Stalled),
            // The gate tells a body that was cut from a whole one by its length.
            frame => Ok(frame.ok().flatten().map(|bytes| (bytes, upload))),
        }
    });
    let answer = asked.gate.upload(offer, frames.boxed()).await?;
    reply(answer, |component| (StatusCode::CREATED, views::component(&component)))
}

pub(super) async fn download(asked: &Asked<'_>) -> Result<Response, Problem> {
    let version = asked.item.parse().map_err(|_| {
        let rule = "must be a number, so that two downloads cannot straddle a publication";
        Problem::invalid("version", rule)
    })?;
    let component = asked.gate.component(asked.call, version, asked.component).await?;
    let identity = component.identity.clone();
    let tag = hex::encode(identity.sha256);
    let mut response = if let Some(unchanged) = not_modified(&asked.http.head.headers, &tag) {
        unchanged
    } else {
        let pieces = asked.gate.download(component).await?.map_err(Problem::from).map_ok(|chunk| {
            stream::iter((0..chunk.len()).step_by(PIECE_BYTES))
                .map(move |start| Ok(chunk.slice(start..chunk.len().min(start + PIECE_BYTES))))
        });
        let (media_type, length) = (identity.media_type.name(), Some(identity.length));
        reply::streamed(media_type, length, pieces.try_flatten()).await?
    };
    let headers = response.headers_mut();
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let encoding = identity.encoding.and_then(|encoding| encoding.try_into().ok());
    headers.extend(encoding.map(|encoding: HeaderValue| (CONTENT_ENCODING, encoding)));
    Ok(tagged(response, &tag))
}

fn checksum(headers: &HeaderMap) -> Result<Option<Sha256>, Problem> {
    let malformed = |_| Problem::invalid(CHECKSUM.label, "must be 64 hex characters");
    request::header(headers, &CHECKSUM)?.map(hex::FromHex::from_hex).transpose().map_err(malformed)
}

/// Parameters such as `charset` are no part of a component's identity, and are not kept.
fn media_type(headers: &HeaderMap) -> Result<MediaType, Problem> {
    let Some(given) = request::header(headers, &MEDIA_TYPE)? else {
        return Ok(MediaType::OctetStream);
    };
    let essence = given.split(';').next().unwrap_or_default().trim();
    MediaType::ALL.into_iter().find(|each| each.name().eq_ignore_ascii_case(essence)).ok_or_else(
        || {
            let code = Code::Gate("UNSUPPORTED_MEDIA_TYPE", StatusCode::UNSUPPORTED_MEDIA_TYPE);
            let allowed = MediaType::ALL.map(MediaType::name).join(", ");
            Problem::new(code, format!("a component's type is one of {allowed}"))
                .at(MEDIA_TYPE.label)
        },
    )
}
