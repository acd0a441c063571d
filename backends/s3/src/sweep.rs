// SPDX-License-Identifier: BSD-3-Clause
//! Expiry. S3 has none of its own that fits, so a pass over the counters frees what is left over.

use velocity_backend_aws::ledger::{self, Address};
use velocity_backend_sdk::{Instant, Result};

use crate::S3;
use crate::bucket::Version;
use crate::counters::{ROOT, address_of, is_history};

/// Writes free nearly everything, and each pass costs requests.
const PASS_EVERY_MS: i64 = 3_600_000;

/// Where this instance is in its pass.
#[derive(Default)]
pub(crate) struct Pass {
    due: Instant,
    /// The last key that has been dealt with.
    after: Option<String>,
    /// The sheets that have been listed, and not yet looked into.
    sheets: Vec<Address>,
}

impl S3 {
    /// Looks into one sheet or lists some keys, and says whether the pass goes on.
    pub(crate) fn sweep_slice(&mut self, now: Instant) -> Result<bool> {
        if let Some(sheet) = self.pass.sheets.pop() {
            ledger::expire(self, &sheet, now)?;
        } else if now >= self.pass.due {
            let after = self.pass.after.clone();
            let listing = self.start_call().versions(ROOT, after.as_deref())?;
            self.bucket.erase(listing.versions.iter().filter(|version| is_spent(version, now)))?;
            let current = listing.versions.iter().filter(|version| version.is_latest);
            let documents = current.filter_map(|version| address_of(&version.key));
            let sheets = documents.filter(|address| address.name == Address::SHEET).collect();
            self.pass = if listing.is_truncated {
                Pass {
                    due: now,
                    after: listing.last_whole_key().map(str::to_owned).or(after),
                    sheets,
                }
            } else {
                Pass { due: now + PASS_EVERY_MS, after: None, sheets }
            };
        }
        Ok(now >= self.pass.due || !self.pass.sheets.is_empty())
    }
}

/// A superseded version, or a page that has been deleted or has expired.
fn is_spent(version: &Version, now: Instant) -> bool {
    let page_expiry = address_of(&version.key).and_then(|address| address.page_expiry());
    is_history(version) || page_expiry.is_some_and(|expiry| expiry <= now)
}
