// SPDX-License-Identifier: BSD-3-Clause
//! One namespace's idempotency keys.

use std::collections::{BTreeMap, BTreeSet};

use velocity_sandbox::contract::{Hash, Instant, Plan, Status};

use super::Clock;
use crate::events::{Change, Claim, Event, Name, Touch};

#[derive(Debug)]
struct Held {
    digest: u64,
    changed_series: BTreeSet<Hash>,
    surely_until: Instant,
    perhaps_until: Instant,
}

/// By owner and key.
#[derive(Debug, Default)]
pub(super) struct Claims(BTreeMap<(Name, Name), Held>);

impl Claims {
    /// Whether the contract lets a backend hold this claim or not, as it likes.
    pub(super) fn is_in_doubt(&self, claim: &Claim, clock: Clock) -> bool {
        let held = self.0.get(&(claim.owner, claim.key));
        held.is_some_and(|held| clock.latest >= held.surely_until && clock.now < held.perhaps_until)
    }

    /// Stores what the event claims, and gives the status that is due to each of its touches.
    pub(super) fn settle(&mut self, plan: &Plan, event: &Event, clock: Clock) -> Vec<Status> {
        let mut held = event
            .claim
            .filter(|_| event.changes_something())
            .map(|claim| (claim, self.hold(claim, clock)));
        let is_repeat = held.as_ref().is_some_and(|(_, held)| !held.changed_series.is_empty());
        let status = |touch: &Touch| match &mut held {
            Some((claim, held)) if claim.digest != held.digest => Status::Conflict,
            _ if touch.change == Change::None => Status::Unchanged,
            Some((_, held)) => {
                if !held.changed_series.insert(plan.series[touch.cell.series as usize].id) {
                    return Status::Duplicate;
                }
                if is_repeat {
                    held.perhaps_until = Instant::MAX;
                }
                Status::Applied
            }
            None => Status::Applied,
        };
        event.touches.iter().map(status).collect()
    }

    pub(super) fn purge(&mut self, subject: Name) {
        self.0.retain(|(owner, _), _| *owner != subject);
    }

    fn hold(&mut self, claim: Claim, clock: Clock) -> &mut Held {
        let name = (claim.owner, claim.key);
        if self.0.get(&name).is_some_and(|held| clock.now >= held.perhaps_until) {
            self.0.remove(&name);
        }
        self.0.entry(name).or_insert_with(|| Held {
            digest: claim.digest,
            changed_series: BTreeSet::new(),
            surely_until: clock.now + claim.keep_ms as i64,
            // It may be stored at its subject's time, which can be ahead of the clock.
            perhaps_until: clock.latest + claim.keep_ms as i64,
        })
    }
}
