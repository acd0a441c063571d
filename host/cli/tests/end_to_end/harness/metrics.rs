// SPDX-License-Identifier: BSD-3-Clause
//! One scrape.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use super::Client;

/// Values by series, as they are written after `velocity_`.
pub(crate) struct Metrics(pub(crate) BTreeMap<String, f64>);

impl Metrics {
    pub(super) fn scrape(address: SocketAddr) -> Self {
        let page = Client::connect(address, None).get("/metrics").text;
        assert!(page.ends_with("# EOF\n"), "{page}");
        let samples = page.lines().filter(|line| !line.starts_with('#')).map(|line| {
            let (series, value) = line.strip_prefix("velocity_").unwrap().rsplit_once(' ').unwrap();
            (series.to_owned(), value.parse().unwrap())
        });
        Self(samples.collect())
    }

    /// Not a number if there is no such series, so that no comparison with it holds.
    pub(crate) fn value(&self, series: &str) -> f64 {
        self.0.get(series).copied().unwrap_or(f64::NAN)
    }
}
