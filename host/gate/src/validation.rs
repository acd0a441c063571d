// SPDX-License-Identifier: BSD-3-Clause
//! Checks what clients send, before any store is asked.

use crate::error::Error;
use crate::rules::{Base, Begin, Kind, MAX_COMPONENTS, Snapshots};
use crate::settings::Settings;

const MAX_NAME_BYTES: usize = 128;
const MAX_OWNER_BYTES: usize = 128;
const MAX_ENCODING_BYTES: usize = 32;

/// What [`is_name`] asks for, reading on from what has the name.
pub const NAME_RULE: &str =
    "must be 1 to 128 letters, digits, '.', '-' and '_', beginning with a letter or digit";

/// Whether this may name a resource, a component or a participant. Such a name is safe as it is
/// in a URL, a record's key and a file's name.
pub fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

fn require(holds: bool, field: &'static str, rule: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::invalid(field, rule())) }
}

pub(crate) fn name(field: &'static str, name: &str) -> Result<(), Error> {
    require(is_name(name), field, || NAME_RULE.into())
}

pub(crate) fn lease(lease_seconds: u32, settings: &Settings) -> Result<(), Error> {
    let max = settings.max_lease.as_secs();
    let is_allowed = (1..=max).contains(&lease_seconds.into());
    require(is_allowed, "leaseSeconds", || format!("must be from 1 to {max}"))
}

pub(crate) fn begin(begin: &Begin, settings: &Settings) -> Result<(), Error> {
    let is_plain = (1..=MAX_OWNER_BYTES).contains(&begin.owner.len())
        && !begin.owner.contains(char::is_control);
    require(is_plain, "owner", || {
        format!("must be 1 to {MAX_OWNER_BYTES} bytes, with no control characters")
    })?;
    lease(begin.lease_seconds, settings)?;
    match (begin.kind, begin.base) {
        (Kind::Write, Base::Unstated) => {
            Err(Error::invalid("baseVersion", "is required: the active version, or null for none"))
        }
        (Kind::Read | Kind::Recovery, Base::Stated(_)) => {
            Err(Error::invalid("baseVersion", "is only for writes and snapshots"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn snapshots(
    snapshots: &Snapshots,
    settings: &Settings,
    is_participant: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    require(!snapshots.is_contradictory(), "writerDuringSnapshot", || {
        "can be INVALIDATE_SNAPSHOT only if missingSnapshot is ALLOW_GAP".into()
    })?;
    let at_most = |max: usize| move || format!("may list at most {max} names");
    require(snapshots.components.len() <= MAX_COMPONENTS, "components", at_most(MAX_COMPONENTS))?;
    snapshots.components.iter().try_for_each(|each| name("components", each))?;

    let (participants, max) = (&snapshots.participants, settings.max_participants);
    require(participants.len() <= max, "participants", at_most(max))?;
    participants.iter().enumerate().try_for_each(|(place, each)| {
        name("participants", each)?;
        let is_first = !participants[..place].contains(each);
        require(is_first, "participants", || format!("names '{each}' twice"))?;
        require(is_participant(each), "participants", || {
            format!("names '{each}', which the server's configuration lacks for this namespace")
        })
    })
}

pub(crate) fn encoding(encoding: &str) -> Result<(), Error> {
    let is_plain = encoding.len() <= MAX_ENCODING_BYTES
        && encoding.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-, ".contains(&byte));
    require(is_plain, "Content-Encoding", || {
        format!("must name codings, such as gzip, in at most {MAX_ENCODING_BYTES} characters")
    })
}
