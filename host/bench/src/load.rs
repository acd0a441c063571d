//! Sends requests over keep-alive connections, each as soon as its last was answered.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::JoinSet;

use crate::client::{self, Connection};

pub(crate) const CONNECTIONS: usize = 64;

/// How long it takes to have every request answered.
pub(crate) fn send(port: u16, requests: Vec<Vec<u8>>) -> Result<Duration> {
    let queue = Arc::new((requests, AtomicUsize::new(0)));
    client::block_on(async {
        let mut senders = JoinSet::new();
        let mut connections = Vec::new();
        for _ in 0..CONNECTIONS {
            connections.push(Connection::open(port).await?);
        }
        let started = Instant::now();
        for mut connection in connections {
            let queue = Arc::clone(&queue);
            senders.spawn(async move {
                while let Some(request) = queue.0.get(queue.1.fetch_add(1, Ordering::Relaxed)) {
                    connection.exchange(request).await?;
                }
                anyhow::Ok(())
            });
        }
        senders.join_all().await.into_iter().collect::<Result<()>>()?;
        Ok(started.elapsed())
    })
}
