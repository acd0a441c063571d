// SPDX-License-Identifier: BSD-3-Clause
//! `write`, `read` and `recover`. Standard output is left to the command.

use std::ffi::OsString;

use serde_json::{Value, json};

use super::job::Job;
use super::lease::{Base, Lease, Terms};
use super::{Resource, text};
use crate::client::Client;

#[derive(clap::Args)]
pub(super) struct Write {
    resource: String,
    /// Begin only if this is the active version, or `none`; by default, any will do
    #[arg(long, value_name = "VERSION", value_parser = version_or_none)]
    base_version: Option<Value>,
    #[command(flatten)]
    terms: Terms,
    /// It finds VELOCITY_VERSION and VELOCITY_FENCING_TOKEN in its environment
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub(super) struct Read {
    resource: String,
    #[command(flatten)]
    terms: Terms,
    /// It finds VELOCITY_VERSION and VELOCITY_FENCING_TOKEN in its environment
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub(super) struct Recover {
    resource: String,
    /// What the data holds, once the command has succeeded
    resolution: Resolution,
    #[command(flatten)]
    terms: Terms,
    /// Repairs the data; VELOCITY_VERSION is the uncertain version
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Resolution {
    /// The active version, as before the uncertain write
    RestorePrevious,
    /// All of the uncertain write
    AcceptWrite,
}

fn version_or_none(text: &str) -> Result<Value, &'static str> {
    match text.parse::<u64>() {
        Ok(version) => Ok(version.to_string().into()),
        Err(_) if text == "none" => Ok(Value::Null),
        Err(_) => Err("write a version's number, or none"),
    }
}

impl Write {
    pub(super) async fn run(self, client: &Client) -> anyhow::Result<()> {
        let resource = Resource { client, name: &self.resource };
        let base = self.base_version.map_or(Base::WhicheverIsActive, Base::Stated);
        let lease = self.terms.begin(resource, "writes", base).await?;
        let (name, version) = (resource.name, text(&lease.grant, "version"));
        let job = match Job::start(&self.command, &lease) {
            Ok(job) => job,
            Err(error) => return Err(lease.give_up("abort", error).await),
        };
        if let Err(error) = job.finish(&lease).await {
            let advice = format!("version {version} of {name} needs `velocity gate recover`");
            return Err(lease.give_up("uncertain", error.context(advice)).await);
        }
        lease.end("complete", &json!({})).await?;
        eprintln!("{name}: version {version} is active");
        Ok(())
    }
}

impl Read {
    /// It succeeds only if the gate confirms that the lease held to the end.
    pub(super) async fn run(self, client: &Client) -> anyhow::Result<()> {
        let resource = Resource { client, name: &self.resource };
        let lease = self.terms.begin(resource, "reads", Base::Unstated).await?;
        run_or_abort(&self.command, &lease).await?;
        lease.end("complete", &json!({})).await.map(drop)
    }
}

impl Recover {
    pub(super) async fn run(self, client: &Client) -> anyhow::Result<()> {
        let resource = Resource { client, name: &self.resource };
        let lease = self.terms.begin(resource, "recoveries", Base::Unstated).await?;
        run_or_abort(&self.command, &lease).await?;
        let (resolution, fate) = match self.resolution {
            Resolution::RestorePrevious => ("RESTORE_PREVIOUS", "is discarded"),
            Resolution::AcceptWrite => ("ACCEPT_WRITE", "is active"),
        };
        lease.end("resolve", &json!({"resolution": resolution})).await?;
        eprintln!("{}: version {} {fate}", resource.name, text(&lease.grant, "version"));
        Ok(())
    }
}

/// Runs the command, if there is one.
pub(super) async fn run_or_abort(command: &[OsString], lease: &Lease<'_>) -> anyhow::Result<()> {
    if !command.is_empty()
        && let Err(error) = async { Job::start(command, lease)?.finish(lease).await }.await
    {
        return Err(lease.give_up("abort", error).await);
    }
    Ok(())
}
