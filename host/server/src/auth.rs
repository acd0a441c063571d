// SPDX-License-Identifier: BSD-3-Clause
//! Who is calling, and what they may do.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::HashMap;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName};
use sha2::{Digest, Sha256};

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// A permission. None implies another, but that `Gate` may also read the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Record events, and so see their values.
    Record,
    /// Read values, definitions and capabilities.
    Query,
    /// Use the version gate.
    Gate,
    /// Read the version gate.
    GateRead,
    /// Manage a namespace.
    Admin,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 5] = [Self::Record, Self::Query, Self::Gate, Self::GateRead, Self::Admin];

    pub(crate) fn covers(self, needed: Self) -> bool {
        self == needed || (self, needed) == (Self::Gate, Self::GateRead)
    }

    /// Its name in a configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Query => "query",
            Self::Gate => "gate",
            Self::GateRead => "gate-read",
            Self::Admin => "admin",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// A known caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Principal {
    /// What messages call it.
    pub name: String,
    /// The only namespaces that it may use.
    pub namespaces: BTreeSet<String>,
    /// What it may do in them.
    pub roles: BTreeSet<Role>,
}

/// Tells who sent a request. The server then checks the namespace and the role.
pub trait Authenticator: Send + Sync {
    /// The caller, or `None` if the credentials are missing or not valid. It must not block.
    fn authenticate(&self, headers: &HeaderMap) -> Option<Arc<Principal>>;
}

/// One key, of which the server knows only the hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiKey {
    /// The SHA-256 of the key's text.
    pub sha256: [u8; 32],
    /// Who holds it.
    pub principal: Principal,
}

/// Accepts a key in `X-API-Key`, or else in `Authorization: Bearer`.
#[derive(Debug, Default)]
pub struct ApiKeys(ArcSwap<HashMap<[u8; 32], Arc<Principal>>>);

impl ApiKeys {
    /// Accepts these keys.
    pub fn new(keys: impl IntoIterator<Item = ApiKey>) -> Self {
        let accepted = Self::default();
        accepted.replace(keys);
        accepted
    }

    /// Accepts these keys in place of the earlier ones, from the next request on.
    pub fn replace(&self, keys: impl IntoIterator<Item = ApiKey>) {
        let keys = keys.into_iter().map(|key| (key.sha256, Arc::new(key.principal)));
        self.0.store(Arc::new(keys.collect()));
    }
}

impl Authenticator for ApiKeys {
    fn authenticate(&self, headers: &HeaderMap) -> Option<Arc<Principal>> {
        let key = presented_key(headers).filter(|key| !key.is_empty())?;
        // The lookup's timing depends on the hash alone, which says nothing about any key.
        let sha256: [u8; 32] = Sha256::digest(key).into();
        self.0.load().get(&sha256).cloned()
    }
}

fn presented_key(headers: &HeaderMap) -> Option<&[u8]> {
    if let Some(key) = headers.get(API_KEY) {
        return Some(key.as_bytes());
    }
    let (scheme, key) = headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"Bearer ").then(|| key.trim_ascii_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> ApiKey {
        let (namespaces, roles) = Default::default();
        let principal = Principal { name: text.to_uppercase(), namespaces, roles };
        ApiKey { sha256: Sha256::digest(text).into(), principal }
    }

    fn caller(keys: &ApiKeys, header: HeaderName, value: &str) -> Option<String> {
        let headers = HeaderMap::from_iter([(header, value.parse().unwrap())]);
        keys.authenticate(&headers).map(|principal| principal.name.clone())
    }

    #[test]
    fn a_key_goes_in_either_header() {
        let keys = ApiKeys::new([key("one"), key("")]);
        assert_eq!(caller(&keys, API_KEY, "one").as_deref(), Some("ONE"));
        assert_eq!(caller(&keys, AUTHORIZATION, "bearer  one").as_deref(), Some("ONE"));
        for value in ["one", "Basic one", "Bearer two", "Bearer ", "Bearer"] {
            assert_eq!(caller(&keys, AUTHORIZATION, value), None, "{value}");
        }
        assert_eq!(caller(&keys, API_KEY, ""), None);
    }

    #[test]
    fn replaced_keys_stop_working() {
        let keys = ApiKeys::new([key("one")]);
        keys.replace([key("two")]);
        assert_eq!(caller(&keys, API_KEY, "one"), None);
        assert_eq!(caller(&keys, API_KEY, "two").as_deref(), Some("TWO"));
    }
}
