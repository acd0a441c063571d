// SPDX-License-Identifier: BSD-3-Clause
//! Checks calls of `records`, and their replies.

use super::{count, instant, require};
use crate::contract::records::{
    Action, Commit, Found, Item, Lookup, MAX_BATCH, MAX_COMMIT_BYTES, MAX_KEYS, MAX_NAME_BYTES,
    MAX_PAGE_ITEMS, MAX_VALUE_BYTES, Page, Span, Verdict, Write,
};
use crate::{InvalidCall, InvalidReply};

impl Lookup {
    /// Checks it against the contract's limits, so that it cannot fail a call that it shares.
    pub fn check(&self) -> Result<(), InvalidCall> {
        keys(&self.partition, self.keys.iter().map(String::as_str))
    }
}

impl Commit {
    /// Checks it against the contract's limits, so that it cannot fail a call that it shares.
    pub fn check(&self) -> Result<(), InvalidCall> {
        keys(&self.partition, self.writes.iter().map(Write::key))?;
        within(!self.writes.is_empty(), "writes in a commit")?;
        within(self.value_bytes() <= MAX_COMMIT_BYTES, "a commit's size")?;
        self.writes.iter().try_for_each(|write| match &write.action {
            Action::Put(item) => within(item.value.len() <= MAX_VALUE_BYTES, "a value's size"),
            Action::Delete(_) => Ok(()),
        })
    }
}

pub(crate) fn batch<T>(
    calls: &[T],
    check: fn(&T) -> Result<(), InvalidCall>,
) -> Result<(), InvalidCall> {
    within(calls.len() <= MAX_BATCH, "a batch of records")?;
    calls.iter().try_for_each(check)
}

pub(crate) fn span(span: &Span) -> Result<(), InvalidCall> {
    within((1..=MAX_PAGE_ITEMS).contains(&span.limit), "a page's length")?;
    let mut names = span.above.iter().chain(&span.below).chain([&span.partition]);
    within(names.all(|name| is_name(name)), "names of records")
}

pub(crate) fn found(all: Vec<Found>, lookups: &[Lookup]) -> Result<Vec<Found>, InvalidReply> {
    count("answers", lookups.len(), all.len())?;
    for (found, lookup) in all.iter().zip(lookups) {
        instant(found.now)?;
        let is_wanted = |item: &Item| lookup.keys.contains(&item.key) && fits(item);
        require(found.items.iter().all(is_wanted), InvalidReply::Item)?;
        let keys = found.items.iter().map(|item| item.key.as_str());
        require(are_distinct(keys), InvalidReply::Repeated("key"))?;
    }
    Ok(all)
}

pub(crate) fn verdicts(
    all: Vec<Verdict>,
    commits: &[Commit],
) -> Result<Vec<Verdict>, InvalidReply> {
    count("verdicts", commits.len(), all.len())?;
    Ok(all)
}

/// A page that passes also makes progress, so a loop over pages cannot stand still.
pub(crate) fn page(page: Page, span: &Span) -> Result<Page, InvalidReply> {
    let is_inside = |key: &String| {
        is_name(key)
            && span.above.as_ref().is_none_or(|above| key > above)
            && span.below.as_ref().is_none_or(|below| key < below)
    };
    let precedes =
        |one: &String, next: &String| if span.descending { one > next } else { one < next };
    let resumes_after_items = page.resume.as_ref().is_none_or(|resume| {
        is_inside(resume) && page.items.last().is_none_or(|last| !precedes(resume, &last.key))
    });
    let is_valid = resumes_after_items
        && page.items.len() <= span.limit as usize
        && page.items.iter().all(|item| is_inside(&item.key) && fits(item))
        && page.items.is_sorted_by(|one, next| precedes(&one.key, &next.key));
    require(is_valid, InvalidReply::Item)?;
    Ok(page)
}

fn keys<'a>(
    partition: &str,
    keys: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> Result<(), InvalidCall> {
    within(keys.len() <= MAX_KEYS && are_distinct(keys.clone()), "keys in one step")?;
    within(is_name(partition) && keys.clone().all(is_name), "names of records")
}

/// Quadratic, for lists that are already known to be short or to repeat early.
fn are_distinct<'a>(keys: impl Iterator<Item = &'a str> + Clone) -> bool {
    keys.clone().enumerate().all(|(place, key)| !keys.clone().take(place).any(|other| other == key))
}

fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_graphic())
}

fn fits(item: &Item) -> bool {
    item.value.len() <= MAX_VALUE_BYTES
}

fn within(holds: bool, what: &'static str) -> Result<(), InvalidCall> {
    require(holds, InvalidCall::OutOfBounds(what))
}
