// SPDX-License-Identifier: BSD-3-Clause
//! An operator's work, through the command line and so through HTTP too.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::deployment::Deployment;
use crate::figures::{Figures, IMPORT};
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload;

/// Writes the events to a file, and gives the work of importing it into `acme`.
pub(crate) fn prepare_import(
    deployment: &Deployment,
    traffic: Traffic,
) -> Result<impl FnOnce() -> Result<Figures>> {
    let mut file = BufWriter::new(File::create(deployment.directory.path().join("events.ndjson"))?);
    traffic.bodies().try_for_each(|event| writeln!(file, "{event}"))?;
    file.flush()?;
    Ok(move || {
        let per_s = traffic.events as f64 / deployment.run("import events.ndjson")?.as_secs_f64();
        Ok(Figures::default().with(IMPORT, per_s))
    })
}

/// Imports events, exports them, erases them all and seeds them back.
pub(crate) fn move_data(store: Store, events: usize) -> Result<Figures> {
    let deployment = Deployment::start(store, Workload::Fraud)?;
    let traffic = Traffic { events, cards: events / 2, ..Traffic::USUAL };
    let mut figures = prepare_import(&deployment, traffic)?()?;
    for (name, arguments) in [
        ("export, events a second", "export --output state.ndjson"),
        ("purge all, events a second", "purge --all --yes"),
        ("seed, events a second", "seed state.ndjson"),
    ] {
        figures = figures.with(name, events as f64 / deployment.run(arguments)?.as_secs_f64());
    }
    deployment.check_counts(&[traffic])?;
    for (name, arguments) in [
        ("record one event, ms", "record card:1 ip=a --value 1"),
        ("query one card, ms", "query card:1"),
        ("purge one card, ms", "purge card:1"),
        ("read the audit log, ms", "audit"),
    ] {
        figures = figures.with(name, ms(deployment.run(arguments)?));
    }
    Ok(figures)
}

/// Starts a server on so many features, and has it take as many others.
pub(crate) fn start_and_reload(store: Store, features: usize) -> Result<Figures> {
    let workload = Workload::Wide(features);
    let deployment =
        Deployment::start_with(store, workload, |config| config["namespaces"]["acme"] = json!({}))?;
    fs::write(deployment.directory.path().join("other.yaml"), workload.features())?;
    let figures = Figures::default().with("start until ready, ms", ms(deployment.start_up));
    Ok(figures.with("replace the features, ms", ms(deployment.run("features put other.yaml")?)))
}

fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
