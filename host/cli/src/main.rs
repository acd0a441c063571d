//! The `velocity` command.

mod commands;
mod config;
mod credentials;
mod logging;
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

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = Arguments::parse().command.run().await else {
        return ExitCode::SUCCESS;
    };
    // Mistakes begin with their file and line, where editors look for them.
    match error.downcast_ref::<velocity_document::Mistakes>() {
        Some(mistakes) => eprintln!("{mistakes}"),
        None => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}
