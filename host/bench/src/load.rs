// SPDX-License-Identifier: BSD-3-Clause
//! Finds the top rate: each connection sends as soon as its last request was answered.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::client::{self, Connection};

pub(crate) const CONNECTIONS: usize = 64;

/// How long it takes to have every request answered with a success.
pub(crate) fn send(port: u16, requests: &[Vec<u8>]) -> Result<Duration> {
    let next = Cell::new(0);
    on_connections(port, CONNECTIONS, async |_, connection| {
        while let Some(request) = requests.get(next.replace(next.get() + 1)) {
            connection.exchange(request).await?;
        }
        Ok(())
    })
}

/// Runs `work` on each of some connections at once, with its number, and times the whole.
pub(crate) fn on_connections(
    port: u16,
    count: usize,
    work: impl AsyncFn(usize, &mut Connection) -> Result<()>,
) -> Result<Duration> {
    client::block_on(async {
        let mut connections = Vec::new();
        for _ in 0..count {
            connections.push(Connection::open(port).await?);
        }
        let started = Instant::now();
        let numbered = connections.iter_mut().enumerate();
        let mut workers: FuturesUnordered<_> =
            numbered.map(|(number, connection)| work(number, connection)).collect();
        while let Some(ended) = workers.next().await {
            ended?;
        }
        Ok(started.elapsed())
    })
}
