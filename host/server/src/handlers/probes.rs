// SPDX-License-Identifier: BSD-3-Clause
//! Liveness and readiness.

use serde_json::json;
use velocity_engine::{Engine, Trouble};

use crate::problem::{Code, Problem};
use crate::reply::{Json, Response};

pub(crate) fn health() -> Response {
    Json::of(&json!({"status": "ALIVE"})).into_response()
}

/// Anybody may ask, so namespaces' names and stores' own words are left to the log.
pub(crate) fn readiness(engine: &Engine) -> Result<Response, Problem> {
    let readiness = engine.readiness();
    let alike = |a: &Trouble, b: &Trouble| a.backend == b.backend && a.cause == b.cause;
    let reasons: Vec<_> = readiness.troubles.chunk_by(alike).map(reason).collect();
    if !readiness.is_ready() {
        return Err(Problem::new(Code::Unavailable, reasons.join("; ")));
    }
    let status = if reasons.is_empty() { "READY" } else { "DEGRADED" };
    Ok(Json::of(&json!({"status": status, "reasons": reasons})).into_response())
}

fn reason(alike: &[Trouble]) -> String {
    let Trouble { backend, cause, .. } = &alike[0];
    let plural = if alike.len() == 1 { "" } else { "s" };
    format!("backend '{backend}' cannot serve {} namespace{plural}: {cause}", alike.len())
}
