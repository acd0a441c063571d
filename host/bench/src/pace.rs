// SPDX-License-Identifier: BSD-3-Clause
//! Sends requests at a fixed rate, whatever the server does. Each is timed from when it was due,
//! so a stall counts against all the requests that it held up.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::sync::Semaphore;

use crate::figures::{Figures, MEDIAN, TAIL};
use crate::load;

/// Requests fall due on these ticks of a thread's clock, since tokio's own has whole milliseconds.
const TICK: Duration = Duration::from_micros(250);

pub(crate) struct Pace<'a> {
    pub port: u16,
    /// Repeated as often as it takes.
    pub requests: &'a [Vec<u8>],
    pub per_s: f64,
    pub connections: usize,
}

/// Each reply's status and latency.
pub(crate) struct Replies(pub Vec<(u16, Duration)>);

impl Pace<'_> {
    /// Sends for as long as `meanwhile` runs.
    pub(crate) fn during<T>(&self, meanwhile: impl FnOnce() -> Result<T>) -> Result<(Replies, T)> {
        let (due, is_over) = (Semaphore::new(0), AtomicBool::new(false));
        // Leaves time for the connections to open.
        let start = Instant::now() + Duration::from_millis(200);
        thread::scope(|scope| {
            scope.spawn(|| {
                for request in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                    thread::sleep(
                        self.due(start, request).saturating_duration_since(Instant::now()),
                    );
                    due.add_permits(1);
                }
                due.close();
            });
            let sender = scope.spawn(|| self.send(start, &due));
            thread::sleep(start - Instant::now());
            let outcome = meanwhile();
            is_over.store(true, Ordering::Relaxed);
            Ok((sender.join().expect("the sender does not panic")?, outcome?))
        })
    }

    fn due(&self, start: Instant, request: usize) -> Instant {
        start + TICK * (request as f64 / self.per_s / TICK.as_secs_f64()) as u32
    }

    fn send(&self, start: Instant, due: &Semaphore) -> Result<Replies> {
        let (next, replies) = (Cell::new(0), RefCell::new(Vec::new()));
        load::on_connections(self.port, self.connections, async |_, connection| {
            while let Ok(permit) = due.acquire().await {
                permit.forget();
                let request = next.replace(next.get() + 1);
                let text = &self.requests[request % self.requests.len()];
                let (status, _) = connection.attempt(text).await?;
                replies.borrow_mut().push((status, self.due(start, request).elapsed()));
            }
            Ok(())
        })?;
        Ok(Replies(replies.into_inner()))
    }
}

impl Replies {
    pub(crate) fn with_status(&self, wanted: u16) -> usize {
        self.0.iter().filter(|(status, _)| *status == wanted).count()
    }

    /// The percentiles of a run that must have had no errors.
    pub(crate) fn latencies(mut self) -> Result<Figures> {
        let errors = self.0.len() - self.with_status(200);
        ensure!(errors == 0, "{errors} of {} requests failed", self.0.len());
        self.0.sort_unstable();
        let ms = |share: f64| self.0[(self.0.len() as f64 * share) as usize].1.as_secs_f64() * 1e3;
        Ok(Figures::default()
            .with(MEDIAN, ms(0.5))
            .with(TAIL, ms(0.99))
            .with("p99.9, ms", ms(0.999)))
    }
}
