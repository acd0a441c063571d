// SPDX-License-Identifier: BSD-3-Clause
//! What a careful user writes by hand for PostgreSQL, under `pgbench`, with no HTTP at all.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use velocity_test_stores::Postgres;

use crate::figures::{Figures, RATE};
use crate::meters;
use crate::runs::gate::RESOURCES;
use crate::store::Store;
use crate::traffic::Traffic;

const CONNECTION_COUNTS: [usize; 5] = [2, 4, 8, 16, 32];

pub(crate) fn fraud(traffic: Traffic) -> Result<Figures> {
    let schema = include_str!("../../baselines/fraud-tumbling.sql");
    at_its_best(schema, include_str!("../../baselines/fraud-tumbling.pgbench"), traffic.cards)
}

pub(crate) fn two_updates() -> Result<Figures> {
    let schema = include_str!("../../baselines/gate.sql");
    at_its_best(schema, include_str!("../../baselines/gate.pgbench"), RESOURCES)
}

/// The fastest of several runs, each with another number of connections and a new server.
fn at_its_best(schema: &str, script: &str, subjects: usize) -> Result<Figures> {
    let runs = CONNECTION_COUNTS.iter().map(|&count| pgbench(schema, script, subjects, count));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    runs.into_iter().max_by_key(|run| run.get(RATE).map(|rate| rate as u64)).context("no run")
}

fn pgbench(schema: &str, script: &str, subjects: usize, connections: usize) -> Result<Figures> {
    let (postgres, file) = (Postgres::start(), tempfile::NamedTempFile::new()?);
    postgres.sql(&format!("set role velocity; {schema}"));
    std::fs::write(&file, script)?;
    let mut command = Command::new(Postgres::program("pgbench"));
    command.args(format!("-n -M prepared -T 3 -c {connections} -D subjects={subjects}").split(' '));
    command.arg("-f").arg(file.path()).arg(postgres.url());
    meters::measure(None, &Store::Postgres(postgres), || {
        let report = super::output_of(&mut command)?;
        let number = |label: &str| {
            let (_, rest) = report.split_once(label)?;
            rest.split_whitespace().next()?.parse::<f64>().ok()
        };
        let (events, per_s) =
            number("actually processed:").zip(number("tps =")).context(report.clone())?;
        Ok((events as usize, Duration::from_secs_f64(events / per_s)))
    })
}
