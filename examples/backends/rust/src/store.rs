// SPDX-License-Identifier: BSD-3-Clause
//! The data of one namespace: a cell for each series and subject, and a claim for each
//! idempotency key.

use std::collections::{BTreeMap, VecDeque};

use velocity_backend_sdk::cells::{Cell, CellKey, CellStore, Feed, Rulebook};
use velocity_backend_sdk::{Claim, Error, Hash, HeldClaim, Instant, Result, SubjectScope};

/// How many entries one sweep looks at. Events wait while it runs.
const SLICE: usize = 1000;

pub(crate) struct Store {
    max_entries: usize,
    cells: BTreeMap<CellKey, Cell>,
    /// By owner and key.
    claims: BTreeMap<(Hash, Hash), HeldClaim>,
    /// Every entry, in the order in which sweeps come to it.
    round: VecDeque<Key>,
}

enum Key {
    Cell(CellKey),
    Claim((Hash, Hash)),
}

impl CellStore for Store {
    fn check_room(&self) -> Result<()> {
        if self.entries() >= self.max_entries {
            return Err(Error::full("the namespace is full; raise the option `maxEntries`"));
        }
        Ok(())
    }

    fn cell(&mut self, key: &CellKey) -> Option<&mut Cell> {
        self.cells.get_mut(key)
    }

    fn cell_to_change(&mut self, key: &CellKey, feed: &Feed, _at: Instant) -> &mut Cell {
        self.cells.entry(*key).or_insert_with(|| {
            self.round.push_back(Key::Cell(*key));
            Cell::new(feed)
        })
    }

    fn held_claim(&self, claim: &Claim) -> Option<&HeldClaim> {
        self.claims.get(&(claim.owner, claim.key))
    }

    fn hold_claim(&mut self, claim: &Claim, held: HeldClaim) {
        if self.claims.insert((claim.owner, claim.key), held).is_none() {
            self.round.push_back(Key::Claim((claim.owner, claim.key)));
        }
    }
}

impl Store {
    pub(crate) fn new(max_entries: usize) -> Self {
        Self {
            max_entries,
            cells: BTreeMap::new(),
            claims: BTreeMap::new(),
            round: VecDeque::new(),
        }
    }

    pub(crate) fn entries(&self) -> usize {
        self.cells.len() + self.claims.len()
    }

    /// Frees what has expired among the next entries, and says whether it found much.
    pub(crate) fn sweep(&mut self, rulebook: &Rulebook, now: Instant) -> Result<bool> {
        let mut room = SLICE;
        let visited: Vec<_> = self.round.drain(..SLICE.min(self.round.len())).collect();
        for entry in visited {
            let is_live = match &entry {
                Key::Cell(key) => match self.cells.get_mut(key) {
                    Some(cell) => cell.trim(rulebook.feed(key.series), now, &mut room)?.is_some(),
                    None => false,
                },
                Key::Claim(key) => self.claims.get(key).is_some_and(|held| now < held.expiry()),
            };
            match entry {
                _ if is_live => self.round.push_back(entry),
                Key::Cell(key) => drop(self.cells.remove(&key)),
                Key::Claim(key) => {
                    self.claims.remove(&key);
                    room = room.saturating_sub(1);
                }
            }
        }
        Ok(room < SLICE / 2)
    }

    /// Erases what the scope names, and says how many entries that was.
    pub(crate) fn purge(&mut self, scope: &SubjectScope) -> usize {
        let (subject, low, high) = (scope.subject, Hash::from(0), Hash::from(u128::MAX));
        let cells = CellKey { subject, per: None, series: low }..=CellKey {
            subject,
            per: Some(high),
            series: high,
        };
        let claims = (subject, low)..=(subject, high);
        match &scope.series {
            Some(ids) => self.cells.extract_if(cells, |key, _| ids.contains(&key.series)).count(),
            None => {
                self.cells.extract_if(cells, |_, _| true).count()
                    + self.claims.extract_if(claims, |_, _| true).count()
            }
        }
    }
}
