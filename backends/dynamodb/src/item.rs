// SPDX-License-Identifier: BSD-3-Clause
//! The table's items, in DynamoDB's JSON.
//!
//! | Attribute | Holds |
//! | --- | --- |
//! | `pk`, `sk` | `c/NAMESPACE/FOLDER` and a document's name, or `r/PARTITION` and a record's key |
//! | `bin` | The document, or the record's value |
//! | `rev` | Its revision |
//! | `endMs` | From when a record counts as absent |
//! | `deleteAt` | From which second DynamoDB may delete the item. Nothing else reads it |

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Error, Instant, Result};

pub(crate) const TTL_ATTRIBUTE: &str = "deleteAt";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Text {
    #[serde(rename = "S")]
    pub(crate) text: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Number {
    #[serde(rename = "N")]
    digits: String,
}

#[derive(Serialize, Deserialize)]
struct Binary {
    #[serde(rename = "B")]
    base64: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    pub(crate) pk: Text,
    pub(crate) sk: Text,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    #[serde(flatten)]
    pub(crate) key: Key,
    bin: Binary,
    pub(crate) rev: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) end_ms: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delete_at: Option<Number>,
}

pub(crate) fn text(text: impl Into<String>) -> Text {
    Text { text: text.into() }
}

pub(crate) fn number(number: impl ToString) -> Number {
    Number { digits: number.to_string() }
}

impl Number {
    pub(crate) fn parse<T: std::str::FromStr>(&self) -> Result<T> {
        self.digits.parse().map_err(|_| damaged())
    }
}

impl Key {
    pub(crate) fn new(pk: impl Into<String>, sk: impl Into<String>) -> Self {
        Self { pk: text(pk), sk: text(sk) }
    }
}

impl Item {
    pub(crate) fn new(key: Key, bytes: &[u8], revision: u64, delete_at: Option<Instant>) -> Self {
        let bin = Binary { base64: BASE64_STANDARD.encode(bytes) };
        let delete_at = delete_at.map(|at_ms| number(at_ms / 1000 + 1));
        Self { key, bin, rev: number(revision), end_ms: None, delete_at }
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        BASE64_STANDARD.decode(&self.bin.base64).map_err(|_| damaged())
    }
}

fn damaged() -> Error {
    Error::other("an item of the table is damaged")
}
