//! The subcommands, one to a file.

mod check;
mod completions;
mod count;
mod dev;
mod init;
mod serve;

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
    /// Print a script that completes this command in a shell
    Completions(completions::Completions),
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(dev) => dev.run().await,
            Self::Init(init) => init.run(),
            Self::Serve(serve) => serve.run().await,
            Self::Check(check) => check.run().await,
            Self::Record(record) => record.run().await,
            Self::Query(query) => query.run().await,
            Self::Completions(completions) => completions.run(),
        }
    }
}
