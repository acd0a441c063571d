// SPDX-License-Identifier: BSD-3-Clause
//! `log`: a backend's lines, capped and without its secrets.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Settings;
use crate::bindings::velocity::backend::log;
pub(crate) use crate::bindings::velocity::backend::log::Level;
use crate::guest::GuestState;

const TARGET: &str = "velocity::backend";
/// What a line costs besides its text, so that empty ones are not free.
const LINE_OVERHEAD_BYTES: usize = 64;

impl log::Host for GuestState {
    fn write(&mut self, level: Level, message: String) -> wasmtime::Result<()> {
        write(&self.settings, level, &message);
        Ok(())
    }
}

pub(crate) fn write(settings: &Settings, level: Level, message: &str) {
    let backend = settings.name();
    // A line that the operator's filter drops must not use up the budget of those that it keeps.
    macro_rules! emit {
        ($level:expr) => {
            if tracing::enabled!(target: TARGET, $level) {
                match settings.log_budget.admit(Instant::now(), || settings.printable(message)) {
                    Admission::Line(line) => tracing::event!(target: TARGET, $level, backend, "{line}"),
                    Admission::FirstDrop => tracing::warn!(
                        target: TARGET,
                        backend,
                        "the backend logs too much; its lines are dropped for up to a second"
                    ),
                    Admission::Dropped => {}
                }
            }
        };
    }
    match level {
        Level::Debug => emit!(tracing::Level::DEBUG),
        Level::Info => emit!(tracing::Level::INFO),
        Level::Warn => emit!(tracing::Level::WARN),
        Level::Error => emit!(tracing::Level::ERROR),
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Admission {
    Line(String),
    FirstDrop,
    Dropped,
}

/// Belongs to the backend, so that replacing an instance does not refill it.
pub(crate) struct LogBudget {
    bytes_per_second: usize,
    second: Mutex<Second>,
}

struct Second {
    start: Instant,
    /// `None` once a line has not fitted.
    bytes_left: Option<usize>,
}

impl LogBudget {
    pub(crate) fn new(bytes_per_second: usize) -> Self {
        let second = Second { start: Instant::now(), bytes_left: Some(bytes_per_second) };
        Self { bytes_per_second, second: Mutex::new(second) }
    }

    fn admit(&self, now: Instant, render: impl FnOnce() -> String) -> Admission {
        let mut second = self.second.lock();
        if now.duration_since(second.start) >= Duration::from_secs(1) {
            *second = Second { start: now, bytes_left: Some(self.bytes_per_second) };
        }
        let Some(bytes_left) = second.bytes_left else {
            return Admission::Dropped;
        };
        let line = render();
        second.bytes_left = bytes_left.checked_sub(line.len() + LINE_OVERHEAD_BYTES);
        second.bytes_left.map_or(Admission::FirstDrop, |_| Admission::Line(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_is_met_exactly_and_refills_after_a_second() {
        let budget = LogBudget::new(2 * LINE_OVERHEAD_BYTES);
        let start = budget.second.lock().start;
        let admit = |after_ms| budget.admit(start + Duration::from_millis(after_ms), String::new);
        let line = || Admission::Line(String::new());
        assert_eq!(
            [0, 1, 2, 999, 1000].map(admit),
            [line(), line(), Admission::FirstDrop, Admission::Dropped, line()]
        );
    }
}
