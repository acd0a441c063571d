//! The parts of a cell that can stay in the store until they are needed.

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

/// A value that is stored as a page of its own. Its parent stores only the page's number.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Paged<T> {
    /// Absent until the page is first stored.
    pub(super) number: Option<u64>,
    #[serde(skip)]
    pub(super) value: Option<Box<T>>,
    #[serde(skip)]
    pub(super) is_wanted: bool,
}

impl<T> Paged<T> {
    pub(super) fn new(value: T) -> Self {
        Self { number: None, value: Some(Box::new(value)), is_wanted: false }
    }

    pub(super) fn get(&mut self) -> Loaded<&mut T> {
        self.is_wanted = self.value.is_none();
        self.value.as_deref_mut().ok_or(Absent)
    }
}
