// SPDX-License-Identifier: BSD-3-Clause
//! Checks calls of `blobs`, and their replies.

use super::{count, require};
use crate::{InvalidCall, InvalidReply};

const MAX_NAME_BYTES: usize = 255;
const MAX_TOKEN_BYTES: usize = 2 << 10;

pub(crate) fn name(name: &str) -> Result<(), InvalidCall> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'/');
    let is_valid = (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed);
    require(is_valid, InvalidCall::OutOfBounds("names of payloads"))
}

pub(crate) fn token(token: String) -> Result<String, InvalidReply> {
    require(token.len() <= MAX_TOKEN_BYTES, InvalidReply::Token)?;
    Ok(token)
}

pub(crate) fn bytes(read: Option<Vec<u8>>, length: u32) -> Result<Option<Vec<u8>>, InvalidReply> {
    read.iter().try_for_each(|bytes| count("bytes", length as usize, bytes.len()))?;
    Ok(read)
}
