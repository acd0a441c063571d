// SPDX-License-Identifier: BSD-3-Clause
//! The bodies of the gate's requests. The gate itself checks names and limits.

use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::de::value::{Error as KeywordError, StrDeserializer};
use velocity_gate::{Action, Base, Begin, Kind, Policy, Snapshots};

use super::event::fields;
use super::json::Raw;
use crate::problem::Problem;

const POLICY_FIELDS: &[&str] =
    &["snapshots", "missingSnapshot", "writerDuringSnapshot", "components", "participants"];

pub(crate) fn policy(body: &str) -> Result<Policy, Problem> {
    let (mut is_enabled, mut snapshots, mut detail) = (false, Snapshots::default(), None);
    fields(Raw::document(body), "body", POLICY_FIELDS, |field, value| {
        match field {
            "missingSnapshot" => snapshots.missing = keyword(field, value)?,
            "writerDuringSnapshot" => snapshots.writer = keyword(field, value)?,
            "components" => snapshots.components = names(field, value)?.into_iter().collect(),
            "participants" => snapshots.participants = names(field, value)?,
            _ => {
                let flag = value.scalar(field)?.parse();
                is_enabled = flag.map_err(|_| Problem::invalid(field, "must be true or false"))?;
                return Ok(());
            }
        }
        detail.get_or_insert(field);
        Ok(())
    })?;
    match detail {
        Some(field) if !is_enabled => Err(Problem::invalid(field, "needs \"snapshots\": true")),
        _ => Ok(Policy { snapshots: is_enabled.then_some(snapshots) }),
    }
}

pub(crate) fn begin(kind: Kind, body: &str) -> Result<Begin, Problem> {
    let (mut owner, mut lease_seconds, mut base) = (None, None, Base::Unstated);
    let object = Raw::document(body);
    fields(object, "body", &["owner", "leaseSeconds", "baseVersion"], |field, value| {
        match field {
            "owner" => owner = Some(value.string(field)?.into_owned()),
            "leaseSeconds" => lease_seconds = Some(number(field, &value.scalar(field)?)?),
            _ => base = Base::Stated(Some(number(field, &value.scalar(field)?)?)),
        }
        Ok(())
    })?;
    // Everywhere else, null says the same as silence, so `fields` passes over it.
    if base == Base::Unstated && matches!(kind, Kind::Write | Kind::Snapshot) {
        object.members("body", |name, _| {
            if name.string("body")? == "baseVersion" {
                base = Base::Stated(None);
            }
            Ok(())
        })?;
    }
    let (owner, lease_seconds) = (given("owner", owner)?, given("leaseSeconds", lease_seconds)?);
    Ok(Begin { kind, owner, lease_seconds, base })
}

pub(crate) fn renewal(body: &str) -> Result<Action, Problem> {
    let lease_seconds =
        sole(body, "leaseSeconds", |field, value| number(field, &value.scalar(field)?))?;
    Ok(Action::Renew { lease_seconds })
}

pub(crate) fn resolution(body: &str) -> Result<Action, Problem> {
    sole(body, "resolution", keyword).map(Action::Resolve)
}

pub(crate) fn nothing(body: &str) -> Result<(), Problem> {
    Raw::document(body).members("body", |_, _| Err(Problem::invalid("body", "must be empty")))
}

pub(crate) fn number<T: FromStr>(field: &str, text: &str) -> Result<T, Problem> {
    text.parse().map_err(|_| Problem::invalid(field, "must be a whole number, and within range"))
}

fn sole<T>(
    body: &str,
    name: &'static str,
    read: fn(&str, Raw) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let mut found = None;
    fields(Raw::document(body), "body", &[name], |field, value| {
        read(field, value).map(|value| found = Some(value))
    })?;
    given(name, found)
}

fn given<T>(field: &str, value: Option<T>) -> Result<T, Problem> {
    value.ok_or_else(|| Problem::invalid(field, "is required"))
}

fn keyword<T: DeserializeOwned>(field: &str, value: Raw) -> Result<T, Problem> {
    const MAX_CHARS: usize = 64;
    let word: String = value.string(field)?.to_ascii_uppercase().chars().take(MAX_CHARS).collect();
    T::deserialize(StrDeserializer::<KeywordError>::new(&word))
        .map_err(|error| Problem::invalid(field, format_args!("has an {error}")))
}

fn names(field: &str, list: Raw) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    list.elements(field, |name| name.string(field).map(|name| names.push(name.into_owned())))?;
    Ok(names)
}
