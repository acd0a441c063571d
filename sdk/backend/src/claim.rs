// SPDX-License-Identifier: BSD-3-Clause
//! What a store keeps under an idempotency key.

use serde::{Deserialize, Serialize};

use crate::{Claim, Hash, Instant, Result, stored};

/// What earlier tries did under one [`Claim`].
///
/// ```
/// use velocity_backend_sdk::{Claim, HeldClaim};
///
/// let claim = Claim { owner: 1.into(), key: 2.into(), digest: 3, keep_ms: 600_000 };
/// let series = 4.into();
/// let mut first = HeldClaim::resume(None, &claim, 0).expect("nothing is stored yet");
/// first.note_change(series);
///
/// let retry = HeldClaim::resume(Some(&first), &claim, 1_000).expect("the digest is the same");
/// assert!(retry.has_changed(series), "so this touch is a duplicate");
/// assert_eq!(HeldClaim::resume(Some(&first), &Claim { digest: 9, ..claim }, 1_000), None);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldClaim {
    digest: u64,
    expiry: Instant,
    changed_series: Vec<Hash>,
}

impl HeldClaim {
    /// Where a try under `claim` starts from, given what is stored. `None` is a conflict.
    pub fn resume(stored: Option<&Self>, claim: &Claim, now: Instant) -> Option<Self> {
        match stored.filter(|stored| now < stored.expiry) {
            Some(stored) => (stored.digest == claim.digest).then(|| stored.clone()),
            None => Some(Self {
                digest: claim.digest,
                expiry: now.saturating_add_unsigned(claim.keep_ms),
                changed_series: Vec::new(),
            }),
        }
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        stored::encode(self)
    }

    /// Reads what [`HeldClaim::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        stored::decode(bytes)
    }

    /// From when it no longer holds.
    pub fn expiry(&self) -> Instant {
        self.expiry
    }

    /// Whether a try has changed the series with this id.
    pub fn has_changed(&self, series: Hash) -> bool {
        self.changed_series.contains(&series)
    }

    /// Notes that this try changes the series with this id.
    pub fn note_change(&mut self, series: Hash) {
        self.changed_series.push(series);
    }
}
