// SPDX-License-Identifier: BSD-3-Clause
//! `velocity backend`.

mod inspect;
mod new;

#[derive(clap::Subcommand)]
pub(crate) enum Backend {
    /// Start a backend in Rust, as a project that builds and passes velocity-tck
    New(new::New),
    /// Show what a component exports, imports and declares, without reaching any store
    Inspect(inspect::Inspect),
}

impl Backend {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::New(new) => new.run(),
            Self::Inspect(inspect) => inspect.run().await,
        }
    }
}
