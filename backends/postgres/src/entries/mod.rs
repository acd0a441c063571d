// SPDX-License-Identifier: BSD-3-Clause
//! Runs a piece of work on some entries as one atomic step. `sql/entries.sql` has the layout.
//!
//! The usual step is two round trips and holds no lock between them: fetch the entries, then store
//! the changed ones if nobody else has changed them. After a conflict it runs again under row
//! locks, where it waits its turn and cannot lose.

mod changes;
mod desk;
mod key;
mod snapshot;

use std::rc::Rc;

use velocity_backend_sdk::{Error, Instant, Result};

pub(crate) use self::desk::{Content, Desk, Slot};
pub(crate) use self::key::{Key, Part};
use self::snapshot::Snapshot;
use crate::Postgres;
use crate::namespaces::Namespace;
use crate::store::{Session, WriteFailure};

/// Under locks, only a sweep or a purge that deletes an entry just before it is locked conflicts.
const ATTEMPTS: usize = 16;

/// Each round reaches one level deeper into histories, which have about four.
const ROUNDS: usize = 256;

/// The entries that a piece of work needs.
pub(crate) struct Step<'a> {
    /// The work rests on their catalogs.
    pub namespaces: &'a [Rc<Namespace>],
    /// In any order, with any repeats.
    pub keys: Vec<Key>,
    /// Stands in for the clock.
    pub now: Option<Instant>,
}

/// Whether writes have lately met other writers. Those of a hot subject do every time, and are
/// spared the attempt that would fail.
#[derive(Default)]
pub(crate) struct Contention {
    conflicts_in_a_row: u32,
    locking_turns: u32,
}

/// Why an attempt has no result.
enum Setback {
    Stale,
    Conflict,
    Failure(WriteFailure),
}

type Attempt<T> = Result<T, Setback>;

struct Stamps<'a> {
    names: Vec<&'a str>,
    stamps: Vec<&'a str>,
}

impl Postgres {
    /// Runs `work` until it has had all the pages that it needs, and commits what it changed,
    /// unless it fails. `None` means that a catalog was stale, and nothing was changed.
    pub(crate) fn run<T>(
        &mut self,
        mut step: Step<'_>,
        may_write: bool,
        mut work: impl FnMut(&mut Desk) -> Result<T>,
    ) -> Result<Option<T>, WriteFailure> {
        step.keys.sort_unstable();
        step.keys.dedup();
        let mut is_locking = may_write && self.contention.takes_locking_turn();
        for _ in 0..ATTEMPTS {
            let session = self.store.session()?;
            let attempted = attempt(session, &step, is_locking, &mut work);
            session.roll_back();
            if may_write && !is_locking {
                self.contention.note(matches!(attempted, Err(Setback::Conflict)));
            }
            match attempted {
                Ok(done) => return Ok(Some(done)),
                Err(Setback::Failure(failure)) => return Err(failure),
                Err(Setback::Stale) => return Ok(None),
                Err(Setback::Conflict) => is_locking = true,
            }
        }
        Err(Error::unavailable("the subjects keep being erased while they are written").into())
    }

    /// The first `limit` keys from `first` on and before `beyond`, in order.
    pub(crate) fn list_keys(
        &mut self,
        first: Key,
        beyond: Vec<u8>,
        limit: usize,
    ) -> Result<Vec<Key>> {
        self.store
            .session()?
            .read("list_entries", &[&first, &beyond.as_slice(), &(limit as i32)])?
            .list("keys")
    }
}

fn attempt<T>(
    session: &mut Session,
    step: &Step<'_>,
    is_locking: bool,
    work: &mut impl FnMut(&mut Desk) -> Result<T>,
) -> Attempt<T> {
    let (names, stamps) =
        step.namespaces.iter().map(|one| (one.name.as_str(), one.stamp.as_str())).unzip();
    let stamps = Stamps { names, stamps };
    let mut snapshot = Snapshot::take(session, &stamps, &step.keys, is_locking, step.now)?;
    for _ in 0..ROUNDS {
        let mut desk = Desk::open(&snapshot);
        let outcome = work(&mut desk);
        let wanted = desk.wanted_pages();
        if wanted.is_empty() {
            let done = outcome?;
            return desk.close(&snapshot).store(session, &stamps, is_locking).map(|()| done);
        }
        snapshot.add_pages(session, &stamps, &wanted)?;
    }
    Err(Error::unavailable("a subject's history changes faster than it can be read").into())
}

fn outcome_of(word: &str) -> Attempt<()> {
    match word {
        "done" => Ok(()),
        "stale" => Err(Setback::Stale),
        "conflict" => Err(Setback::Conflict),
        _ => Err(WriteFailure::Unknown(Error::other(format!("the schema said `{word}`"))).into()),
    }
}

impl<F: Into<WriteFailure>> From<F> for Setback {
    fn from(failure: F) -> Self {
        Self::Failure(failure.into())
    }
}

impl Contention {
    fn takes_locking_turn(&mut self) -> bool {
        let has_turn = self.locking_turns > 0;
        self.locking_turns -= u32::from(has_turn);
        has_turn
    }

    /// A lone conflict is chance. Each further one doubles the turns under locks, up to 126.
    fn note(&mut self, is_conflict: bool) {
        self.conflicts_in_a_row =
            if is_conflict { (self.conflicts_in_a_row + 1).min(7) } else { 0 };
        self.locking_turns = (1_u32 << self.conflicts_in_a_row).saturating_sub(2);
    }
}
