// SPDX-License-Identifier: BSD-3-Clause
//! Keeps the items of a YAML list that have anchors, for the later items that refer to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// An item with an anchor is parsed again with each that refers to it, so these are bounded.
const MAX_BYTES_PER_ANCHOR: usize = 8 << 10;
const MAX_BYTES: usize = 16 << 20;

/// Items by their first lines. In that order, each alias finds the anchor that it had in the file.
pub(super) type Items = BTreeMap<u64, Arc<[u8]>>;

#[derive(Default)]
pub(super) struct Anchors {
    /// By the name of an anchor, the items that must be parsed for it to be known.
    known: HashMap<Vec<u8>, Items>,
    bytes: usize,
}

impl Anchors {
    /// What must be parsed before `item`. That is nothing, so that the item is rejected, if one of
    /// its aliases would find an earlier namesake of an anchor that was forgotten.
    pub(super) fn needed_by(&self, item: &[u8]) -> Items {
        let aliases: HashSet<_> = names(item, b'*').collect();
        let known = aliases.iter().filter_map(|name| self.known.get(*name));
        let needed: Items = known.flat_map(Items::clone).collect();
        let is_outdated = |name| aliases.contains(name) && !self.known.contains_key(name);
        let misleads = needed.values().flat_map(|item| names(item, b'&')).any(is_outdated);
        if misleads { Items::new() } else { needed }
    }

    /// Takes note of an item's anchors, given what it needed if it was sound. An anchor that cannot
    /// be kept is forgotten.
    pub(super) fn learn(&mut self, line: u64, item: &[u8], needed: Option<Items>) {
        let mut anchors = names(item, b'&').peekable();
        if anchors.peek().is_none() {
            return;
        }
        let items = needed.filter(|needed| size(needed) + item.len() <= MAX_BYTES_PER_ANCHOR);
        let items = items.map(|needed| needed.into_iter().chain([(line, item.into())]).collect());
        for name in anchors {
            self.bytes -= self.known.remove(name).as_ref().map_or(0, size);
            if let Some(items) = items.as_ref().filter(|_| self.bytes < MAX_BYTES) {
                self.bytes += size(items);
                self.known.insert(name.to_vec(), Items::clone(items));
            }
        }
    }
}

fn size(items: &Items) -> usize {
    items.values().map(|item| item.len()).sum()
}

/// The words that begin with `sigil`, without it. Those inside quoted text are among them.
fn names(text: &[u8], sigil: u8) -> impl Iterator<Item = &[u8]> {
    let words = text.split(|byte| byte.is_ascii_whitespace() || b",[]{}".contains(byte));
    words.filter_map(move |word| word.strip_prefix(&[sigil]))
}
