// SPDX-License-Identifier: BSD-3-Clause
//! Measures Velocity against what a careful user would run instead, in turn on one machine.

mod chart;
mod client;
mod comparison;
mod deployment;
mod figures;
mod load;
mod meters;
mod pace;
mod peers;
mod ratios;
mod report;
mod runs;
mod store;
mod timings;
mod traffic;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// The same as `velocity` has, for the library and its peer alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Starts its own stores and servers on loopback, and prints the median of each figure.
#[derive(Parser)]
struct Arguments {
    /// Only the comparisons whose names contain one of these
    filters: Vec<String>,
    /// In place of the ratios, time each feature on small and on large input
    #[arg(long)]
    timings: bool,
    /// The `velocity` binary; by default, the one beside this program
    #[arg(long)]
    velocity: Option<PathBuf>,
    /// A `.wasm` file to measure in place of the chosen comparisons' built-in backend
    #[arg(long)]
    component: Option<PathBuf>,
    /// How often to run each side of each comparison
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Draw the ratios into this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Serve the floor on this port: hyper, reading each body and answering `{}`
    #[arg(long, hide = true)]
    serve_floor: Option<u16>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(port) = arguments.serve_floor {
        return peers::floor::serve(port);
    }
    let beside = std::env::current_exe()?.with_file_name("velocity");
    let velocity = arguments.velocity.unwrap_or(beside).canonicalize().context("no `velocity`")?;
    deployment::VELOCITY.get_or_init(|| velocity);
    if let Some(component) = arguments.component {
        let component = component.canonicalize().context("no such component")?;
        deployment::COMPONENT.get_or_init(|| component);
    }

    let mut chosen = if arguments.timings { timings::all() } else { ratios::all() };
    let filters = &arguments.filters;
    chosen.retain(|one| filters.is_empty() || filters.iter().any(|part| one.name.contains(part)));
    ensure!(!chosen.is_empty(), "no comparison has such a name");

    let mut results = Vec::new();
    for comparison in chosen {
        let rows = comparison.run(arguments.rounds).context(comparison.name.clone())?;
        report::print(&comparison, &rows);
        results.push((comparison, rows));
    }
    Ok(arguments.chart.map_or(Ok(()), |path| std::fs::write(path, chart::svg(&results)))?)
}
