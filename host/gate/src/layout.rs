// SPDX-License-Identifier: BSD-3-Clause
//! Where the gate's records are, and how they are encoded.
//!
//! | Partition | Key | Value | Kept |
//! | --- | --- | --- | --- |
//! | `gate/NAMESPACE/RESOURCE` | `state` | `Resource` | for good |
//! | | `snapshot/VERSION` | `Manifest` | for good |
//! | | `session/ID` | an ended `Session` | for the retention |
//! | | `reply/DIGEST` | `Recorded`, by the digest of its key | for the retention |
//! | `gate-resources/NAMESPACE` | a resource's name | nothing | for good |
//! | `gate-uploads/NAMESPACE` | a payload's name | `Note` | until it is published or erased |

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use velocity_sandbox::contract::records::{Action, Condition, Found, Item, Write};

use crate::error::Error;
use crate::rules::{SessionId, Time, Version};

/// The first byte of every value. A server refuses a format that it does not know.
const FORMAT: u8 = 1;

pub(crate) const STATE: &str = "state";

pub(crate) fn resource(namespace: &str, name: &str) -> String {
    format!("gate/{namespace}/{name}")
}

pub(crate) fn resources(namespace: &str) -> String {
    format!("gate-resources/{namespace}")
}

pub(crate) fn uploads(namespace: &str) -> String {
    format!("gate-uploads/{namespace}")
}

pub(crate) fn snapshot(version: Version) -> String {
    format!("snapshot/{version:020}")
}

pub(crate) fn session(id: SessionId) -> String {
    format!("session/{id}")
}

pub(crate) fn reply(idempotency_key: &str) -> String {
    format!("reply/{}", hex::encode(Sha256::digest(idempotency_key)))
}

/// A name that no payload has had.
pub(crate) fn fresh_payload(namespace: &str) -> String {
    format!("{namespace}/{}", hex::encode(random::<16>()))
}

pub(crate) fn fresh_revision() -> u64 {
    u64::from_le_bytes(random())
}

pub(crate) fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![FORMAT]).expect("plain data can be encoded")
}

pub(crate) fn put(
    key: String,
    value: &impl Serialize,
    revision: u64,
    expect: Condition,
    expires_at: Option<Time>,
) -> Write {
    Write { expect, action: Action::Put(Item { key, value: encode(value), revision, expires_at }) }
}

pub(crate) fn decode<Value: DeserializeOwned>(item: &Item) -> Result<Value, Error> {
    let value = item.value.strip_prefix(&[FORMAT]).and_then(|rest| postcard::from_bytes(rest).ok());
    value.ok_or_else(|| Error::Inconsistent(format!("the record '{}' cannot be read", item.key)))
}

pub(crate) fn item<'a>(found: &'a Found, key: &str) -> Option<&'a Item> {
    found.items.iter().find(|item| item.key == key)
}

pub(crate) fn value<Value: DeserializeOwned>(
    found: &Found,
    key: &str,
) -> Result<Option<Value>, Error> {
    item(found, key).map(decode).transpose()
}
