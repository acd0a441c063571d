// SPDX-License-Identifier: BSD-3-Clause
//! What one call has read from the store, or written to it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use velocity_backend_sdk::{Error, Instant, Result};

use super::sheet::{Sheet, decode, weigh};
use super::{Address, Expect, Store, Stored};

/// What an address held.
pub(super) struct Document {
    pub(super) stored: Option<Stored>,
    /// Of two documents, the one with the higher number was current later.
    pub(super) sequence: u32,
    sheet: OnceCell<Result<Sheet>>,
    expired_bytes: OnceCell<usize>,
}

impl Document {
    /// The condition that nobody has written the address since.
    pub(super) fn unchanged(&self) -> Expect {
        self.stored.as_ref().map_or(Expect::Absent, |one| Expect::Revision(one.revision.clone()))
    }

    /// The document as a sheet. An absent one is empty.
    pub(super) fn sheet(&self) -> Result<&Sheet> {
        let read = || self.stored.as_ref().map_or(Ok(Sheet::default()), |one| decode(&one.bytes));
        self.sheet.get_or_init(read).as_ref().map_err(Error::clone)
    }

    /// What the sheet's expired accounts take. `now` is the same throughout a call.
    pub(super) fn expired_bytes(&self, now: Instant) -> Result<usize> {
        let expired = self.sheet()?.accounts.iter().filter(|(_, account)| !account.is_live(now));
        Ok(*self.expired_bytes.get_or_init(|| weigh(expired)))
    }
}

#[derive(Default)]
pub(super) struct Known {
    documents: BTreeMap<Address, Result<Document>>,
    sequence: u32,
}

impl Known {
    /// Reads those of the addresses that are not known, all at once.
    pub(super) fn fetch(
        &mut self,
        store: &mut dyn Store,
        wanted: impl IntoIterator<Item = Address>,
    ) {
        let unknown: BTreeSet<_> = wanted.into_iter().filter(|one| !self.has(one)).collect();
        let unknown = Vec::from_iter(unknown);
        self.sequence += 1;
        for (result, address) in store.get(&unknown).into_iter().zip(unknown) {
            self.documents.insert(address, result.map(|stored| self.document(stored)));
        }
    }

    /// Keeps a document that this call has just put.
    pub(super) fn keep(&mut self, address: Address, stored: Stored) {
        self.sequence += 1;
        self.documents.insert(address, Ok(self.document(Some(stored))));
    }

    pub(super) fn forget(&mut self, address: &Address) {
        self.documents.remove(address);
    }

    pub(super) fn has(&self, address: &Address) -> bool {
        self.documents.contains_key(address)
    }

    /// A document that has been fetched, or why it could not be.
    pub(super) fn get(&self, address: &Address) -> Result<&Document> {
        self.documents[address].as_ref().map_err(Error::clone)
    }

    pub(super) fn revision(&self, address: &Address) -> Option<String> {
        Some(self.documents.get(address)?.as_ref().ok()?.stored.as_ref()?.revision.clone())
    }

    fn document(&self, stored: Option<Stored>) -> Document {
        Document {
            stored,
            sequence: self.sequence,
            sheet: OnceCell::new(),
            expired_bytes: OnceCell::new(),
        }
    }
}
