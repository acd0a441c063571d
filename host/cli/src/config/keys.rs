// SPDX-License-Identifier: BSD-3-Clause
//! The `keys` section.

use std::collections::HashSet;
use std::hash::Hash;

use velocity_document::{Value, all};
use velocity_server::{ApiKey, Principal, Role};

use super::scalars;

pub(super) fn read(section: &Value) -> Option<Vec<ApiKey>> {
    let (mut names, mut hashes) = (HashSet::new(), HashSet::new());
    all(section.list()?.iter().map(|entry| {
        let fields = entry.fields(&["name", "sha256", "namespaces", "roles"])?;
        let name = fields.required("name").and_then(|at| unique("name", at, name, &mut names));
        let sha256 =
            fields.required("sha256").and_then(|at| unique("hash", at, sha256, &mut hashes));
        let namespaces =
            fields.required("namespaces").and_then(|list| all(list.list()?.iter().map(namespace)));
        let roles = fields.required("roles").and_then(|list| all(list.list()?.iter().map(role)));
        let principal = Principal { name: name?, namespaces: namespaces?, roles: roles? };
        Some(ApiKey { sha256: sha256?, principal })
    }))
}

fn unique<T: Clone + Eq + Hash>(
    what: &str,
    value: &Value,
    read: fn(&Value) -> Option<T>,
    seen: &mut HashSet<T>,
) -> Option<T> {
    let read = read(value)?;
    let message = format_args!("another key has this {what}; give each key its own");
    value.require(seen.insert(read.clone()), message).map(|()| read)
}

fn name(value: &Value) -> Option<String> {
    let name = value.text()?;
    let is_valid = !name.is_empty() && !name.contains(char::is_control);
    value.require(is_valid, "a key's name is one line of text").map(|()| name)
}

/// The text is never repeated, since it may be the key itself.
fn sha256(value: &Value) -> Option<[u8; 32]> {
    hex::FromHex::from_hex(value.text()?).ok().or_else(|| {
        value.reject("expected 64 hex characters, as `printf %s KEY | sha256sum` prints them")
    })
}

/// It need not be configured: a key may be rolled out before its namespace.
pub(super) fn namespace(value: &Value) -> Option<String> {
    let name = value.text()?;
    scalars::check_name(&name, value).map(|()| name)
}

fn role(value: &Value) -> Option<Role> {
    value.keyword(&Role::ALL.map(|role| (role.name(), role)))
}
