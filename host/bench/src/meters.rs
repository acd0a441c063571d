// SPDX-License-Identifier: BSD-3-Clause
//! Reads what processes use, from Linux's `/proc`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::figures::{Figures, RATE, SERVER_CPU, STORE_CPU, STORED};
use crate::store::Store;

/// Linux reports CPU time in hundredths of a second.
const MICROSECONDS_PER_TICK: f64 = 10_000.0;

/// Runs `work`, which says how many events it handled and how long that took.
pub(crate) fn measure(
    server: Option<u32>,
    store: &Store,
    work: impl FnOnce() -> Result<(usize, Duration)>,
) -> Result<Figures> {
    let read = || -> Result<_> {
        let store_us = store.process_id().map(cpu_us).transpose()?;
        Ok([server.map(cpu_us).transpose()?, store_us, store.bytes()])
    };
    let before = read()?;
    let (events, elapsed) = work()?;
    let after = read()?;
    let mut figures = Figures::default().with(RATE, events as f64 / elapsed.as_secs_f64());
    for (meter, name) in [SERVER_CPU, STORE_CPU, STORED].into_iter().enumerate() {
        if let Some((before, after)) = before[meter].zip(after[meter]) {
            figures = figures.with(name, (after - before) / events as f64);
        }
    }
    Ok(figures)
}

/// A line of the process's status, such as `VmHWM` for its peak.
pub(crate) fn memory_mb(process: u32, line: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status.lines().find_map(|one| one.strip_prefix(line)?.split_whitespace().nth(1));
    Ok(kib.context("a process's memory")?.parse::<f64>()? * 1024.0 / 1e6)
}

/// User and system time of a process and all its children, ended or not.
fn cpu_us(process: u32) -> Result<f64> {
    // A child that ends while it is being read has its time added to its parent's.
    read_cpu_us(process).or_else(|_| read_cpu_us(process))
}

fn read_cpu_us(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, fields) = stat.rsplit_once(')').context("a process's statistics")?;
    let ticks: Result<f64, _> =
        fields.split_whitespace().skip(11).take(4).map(str::parse::<f64>).sum();
    let children = fs::read_to_string(format!("/proc/{process}/task/{process}/children"))?;
    let children = children.split_whitespace().map(|child| read_cpu_us(child.parse()?));
    Ok(ticks? * MICROSECONDS_PER_TICK + children.sum::<Result<f64>>()?)
}
