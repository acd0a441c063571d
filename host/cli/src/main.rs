// SPDX-License-Identifier: BSD-3-Clause
//! The `velocity` command.

mod client;
mod commands;
mod config;
mod credentials;
mod exit;
mod logging;
mod reload;
mod runtime;
mod sample;
mod service;
mod setup;
mod signals;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Counts, sums and distinct counts per subject, over time windows.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(|error| exit::report(&error), |()| ExitCode::SUCCESS)
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    let runtime = runtime::start(arguments.command.threads())?;
    let result = runtime.block_on(arguments.command.run());
    // A read of standard input cannot be cancelled, and would hold the exit up.
    runtime.shutdown_background();
    result
}
