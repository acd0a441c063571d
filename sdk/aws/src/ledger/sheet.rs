// SPDX-License-Identifier: BSD-3-Clause
//! The stored form of accounts.

use std::collections::BTreeMap;

use miniz_oxide::DataFormat;
use miniz_oxide::deflate::core::{
    CompressionStrategy, CompressorOxide, TDEFLFlush, compress_to_output,
};
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Error, Hash, Instant, Result};

/// The first byte of every document.
const FORMAT: u8 = 1;

/// How far the clocks of two servers may differ before one frees what the other still counts.
pub(super) const SKEW_MS: i64 = 60_000;
/// The store may delete a document this long after it has come to count as absent.
pub(super) const LINGER_MS: i64 = 3_600_000;

/// How many of its last writes a sheet names.
const LINEAGE: usize = 4;
/// Only sketches are this large. They are mostly small numbers, and shrink to under half.
const DEFLATE_FROM_BYTES: usize = 8 << 10;
const MAX_PAGE_BYTES: usize = 1 << 20;

/// Whose an account is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Holder {
    pub(super) subject: Hash,
    pub(super) per: Option<Hash>,
}

/// The accounts that are written together.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sheet {
    /// The ids of the last writes, from the newest. They tell a writer who got no reply its fate.
    lineage: Vec<u64>,
    pub(super) accounts: BTreeMap<Holder, Account>,
}

/// One holder's cells, as a bundle's head and pages.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) head: Vec<u8>,
    pub(super) pages: BTreeMap<u64, Page>,
    /// When there is next something to trim.
    pub(super) due: Instant,
    /// When all of it has left every window.
    pub(super) expiry: Instant,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Page {
    Inline(Packed),
    Apart(PageName),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct PageName {
    pub(super) id: u64,
    /// From when the store may delete it.
    pub(super) expiry: Instant,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Packed {
    pub(super) is_deflated: bool,
    pub(super) bytes: Vec<u8>,
}

impl Sheet {
    pub(super) fn last_write(&self) -> Option<u64> {
        self.lineage.first().copied()
    }

    pub(super) fn note_write(&mut self, id: u64) {
        self.lineage.insert(0, id);
        self.lineage.truncate(LINEAGE);
    }

    /// Whether the write `id`, which was to follow `base`, was made. `None` if this sheet cannot
    /// tell, as when the write may yet arrive.
    pub(super) fn has_write(&self, id: u64, base: Option<u64>) -> Option<bool> {
        let followed_base = match base {
            Some(base) => {
                self.lineage.array_windows().find(|[_, one]| *one == base).map(|[id, _]| id)
            }
            None => self.lineage.last().filter(|_| self.lineage.len() < LINEAGE),
        };
        if self.lineage.contains(&id) { Some(true) } else { followed_base.map(|_| false) }
    }
}

impl Account {
    /// An account that is not counts as absent, since the store may have deleted its pages.
    pub(super) fn is_live(&self, now: Instant) -> bool {
        now < self.expiry + SKEW_MS
    }

    pub(super) fn pages_apart(&self) -> impl Iterator<Item = (u64, PageName)> {
        self.pages.iter().filter_map(|(number, page)| match page {
            Page::Apart(name) => Some((*number, *name)),
            Page::Inline(_) => None,
        })
    }
}

impl Packed {
    pub(super) fn new(page: &[u8]) -> Self {
        let is_deflated = page.len() >= DEFLATE_FROM_BYTES;
        let bytes = if is_deflated { deflate(page) } else { page.to_vec() };
        Self { is_deflated, bytes }
    }

    pub(super) fn unpack(&self) -> Result<Vec<u8>> {
        if !self.is_deflated {
            return Ok(self.bytes.clone());
        }
        decompress_to_vec_with_limit(&self.bytes, MAX_PAGE_BYTES).map_err(damaged)
    }
}

/// A sketch has runs of zeros and no other repeats. Looking for any would be slower, and larger.
fn deflate(page: &[u8]) -> Vec<u8> {
    let mut deflater =
        CompressorOxide::with_params(DataFormat::Raw, 6, CompressionStrategy::RLE, 15);
    let mut deflated = Vec::new();
    compress_to_output(&mut deflater, page, TDEFLFlush::Finish, |part| {
        deflated.extend_from_slice(part);
        true
    });
    deflated
}

/// How many bytes these accounts take in a sheet.
pub(super) fn weigh<'a>(accounts: impl Iterator<Item = (&'a Holder, &'a Account)>) -> usize {
    accounts.map(|account| encode(&account).len() - size_of_val(&FORMAT)).sum()
}

pub(super) fn encode(document: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(document, vec![FORMAT]).expect("plain data always encodes")
}

pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    match bytes {
        [FORMAT, encoded @ ..] => postcard::from_bytes(encoded).map_err(damaged),
        _ => Err(Error::misconfigured("a stored document is of another format; upgrade")),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::other(format!("a stored document is damaged: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(writes: &[u64]) -> Sheet {
        let mut sheet = Sheet::default();
        writes.iter().for_each(|id| sheet.note_write(*id));
        sheet
    }

    #[test]
    fn a_sheet_tells_the_fate_of_a_write_only_when_it_is_certain() {
        for (writes, base, fate) in [
            (&[1, 9][..], Some(1), Some(true)),
            (&[1, 9, 2, 3, 4], Some(1), Some(true)),
            (&[1, 2, 3, 4], Some(1), Some(false)),
            (&[1], Some(1), None),
            (&[1, 9, 2, 3, 4, 5], Some(1), None),
            (&[], Some(1), None),
            (&[9, 2], None, Some(true)),
            (&[2, 3, 4], None, Some(false)),
            (&[9, 2, 3, 4, 5], None, None),
            (&[], None, None),
        ] {
            assert_eq!(after(writes).has_write(9, base), fate, "{writes:?} on {base:?}");
        }
    }
}
