// SPDX-License-Identifier: BSD-3-Clause
//! The Lua scripts, each put together from the files in `lua/`.

use std::sync::LazyLock;

use redis::Cmd;

macro_rules! lua {
    ($flags:literal: $($file:literal),+) => {
        concat!("#!lua flags=", $flags, "\n", $(include_str!(concat!("lua/", $file, ".lua"))),+)
    };
}

macro_rules! on_subjects {
    ($flags:literal: $file:literal) => {
        lua!($flags: "journal", "children", "totals", "members", "claims", "promoted", $file)
    };
}

/// Without `allow-oom`, a full server refuses a script before it starts. Reads cannot say
/// `no-writes` instead, as that forbids `PFCOUNT`.
const SOURCES: [&str; 8] = [
    on_subjects!("": "count"),
    on_subjects!("allow-oom": "count"),
    on_subjects!("": "seed"),
    lua!("allow-oom": "journal", "purge"),
    lua!("allow-oom": "journal", "children", "totals", "slices"),
    lua!("allow-oom": "catalog"),
    lua!("": "records"),
    lua!("allow-oom": "records"),
];

static DIGESTS: LazyLock<[String; SOURCES.len()]> =
    LazyLock::new(|| SOURCES.map(|source| redis::Script::new(source).get_hash().to_owned()));

/// In the order of [`SOURCES`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Script {
    Apply,
    Read,
    Seed,
    Purge,
    Slices,
    Catalog,
    AddRecords,
    /// Reads or deletes them.
    Records,
}

impl Script {
    /// The commands that load every script.
    pub(crate) fn loading() -> impl Iterator<Item = Cmd> {
        SOURCES.into_iter().map(|source| redis::cmd("SCRIPT").arg("LOAD").arg(source).take())
    }

    /// The start of a call; its `key_count` keys and its arguments follow.
    pub(crate) fn call(self, key_count: usize) -> Cmd {
        let mut command = Cmd::with_capacity(key_count + 16, 96 * key_count + 512);
        command.arg("EVALSHA").arg(&DIGESTS[self as usize]).arg(key_count);
        command
    }
}

/// The start of a call of `lua/witness.lua`. It is short and rare, so it is sent whole.
pub(crate) fn review_witnesses() -> Cmd {
    redis::cmd("EVAL").arg(lua!("allow-oom,allow-cross-slot-keys": "witness")).arg(0).take()
}

/// The conformance kit's time as scripts take it: empty to use the store's clock.
pub(crate) fn given_time(now: Option<i64>) -> String {
    now.map(|now| now.to_string()).unwrap_or_default()
}
