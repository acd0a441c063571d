//! What a store keeps under an idempotency key.

use serde::{Deserialize, Serialize};

use crate::{Claim, Hash, Instant, Result, stored};

/// What earlier tries did under one [`Claim`].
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
