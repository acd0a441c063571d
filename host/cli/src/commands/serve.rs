// SPDX-License-Identifier: BSD-3-Clause
//! `velocity serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use tracing::Level;

use super::CONFIG_FILE;
use crate::logging::{self, Format};
use crate::service;
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// The configuration
    #[arg(long, value_name = "FILE", default_value = CONFIG_FILE)]
    config: PathBuf,
    /// How logs are written to standard error
    #[arg(long, value_name = "FORMAT", env = "VELOCITY_LOG_FORMAT", default_value = "plain")]
    log_format: Format,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", env = "VELOCITY_LOG_LEVEL", default_value = "info")]
    log_level: Level,
    /// How many threads serve requests [default: one fewer than there are cores]
    #[arg(long, value_name = "COUNT", env = "VELOCITY_THREADS")]
    pub(super) threads: Option<NonZeroUsize>,
}

impl Serve {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        logging::start(self.log_format, self.log_level);
        let announce = |address| {
            tracing::info!(%address, "listening");
            Ok(())
        };
        service::run(Setup::from_file(&self.config).await?, announce).await
    }
}
