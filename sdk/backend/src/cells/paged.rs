// SPDX-License-Identifier: BSD-3-Clause
//! The parts of a cell that can stay in the store until they are needed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::Error;

/// An operation needed a page that is not loaded. The page is now marked as wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Absent;

pub(super) type Loaded<T> = Result<T, Absent>;

impl From<Absent> for Error {
    fn from(_: Absent) -> Self {
        Error::other("a page of a cell's history is missing from the store")
    }
}

/// Runs every step, even after one has met an absent page, so that one fetch can serve them all.
pub(super) fn try_all(steps: impl IntoIterator<Item = Loaded<()>>) -> Loaded<()> {
    let failures = steps.into_iter().filter(Result::is_err).count();
    if failures == 0 { Ok(()) } else { Err(Absent) }
}

/// The numbers of the pages that were needed and not loaded. They are kept apart from the pages'
/// parents, since the work that follows may drop a parent.
pub(super) type Wanted = Rc<RefCell<BTreeSet<u64>>>;

/// A value that is stored as a page of its own. Its parent stores only the page's number.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Paged<T> {
    /// Absent until the page is first stored.
    pub(super) number: Option<u64>,
    #[serde(skip)]
    pub(super) value: Option<Box<T>>,
    /// Where to ask for the page, if it is not loaded.
    #[serde(skip)]
    pub(super) wanted: Option<Wanted>,
}

impl<T> Paged<T> {
    pub(super) fn new(value: T) -> Self {
        Self { number: None, value: Some(Box::new(value)), wanted: None }
    }

    pub(super) fn get(&mut self) -> Loaded<&mut T> {
        if let Some(wanted) = &self.wanted {
            wanted.borrow_mut().extend(self.number);
        }
        self.value.as_deref_mut().ok_or(Absent)
    }
}
