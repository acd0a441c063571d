// SPDX-License-Identifier: BSD-3-Clause
//! `velocity completions`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> anyhow::Result<()> {
        // The generator panics if its writer fails, as a closed pipe does.
        let mut script = Vec::new();
        let mut command = crate::Arguments::command();
        clap_complete::generate(self.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
