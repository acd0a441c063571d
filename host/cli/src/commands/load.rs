// SPDX-License-Identifier: BSD-3-Clause
//! `velocity import` and `velocity seed`.

use std::path::PathBuf;

use anyhow::anyhow;
use hyper::Method;
use serde_json::Value;

use crate::client::output::{self, items, text};
use crate::client::{Client, ClientOptions, Input, Problem};
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Import {
    /// Events as NDJSON, a JSON array or YAML, or - for standard input
    file: PathBuf,
    /// Count events that have a timestamp as if they happened now
    #[arg(long)]
    count_as_now: bool,
    /// Goes on with an earlier import of a file that has been edited [default: from the content]
    #[arg(long, value_name = "ID")]
    import_id: Option<String>,
    #[command(flatten)]
    server: ClientOptions,
}

#[derive(clap::Args)]
pub(crate) struct Seed {
    /// Buckets or an export, as NDJSON, or - for standard input
    file: PathBuf,
    /// Seed this backend, not each feature's own
    #[arg(long)]
    backend: Option<String>,
    /// History is whole from this time, such as 2027-01-01T00:00:00Z, which clears `partial`
    #[arg(long, value_name = "TIME")]
    complete_since: Option<String>,
    /// The features whose history is whole [default: those in the file]
    #[arg(long, requires = "complete_since")]
    features: Option<String>,
    /// What the backend holds for an export's subjects came after the export, so add to it
    #[arg(long)]
    add_to_recorded: bool,
    #[command(flatten)]
    server: ClientOptions,
}

impl Import {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.server
            .run(async |client| {
                let mut input = Input::open(&self.file)?;
                let id = self.import_id.map_or_else(|| input.sha256_of_text(), Ok)?;
                let call = client
                    .call(Method::POST, &["import"])
                    .parameter("importId", Some(&id))
                    .parameter("countAsNow", self.count_as_now.then_some(true))
                    .upload("application/octet-stream", input);
                let counts = ["accepted", "duplicates", "rejected", "unmatched"];
                let reply = call.send_for_json().await;
                let was_refused = (reply.as_ref().err().and_then(Problem::behind))
                    .is_some_and(|problem| problem.json.get("accepted").is_none());
                conclude(client, reply, &counts).inspect_err(|_| {
                    if !was_refused {
                        eprintln!(
                            "The same file is safe to import again, unless a backend keeps no \
                             idempotency keys, as s3 does not. If you edit it, keep each event in \
                             its position and pass --import-id {}",
                            crate::sample::shell_word(&id)
                        );
                    }
                })
            })
            .await
    }
}

impl Seed {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.server
            .run(async |client| {
                let call = client
                    .call(Method::POST, &["seed"])
                    .parameter("backend", self.backend)
                    .parameter("completeSince", self.complete_since)
                    .parameter("features", self.features)
                    .parameter("addToRecorded", self.add_to_recorded.then_some(true))
                    .upload("application/x-ndjson", Input::open(&self.file)?.streamed_if_empty());
                conclude(client, call.send_for_json().await, &["accepted", "expired", "rejected"])
            })
            .await
    }
}

/// Shows how far the work came, and fails unless all of it was taken.
fn conclude(client: &Client, reply: anyhow::Result<Value>, counts: &[&str]) -> anyhow::Result<()> {
    let reply = client.show_report(reply, "accepted", |report| summary(report, counts))?;
    if reply["rejected"] == 0 && items(&reply["unmovable"]).is_empty() {
        return Ok(());
    }
    Err(Exit::Partial.because(anyhow!("a part of the input was not taken")))
}

fn summary(report: &Value, counts: &[&str]) -> String {
    let mut parts = Vec::new();
    let rejects = items(&report["rejects"]);
    if !rejects.is_empty() {
        let row = |reject: &Value| ["position", "line", "detail"].map(|name| text(&reject[name]));
        parts
            .push(output::table(["POSITION", "LINE", "REJECTED BECAUSE"], rejects.iter().map(row)));
    }
    if report["rejected"].as_u64() > Some(rejects.len() as u64) {
        parts.push(format!("Only the first {} rejects are listed.", rejects.len()));
    }
    parts.extend(items(&report["unmovable"]).iter().map(unmovable));
    if !items(&report["complete"]).is_empty() {
        parts.push(format!("Completeness marks were set for {}.", text(&report["complete"])));
    }
    if report["keysIgnored"].as_u64() > Some(0) {
        parts.push("A backend keeps no idempotency keys, so another run would count again.".into());
    }
    let counts: Vec<_> = counts.iter().map(|name| format!("{} {name}", report[name])).collect();
    parts.push(counts.join(", "));
    parts.join("\n")
}

pub(super) fn unmovable(entry: &Value) -> String {
    format!("{} cannot move: {}", text(&entry["feature"]), text(&entry["reason"]))
}
