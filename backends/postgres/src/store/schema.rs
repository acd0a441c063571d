// SPDX-License-Identifier: BSD-3-Clause
//! Creates the schema, and refuses one of another version.

use velocity_backend_sdk::{Error, Result};

use super::Session;
use super::session::BEGIN;

/// Of the tables, the stored values and the functions alike: a change to any of them raises it.
const VERSION: i32 = 1;

const PARTS: [&str; 5] = [
    include_str!("../sql/common.sql"),
    include_str!("../sql/namespaces.sql"),
    include_str!("../sql/entries.sql"),
    include_str!("../sql/records.sql"),
    include_str!("../sql/blobs.sql"),
];

/// Stands for these settings in the head of a function. A plan that was made while a table was
/// empty must still look rows up by key once it is not, and making a plan costs more than running it.
const PINNED: (&str, &str) = (
    ":pinned",
    "set search_path from current set plan_cache_mode = force_generic_plan set jit = off \
     set enable_seqscan = off set enable_bitmapscan = off \
     set enable_hashjoin = off set enable_mergejoin = off set lock_timeout = '3s'",
);

/// Creates the schema if the database lacks it, and checks it.
pub(super) fn ensure(session: &mut Session) -> Result<()> {
    if !survey(session)?.has_layout {
        // Replicas that start together take turns, and all but the first find the work done.
        session
            .run_script(&format!("{BEGIN}; select pg_advisory_xact_lock(hashtext('velocity'))"))?;
        let found = survey(session)?;
        if !found.has_layout {
            session.run_script(&creation(&session.schema, found.has_schema))?;
        }
        session.run_script("commit")?;
    }
    check(session)
}

/// Checks the schema's version, and the settings on which durability rests.
pub(super) fn check(session: &mut Session) -> Result<()> {
    let schema = session.schema.clone();
    let layout =
        session.query(&format!("select version from \"{schema}\".velocity_layout"), &[])?;
    let version: i32 = layout.get("version")?;
    if version != VERSION {
        return Err(Error::misconfigured(format!(
            "the schema `{schema}` has version {version}, and this Velocity knows only version \
             {VERSION}; upgrade Velocity, or name another schema in the option `schema`"
        )));
    }
    session.read("require_durability", &[]).map(drop)
}

struct Survey {
    has_schema: bool,
    has_layout: bool,
}

fn survey(session: &mut Session) -> Result<Survey> {
    let schema = session.schema.clone();
    let found = session.query(include_str!("../sql/survey.sql"), &[&schema.as_str()])?;
    Ok(Survey { has_schema: found.get("has_schema")?, has_layout: found.get("has_layout")? })
}

/// `create schema if not exists` would need a privilege that the owner of a prepared schema may lack.
fn creation(schema: &str, has_schema: bool) -> String {
    let create = if has_schema { String::new() } else { format!("create schema \"{schema}\";") };
    let parts = PARTS.concat().replace(PINNED.0, PINNED.1);
    format!(
        "{create} set local search_path = \"{schema}\", pg_temp; {parts} \
         insert into velocity_layout values ({VERSION})"
    )
}
