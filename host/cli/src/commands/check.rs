// SPDX-License-Identifier: BSD-3-Clause
//! `velocity check`.

use std::io::{self, Write};
use std::path::PathBuf;

use tracing::Level;

use super::CONFIG_FILE;
use crate::logging::{self, Format};
use crate::setup::Setup;

#[derive(clap::Args)]
pub(crate) struct Check {
    /// The configuration
    #[arg(long, value_name = "FILE", default_value = CONFIG_FILE)]
    config: PathBuf,
}

impl Check {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        logging::start(Format::Plain, Level::WARN);
        let setup = Setup::from_file(&self.config).await?;
        let mut out = io::stdout();
        writeln!(out, "{} is valid.", self.config.display())?;
        for namespace in &setup.namespaces {
            let (count, version) =
                (namespace.features.features().len(), namespace.features.version());
            let plural = if count == 1 { "" } else { "s" };
            writeln!(out, "  {}: {count} feature{plural}, version {version}", namespace.name)?;
        }
        Ok(())
    }
}
