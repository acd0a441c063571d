// SPDX-License-Identifier: BSD-3-Clause
//! Purges, and the audit log that shows them.

use hyper::body::Incoming;
use serde::Serialize;
use serde_json::Value;
use velocity_engine::{AuditEntry, AuditFilter, Erasure};

use super::Call;
use crate::problem::Problem;
use crate::reply::{Json, Response};
use crate::request::{self, PurgeRequest};

const DEFAULT_PAGE_ENTRIES: usize = 100;
const MAX_PAGE_ENTRIES: usize = 1_000;

pub(crate) async fn purge(call: &Call<'_>, body: Incoming) -> Result<Response, Problem> {
    #[derive(Serialize)]
    struct Reply {
        verified: bool,
        #[serde(flatten)]
        erasure: Erasure,
    }
    let body = call.read_unhurried(body).await?;
    let text = request::text_of(&body);
    let asked = PurgeRequest::parse(&text, &call.namespace.settings().limits)?;
    let erasure = call.namespace.purge(call.key_name, asked.scope()).await?;
    Ok(Json::of(&Reply { verified: true, erasure }).into_response())
}

pub(crate) async fn audit(call: &Call<'_>) -> Result<Response, Problem> {
    #[derive(Serialize)]
    struct Reply {
        entries: Vec<AuditEntry>,
        #[serde(skip_serializing_if = "Option::is_none")]
        next: Option<String>,
    }
    let uri = &call.head.uri;
    let actions = "must be features, import, seed, export or purge";
    let filter = AuditFilter {
        action: request::parsed(uri, "action", actions, |text| {
            serde_json::from_value(Value::from(text.to_ascii_lowercase())).ok()
        })?,
        key: request::parameter(uri, "key").map(String::from),
        subject_hash: request::parameter(uri, "subjectHash").map(String::from),
        since: request::time(uri, "since")?,
        until: request::time(uri, "until")?,
        below: request::parsed(uri, "cursor", "must be a page's 'next'", |text| text.parse().ok())?,
    };
    let limits = format!("must be a whole number from 1 to {MAX_PAGE_ENTRIES}");
    let limit = request::parsed(uri, "limit", &limits, |text| {
        text.parse().ok().filter(|limit| (1..=MAX_PAGE_ENTRIES).contains(limit))
    })?;
    let page = call.namespace.audit_log(&filter, limit.unwrap_or(DEFAULT_PAGE_ENTRIES)).await?;
    let next = page.next.map(|id| id.to_string());
    Ok(Json::of(&Reply { entries: page.entries, next }).into_response())
}
