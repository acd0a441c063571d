// SPDX-License-Identifier: BSD-3-Clause
//! An estimate of a set that is too large to keep.

use std::hash::{BuildHasherDefault, DefaultHasher};

use hyperloglockless::HyperLogLog;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Hash;

const PRECISION: u8 = 14;

/// One more than the trailing zeros that 64 bits can have.
const HIGHEST_RANK: u8 = 65;

/// Members are hashes already, so the library's hasher is never called.
type Unused = BuildHasherDefault<DefaultHasher>;

/// A HyperLogLog with 2^14 registers, whose standard error is 0.8%.
///
/// It is stored as its registers, a byte each. The top 14 bits of a member's low half choose the
/// register, which keeps the highest count of trailing zeros, plus one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sketch(HyperLogLog<Unused>);

impl Default for Sketch {
    fn default() -> Self {
        Self(HyperLogLog::with_hasher(PRECISION, Unused::default()))
    }
}

impl Sketch {
    /// Adds a member.
    pub fn insert(&mut self, member: Hash) {
        self.0.insert_hash(member.low);
    }

    /// Adds every member of `other`.
    pub fn unite(&mut self, other: &Sketch) {
        self.0.union(&other.0).expect("all sketches have one precision");
    }

    /// About how many members there are, in constant time.
    pub fn estimate(&self) -> u64 {
        self.0.raw_count().round() as u64
    }

    fn from_registers(registers: &[u8]) -> Option<Self> {
        if registers.len() != 1 << PRECISION || registers.iter().any(|rank| *rank > HIGHEST_RANK) {
            return None;
        }
        let powers: [f64; HIGHEST_RANK as usize + 1] =
            std::array::from_fn(|rank| 0.5f64.powi(rank as i32));
        let zeros = registers.iter().filter(|rank| **rank == 0).count();
        let sum = registers.iter().map(|rank| powers[usize::from(*rank)]).sum();
        Some(Self(HyperLogLog::from_parts(registers.into(), Unused::default(), zeros, sum)))
    }
}

impl Serialize for Sketch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.parts().0)
    }
}

impl<'de> Deserialize<'de> for Sketch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_registers(Deserialize::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("these are not a sketch's registers"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(members: std::ops::Range<u64>) -> Sketch {
        let mut sketch = Sketch::default();
        let hasher = foldhash::quality::FixedState::default();
        for number in members {
            sketch.insert(Hash { high: 0, low: std::hash::BuildHasher::hash_one(&hasher, number) });
        }
        sketch
    }

    #[test]
    fn a_union_counts_shared_members_once() {
        let mut sketch = of(0..60_000);
        sketch.unite(&of(40_000..100_000));
        assert!(sketch.estimate().abs_diff(100_000) < 3_000, "{}", sketch.estimate());
    }

    #[test]
    fn the_stored_form_is_as_documented() {
        let mut sketch = Sketch::default();
        sketch.insert(Hash { high: 9, low: 5 << 50 | 0b1000 });
        let mut registers = vec![0u8; 1 << 14];
        registers[5] = 4;
        assert_eq!(postcard::to_allocvec(&sketch), postcard::to_allocvec(&registers));
    }

    #[test]
    fn a_stored_sketch_keeps_its_estimate_and_a_damaged_one_is_refused() {
        let sketch = of(0..30_000);
        let mut bytes = postcard::to_allocvec(&sketch).unwrap();
        assert_eq!(postcard::from_bytes::<Sketch>(&bytes).unwrap().estimate(), sketch.estimate());
        bytes[100] = 200;
        assert!(postcard::from_bytes::<Sketch>(&bytes).is_err());
    }
}
