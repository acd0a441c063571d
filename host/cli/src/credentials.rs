// SPDX-License-Identifier: BSD-3-Clause
//! Fresh API keys and secrets.

use anyhow::Context;
use sha2::{Digest, Sha256};

/// An API key, with the hash that a configuration holds in its place.
pub(crate) struct FreshKey {
    pub(crate) text: String,
    pub(crate) sha256: [u8; 32],
}

impl FreshKey {
    pub(crate) fn new() -> anyhow::Result<Self> {
        // The prefix lets people, and scanners of leaked secrets, tell a key from its hash.
        let text = format!("vk_{}", random_text()?);
        Ok(Self { sha256: Sha256::digest(&text).into(), text })
    }
}

/// 256 random bits, in characters that need no quoting anywhere.
pub(crate) fn random_text() -> anyhow::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(anyhow::Error::msg)
        .context("the system gave no random numbers")?;
    Ok(hex::encode(bytes))
}
