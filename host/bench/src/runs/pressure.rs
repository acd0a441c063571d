// SPDX-License-Identifier: BSD-3-Clause
//! Live traffic in `beta`, while `acme` presses on the same server and store.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use velocity_test_stores::{LinkMode, Proxy, RedisServer};

use super::{bulk, latency};
use crate::deployment::Deployment;
use crate::figures::{Figures, IMPORT, PEAK_MEMORY};
use crate::load::{self, CONNECTIONS};
use crate::meters::memory_mb;
use crate::pace::Pace;
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload;

/// The share of its top rate at which a server takes live traffic beside bulk work.
pub(crate) const LIVE_SHARE: f64 = 0.25;

const SLOW_REPLY: Duration = Duration::from_millis(100);
const QUIET_PER_S: f64 = 200.0;
/// More than a namespace may have waiting, so that the server and not the client sets the limit.
const FLOOD_CONNECTIONS: usize = 800;

const IMPORTED: Traffic = Traffic { events: 1_000_000, ..Traffic::USUAL };

pub(crate) fn beside_import(store: Store) -> Result<Figures> {
    let deployment = Deployment::start(store, Workload::Fraud)?;
    let import = bulk::prepare_import(&deployment, IMPORTED)?;
    let figures = latency::at_share_of_top_rate(&deployment, "beta", LIVE_SHARE, import)?;
    let peak = memory_mb(deployment.server.id(), "VmHWM")?;
    deployment.check_counts(&[IMPORTED])?;
    Ok(figures.with(PEAK_MEMORY, peak))
}

/// Live traffic lengthens its own subjects' histories, so it must run for as long as beside an import.
pub(crate) fn as_long_as_an_import(store: Store, beside_import: &Figures) -> Result<Figures> {
    let imported_per_s = beside_import.get(IMPORT).context("there was no import")?;
    let deployment = Deployment::start(store, Workload::Fraud)?;
    latency::at_share_of_top_rate(&deployment, "beta", LIVE_SHARE, || {
        std::thread::sleep(Duration::from_secs_f64(IMPORTED.events as f64 / imported_per_s));
        Ok(Figures::default())
    })
}

/// With `acme` sending this many times what a slow Redis can take.
pub(crate) fn beside_flood(times_capacity: Option<f64>) -> Result<Figures> {
    let redis = RedisServer::start();
    let link = Proxy::to(redis.port());
    let deployment = Deployment::start_with(Store::Redis(redis), Workload::Fraud, |config| {
        config["backends"]["store"]["url"] = json!(format!("redis://127.0.0.1:{}", link.port()));
    })?;
    link.set(LinkMode::Delay(SLOW_REPLY));
    let port = deployment.port;
    let requests = Traffic { events: 1_000, ..Traffic::USUAL }.requests("beta", "record");
    let quiet =
        Pace { port, requests: &requests, per_s: QUIET_PER_S, connections: 4 * CONNECTIONS };
    let Some(times_capacity) = times_capacity else {
        return quiet.during(latency::wait)?.0.latencies();
    };

    let batches = Traffic { events: 12_800, events_per_request: 25, ..Traffic::USUAL };
    let batches = batches.requests("acme", "record");
    let capacity = batches.len() as f64 / load::send(port, &batches)?.as_secs_f64();
    let per_s = times_capacity * capacity;
    let flood = Pace { port, requests: &batches, per_s, connections: FLOOD_CONNECTIONS };
    let memory_after_a_while =
        || latency::wait().and_then(|_| memory_mb(deployment.server.id(), "VmRSS"));
    let (flooded, (replies, memory)) =
        flood.during(|| quiet.during(|| Ok([memory_after_a_while()?, memory_after_a_while()?])))?;

    let share = |status| 100.0 * flooded.with_status(status) as f64 / flooded.0.len() as f64;
    ensure!(share(429) > 0.0, "the flood was never refused");
    let figures = replies.latencies()?.with("flood: OVERLOADED, %", share(429));
    let figures = figures.with("flood: DEADLINE_EXCEEDED, %", share(504));
    Ok(figures.with("memory after 4 s, MB", memory[0]).with("memory after 8 s, MB", memory[1]))
}
