// SPDX-License-Identifier: BSD-3-Clause
//! The body of a record or a query, and of a batch of them.

use std::borrow::Cow;

use velocity_engine::{Dimensions, Event, Limits, Names, Rejection};

use super::json::Raw;
use crate::problem::Problem;

const EVENT_FIELDS: &[&str] = &[
    "subject",
    "dimensions",
    "value",
    "idempotencyKey",
    "features",
    "windows",
    "only",
    "backend",
    "timestamp",
];

pub(crate) fn parse_event<'a>(body: &'a str, limits: &Limits) -> Result<Event<'a>, Problem> {
    event(Raw::document(body), "body", limits, None)
}

/// An entry of an import, and whether it has a timestamp.
pub(crate) fn parse_imported<'a>(
    text: &'a str,
    limits: &Limits,
) -> Result<(Event<'a>, bool), Problem> {
    let mut imported = Imported::default();
    let event = event(Raw::document(text), "entry", limits, Some(&mut imported))?;
    Ok((event, imported.has_timestamp))
}

#[derive(Default)]
struct Imported {
    has_timestamp: bool,
}

/// Reads `{"<list>": [...]}`. An entry's mistake is that entry's alone.
pub(crate) fn parse_batch<'a>(
    body: &'a str,
    list: &'static str,
    limits: &Limits,
) -> Result<Vec<Result<Event<'a>, Problem>>, Problem> {
    let mut entries = None;
    fields(Raw::document(body), "body", &[list], |_, value| {
        let entries = entries.insert(Vec::new());
        value.elements(list, |entry| {
            check_room(list, entries.len(), limits.max_batch_events)?;
            entries.push(event(entry, "entry", limits, None));
            Ok(())
        })
    })?;
    entries.ok_or_else(|| Problem::invalid(list, "is required"))
}

fn event<'a>(
    object: Raw<'a>,
    place: &str,
    limits: &Limits,
    mut imported: Option<&mut Imported>,
) -> Result<Event<'a>, Problem> {
    let mut event = Event::default();
    let mut subject = None;
    fields(object, place, EVENT_FIELDS, |field, value| {
        match field {
            "subject" => subject = Some(value.string(field)?),
            "dimensions" => dimensions(value, &mut event.dimensions, limits)?,
            "value" => {
                let amount = value.scalar(field)?.parse();
                event.value = Some(amount.map_err(|error| Problem::invalid(field, error))?);
            }
            // Files often have row numbers for keys.
            "idempotencyKey" if imported.is_some() => {
                event.idempotency_key = Some(value.scalar(field)?)
            }
            "idempotencyKey" => event.idempotency_key = Some(value.string(field)?),
            "features" => event.features = Some(names(value, field, limits)?),
            "windows" => event.windows = Some(names(value, field, limits)?),
            "only" => event.only = Some(names(value, field, limits)?),
            "backend" => event.backend = Some(value.string(field)?),
            // Events count when they arrive, so a timestamp is read and dropped.
            _ => {
                value.scalar(field)?;
                imported.iter_mut().for_each(|imported| imported.has_timestamp = true);
            }
        }
        Ok(())
    })?;
    event.subject = subject.ok_or_else(|| Problem::invalid("subject", "is required"))?;
    Ok(event)
}

pub(super) fn dimensions<'a>(
    object: Raw<'a>,
    dimensions: &mut Dimensions<'a>,
    limits: &Limits,
) -> Result<(), Problem> {
    let field = "dimensions";
    object.members(field, |name, value| {
        check_room(field, dimensions.len(), limits.max_dimensions)?;
        dimensions.push(dimension(name.string(field)?, value)?);
        Ok(())
    })
}

fn dimension<'a>(
    name: Cow<'a, str>,
    value: Raw<'a>,
) -> Result<(Cow<'a, str>, Cow<'a, str>), Problem> {
    let value = if value.is_null() {
        "".into()
    } else {
        value.scalar(format_args!("dimensions.{name}"))?
    };
    Ok((name, value))
}

pub(super) fn names<'a>(list: Raw<'a>, field: &str, limits: &Limits) -> Result<Names<'a>, Problem> {
    let mut names = Names::new();
    list.elements(field, |name| {
        check_room(field, names.len(), limits.max_features_per_event)?;
        names.push(name.string(format_args!("{field}[{}]", names.len()))?);
        Ok(())
    })?;
    Ok(names)
}

/// Visits each field that is not null. One that is unknown or repeated is a mistake.
pub(super) fn fields<'a>(
    object: Raw<'a>,
    place: &str,
    valid: &[&'static str],
    mut visit: impl FnMut(&'static str, Raw<'a>) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let mut seen = 0u32;
    object.members(place, |name, value| {
        let name = name.string(place)?;
        let index = valid.iter().position(|valid| *valid == name);
        let index = index.ok_or_else(|| Problem::unknown("field", &name, valid))?;
        if seen & (1 << index) != 0 {
            return Err(Problem::invalid(name, "is given twice"));
        }
        seen |= 1 << index;
        if value.is_null() { Ok(()) } else { visit(valid[index], value) }
    })
}

/// Stops a list at its limit, before the rest of it costs memory.
fn check_room(field: &str, entries: usize, limit: usize) -> Result<(), Problem> {
    if entries == limit {
        return Err(Rejection::TooLarge { field: field.to_owned(), limit, unit: "entries" }.into());
    }
    Ok(())
}
