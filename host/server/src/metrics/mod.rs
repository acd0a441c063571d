// SPDX-License-Identifier: BSD-3-Clause
//! Prometheus metrics.
//!
//! Every label's value comes from the configuration or from a fixed list, never from a request.
//! A request that succeeds adds to atomic counters, and takes no lock.

mod collector;
mod histogram;
mod listener;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use velocity_engine::{FeatureAnswer, Outcome};

pub(crate) use self::collector::Collector;
use self::histogram::Histogram;
pub use self::listener::serve_metrics;
use crate::problem::Code;
use crate::routes;

const DURATION_BOUNDS_US: [u64; 14] = [
    250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000,
    5_000_000, 60_000_000,
];
const FAN_OUT_BOUNDS: [u64; 10] = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256];
/// In the order of [`Tally::add`].
const STATUSES: [&str; 6] = ["APPLIED", "DUPLICATE", "READ", "SKIPPED", "FAILED", "UNKNOWN"];

/// What has happened in one namespace.
pub(crate) struct NamespaceMetrics {
    /// In the order of [`routes::NAMESPACED`].
    routes: Vec<RouteMetrics>,
    fan_out: Histogram,
    results: [AtomicU64; STATUSES.len()],
    /// By backend.
    failures: BTreeMap<String, Problems>,
}

struct RouteMetrics {
    duration_us: Histogram,
    successes: AtomicU64,
    problems: Problems,
}

impl NamespaceMetrics {
    pub(crate) fn new(backends: impl IntoIterator<Item = String>) -> Self {
        let route = |_| RouteMetrics {
            duration_us: Histogram::new(&DURATION_BOUNDS_US),
            successes: AtomicU64::default(),
            problems: Problems::default(),
        };
        Self {
            routes: routes::NAMESPACED.iter().map(route).collect(),
            fan_out: Histogram::new(&FAN_OUT_BOUNDS),
            results: Default::default(),
            failures: backends.into_iter().map(|name| (name, Problems::default())).collect(),
        }
    }

    pub(crate) fn count_request(&self, route: usize, problem: Option<Code>, duration: Duration) {
        let route = &self.routes[route];
        route.duration_us.observe(duration.as_micros() as u64);
        match problem {
            None => _ = route.successes.fetch_add(1, Ordering::Relaxed),
            Some(code) => route.problems.count(code),
        }
    }

    /// Counts an event that matched `fan_out` features. Their results go through the tally.
    pub(crate) fn count_event(&self, fan_out: usize) -> Tally<'_> {
        self.fan_out.observe(fan_out as u64);
        Tally { metrics: self, results: Default::default() }
    }
}

/// Sums one event's results, so that they touch the shared counters once.
pub(crate) struct Tally<'a> {
    metrics: &'a NamespaceMetrics,
    results: [u64; STATUSES.len()],
}

impl Tally<'_> {
    pub(crate) fn add(&mut self, answer: &FeatureAnswer<'_>) {
        self.results[match answer.outcome {
            Outcome::Applied(_) => 0,
            Outcome::Duplicate(_) => 1,
            Outcome::Read(_) => 2,
            Outcome::Skipped(..) => 3,
            Outcome::Failed(_) => 4,
            Outcome::Unknown(_) => 5,
        }] += 1;
        if let Some(failure) = answer.outcome.failure() {
            self.metrics.failures[&answer.feature.backend].count(failure.code.into());
        }
    }
}

impl Drop for Tally<'_> {
    fn drop(&mut self) {
        for (total, &count) in self.metrics.results.iter().zip(&self.results) {
            if count > 0 {
                total.fetch_add(count, Ordering::Relaxed);
            }
        }
    }
}

/// How often each code has occurred.
#[derive(Default)]
pub(crate) struct Problems(Mutex<BTreeMap<&'static str, u64>>);

impl Problems {
    #[cold]
    pub(crate) fn count(&self, code: Code) {
        *self.0.lock().entry(code.name()).or_default() += 1;
    }

    fn counts(&self) -> BTreeMap<&'static str, u64> {
        self.0.lock().clone()
    }
}
