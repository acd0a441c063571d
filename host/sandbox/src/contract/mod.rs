// SPDX-License-Identifier: BSD-3-Clause
//! The types of the backend contract. `wit/` says what each one means.

// A symbolic link to the SDK's file.
mod halves;

pub use crate::bindings::exports::velocity::backend::blobs::{Payload, Upload};
pub use crate::bindings::exports::velocity::backend::counters::{
    Batch, Change, Claim, Event, Outcome, Precision, Purged, Reading, Reply, Scope, Status,
    SubjectScope, Touch,
};
pub use crate::bindings::exports::velocity::backend::seeding::{Content, Entry, Mark, Page};
pub use crate::bindings::velocity::backend::types::{
    Aggregation, Calendar, Error, ErrorKind, Grid, Hash, Instant, Int128, Plan, PlanId, Series,
    Tumbling, Window,
};

/// The types of the `records` interface, and its limits.
pub mod records {
    pub use crate::bindings::exports::velocity::backend::records::{
        Action, Commit, Condition, Found, Item, Lookup, Page, Span, Verdict, Write,
    };

    /// The longest partition name or key.
    pub const MAX_NAME_BYTES: usize = 255;
    /// The largest value.
    pub const MAX_VALUE_BYTES: usize = 256 << 10;
    /// The most value bytes in one commit.
    pub const MAX_COMMIT_BYTES: usize = 1 << 20;
    /// The most keys in one lookup or commit.
    pub const MAX_KEYS: usize = 16;
    /// The most lookups or commits in one call.
    pub const MAX_BATCH: usize = 256;
    /// The most items in one page.
    pub const MAX_PAGE_ITEMS: u32 = 1000;

    impl Write {
        /// The key that it changes.
        pub fn key(&self) -> &str {
            match &self.action {
                Action::Put(item) => &item.key,
                Action::Delete(key) => key,
            }
        }
    }

    impl Commit {
        /// The size of the values that it writes.
        pub fn value_bytes(&self) -> usize {
            let size = |write: &Write| match &write.action {
                Action::Put(item) => item.value.len(),
                Action::Delete(_) => 0,
            };
            self.writes.iter().map(size).sum()
        }
    }
}

impl Status {
    /// Whether a touch with this status has a reading for each window of its series.
    pub fn has_readings(&self) -> bool {
        matches!(self, Self::Applied | Self::Duplicate | Self::Unchanged)
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn wide_integers_keep_their_value_and_order(a: i128, b: i128) {
            assert_eq!(i128::from(Int128::from(a)), a);
            assert_eq!(Int128::from(a).cmp(&b.into()), a.cmp(&b));
        }

        #[test]
        fn hashes_keep_their_value_and_order(a: u128, b: u128) {
            assert_eq!(u128::from(Hash::from(a)), a);
            assert_eq!(Hash::from(a).cmp(&b.into()), a.cmp(&b));
        }
    }
}
