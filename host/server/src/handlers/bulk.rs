// SPDX-License-Identifier: BSD-3-Clause
//! Import, seed and export, which stream.

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use hyper::body::{Body, Incoming};
use serde::Serialize;
use velocity_engine::{Export, Import, ImportOptions, SeedOptions, Seeding};

use super::Call;
use crate::problem::{Code, Problem};
use crate::reply::{self, Json, Response};
use crate::request::{self, Entries, Place, SeedLine};

/// Further rejects are only counted, so that a wholly wrong file costs no memory.
const MAX_LISTED_REJECTS: usize = 1_000;

pub(crate) async fn import(call: &Call<'_>, body: Incoming) -> Result<Response, Problem> {
    let uri = &call.head.uri;
    let options = ImportOptions {
        import_id: request::parameter(uri, "importId").map(String::from),
        count_as_now: request::flag(uri, "countAsNow")?,
    };
    let mut import = call.namespace.import(call.key_name, options).await?;
    let mut rejects = Rejects::default();
    let read = read_events(call, body, &mut import, &mut rejects).await;
    // What came before a break in the body counts, so that the tally covers all up to there.
    let flushed = import.flush(|place| rejects.note_conflict(place)).await;
    let ended = flushed.map_err(Problem::from).and(read);
    let tally = import.finish(ended.as_ref().err().map(Problem::audited)).await;
    rejects.report(&tally, ended)
}

async fn read_events(
    call: &Call<'_>,
    body: Incoming,
    import: &mut Import<'_, Place>,
    rejects: &mut Rejects,
) -> Result<(), Problem> {
    let mut entries = Entries::new(body, call.settings);
    while let Some((place, json)) = entries.next().await? {
        let added = json.and_then(|json| {
            let text = request::text_of(&json);
            let (event, has_timestamp) =
                request::parse_imported(&text, &call.namespace.settings().limits)?;
            Ok(import.add(place.position, &event, has_timestamp, place).map_err(Problem::from))
        });
        rejects.note(place, added.inspect_err(|_| import.note_unreadable()).flatten());
        if import.is_full() {
            import.flush(|place| rejects.note_conflict(place)).await?;
        }
    }
    Ok(())
}

pub(crate) async fn seed(call: &Call<'_>, body: Incoming) -> Result<Response, Problem> {
    let uri = &call.head.uri;
    let options = SeedOptions {
        backend: request::parameter(uri, "backend").map(String::from),
        complete_since: request::time(uri, "completeSince")?,
        features: request::parameter(uri, "features")
            .map(|names| names.split(',').map(String::from).collect()),
        is_streamed: body.size_hint().exact().is_none(),
        add_to_recorded: request::flag(uri, "addToRecorded")?,
    };
    let mut seeding = call.namespace.seed(call.key_name, options).await?;
    let mut rejects = Rejects::default();
    let ended = read_seed(call, body, &mut seeding, &mut rejects).await;
    let tally = seeding.finish(ended.as_ref().err().map(Problem::audited)).await;
    rejects.report(&tally, ended)
}

async fn read_seed(
    call: &Call<'_>,
    body: Incoming,
    seeding: &mut Seeding<'_>,
    rejects: &mut Rejects,
) -> Result<(), Problem> {
    let mut entries = Entries::new(body, call.settings);
    while let Some((place, json)) = entries.next().await? {
        let text;
        let line = match json {
            Ok(json) => {
                text = request::text_of(&json).into_owned();
                request::parse_seed_line(&text, &call.namespace.settings().limits)
            }
            Err(problem) => Err(problem),
        };
        let added = match line.inspect_err(|_| seeding.note_unreadable()) {
            Ok(SeedLine::Bucket(bucket)) => seeding.add_bucket(*bucket).map_err(Problem::from),
            Ok(SeedLine::Exported(line)) => {
                seeding.add_exported(line).await?.map_err(Problem::from)
            }
            Err(problem) => Err(problem),
        };
        rejects.note(place, added);
        if seeding.is_full() {
            seeding.flush().await?;
        }
    }
    Ok(seeding.conclude().await?)
}

pub(crate) async fn export(call: &Call<'_>) -> Result<Response, Problem> {
    let backend = request::parameter(&call.head.uri, "backend");
    let mut export = call.namespace.export(call.key_name, backend.as_deref()).await?;
    let first = export.next_lines().await.map_err(|failure| Problem::from(&failure))?;
    let rest = stream::unfold(export, next_chunks).flat_map(stream::iter);
    // hyper sends what it has only while the stream waits, and drops it on an error.
    let rest = rest.then(|chunk| tokio::task::yield_now().map(|()| chunk));
    let lines = stream::iter(first.map(Ok)).chain(rest).map_ok(Into::into);
    reply::streamed("application/x-ndjson", None, lines).await
}

/// A failure is told in a last line, and then cuts the reply.
async fn next_chunks(mut export: Export) -> Option<(Vec<Result<Vec<u8>, Problem>>, Export)> {
    let chunks = match export.next_lines().await {
        Ok(lines) => vec![Ok(lines?)],
        Err(failure) => {
            let (problem, mut line) = (Problem::from(&failure), Json::default());
            problem.write(line.raw(r#"{"problem":"#));
            line.raw("}\n");
            vec![Ok(line.into_bytes()), Err(problem)]
        }
    };
    Some((chunks, export))
}

#[derive(Default)]
struct Rejects(Vec<(Place, Problem)>);

impl Rejects {
    fn note(&mut self, place: Place, added: Result<(), Problem>) {
        if self.0.len() < MAX_LISTED_REJECTS {
            self.0.extend(added.err().map(|problem| (place, problem)));
        }
    }

    fn note_conflict(&mut self, place: Place) {
        let detail = "its idempotency key was used for other dimensions or another value";
        self.note(place, Err(Problem::new(Code::IdempotencyConflict, detail)));
    }

    /// The tally and the rejects, as the reply or as members of the problem that ended the work.
    fn report(
        mut self,
        tally: &impl Serialize,
        ended: Result<(), Problem>,
    ) -> Result<Response, Problem> {
        self.0.sort_by_key(|(place, _)| *place);
        let mut members = Json::members_of(tally);
        members.raw(r#","rejects":["#);
        for (Place { position, line }, problem) in &self.0 {
            members.raw(r#"{"position":"#).integer((*position).into());
            members.raw(r#","line":"#).integer((*line).into());
            problem.write_cause(&mut members);
            members.raw("},");
        }
        members.close("]");
        if let Err(problem) = ended {
            return Err(problem.with_members(members));
        }
        let mut json = Json::default();
        json.raw("{").append(&members).raw("}");
        Ok(json.into_response())
    }
}
