// SPDX-License-Identifier: BSD-3-Clause
//! The cells and claims of one namespace.

use velocity_backend_sdk::cells::{Cell, CellKey, CellStore, Export, Feed, Rulebook};
use velocity_backend_sdk::{Claim, Hash, HeldClaim, Instant, Result, SubjectScope};

use crate::budget::Budget;
use crate::table::Table;

const LOWEST: Hash = Hash { high: 0, low: 0 };

/// What a namespace has counted.
pub(crate) struct Contents {
    budget: Budget,
    cells: Table<CellKey, Cell>,
    claims: Table<(Hash, Hash), HeldClaim>,
}

impl CellStore for Contents {
    fn check_room(&self) -> Result<()> {
        self.budget.check()
    }

    fn cell(&mut self, key: &CellKey) -> Option<&mut Cell> {
        self.cells.get_mut(key)
    }

    fn cell_to_change(&mut self, key: &CellKey, feed: &Feed, at: Instant) -> &mut Cell {
        self.cells.get_or_insert(*key, || (feed.expiry(at), Cell::new(feed)))
    }

    fn held_claim(&self, claim: &Claim) -> Option<&HeldClaim> {
        self.claims.get(&(claim.owner, claim.key))
    }

    fn hold_claim(&mut self, claim: &Claim, held: HeldClaim) {
        let key = (claim.owner, claim.key);
        self.claims.remove(&key);
        self.claims.get_or_insert(key, || (held.expiry(), held));
    }
}

impl Contents {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { budget, cells: Table::new(), claims: Table::new() }
    }

    /// Frees what has expired, counting `room` down. Without a rulebook, that is everything.
    pub(crate) fn sweep(
        &mut self,
        rulebook: Option<&Rulebook>,
        now: Instant,
        room: &mut usize,
    ) -> Result<()> {
        while *room > 0 && self.claims.take_due(now).is_some() {
            *room -= 1;
        }
        while *room > 0
            && let Some((key, mut cell)) = self.cells.take_due(now)
        {
            let feed = rulebook.and_then(|rulebook| rulebook.feed(key.series));
            if let Some(due) = cell.trim(feed, now, room)? {
                self.cells.get_or_insert(key, || (due, cell));
            }
            *room = room.saturating_sub(1);
        }
        Ok(())
    }

    /// Erases up to `limit` of a subject's cells and claims, and says how many.
    pub(crate) fn purge(&mut self, scope: &SubjectScope, limit: usize) -> usize {
        let in_scope =
            |key: &CellKey| scope.series.as_ref().is_none_or(|ids| ids.contains(&key.series));
        let cells = self.cells.keys_of_subject(first_cell(scope.subject)).filter(in_scope);
        let cells: Vec<_> = cells.take(limit).collect();
        let room_for_claims = if scope.series.is_none() { limit - cells.len() } else { 0 };
        let claims = self.claims.keys_of_subject((scope.subject, LOWEST));
        let claims: Vec<_> = claims.take(room_for_claims).collect();
        cells.iter().filter_map(|key| self.cells.remove(key)).count()
            + claims.iter().filter_map(|key| self.claims.remove(key)).count()
    }

    pub(crate) fn export(&mut self, export: &mut Export, now: Instant) -> Result<()> {
        for (key, cell) in self.cells.iter_from(export.start().unwrap_or(first_cell(LOWEST))) {
            export.offer(key, cell, now)?;
            if export.is_full() {
                break;
            }
        }
        Ok(())
    }
}

fn first_cell(subject: Hash) -> CellKey {
    CellKey { subject, per: None, series: LOWEST }
}
