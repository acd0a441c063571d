// SPDX-License-Identifier: BSD-3-Clause
//! How long a caller waits.

use std::time::Duration;

use tokio::time::Instant;

/// When a caller wants its answer. Passing it never cancels a call that has reached a backend.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    start: Instant,
    limit: Option<Duration>,
}

impl Deadline {
    /// Starts the clock. Without a limit, the namespace's or the backend's default applies.
    pub fn start(limit: Option<Duration>) -> Self {
        Self { start: Instant::now(), limit }
    }

    /// The moment at which it passes, given the default that applies.
    pub fn or(self, default: Duration) -> Instant {
        const FOREVER: Duration = Duration::from_secs(365 * 24 * 3_600);
        self.start + self.limit.unwrap_or(default).min(FOREVER)
    }
}

impl Default for Deadline {
    fn default() -> Self {
        Self::start(None)
    }
}
