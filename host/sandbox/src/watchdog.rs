// SPDX-License-Identifier: BSD-3-Clause
//! Ends calls that take too long.
//!
//! Each tick of the engine's epoch makes a running guest yield to tokio. One that spins thus looks
//! like one that waits, and the same alarm ends both.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

use crate::alarm::Alarm;

/// The longest that a guest keeps a thread of the runtime to itself.
const TICK: Duration = Duration::from_millis(2);

/// A thread that advances the epoch while any call is under way, and otherwise stays parked.
pub(crate) struct Ticker {
    calls: Arc<AtomicUsize>,
    thread: Thread,
}

impl Ticker {
    pub(crate) fn start(engine: Engine) -> std::io::Result<Self> {
        let calls = Arc::new(AtomicUsize::new(0));
        let watched = Arc::downgrade(&calls);
        let tick = move || {
            while let Some(calls) = watched.upgrade().map(|calls| calls.load(Ordering::Acquire)) {
                if calls == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        };
        let handle = thread::Builder::new().name("sandbox-ticker".into()).spawn(tick)?;
        Ok(Self { calls, thread: handle.thread().clone() })
    }

    fn run(&self) -> Running<'_> {
        // Unparking is a system call only if the thread is parked: at most once a tick.
        if self.calls.fetch_add(1, Ordering::AcqRel) == 0 {
            self.thread.unpark();
        }
        Running(&self.calls)
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // The thread must find the count gone when it wakes, or it would park again for good.
        self.calls = Arc::default();
        self.thread.unpark();
    }
}

struct Running<'a>(&'a AtomicUsize);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::AcqRel);
    }
}

/// Times the calls of one instance.
pub(crate) struct Watchdog {
    ticker: Arc<Ticker>,
    alarm: Alarm,
    call_time: Duration,
}

impl Watchdog {
    pub(crate) fn new(ticker: Arc<Ticker>, call_time: Duration) -> Self {
        Self { ticker, alarm: Alarm::default(), call_time }
    }

    /// `None` if the call ran out of time.
    pub(crate) async fn watch<T>(&mut self, call: impl Future<Output = T>) -> Option<T> {
        let _running = self.ticker.run();
        self.alarm.within(self.call_time, call).await
    }
}
