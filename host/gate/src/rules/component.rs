// SPDX-License-Identifier: BSD-3-Clause
//! The parts of a snapshot.

use serde::{Deserialize, Serialize};

/// The most components in a snapshot. With the longest tokens, they still fit into one record.
pub(crate) const MAX_COMPONENTS: usize = 64;

/// A SHA-256 digest.
pub type Sha256 = [u8; 32];

/// What a component may hold. The gate never looks inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MediaType {
    /// `application/json`.
    Json,
    /// `application/x-ndjson`.
    Ndjson,
    /// `application/octet-stream`.
    OctetStream,
}

/// What makes two uploads the same component.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// Unique within its snapshot.
    pub name: String,
    /// In bytes, as sent.
    pub length: u64,
    /// Of the bytes as sent, so after any encoding.
    pub sha256: Sha256,
    /// Its `Content-Type`.
    pub media_type: MediaType,
    /// Its `Content-Encoding`.
    pub encoding: Option<String>,
}

/// Where the snapshot backend keeps a component's bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PayloadRef {
    pub(crate) name: String,
    pub(crate) token: String,
}

/// A payload that has been written and verified.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Component {
    /// What it is.
    pub identity: Identity,
    pub(crate) payload: PayloadRef,
}

impl MediaType {
    /// Every media type.
    pub const ALL: [Self; 3] = [Self::Json, Self::Ndjson, Self::OctetStream];

    /// Its registered name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Ndjson => "application/x-ndjson",
            Self::OctetStream => "application/octet-stream",
        }
    }
}
