// SPDX-License-Identifier: BSD-3-Clause
//! The types of [`Records`](crate::Records), and the rules that are the same on every store.

use crate::Instant;
pub use crate::bindings::records::{
    Action, Commit, Condition, Found, Item, Lookup, Page, Span, Verdict, Write,
};

/// The most value bytes in one [`Page`].
pub const PAGE_BYTES: usize = 8 << 20;

impl Item {
    /// Whether it has yet to expire.
    pub fn is_live(&self, now: Instant) -> bool {
        self.expires_at.is_none_or(|expiry| now < expiry)
    }
}

impl Write {
    /// The key that it changes.
    pub fn key(&self) -> &str {
        match &self.action {
            Action::Put(item) => &item.key,
            Action::Delete(key) => key,
        }
    }
}

impl Commit {
    /// Whether it puts any item. One that only deletes should work on a full store.
    pub fn needs_room(&self) -> bool {
        self.writes.iter().any(|write| matches!(write.action, Action::Put(_)))
    }

    /// Whether the commit may be made, given the revision of each key's live item.
    pub fn judge(&self, now: Instant, revision_of: impl Fn(&str) -> Option<u64>) -> Verdict {
        let holds = |write: &Write| match write.expect {
            Condition::Any => true,
            Condition::Absent => revision_of(write.key()).is_none(),
            Condition::Revision(expected) => revision_of(write.key()) == Some(expected),
        };
        if !self.writes.iter().all(holds) {
            Verdict::Conflict
        } else if self.before.is_some_and(|deadline| now >= deadline) {
            Verdict::Late
        } else {
            Verdict::Committed
        }
    }
}

impl Span {
    /// Fills a page from the span's stored items, expired ones included, in the span's order.
    /// It looks at one item past the page, to tell whether more follow.
    pub fn page(&self, stored: impl IntoIterator<Item = Item>, now: Instant) -> Page {
        let mut items = Vec::new();
        let mut bytes = 0;
        let mut last_key = None;
        for (passed, item) in stored.into_iter().enumerate() {
            bytes += item.value.len();
            if passed == self.limit as usize || bytes > PAGE_BYTES {
                return Page { items, resume: last_key };
            }
            last_key = Some(item.key.clone());
            items.extend(item.is_live(now).then_some(item));
        }
        Page { items, resume: None }
    }
}
