// SPDX-License-Identifier: BSD-3-Clause
//! What this server last saw of each resource and of the store's clock.
//!
//! With that, a change takes one round trip: it is decided on a guess, and its commit's conditions
//! check the guess. Nothing is ever answered from here without such a commit.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::rules::{Resource, Time};

const MAX_RESOURCES: usize = 16_384;
/// Larger states are read each time, which keeps this memory small.
const MAX_SESSIONS: usize = 16;
/// Bounds what a drifting or stepping clock can do to an estimate.
const MAX_CLOCK_AGE: Duration = Duration::from_secs(1);
/// A reading is as uncertain as its round trip was long.
const MAX_ROUND_TRIP: Duration = Duration::from_millis(100);
/// A server that never reads would always be ahead of another that must, and so starve it.
const MAX_GUESSES_IN_A_ROW: u8 = 8;

/// A resource's state, as of one revision.
pub(crate) struct Seen {
    pub(crate) resource: Resource,
    pub(crate) revision: u64,
    /// Commits since the state was last read.
    pub(crate) guesses: u8,
}

/// Its lock lets this server's changes to one resource take turns, where they would conflict.
pub(crate) type Slot = Arc<tokio::sync::Mutex<Option<Seen>>>;

#[derive(Default)]
pub(crate) struct Recent {
    slots: Mutex<HashMap<String, Slot>>,
    clock: Mutex<Option<(Time, Instant)>>,
}

impl Seen {
    pub(crate) fn is_worth_keeping(&self) -> bool {
        let sessions = &self.resource.sessions;
        self.guesses < MAX_GUESSES_IN_A_ROW
            && sessions.len() <= MAX_SESSIONS
            && sessions.iter().all(|session| session.components.is_empty())
    }
}

impl Recent {
    pub(crate) fn slot(&self, resource: &str) -> Slot {
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.get(resource) {
            return slot.clone();
        }
        if slots.len() >= MAX_RESOURCES {
            slots.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        slots.entry(resource.to_owned()).or_default().clone()
    }

    pub(crate) fn note_time(&self, store_time: Time, asked_at: Instant) {
        if asked_at.elapsed() < MAX_ROUND_TRIP {
            *self.clock.lock() = Some((store_time, asked_at));
        }
    }

    /// The store's time, or a little more. With less, a lease would end before its client expects.
    pub(crate) fn estimate_time(&self) -> Option<Time> {
        let (store_time, noted) = (*self.clock.lock())?;
        let age = noted.elapsed();
        (age < MAX_CLOCK_AGE).then(|| store_time + age.as_millis() as Time)
    }
}
