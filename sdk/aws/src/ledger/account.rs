// SPDX-License-Identifier: BSD-3-Clause
//! An account while it is worked on.

use std::cmp::Reverse;

use velocity_backend_sdk::cells::{Bundle, Cell, Feed, Pages, Rulebook};
use velocity_backend_sdk::{Hash, Instant, Result};

use super::sheet::{Account, LINGER_MS, Packed, Page, PageName, SKEW_MS};

/// How many expired entries a write frees, besides those that it makes room for by each change.
const TRIM_ROOM: usize = 64;

pub(super) struct OpenAccount {
    pub(super) bundle: Bundle,
    stored: Account,
    fetched: Pages,
    changes: usize,
}

/// What to store of an account.
pub(super) struct ClosedAccount {
    /// `None` if nothing is left of it.
    pub(super) account: Option<Account>,
    /// The pages that must be stored apart first.
    pub(super) new_pages: Vec<(PageName, Packed)>,
}

impl OpenAccount {
    pub(super) fn new(stored: Account, fetched: Pages) -> Result<Self> {
        Ok(Self { bundle: Bundle::open(&stored.head, &fetched)?, stored, fetched, changes: 0 })
    }

    pub(super) fn is_changed(&self) -> bool {
        self.changes > 0
    }

    /// Has the account written as it is, which fails every write that was worked out before.
    pub(super) fn rewrite(&mut self) {
        self.changes += 1;
    }

    pub(super) fn cell_to_change(
        &mut self,
        series: Hash,
        feed: &Feed,
        at: Instant,
        now: Instant,
    ) -> &mut Cell {
        let (stored, expiry) = (&mut self.stored, feed.expiry(at));
        self.changes += 1;
        stored.expiry = stored.expiry.max(expiry);
        let due = if self.bundle.cells.is_empty() { expiry } else { stored.due.min(expiry) };
        self.bundle.cells.entry(series).or_insert_with(|| {
            // A trim under a catalog that is a moment older would take this series for a removed one.
            stored.due = due.max(now);
            Cell::new(feed)
        })
    }

    /// Erases the cells of some series, or all there is, and says how many cells that were.
    pub(super) fn erase(&mut self, series: Option<&[Hash]>) -> Result<usize> {
        let cells = self.bundle.discard(|id| series.is_none_or(|chosen| chosen.contains(&id)));
        if series.is_some() {
            self.changes += cells;
            self.bundle.erase_discarded(&mut { usize::MAX })?;
        } else {
            *self = Self { changes: 1, ..Self::new(Account::default(), Pages::new())? };
        }
        Ok(cells)
    }

    /// Frees what has expired, if the account is to be written anyway.
    pub(super) fn trim(&mut self, rulebook: &Rulebook, now: Instant) -> Result<()> {
        let slowest_clock = now - SKEW_MS;
        if self.is_changed() && self.stored.due <= slowest_clock {
            let mut room = TRIM_ROOM + 2 * self.changes;
            self.stored.due =
                self.bundle.trim(Some(rulebook), slowest_clock, &mut room)?.unwrap_or(now);
        }
        Ok(())
    }

    /// The pages that the work has lacked, and those that must be stored anew but are not at hand.
    pub(super) fn wanted_pages(&self) -> impl Iterator<Item = u64> {
        let unread = self.ageing_pages().filter(|number| !self.fetched.contains_key(number));
        self.bundle.wanted_pages().into_iter().chain(unread)
    }

    /// Keeps at most `inline_bytes` of pages in the account, those that have just changed by
    /// preference, since they are the likeliest to change again.
    pub(super) fn close(self, inline_bytes: usize, now: Instant) -> ClosedAccount {
        let ageing: Vec<_> = self.ageing_pages().collect();
        let Self { bundle, stored: mut account, fetched, .. } = self;
        let closed = bundle.close(&fetched);
        if closed.head.is_empty() {
            return ClosedAccount { account: None, new_pages: Vec::new() };
        }
        account.head = closed.head;
        let renewed = ageing.iter().map(|number| (number, &fetched[number]));
        for (number, page) in renewed.chain(&closed.written) {
            account.pages.insert(*number, Page::Inline(Packed::new(page)));
        }
        account.pages.retain(|number, _| !closed.freed.contains(number));

        // Twice the account's life, so that most pages are trimmed before they need renewing.
        let expiry = account.expiry + (account.expiry - now).max(0) + LINGER_MS;
        let mut pages: Vec<_> = account.pages.iter_mut().collect();
        pages.sort_by_key(|(number, _)| Reverse((closed.written.contains_key(number), **number)));
        let (mut room, mut new_pages) = (inline_bytes, Vec::new());
        for (_, page) in pages {
            let Page::Inline(packed) = page else { continue };
            if let Some(left) = room.checked_sub(packed.bytes.len()) {
                room = left;
            } else {
                let name = PageName { id: crate::random(), expiry };
                new_pages.push((name, packed.clone()));
                *page = Page::Apart(name);
            }
        }
        ClosedAccount { account: Some(account), new_pages }
    }

    /// The pages that the store could delete before the account.
    fn ageing_pages(&self) -> impl Iterator<Item = u64> {
        let needed_until = self.stored.expiry + LINGER_MS;
        let ageing = self.stored.pages_apart().filter(move |(_, name)| name.expiry < needed_until);
        ageing.map(|(number, _)| number)
    }
}
