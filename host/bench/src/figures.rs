// SPDX-License-Identifier: BSD-3-Clause
//! What one run found.

pub(crate) const RATE: &str = "events a second";
pub(crate) const SERVER_CPU: &str = "server CPU, µs an event";
pub(crate) const STORE_CPU: &str = "store CPU, µs an event";
pub(crate) const STORED: &str = "stored, bytes an event";
pub(crate) const MEDIAN: &str = "p50, ms";
pub(crate) const TAIL: &str = "p99, ms";
pub(crate) const PEAK_MEMORY: &str = "server's peak memory, MB";
pub(crate) const IMPORT: &str = "import, events a second";
pub(crate) const DOWNLOAD: &str = "download, MB a second";

/// Numbers by name, in the order in which they are printed.
#[derive(Default)]
pub(crate) struct Figures(Vec<(&'static str, f64)>);

impl Figures {
    pub(crate) fn with(mut self, name: &'static str, value: f64) -> Self {
        self.0.push((name, value));
        self
    }

    pub(crate) fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub(crate) fn get(&self, wanted: &str) -> Option<f64> {
        self.0.iter().find_map(|&(name, value)| (name == wanted).then_some(value))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|&(name, _)| name)
    }
}
