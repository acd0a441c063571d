// SPDX-License-Identifier: BSD-3-Clause
//! `snapshot push`, `pull` and `show`.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use hyper::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use velocity_gate::{MediaType, NAME_RULE, is_name};

use super::lease::{Base, Lease, Terms};
use super::sessions::run_or_abort;
use super::{Resource, text};
use crate::client::{Client, Input, Output, output};
use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub(super) enum Snapshot {
    /// Publish files as the active version's snapshot
    Push(Push),
    /// Download a snapshot's components into a directory, and verify them
    Pull(Pull),
    /// List a snapshot's components
    Show(Choice),
}

#[derive(clap::Args)]
pub(super) struct Push {
    resource: String,
    /// The components; without NAME, each has its file's name
    #[arg(value_name = "[NAME=]FILE", value_parser = Part::parse)]
    parts: Vec<Part>,
    /// The version that the files hold, if they exist already
    #[arg(long, value_name = "VERSION")]
    base_version: Option<u64>,
    #[command(flatten)]
    terms: Terms,
    /// Writes the files, while the gate watches for writers
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Clone)]
struct Part {
    name: String,
    path: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct Choice {
    resource: String,
    /// A version's number, `current` for the active one, or `latest`, which may be stale
    #[arg(long, default_value = "current")]
    version: String,
}

#[derive(clap::Args)]
pub(super) struct Pull {
    #[command(flatten)]
    choice: Choice,
    /// Gets a file for each component; none is replaced until all have been verified
    directory: PathBuf,
}

impl Snapshot {
    pub(super) async fn run(self, client: &Client) -> anyhow::Result<()> {
        let snapshot = match self {
            Self::Push(push) => push.run(client).await?,
            Self::Pull(pull) => pull.run(client).await?,
            Self::Show(choice) => choice.manifest(client).await?,
        };
        Ok(client.show(&snapshot, describe)?)
    }
}

impl Push {
    async fn run(self, client: &Client) -> anyhow::Result<Value> {
        let resource = Resource { client, name: &self.resource };
        let status = resource.status().await?;
        let has_participants = !output::items(&status["policy"]["participants"]).is_empty();
        self.check(has_participants).map_err(|error| Exit::Usage.because(error))?;
        let base = self.base_version.map(|version| Base::Stated(version.to_string().into()));
        let mut lease =
            self.terms.begin(resource, "snapshots", base.unwrap_or(Base::Unstated)).await?;
        lease.is_renewable = !has_participants;
        run_or_abort(&self.command, &lease).await?;
        let uploads = async {
            for part in &self.parts {
                part.upload(&lease)
                    .await
                    .with_context(|| format!("cannot upload {}", part.name))?;
            }
            anyhow::Ok(())
        };
        let published = async {
            lease.hold(uploads).await?;
            lease.end("complete", &json!({})).await
        };
        match published.await {
            Err(error) => Err(lease.give_up("abort", error).await),
            session => session,
        }
    }

    fn check(&self, has_participants: bool) -> anyhow::Result<()> {
        ensure!(has_participants || !self.parts.is_empty(), "name the files to publish");
        let mut names = HashSet::new();
        for Part { name, .. } in &self.parts {
            ensure!(names.insert(name), "two files would be the component {name}; write NAME=FILE");
        }
        ensure!(
            self.parts.is_empty() || self.base_version.is_some() || !self.command.is_empty(),
            "a write may have come since the files were made; say which version they hold with \
             --base-version, or give the command that makes them after --"
        );
        Ok(())
    }
}

impl Part {
    fn parse(argument: &str) -> Result<Self, String> {
        let named = argument.split_once('=').filter(|(name, _)| !name.contains('/'));
        let file_name = argument.rsplit('/').next().unwrap_or_default();
        match named.unwrap_or((file_name, argument)) {
            (name, path) if is_name(name) => Ok(Self { name: name.to_owned(), path: path.into() }),
            _ => Err(format!("a component's name {NAME_RULE}; write NAME=FILE")),
        }
    }

    async fn upload(&self, lease: &Lease<'_>) -> anyhow::Result<()> {
        let media_type = match self.path.extension().and_then(OsStr::to_str) {
            Some("json") => MediaType::Json,
            Some("ndjson" | "jsonl") => MediaType::Ndjson,
            _ => MediaType::OctetStream,
        };
        let path = self.path.clone();
        // Off this task, which must go on renewing the lease.
        let hashed = tokio::task::spawn_blocking(move || {
            let mut input = Input::open(&path)?;
            anyhow::Ok((input.sha256()?, input))
        });
        let (sha256, input) = hashed.await??;
        let call = lease.call(Method::PUT, &["components", &self.name]);
        let call = call.header("X-Checksum-SHA256", Some(sha256)).upload(media_type.name(), input);
        call.send().await.map(drop)
    }
}

impl Choice {
    async fn manifest(&self, client: &Client) -> anyhow::Result<Value> {
        let resource = Resource { client, name: &self.resource };
        resource.call(Method::GET, &["snapshots", &self.version]).send_for_json().await
    }
}

impl Pull {
    async fn run(self, client: &Client) -> anyhow::Result<Value> {
        let Self { choice, directory } = self;
        let manifest = choice.manifest(client).await?;
        let resource = Resource { client, name: &choice.resource };
        std::fs::create_dir_all(&directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        let mut verified = Vec::new();
        for component in output::items(&manifest["components"]) {
            let name = text(component, "name");
            ensure!(is_name(name), "the server names a component {name:?}, which is no safe name");
            let path = ["snapshots", text(&manifest, "version"), "components", name];
            let (mut file, mut hasher) = (Output::create(&directory.join(name))?, Sha256::new());
            let reply = resource.call(Method::GET, &path).send().await?;
            reply.save(&mut file, |chunk| hasher.update(chunk)).await?;
            let is_intact = hex::encode(hasher.finalize()) == text(component, "sha256");
            ensure!(is_intact, "{name} was damaged on its way, so no file was replaced");
            verified.push(file);
        }
        verified.into_iter().try_for_each(Output::finish)?;
        Ok(manifest)
    }
}

/// A manifest, or the session that published it.
fn describe(snapshot: &Value) -> String {
    let shown = |member: &str| output::text(&snapshot[member]);
    let mut heading = format!("Snapshot of version {}", shown("version"));
    if snapshot["stale"] == true {
        heading += &format!(", which is stale: version {} is active", shown("activeVersion"));
    }
    let rows = output::items(&snapshot["components"]).iter().map(|component| {
        ["name", "length", "contentType", "sha256"].map(|member| output::text(&component[member]))
    });
    format!("{heading}\n{}", output::table(["COMPONENT", "BYTES", "TYPE", "SHA-256"], rows))
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn check(files: [&str; 2]) -> anyhow::Result<()> {
        let words = ["push", "catalogue", "--base-version", "1"].into_iter().chain(files);
        let matches = Push::augment_args(Command::new("push")).try_get_matches_from(words)?;
        Push::from_arg_matches(&matches)?.check(false)
    }

    #[test]
    fn two_files_cannot_share_a_component() {
        let refusal = check(["eu/prices.json", "us/prices.json"]).unwrap_err();
        assert!(refusal.to_string().contains("the component prices.json"), "{refusal}");
        check(["eu=eu/prices.json", "us/prices.json"]).unwrap();
    }
}
