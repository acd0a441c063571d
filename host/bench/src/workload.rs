// SPDX-License-Identifier: BSD-3-Clause
//! The features of a run.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;

#[derive(Clone, Copy)]
pub(crate) enum Workload {
    Fraud,
    FraudTumbling,
    Limit,
    /// What every backend can serve.
    Hourly,
    /// The fraud features, and so many more counts and sums that there are this many in all.
    Wide(usize),
}

impl Workload {
    pub(crate) fn features(self) -> String {
        match self {
            Self::Fraud => include_str!("../workloads/fraud.yaml").into(),
            Self::FraudTumbling => include_str!("../workloads/fraud-tumbling.yaml").into(),
            Self::Limit => include_str!("../workloads/limit.yaml").into(),
            Self::Hourly => include_str!("../workloads/hourly.yaml").into(),
            Self::Wide(features) => (4..features).fold(Self::Fraud.features(), |yaml, number| {
                let aggregation = ["count", "sum"][number % 2];
                format!(
                    "{yaml}  - {{name: more.{number}, subject: card, aggregation: {aggregation}, \
                     windows: [{number}m]}}\n"
                )
            }),
        }
    }

    /// The window of `card.count` that must hold every event afterwards.
    pub(crate) fn checked_window(self) -> &'static str {
        if matches!(self, Self::Limit) { "1m" } else { "1h" }
    }

    /// Keeps a run from straddling two buckets of the window that it is checked by.
    pub(crate) fn wait_for_room_in_bucket(self) -> Result<()> {
        let (bucket_s, run_s) = match self {
            Self::Limit => (60, 15),
            Self::FraudTumbling | Self::Hourly => (3600, 90),
            Self::Fraud | Self::Wide(_) => return Ok(()),
        };
        let left_s = bucket_s - SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() % bucket_s;
        std::thread::sleep(Duration::from_secs(if left_s < run_s { left_s } else { 0 }));
        Ok(())
    }
}
