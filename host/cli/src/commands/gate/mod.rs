// SPDX-License-Identifier: BSD-3-Clause
//! `velocity gate`.

mod job;
mod lease;
mod resources;
mod sessions;
mod snapshots;

use hyper::Method;
use serde_json::Value;

use crate::client::{Call, Client, ClientOptions};

/// A script would rather wait for a slow store than fail.
const DEADLINE_MS: u32 = 10_000;

#[derive(clap::Args)]
pub(crate) struct Gate {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: ClientOptions,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create a resource, unless it exists with this policy
    Create(resources::Create),
    /// List the resources
    List,
    /// Show a resource's versions, and who blocks whom
    Status { resource: String },
    /// Run a command as the only writer; if it fails, the write is uncertain
    Write(sessions::Write),
    /// Run a command while writers are kept out
    Read(sessions::Read),
    /// Settle an uncertain write, perhaps with a command that repairs the data
    Recover(sessions::Recover),
    /// Publish or fetch a snapshot
    #[command(subcommand)]
    Snapshot(snapshots::Snapshot),
}

/// One resource of one server.
#[derive(Clone, Copy)]
struct Resource<'a> {
    client: &'a Client,
    name: &'a str,
}

impl Gate {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let result = self.server.run(async |client| match self.command {
            Command::Create(create) => create.run(client).await,
            Command::List => resources::list(client).await,
            Command::Status { resource } => resources::status(client, &resource).await,
            Command::Write(write) => write.run(client).await,
            Command::Read(read) => read.run(client).await,
            Command::Recover(recover) => recover.run(client).await,
            Command::Snapshot(snapshot) => snapshot.run(client).await,
        });
        result.await.inspect_err(job::exit_as_failed_command)
    }
}

impl<'a> Resource<'a> {
    fn call(self, method: Method, rest: &[&str]) -> Call<'a> {
        let path = [&["gate", "resources", self.name], rest].concat();
        self.client.call(method, &path).header("X-Deadline-Ms", Some(DEADLINE_MS))
    }

    async fn status(self) -> anyhow::Result<Value> {
        self.call(Method::GET, &[]).send_for_json().await
    }
}

fn text<'a>(reply: &'a Value, member: &str) -> &'a str {
    reply[member].as_str().unwrap_or_default()
}
