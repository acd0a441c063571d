// SPDX-License-Identifier: BSD-3-Clause
//! `velocity features`.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use hyper::Method;
use serde_json::Value;

use crate::client::output::{self, items, text};
use crate::client::{Client, ClientOptions, Input, Output, Problem};

#[derive(clap::Args)]
pub(crate) struct Features {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    server: ClientOptions,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the definitions as a feature file
    Get {
        /// An earlier version; `velocity audit --action features` lists them
        #[arg(long)]
        version: Option<String>,
    },
    /// Replace all of the definitions
    Put {
        /// A feature file, or - for standard input
        file: PathBuf,
        /// Refuse unless this is still the version in service
        #[arg(long, value_name = "VERSION")]
        if_match: Option<String>,
    },
    /// Show what a file would change and which counts would start afresh, and change nothing
    Diff {
        /// A feature file, or - for standard input
        file: PathBuf,
    },
}

impl Features {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.server
            .run(async |client| match self.action {
                Action::Get { version } => get(client, version).await,
                Action::Put { file, if_match } => put(client, &file, if_match, false).await,
                Action::Diff { file } => put(client, &file, None, true).await,
            })
            .await
    }
}

async fn get(client: &Client, version: Option<String>) -> anyhow::Result<()> {
    let call = client.call(Method::GET, &["features"]).parameter("version", version);
    if client.prints_json {
        return Ok(output::json(&call.send_for_json().await?)?);
    }
    let reply = call.header("Accept", Some("application/yaml")).send().await?;
    if let Some(tag) = reply.header("etag") {
        output::line(&format!("# version {}", tag.trim_matches('"')))?;
    }
    let mut out = Output::create(Path::new("-"))?;
    reply.save(&mut out, |_| {}).await?;
    out.finish()
}

async fn put(
    client: &Client,
    file: &Path,
    if_match: Option<String>,
    is_dry_run: bool,
) -> anyhow::Result<()> {
    let call = client
        .call(Method::PUT, &["features"])
        .parameter("dryRun", is_dry_run.then_some(true))
        .header("If-Match", if_match.map(|version| format!("\"{}\"", version.trim_matches('"'))))
        .bytes("application/yaml", Input::open(file)?.read(velocity_document::MAX_DOCUMENT_BYTES)?);
    let reply = call.send_for_json().await.map_err(|error| {
        let mistakes =
            Problem::behind(&error).map_or(&[][..], |found| items(&found.json["errors"]));
        if mistakes.is_empty() || client.prints_json {
            return error;
        }
        mistakes.iter().for_each(|mistake| eprintln!("{}", located(file, mistake)));
        anyhow!("the features are invalid, so nothing was changed")
    })?;
    Ok(client.show(&reply, changes)?)
}

/// As `velocity check` writes it, where editors look for the file and the line.
fn located(file: &Path, mistake: &Value) -> String {
    let place = format!("{}:{}:{}", file.display(), mistake["line"], mistake["column"]);
    let parts = [place, text(&mistake["path"]), text(&mistake["message"])];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

fn changes(reply: &Value) -> String {
    let (previous, version) = (text(&reply["previous"]), text(&reply["version"]));
    let changes = items(&reply["changes"]);
    if changes.is_empty() {
        return format!("Nothing differs from version {version}.");
    }
    let rows = changes.iter().map(|change| {
        let [feature, kind, fresh, dropped] =
            ["feature", "change", "freshWindows", "droppedWindows"].map(|name| text(&change[name]));
        [feature, kind.to_lowercase(), fresh, dropped]
    });
    let table = output::table(["FEATURE", "CHANGE", "STARTS AFRESH", "DROPS"], rows);
    let verb = if reply["dryRun"] == true { "would replace" } else { "has replaced" };
    format!("{table}\n\nVersion {version} {verb} {previous}.")
}
