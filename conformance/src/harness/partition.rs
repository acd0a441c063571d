// SPDX-License-Identifier: BSD-3-Clause
//! Short ways to write the calls of `records`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use velocity_sandbox::contract::Instant;
use velocity_sandbox::contract::records::{
    Action, Commit, Condition, Item, Lookup, MAX_KEYS, MAX_PAGE_ITEMS, Span, Write,
};

/// A partition of a trial's own.
#[derive(Debug, Clone)]
pub(crate) struct Partition {
    pub(super) name: String,
    /// The key of every commit that was built, so that cleaning up need not trust the backend's scan.
    keys: Rc<RefCell<BTreeSet<String>>>,
}

impl Partition {
    pub(super) fn new(name: String) -> Self {
        Self { name, keys: Rc::default() }
    }

    pub(crate) fn commit(&self, writes: impl IntoIterator<Item = Write>) -> Commit {
        let writes: Vec<_> = writes.into_iter().collect();
        self.keys.borrow_mut().extend(writes.iter().map(|write| write.key().to_owned()));
        Commit { partition: self.name.clone(), writes, before: None }
    }

    pub(crate) fn commit_before(&self, before: Instant, write: Write) -> Commit {
        Commit { before: Some(before), ..self.commit([write]) }
    }

    /// As many commits as it takes to make any number of writes.
    pub(crate) fn commits(&self, writes: impl IntoIterator<Item = Write>) -> Vec<Commit> {
        let writes: Vec<_> = writes.into_iter().collect();
        writes.chunks(MAX_KEYS).map(|writes| self.commit(writes.to_vec())).collect()
    }

    pub(crate) fn lookup(&self, keys: impl IntoIterator<Item = impl Into<String>>) -> Lookup {
        Lookup { partition: self.name.clone(), keys: keys.into_iter().map(Into::into).collect() }
    }

    /// All of the partition, ascending, in pages as long as may be.
    pub(crate) fn span(&self) -> Span {
        let partition = self.name.clone();
        Span { partition, above: None, below: None, descending: false, limit: MAX_PAGE_ITEMS }
    }

    /// Every key that a commit has named.
    pub(super) fn keys(&self) -> Vec<String> {
        self.keys.borrow().iter().cloned().collect()
    }
}

/// An item that never expires, with a value that no other key or revision has.
pub(crate) fn item(key: impl Into<String>, revision: u64) -> Item {
    let key = key.into();
    Item { value: format!("{key}@{revision}").into_bytes(), key, revision, expires_at: None }
}

pub(crate) fn put_item(item: Item) -> Write {
    Write { expect: Condition::Any, action: Action::Put(item) }
}

pub(crate) fn put(key: impl Into<String>, revision: u64) -> Write {
    put_item(item(key, revision))
}

pub(crate) fn put_until(expiry: Instant, key: impl Into<String>, revision: u64) -> Write {
    put_item(Item { expires_at: Some(expiry), ..item(key, revision) })
}

pub(crate) fn delete(key: impl Into<String>) -> Write {
    Write { expect: Condition::Any, action: Action::Delete(key.into()) }
}

/// The write, under a condition.
pub(crate) fn when(expect: Condition, write: Write) -> Write {
    Write { expect, ..write }
}
