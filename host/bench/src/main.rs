//! Measures Velocity against what a careful user would write by hand, in turn on one machine.

mod baselines;
mod client;
mod comparisons;
mod floor;
mod load;
mod measurement;
mod product;
mod report;
mod traffic;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

/// Starts its own stores and servers on loopback, and prints the median of each figure.
#[derive(Parser)]
struct Arguments {
    /// Only the comparisons whose names contain this
    filter: Option<String>,
    /// The `velocity` binary; by default, the one beside this program
    #[arg(long)]
    velocity: Option<PathBuf>,
    /// How often to run each side of each comparison
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Serve the floor on this port: hyper, reading each body and answering `{}`
    #[arg(long, hide = true)]
    serve_floor: Option<u16>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(port) = arguments.serve_floor {
        return floor::serve(port);
    }
    let velocity =
        arguments.velocity.unwrap_or(std::env::current_exe()?.with_file_name("velocity"));
    let mut chosen = comparisons::all();
    chosen.retain(|comparison| comparison.name.contains(arguments.filter.as_deref().unwrap_or("")));
    ensure!(!chosen.is_empty(), "no comparison has such a name");

    for comparison in chosen {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..arguments.rounds {
            ours.push(comparison.ours.measure(&velocity)?);
            theirs.push(comparison.theirs.measure(&velocity)?);
        }
        report::print(&comparison, &ours, &theirs);
    }
    Ok(())
}
