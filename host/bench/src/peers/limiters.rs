// SPDX-License-Identifier: BSD-3-Clause
//! Two rate limiters in Rust: ThrottleCrab's server, and Limitador as a library.

use std::collections::HashMap;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use limitador::RateLimiter;
use limitador::limit::Limit;
use serde_json::json;
use velocity_test_stores::Port;

use crate::client;
use crate::figures::{Figures, RATE};
use crate::traffic::Traffic;

/// So high that nothing is refused.
const MOST: u64 = 1_000_000;

/// It has no call for a batch.
pub(crate) fn throttlecrab(traffic: Traffic) -> Result<Figures> {
    let request = |card| {
        let key = traffic.subject(card);
        let body = json!({"key": key, "max_burst": MOST, "count_per_period": MOST, "period": 60});
        client::request("POST", "/throttle", &body.to_string())
    };
    let (port, mut command) = (Port::reserve(), Command::new("throttlecrab-server"));
    command.args(["--http", "--http-host", "127.0.0.1", "--http-port", &port.to_string()]);
    super::load_server(&mut command, &port, &Vec::from_iter(traffic.cards().map(request)))
}

/// On one thread, and like Velocity it gives the count after each event.
pub(crate) fn limitador(traffic: Traffic) -> Result<Figures> {
    let subjects = Vec::from_iter(traffic.cards().map(|card| traffic.subject(card)));
    let (limiter, namespace) = (RateLimiter::new(2 * traffic.cards as u64), "acme".into());
    limiter.add_limit(Limit::new("acme", MOST, 60, [], ["card".try_into()?]));
    let (started, mut total) = (Instant::now(), 0);
    for subject in subjects {
        let context = HashMap::from([("card".to_owned(), subject)]).into();
        let checked = limiter.check_rate_limited_and_update(&namespace, &context, 1);
        let checked = checked.map_err(|error| anyhow!("{error}"))?;
        let remaining = checked.counters.first().and_then(|counter| counter.remaining());
        total += MOST - remaining.context("Limitador gave no count")?;
    }
    let elapsed = started.elapsed();
    ensure!(total == traffic.sum_of_running_counts(), "Limitador counted otherwise");
    Ok(Figures::default().with(RATE, traffic.events as f64 / elapsed.as_secs_f64()))
}
