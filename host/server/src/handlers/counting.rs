// SPDX-License-Identifier: BSD-3-Clause
//! Record and query, one event or a batch.

use bytes::Bytes;
use hyper::body::Incoming;
use velocity_engine::{Answer, Failure, FailureCode, Mode};

use super::Call;
use crate::problem::Problem;
use crate::reply::{Json, Response, size_hint, write_answer};
use crate::request::{self, IDEMPOTENCY_KEY, Share};

pub(crate) async fn one(call: &Call<'_>, mode: Mode, body: Incoming) -> Result<Response, Problem> {
    let header_key = request::header(&call.head.headers, &IDEMPOTENCY_KEY)?;
    let mut share = call.tenant.room.share();
    let body = read_body(call, &mut share, body).await?;
    let text = request::text_of(&body);
    let mut event = request::parse_event(&text, &call.namespace.settings().limits)?;
    if let Some(key) = header_key
        && *event.idempotency_key.get_or_insert(key.into()) != *key
    {
        return Err(Problem::invalid(
            IDEMPOTENCY_KEY.label,
            "differs from the body's 'idempotencyKey'",
        ));
    }

    let answer = call.namespace.answer(mode, &event, call.deadline).await?;
    let mut json = Json::with_capacity(size_hint(&answer));
    write_result(&mut json, &answer, mode, call)?;
    Ok(json.into_response())
}

pub(crate) async fn batch(
    call: &Call<'_>,
    mode: Mode,
    body: Incoming,
) -> Result<Response, Problem> {
    if request::header(&call.head.headers, &IDEMPOTENCY_KEY)?.is_some() {
        let rule = "does not apply to a batch; give each event its own 'idempotencyKey'";
        return Err(Problem::invalid(IDEMPOTENCY_KEY.label, rule));
    }
    let mut share = call.tenant.room.share();
    let body = read_body(call, &mut share, body).await?;
    let text = request::text_of(&body);
    let list = if mode == Mode::Record { "events" } else { "queries" };
    let entries = request::parse_batch(&text, list, &call.namespace.settings().limits)?;
    let events: Vec<_> = entries.iter().flatten().collect();
    let answers = call.namespace.answer_batch(mode, &events, call.deadline).await?;

    let outage = outage(answers.iter().flatten());
    let mut json = Json::with_capacity(answers.iter().flatten().map(size_hint).sum());
    json.raw(if outage.is_some() { r#""results":["# } else { r#"{"results":["# });
    let mut answers = answers.into_iter();
    for entry in entries {
        let written = entry.and_then(|_| {
            let answer = answers.next().expect("the engine has a result for each event")?;
            write_result(&mut json, &answer, mode, call)
        });
        if let Err(problem) = written {
            problem.write(json.raw(r#"{"problem":"#));
            json.raw("}");
        }
        json.raw(",");
    }
    json.close("]");
    if let Some(failure) = outage {
        return Err(Problem::from(&failure).with_members(json));
    }
    json.raw("}");
    Ok(json.into_response())
}

fn read_body(
    call: &Call<'_>,
    share: &mut Share<'_>,
    body: Incoming,
) -> impl Future<Output = Result<Bytes, Problem>> {
    let deadline = call.deadline.or(call.namespace.settings().default_deadline);
    request::read_body(share, body, call.settings.max_body_bytes, deadline)
}

/// Writes the answer, unless it amounts to a problem, which then carries its features.
fn write_result(
    json: &mut Json,
    answer: &Answer,
    mode: Mode,
    call: &Call<'_>,
) -> Result<(), Problem> {
    let mut tally = call.tenant.metrics.count_event(answer.matched());
    let mut write = |json: &mut Json| {
        write_answer(json, answer, mode, &call.tenant.fragments, |feature| tally.add(feature));
    };
    if let Some(failure) = answer.failure() {
        let mut members = Json::default();
        write(&mut members);
        return Err(Problem::from(&failure).with_members(members));
    }
    write(json.raw("{"));
    json.raw("}");
    Ok(())
}

/// The failure that stands for a batch in which no backend answered for any valid event.
fn outage<'a>(answers: impl Iterator<Item = &'a Answer>) -> Option<Failure> {
    let failures: Vec<_> = answers.map(Answer::failure).collect::<Option<_>>()?;
    let gravest = failures.into_iter().max_by_key(|failure| failure.code)?;
    (gravest.code != FailureCode::IdempotencyConflict).then_some(gravest)
}
