// SPDX-License-Identifier: BSD-3-Clause
//! The contract's 128-bit values as Rust's, and sums too wide to wrap.

use crate::{Hash, Int128};

/// A running count or sum. It is far wider than a reading, so a window that overflows is exact
/// again once the large amounts have left it.
pub type Total = ethnum::I256;

impl Int128 {
    /// The least magnitude that the contract does not carry.
    pub const LIMIT: u128 = 10u128.pow(38);

    /// The total as the contract carries it, unless it has more than 38 digits.
    pub fn from_total(total: Total) -> Option<Self> {
        let narrow = i128::try_from(total).ok()?;
        (narrow.unsigned_abs() < Self::LIMIT).then(|| narrow.into())
    }
}

impl Hash {
    /// The hash's bytes, most significant first.
    pub fn to_bytes(self) -> [u8; 16] {
        u128::from(self).to_be_bytes()
    }

    /// The inverse of [`Hash::to_bytes`].
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        u128::from_be_bytes(bytes).into()
    }
}

/// Stores a [`Total`] as two variable-length integers, the second of which is nearly always 0.
pub(crate) mod compact {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Total;

    pub(crate) fn serialize<S: Serializer>(total: &Total, to: S) -> Result<S::Ok, S::Error> {
        let low = total.as_i128();
        (low, ((total - low) >> i128::BITS).as_i128()).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Total, D::Error> {
        let (low, carry) = <(i128, i128)>::deserialize(from)?;
        Ok(Total::from_words(carry, 0).wrapping_add(low.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_is_carried_up_to_38_digits() {
        let largest = Int128::LIMIT as i128 - 1;
        for value in [0, -1, 1 << 64, largest, -largest] {
            assert_eq!(Int128::from_total(value.into()).map(i128::from), Some(value));
        }
        for total in [Total::from(largest) + 1, Total::from(-largest) - 1, Total::ONE << 128] {
            assert_eq!(Int128::from_total(total), None);
        }
    }
}
