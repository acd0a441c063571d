// SPDX-License-Identifier: BSD-3-Clause
//! How long a caller waits.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::deployment::Deployment;
use crate::figures::{Figures, RATE};
use crate::load::{self, CONNECTIONS};
use crate::pace::{Pace, Replies};
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload;

pub(crate) const PACED_RUN: Duration = Duration::from_secs(4);

/// Records at a share of the top rate, which it finds first, while `meanwhile` runs.
pub(crate) fn at_share_of_top_rate(
    deployment: &Deployment,
    namespace: &str,
    share: f64,
    meanwhile: impl FnOnce() -> Result<Figures>,
) -> Result<Figures> {
    let (port, requests) = (deployment.port, &Traffic::USUAL.requests(namespace, "record"));
    let per_s = share * requests.len() as f64 / load::send(port, requests)?.as_secs_f64();
    let pace = Pace { port, requests, per_s, connections: CONNECTIONS };
    let (replies, more) = pace.during(meanwhile)?;
    Ok(Figures::default().with(RATE, per_s).and(replies.latencies()?).and(more))
}

pub(crate) fn undisturbed(store: Store, workload: Workload, share: f64) -> Result<Figures> {
    at_share_of_top_rate(&Deployment::start(store, workload)?, "acme", share, wait)
}

/// Lets a paced run go by.
pub(crate) fn wait() -> Result<Figures> {
    std::thread::sleep(PACED_RUN);
    Ok(Figures::default())
}

/// One request after another, on one connection.
pub(crate) fn lone(store: Store, workload: Workload) -> Result<Figures> {
    let deployment = Deployment::start(store, workload)?;
    let traffic = Traffic { events: 5_000, ..Traffic::USUAL };
    let (requests, replies) = (traffic.requests("acme", "record"), RefCell::new(Vec::new()));
    workload.wait_for_room_in_bucket()?;
    load::on_connections(deployment.port, 1, async |_, connection| {
        for request in &requests {
            let sent = Instant::now();
            let (status, _) = connection.attempt(request).await?;
            replies.borrow_mut().push((status, sent.elapsed()));
        }
        Ok(())
    })?;
    deployment.check_counts(&[traffic])?;
    Replies(replies.into_inner()).latencies()
}
