//! The stored form of cells: a small head, and pages that are read only when needed.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Cell;
use super::cell::History;
use super::paged::Paged;
use super::tree::Tree;
use crate::stored::{decode, encode};
use crate::{Hash, Result, Sketch};

/// The stored pages of one [`Bundle`], by number.
pub type Pages = BTreeMap<u64, Vec<u8>>;

/// Cells that are stored together, such as those of one subject.
///
/// A short history is all in the head. To work on a long one, [`open`](Self::open) the head and try.
/// If [`wanted_pages`](Self::wanted_pages) then names any, throw the result away, fetch them, and
/// start again. Each round reaches one level deeper, for all of a batch's events at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bundle {
    /// By the id of their series.
    pub cells: BTreeMap<Hash, Cell>,
    next_page: u64,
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
        let mut opening = Opening { fetched, referred: BTreeSet::new(), outcome: Ok(()) };
        bundle.walk(&mut opening);
        bundle.referred = opening.referred;
        opening.outcome.map(|()| bundle)
    }

    /// The pages that the work so far has lacked.
    pub fn wanted_pages(&mut self) -> Vec<u64> {
        let mut wanted = Wanted(Vec::new());
        self.walk(&mut wanted);
        wanted.0
    }

    /// Encodes the cells. `fetched` is as it was for [`open`](Self::open).
    pub fn close(mut self, fetched: &Pages) -> ClosedBundle {
        let closed =
            ClosedBundle { freed: std::mem::take(&mut self.referred), ..Default::default() };
        let mut closing = Closing { fetched, next_page: self.next_page, closed };
        self.walk(&mut closing);
        self.next_page = closing.next_page;
        let head = if self.cells.is_empty() { Vec::new() } else { encode(&self) };
        ClosedBundle { head, ..closing.closed }
    }

    fn walk(&mut self, pass: &mut impl Pass) {
        for cell in self.cells.values_mut() {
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
    referred: BTreeSet<u64>,
    outcome: Result<()>,
}

impl Pass for Opening<'_> {
    fn visit<T: Page>(&mut self, page: &mut Paged<T>) {
        self.referred.extend(page.number);
        let bytes = page.number.and_then(|number| self.fetched.get(&number));
        match bytes.map(|bytes| decode(bytes)).transpose() {
            Ok(value) => page.value = value,
            Err(error) => self.outcome = Err(error),
        }
        self.descend(page);
    }
}

struct Wanted(Vec<u64>);

impl Pass for Wanted {
    fn visit<T: Page>(&mut self, page: &mut Paged<T>) {
        self.0.extend(page.number.filter(|_| page.is_wanted));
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
