// SPDX-License-Identifier: BSD-3-Clause
//! The keys of entries and pages.
//!
//! | Row | Bytes |
//! | --- | --- |
//! | A subject's cells | the namespace's id (4), the subject (16) |
//! | Its cells for one `per` combination | the same, 1, the combination (16) |
//! | One of its claims | the same, 2, the claim's key (16) |
//! | A page | its head's key, its number (8) |

use std::ops::Deref;

use velocity_backend_sdk::{Claim, Error, Hash, Result};

const SUBJECT_END: usize = 20;
const LONGEST: usize = SUBJECT_END + 17;
const PER: u8 = 1;
const CLAIM: u8 = 2;

/// Sorts as its bytes do, which is the order in which rows are locked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub namespace: i32,
    pub subject: Hash,
    pub part: Part,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// With their `per` combination, if they have one.
    Cells(Option<Hash>),
    Claim(Hash),
}

/// A key's bytes, with no allocation.
pub(crate) struct KeyBytes {
    bytes: [u8; LONGEST],
    length: usize,
}

impl Key {
    pub(crate) fn of_cells(namespace: i32, subject: Hash, per: Option<Hash>) -> Self {
        Self { namespace, subject, part: Part::Cells(per) }
    }

    pub(crate) fn of_claim(namespace: i32, claim: &Claim) -> Self {
        Self { namespace, subject: claim.owner, part: Part::Claim(claim.key) }
    }

    pub(crate) fn bytes(&self) -> KeyBytes {
        let mut bytes = [0; LONGEST];
        bytes[..4].copy_from_slice(&self.namespace.to_be_bytes());
        bytes[4..SUBJECT_END].copy_from_slice(&self.subject.to_bytes());
        let (tag, hash) = match self.part {
            Part::Cells(None) => return KeyBytes { bytes, length: SUBJECT_END },
            Part::Cells(Some(per)) => (PER, per),
            Part::Claim(key) => (CLAIM, key),
        };
        bytes[SUBJECT_END] = tag;
        bytes[SUBJECT_END + 1..].copy_from_slice(&hash.to_bytes());
        KeyBytes { bytes, length: LONGEST }
    }

    /// Bytes that sort just after the subject's cells, or after its claims too.
    pub(crate) fn beyond_subject(&self, with_claims: bool) -> Vec<u8> {
        [&self.bytes()[..SUBJECT_END], &[CLAIM + u8::from(with_claims)]].concat()
    }

    /// Bytes that sort just after all of the namespace.
    pub(crate) fn beyond_namespace(&self) -> Vec<u8> {
        (self.namespace + 1).to_be_bytes().into()
    }

    pub(super) fn page(&self, number: u64) -> Vec<u8> {
        [&self.bytes()[..], &number.to_be_bytes()].concat()
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let (namespace, rest) = bytes.split_first_chunk().ok_or_else(foreign)?;
        let (subject, rest) = rest.split_first_chunk().ok_or_else(foreign)?;
        let hash = |bytes: &[u8]| bytes.try_into().map(Hash::from_bytes).map_err(|_| foreign());
        let part = match rest {
            [] => Part::Cells(None),
            [PER, per @ ..] => Part::Cells(Some(hash(per)?)),
            [CLAIM, key @ ..] => Part::Claim(hash(key)?),
            _ => return Err(foreign()),
        };
        Ok(Self {
            namespace: i32::from_be_bytes(*namespace),
            subject: Hash::from_bytes(*subject),
            part,
        })
    }

    pub(super) fn parse_page(bytes: &[u8]) -> Result<(Self, u64)> {
        let (head, number) = bytes.split_last_chunk().ok_or_else(foreign)?;
        Ok((Self::parse(head)?, u64::from_be_bytes(*number)))
    }
}

impl Deref for KeyBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

fn foreign() -> Error {
    Error::other("a key is not one of this backend's")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_bytes_do_and_come_back_from_them() {
        let hashes = [0, 255, 256, 1 << 64, 1 << 127, u128::MAX].map(Hash::from);
        let pers = hashes.map(|hash| Part::Cells(Some(hash)));
        let parts = [&[Part::Cells(None)][..], &pers, &hashes.map(Part::Claim)].concat();
        let mut keys = Vec::new();
        for namespace in [1, 255, 256] {
            for subject in hashes {
                keys.extend(parts.iter().map(|&part| Key { namespace, subject, part }));
            }
        }
        assert!(keys.is_sorted() && keys.is_sorted_by_key(|key| key.bytes().to_vec()));
        for key in keys {
            assert_eq!(Key::parse(&key.bytes()), Ok(key));
            assert_eq!(Key::parse_page(&key.page(7)), Ok((key, 7)));
        }
    }
}
