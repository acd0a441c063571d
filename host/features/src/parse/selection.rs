// SPDX-License-Identifier: BSD-3-Clause
//! The fields that say which events a feature counts, and under which subject.

use std::collections::BTreeSet;

use velocity_document::{Value, all, quoted};

use super::at_most;
use crate::feature::Filter;

const MAX_NAME_BYTES: usize = 128;
const MAX_DIMENSIONS: usize = 16;

/// The name of a feature, a subject type or a dimension.
pub(super) fn name(value: &Value) -> Option<String> {
    let name = value.text()?;
    check_name(&name, value).map(|()| name)
}

fn check_name(name: &str, at: &Value) -> Option<()> {
    at.require(
        (1..=MAX_NAME_BYTES).contains(&name.len()),
        format_args!("a name has 1 to {MAX_NAME_BYTES} bytes, and this one has {}", name.len()),
    )?;
    at.require(
        name.trim() == name && !name.contains(char::is_control),
        format_args!("remove the outer spaces and control characters from {}", quoted(name)),
    )?;
    check_portable(name, at)
}

/// JSON writes these characters as they are and YAML forbids that, so a set that held one would
/// not parse back from its JSON.
fn check_portable(text: &str, at: &Value) -> Option<()> {
    match text.chars().find(|each| matches!(each, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')) {
        Some(found) => at.reject(format!("a feature file cannot hold the character {found:?}")),
        None => Some(()),
    }
}

pub(super) fn subject_type(value: &Value) -> Option<String> {
    let subject = name(value)?;
    let message = "a subject type has no colon; for subjects such as 'card:1234', write 'card'";
    value.require(!subject.contains(':'), message).map(|()| subject)
}

pub(super) fn per(value: &Value) -> Option<Vec<String>> {
    let items = at_most(MAX_DIMENSIONS, "dimensions", value, value.one_or_more()?)?;
    Some(each_once(&items, name)?.into_iter().collect())
}

pub(super) fn filter(value: &Value) -> Option<Filter> {
    let conditions = at_most(MAX_DIMENSIONS, "dimensions", value, value.entries()?)?;
    value.require(!conditions.is_empty(), "name a dimension, or remove 'where' to count all")?;
    all(conditions.iter().map(|(dimension, values)| {
        let named = check_name(dimension, values);
        let values = each_once(&values.one_or_more()?, dimension_value)?;
        named.map(|()| ((*dimension).to_owned(), values))
    }))
}

fn dimension_value(value: &Value) -> Option<String> {
    let text = value.text()?;
    let message = "an empty dimension counts as absent, so this would match no event";
    value.require(!text.is_empty(), message)?;
    check_portable(&text, value).map(|()| text)
}

fn each_once(items: &[Value], read: fn(&Value) -> Option<String>) -> Option<BTreeSet<String>> {
    let mut seen = BTreeSet::new();
    all::<(), ()>(items.iter().map(|item| {
        let is_new = seen.insert(read(item)?);
        item.require(is_new, format_args!("{} is listed twice; remove one", item.quoted()))
    }))?;
    Some(seen)
}
