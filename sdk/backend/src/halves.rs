// SPDX-License-Identifier: BSD-3-Clause
//! The contract carries a 128-bit value as two halves. These join and split them.
//!
//! The host generates its own types from the contract, and compiles this same file for them.

use super::{Hash, Int128};

impl From<i128> for Int128 {
    fn from(value: i128) -> Self {
        Self { high: (value >> 64) as i64, low: value as u64 }
    }
}

impl From<Int128> for i128 {
    fn from(value: Int128) -> Self {
        i128::from(value.high) << 64 | i128::from(value.low)
    }
}

impl From<u128> for Hash {
    fn from(value: u128) -> Self {
        Self { high: (value >> 64) as u64, low: value as u64 }
    }
}

impl From<Hash> for u128 {
    fn from(hash: Hash) -> Self {
        u128::from(hash.high) << 64 | u128::from(hash.low)
    }
}
