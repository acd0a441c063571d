// SPDX-License-Identifier: BSD-3-Clause
//! The stored form of cells: a small head, and pages that are read only when needed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cell::History;
use super::paged::{Paged, Wanted};
use super::tree::Tree;
use super::{Cell, Rulebook};
use crate::stored::{decode, encode};
use crate::{Hash, Instant, Result, Sketch};

/// The stored pages of one [`Bundle`], by number.
pub type Pages = BTreeMap<u64, Vec<u8>>;

/// Cells that are stored together, such as those of one subject.
///
/// A short history is all in the head. To work on a long one, [`open`](Self::open) the head and try.
/// If [`wanted_pages`](Self::wanted_pages) then names any, throw the result away, fetch them, and
/// start again. Each round reaches one level deeper, for all of a batch's events at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bundle {
    /// By the id of their series. Removing one would strand its pages; [`discard`](Self::discard) it.
    pub cells: BTreeMap<Hash, Cell>,
    /// Cells that nothing reads any more, kept until their pages are freed.
    discarded: Vec<Cell>,
    next_page: u64,
    #[serde(skip)]
    wanted: Wanted,
    /// The pages that the opened parts referred to.
    #[serde(skip)]
    referred: BTreeSet<u64>,
}

/// What to store, in one atomic step, once the work on a [`Bundle`] is done.
#[derive(Debug, Default)]
pub struct ClosedBundle {
    /// Empty if no cell is left.
    pub head: Vec<u8>,
    /// The pages that are new or have changed.
    pub written: Pages,
    /// The pages to delete.
    pub freed: BTreeSet<u64>,
}

impl Bundle {
    /// Reads a head, and those of its pages that have been fetched. An empty head has no cells.
    pub fn open(head: &[u8], fetched: &Pages) -> Result<Self> {
        let mut bundle: Self = if head.is_empty() { Self::default() } else { decode(head)? };
        let wanted = Rc::clone(&bundle.wanted);
        let mut opening = Opening { fetched, wanted, referred: BTreeSet::new(), outcome: Ok(()) };
        bundle.walk(&mut opening);
        bundle.referred = opening.referred;
        opening.outcome.map(|()| bundle)
    }

    /// The pages that the work so far has lacked.
    pub fn wanted_pages(&self) -> Vec<u64> {
        self.wanted.borrow().iter().copied().collect()
    }

    /// Takes the cells of some series out of use at once, however large, and says how many.
    /// [`trim`](Self::trim) then erases them.
    pub fn discard(&mut self, is_chosen: impl Fn(Hash) -> bool) -> usize {
        let before = self.discarded.len();
        let chosen = self.cells.extract_if(.., |series, _| is_chosen(*series));
        self.discarded.extend(chosen.map(|(_, cell)| cell));
        self.discarded.len() - before
    }

    /// Erases discarded cells, counting `room` down by one for each entry. Says whether all are gone.
    pub fn erase_discarded(&mut self, room: &mut usize) -> Result<bool> {
        let mut outcome = Ok(());
        self.discarded.retain_mut(|cell| {
            let left = cell.trim(None, Instant::MAX, room);
            left.map_err(|error| outcome = Err(error)) != Ok(None)
        });
        outcome.map(|()| self.discarded.is_empty())
    }

    /// Frees discarded cells and expired entries, as [`Cell::trim`] does for one cell. Returns when
    /// to trim again, or `None` if nothing is left. Without a rulebook, everything has expired.
    pub fn trim(
        &mut self,
        rulebook: Option<&Rulebook>,
        now: Instant,
        room: &mut usize,
    ) -> Result<Option<Instant>> {
        // Going on after a failure marks the other cells' pages as wanted too.
        let mut dues = vec![self.erase_discarded(room).map(|is_done| (!is_done).then_some(now))];
        self.cells.retain(|series, cell| {
            dues.push(cell.trim(rulebook.and_then(|rules| rules.feed(*series)), now, room));
            dues.last() != Some(&Ok(None))
        });
        Ok(dues.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().min())
    }

    /// Encodes the cells. `fetched` is as it was for [`open`](Self::open).
    pub fn close(mut self, fetched: &Pages) -> ClosedBundle {
        let closed =
            ClosedBundle { freed: std::mem::take(&mut self.referred), ..Default::default() };
        let mut closing = Closing { fetched, next_page: self.next_page, closed };
        self.walk(&mut closing);
        self.next_page = closing.next_page;
        let is_empty = self.cells.is_empty() && self.discarded.is_empty();
        let head = if is_empty { Vec::new() } else { encode(&self) };
        ClosedBundle { head, ..closing.closed }
    }

    fn walk(&mut self, pass: &mut impl Pass) {
        for cell in self.cells.values_mut().chain(&mut self.discarded) {
            match &mut cell.history {
                History::Totals(totals) => {
                    totals.recorded.walk(pass);
                    totals.seeded.walk(pass);
                }
                History::Distinct(distinct) => {
                    distinct.members.last_seen.walk(pass);
                    distinct.members.by_time.walk(pass);
                    let sketched = distinct.crowded.iter_mut().chain(&mut distinct.unions);
                    sketched.for_each(|one| pass.visit(&mut one.sketch));
                }
            }
        }
    }
}

/// What a page holds.
trait Page: Serialize + DeserializeOwned {
    /// Shows `pass` the pages that this one refers to.
    fn walk(&mut self, _pass: &mut impl Pass) {}
}

impl Page for Sketch {}

impl<K: Serialize + DeserializeOwned, V: Serialize + DeserializeOwned> Page for Tree<K, V> {
    fn walk(&mut self, pass: &mut impl Pass) {
        if let Tree::Branch(children) = self {
            children.iter_mut().for_each(|child| pass.visit(&mut child.tree));
        }
    }
}

/// One trip through all the pages that a bundle's loaded parts refer to.
trait Pass: Sized {
    fn visit<T: Page>(&mut self, page: &mut Paged<T>);

    fn descend<T: Page>(&mut self, page: &mut Paged<T>) {
        if let Some(value) = &mut page.value {
            value.walk(self);
        }
    }
}

struct Opening<'a> {
    fetched: &'a Pages,
    wanted: Wanted,
    referred: BTreeSet<u64>,
    outcome: Result<()>,
}

impl Pass for Opening<'_> {
    fn visit<T: Page>(&mut self, page: &mut Paged<T>) {
        self.referred.extend(page.number);
        let bytes = page.number.and_then(|number| self.fetched.get(&number));
        match bytes.map(|bytes| decode(bytes)).transpose() {
            Ok(None) => page.wanted = Some(Rc::clone(&self.wanted)),
            Ok(value) => page.value = value,
            Err(error) => self.outcome = Err(error),
        }
        self.descend(page);
    }
}

struct Closing<'a> {
    fetched: &'a Pages,
    next_page: u64,
    closed: ClosedBundle,
}

impl Pass for Closing<'_> {
    fn visit<T: Page>(&mut self, page: &mut Paged<T>) {
        // A page holds the numbers of those below it, so they get theirs first.
        self.descend(page);
        let number = *page.number.get_or_insert_with(|| {
            self.next_page += 1;
            self.next_page - 1
        });
        self.closed.freed.remove(&number);
        let bytes = page.value.as_ref().map(encode);
        let changed = bytes.filter(|bytes| self.fetched.get(&number) != Some(bytes));
        self.closed.written.extend(changed.map(|bytes| (number, bytes)));
    }
}
