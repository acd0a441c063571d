// SPDX-License-Identifier: BSD-3-Clause
//! The subcommands, one to a file.

mod audit;
mod backend;
mod check;
mod completions;
mod count;
mod dev;
mod export;
mod features;
mod gate;
mod init;
mod load;
mod purge;
mod serve;

use std::num::NonZeroUsize;

/// What `init` writes, and what `serve` and `check` read unless they are told otherwise.
const CONFIG_FILE: &str = "velocity.yaml";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve from memory on loopback, with a fresh key, to try things out
    Dev(dev::Dev),
    /// Write a configuration, a feature file, a secret and a first key
    Init(init::Init),
    /// Run the service until SIGTERM or SIGINT
    Serve(serve::Serve),
    /// Validate a configuration and its features, without reaching any store
    Check(check::Check),
    /// Record an event, and show its velocities
    Record(count::Record),
    /// Show a subject's velocities, and count nothing
    Query(count::Query),
    /// Read, compare or replace a namespace's features
    Features(features::Features),
    /// Count a file of events now; it is safe to run again
    Import(load::Import),
    /// Load past buckets, or an export
    Seed(load::Seed),
    /// Write all of a namespace's counts, in the form that seed takes
    Export(export::Export),
    /// Erase a subject or a whole namespace, and verify it
    Purge(purge::Purge),
    /// List purges, seeds, imports, exports and changes to features, newest first
    Audit(audit::Audit),
    /// Write or examine a backend component
    #[command(subcommand)]
    Backend(backend::Backend),
    /// Coordinate writes, live reads and snapshots through the Version Gate
    Gate(gate::Gate),
    /// Print a script that completes this command in a shell
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn threads(&self) -> Option<NonZeroUsize> {
        if let Self::Serve(serve) = self { serve.threads } else { None }
    }

    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(dev) => dev.run().await,
            Self::Init(init) => init.run(),
            Self::Serve(serve) => serve.run().await,
            Self::Check(check) => check.run().await,
            Self::Record(record) => record.run().await,
            Self::Query(query) => query.run().await,
            Self::Features(features) => features.run().await,
            Self::Import(import) => import.run().await,
            Self::Seed(seed) => seed.run().await,
            Self::Export(export) => export.run().await,
            Self::Purge(purge) => purge.run().await,
            Self::Audit(audit) => audit.run().await,
            Self::Backend(backend) => backend.run().await,
            Self::Gate(gate) => gate.run().await,
            Self::Completions(completions) => completions.run(),
        }
    }
}
