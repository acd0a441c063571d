// SPDX-License-Identifier: BSD-3-Clause
//! A snapshot, opened for work.

use velocity_backend_sdk::cells::{Bundle, Cell, CellKey, CellStore, ClosedBundle, Feed};
use velocity_backend_sdk::{Claim, Error, HeldClaim, Instant, Result};

use super::changes::Changes;
use super::snapshot::{Row, Snapshot};
use super::{Key, Part};

pub(crate) struct Desk {
    /// The store's clock, read once the entries were.
    pub now: Instant,
    /// One for each key, in order.
    pub slots: Vec<Slot>,
}

pub(crate) struct Slot {
    pub key: Key,
    /// An error if what is stored cannot be read.
    pub content: Result<Content>,
    pub due: Instant,
    /// Only a slot that says so is written back.
    pub is_changed: bool,
}

pub(crate) enum Content {
    Cells(Bundle),
    Claim(Option<HeldClaim>),
}

/// One namespace's part of a desk. Every key that it is asked for must be on the desk, undamaged.
pub(crate) struct Drawer<'a> {
    desk: &'a mut Desk,
    namespace: i32,
}

impl Desk {
    pub(super) fn open(snapshot: &Snapshot) -> Self {
        Self { now: snapshot.now, slots: snapshot.rows.iter().map(Slot::open).collect() }
    }

    pub(crate) fn drawer(&mut self, namespace: i32) -> Drawer<'_> {
        Drawer { desk: self, namespace }
    }

    /// Fails if one of these entries is damaged.
    pub(crate) fn check(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let damage =
            keys.into_iter().find_map(|key| self.slots[self.index(&key)].content.as_ref().err());
        damage.cloned().map_or(Ok(()), Err)
    }

    /// The pages that the work has lacked, in order.
    pub(super) fn wanted_pages(&self) -> Vec<(Key, u64)> {
        let mut wanted = Vec::new();
        for slot in &self.slots {
            if let Ok(Content::Cells(bundle)) = &slot.content {
                wanted.extend(bundle.wanted_pages().into_iter().map(|number| (slot.key, number)));
            }
        }
        wanted
    }

    pub(super) fn close(self, snapshot: &Snapshot) -> Changes {
        let mut changes = Changes::default();
        for (slot, row) in self.slots.into_iter().zip(&snapshot.rows) {
            let was_only_locked = row.version.is_some() && row.value.is_empty();
            if slot.is_changed || was_only_locked {
                let whole = |head| ClosedBundle { head, ..ClosedBundle::default() };
                let closed = match slot.content {
                    Ok(Content::Cells(bundle)) => bundle.close(&row.pages),
                    Ok(Content::Claim(held)) => {
                        whole(held.map_or(Vec::new(), |held| held.encode()))
                    }
                    Err(_) => whole(row.value.clone()),
                };
                changes.push(row, slot.due, closed);
            }
        }
        changes
    }

    fn index(&self, key: &Key) -> usize {
        self.slots.binary_search_by(|slot| slot.key.cmp(key)).expect("the key was fetched")
    }
}

impl Slot {
    fn open(row: &Row) -> Self {
        let is_absent = row.value.is_empty();
        let content = match row.key.part {
            _ if row.lacks_page => Err(Error::other("a page of a subject's history is missing")),
            Part::Cells(_) => Bundle::open(&row.value, &row.pages).map(Content::Cells),
            Part::Claim(_) if is_absent => Ok(Content::Claim(None)),
            Part::Claim(_) => HeldClaim::decode(&row.value).map(|held| Content::Claim(Some(held))),
        };
        let due = if is_absent { Instant::MAX } else { row.due };
        Self { key: row.key, content, due, is_changed: false }
    }
}

impl Drawer<'_> {
    fn slot(&mut self, key: Key) -> &mut Slot {
        let index = self.desk.index(&key);
        &mut self.desk.slots[index]
    }
}

impl CellStore for Drawer<'_> {
    fn cell(&mut self, key: &CellKey) -> Option<&mut Cell> {
        match &mut self.slot(Key::of_cells(self.namespace, key.subject, key.per)).content {
            Ok(Content::Cells(bundle)) => bundle.cells.get_mut(&key.series),
            _ => unreachable!("damage is checked first"),
        }
    }

    fn cell_to_change(&mut self, key: &CellKey, feed: &Feed, at: Instant) -> &mut Cell {
        let slot = self.slot(Key::of_cells(self.namespace, key.subject, key.per));
        slot.is_changed = true;
        let Ok(Content::Cells(bundle)) = &mut slot.content else {
            unreachable!("damage is checked first")
        };
        bundle.cells.entry(key.series).or_insert_with(|| {
            slot.due = slot.due.min(feed.expiry(at));
            Cell::new(feed)
        })
    }

    fn held_claim(&self, claim: &Claim) -> Option<&HeldClaim> {
        match &self.desk.slots[self.desk.index(&Key::of_claim(self.namespace, claim))].content {
            Ok(Content::Claim(held)) => held.as_ref(),
            _ => unreachable!("damage is checked first"),
        }
    }

    fn hold_claim(&mut self, claim: &Claim, held: HeldClaim) {
        let slot = self.slot(Key::of_claim(self.namespace, claim));
        (slot.due, slot.is_changed) = (held.expiry(), true);
        slot.content = Ok(Content::Claim(Some(held)));
    }
}
