// SPDX-License-Identifier: BSD-3-Clause
//! Logs, which go to standard error.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// A line of text for each entry
    Plain,
    /// A JSON object for each entry
    Json,
}

/// Libraries log only warnings, whatever the level: their details may hold what callers sent.
pub(crate) fn start(format: Format, level: Level) {
    let targets =
        Targets::new().with_target("velocity", level).with_default(level.min(Level::WARN));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match format {
        Format::Plain => lines.with_target(false).with_ansi(io::stderr().is_terminal()).boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).init();
}
