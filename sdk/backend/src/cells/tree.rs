// SPDX-License-Identifier: BSD-3-Clause
//! An ordered map that also gives the total weight from any key on.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::paged::{Absent, Loaded, Paged};
use crate::Total;
use crate::numbers::compact;

/// A node splits when it reaches this size, which keeps a stored page under 2 kB.
const FANOUT: usize = 64;

/// A value of a [`Tree`].
pub(super) trait Weighted: Copy {
    fn weight(&self) -> Total {
        Total::ONE
    }
}

/// A B+ tree whose branches know the weight of each child. A small one is a single sorted list.
///
/// Nodes are freed once empty and never merged: history leaves in the order in which it came, and
/// a change then needs no page off its own path.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Tree<K, V> {
    Leaf(Vec<(K, V)>),
    Branch(Vec<Child<K, V>>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(serialize = "K: Serialize", deserialize = "K: Deserialize<'de>"))]
pub(super) struct Child<K, V> {
    /// Keys below this belong to the children before. The first child's means nothing.
    from: K,
    #[serde(with = "compact")]
    weight: Total,
    pub(super) tree: Paged<Tree<K, V>>,
}

impl<K, V> Default for Tree<K, V> {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl<K: Ord + Copy, V: Weighted> Tree<K, V> {
    pub(super) fn is_empty(&self) -> bool {
        self.width() == 0
    }

    /// Sets, changes or removes the value of `key`, and returns the one that it had.
    pub(super) fn update(
        &mut self,
        key: K,
        change: impl FnOnce(Option<V>) -> Option<V>,
    ) -> Loaded<Option<V>> {
        let (before, _) = self.update_below(key, change)?;
        if let Some(right) = self.split_if_full(key) {
            let left = Child::new(key, std::mem::take(self));
            *self = Self::Branch(vec![left, right]);
        } else if let Self::Branch(children) = self {
            match children.as_mut_slice() {
                [] => *self = Self::default(),
                [only] => {
                    if let Some(tree) = only.tree.value.take() {
                        *self = *tree;
                    }
                }
                _ => {}
            }
        }
        Ok(before)
    }

    pub(super) fn remove(&mut self, key: K) -> Loaded<Option<V>> {
        self.update(key, |_| None)
    }

    /// The weight of the entries at or after `from`.
    pub(super) fn weight_from(&mut self, from: K) -> Loaded<Total> {
        match self {
            Self::Leaf(entries) => {
                let inside = entries.iter().rev().take_while(|(key, _)| *key >= from);
                Ok(inside.map(|(_, value)| value.weight()).sum())
            }
            Self::Branch(children) => {
                let index = route(children, from);
                let later: Total = children[index + 1..].iter().map(|child| child.weight).sum();
                Ok(later + children[index].tree.get()?.weight_from(from)?)
            }
        }
    }

    /// The first `limit` entries of `range`.
    pub(super) fn list(&mut self, range: Range<K>, mut limit: usize) -> Loaded<Vec<(K, V)>> {
        let mut entries = Vec::new();
        self.visit(&range, &mut limit, &mut |entry| entries.push(entry))?;
        Ok(entries)
    }

    /// Shows `visitor` the entries of `range` in order, counting `room` down to 0.
    pub(super) fn visit(
        &mut self,
        range: &Range<K>,
        room: &mut usize,
        visitor: &mut impl FnMut((K, V)),
    ) -> Loaded<()> {
        let mut outcome = Ok(());
        match self {
            Self::Leaf(entries) => {
                for entry in entries.iter().filter(|(key, _)| range.contains(key)).take(*room) {
                    visitor(*entry);
                    *room -= 1;
                }
            }
            Self::Branch(children) => {
                for index in route(children, range.start)..=route(children, range.end) {
                    if *room == 0 {
                        break;
                    }
                    match children[index].tree.get() {
                        Ok(tree) => outcome = outcome.and(tree.visit(range, room, visitor)),
                        // Going on marks the next pages as wanted too.
                        Err(Absent) => {
                            *room = room.saturating_sub(FANOUT / 2);
                            outcome = Err(Absent);
                        }
                    }
                }
            }
        }
        outcome
    }

    /// Returns the value before and after. Nothing has changed if a page is absent.
    fn update_below(
        &mut self,
        key: K,
        change: impl FnOnce(Option<V>) -> Option<V>,
    ) -> Loaded<(Option<V>, Option<V>)> {
        let children = match self {
            Self::Leaf(entries) => return Ok(update_leaf(entries, key, change)),
            Self::Branch(children) => children,
        };
        let index = route(children, key);
        let child = &mut children[index];
        let tree = child.tree.get()?;
        let (before, after) = tree.update_below(key, change)?;
        let weigh = |value: Option<V>| value.map_or(Total::ZERO, |value| value.weight());
        child.weight += weigh(after) - weigh(before);
        if tree.is_empty() {
            children.remove(index);
        } else if let Some(right) = tree.split_if_full(key) {
            child.weight -= right.weight;
            children.insert(index + 1, right);
        }
        Ok((before, after))
    }

    /// A node that grew at its end gives up only that end, so that a log leaves full nodes behind.
    fn split_if_full(&mut self, newest: K) -> Option<Child<K, V>> {
        let cut = |last: K| if newest >= last { FANOUT - 1 } else { FANOUT / 2 };
        match self {
            Self::Leaf(entries) => {
                let right = entries.split_off(cut(entries.get(FANOUT - 1)?.0));
                Some(Child::new(right[0].0, Self::Leaf(right)))
            }
            Self::Branch(children) => {
                let right = children.split_off(cut(children.get(FANOUT - 1)?.from));
                Some(Child::new(right[0].from, Self::Branch(right)))
            }
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Leaf(entries) => entries.len(),
            Self::Branch(children) => children.len(),
        }
    }
}

impl<K, V: Weighted> Child<K, V> {
    fn new(from: K, tree: Tree<K, V>) -> Self {
        let weight = match &tree {
            Tree::Leaf(entries) => entries.iter().map(|(_, value)| value.weight()).sum(),
            Tree::Branch(children) => children.iter().map(|child| child.weight).sum(),
        };
        Self { from, weight, tree: Paged::new(tree) }
    }
}

/// The index of the child that `key` belongs to.
fn route<K: Ord, V>(children: &[Child<K, V>], key: K) -> usize {
    children[1..].partition_point(|child| child.from <= key)
}

fn update_leaf<K: Ord + Copy, V: Copy>(
    entries: &mut Vec<(K, V)>,
    key: K,
    change: impl FnOnce(Option<V>) -> Option<V>,
) -> (Option<V>, Option<V>) {
    let place = entries.binary_search_by_key(&key, |(key, _)| *key);
    let before = place.ok().map(|index| entries[index].1);
    let after = change(before);
    match (place, after) {
        (Ok(index), Some(value)) => entries[index].1 = value,
        (Ok(index), None) => {
            entries.remove(index);
            if entries.len() < entries.capacity() / 4 {
                entries.shrink_to(entries.len() * 2);
            }
        }
        (Err(index), Some(value)) => {
            // Most cells only ever hold one entry, and a `Vec` would start with room for four.
            if entries.capacity() == 0 {
                entries.reserve_exact(1);
            }
            entries.insert(index, (key, value));
        }
        (Err(_), None) => {}
    }
    (before, after)
}
