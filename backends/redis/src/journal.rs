// SPDX-License-Identifier: BSD-3-Clause
//! The bytes of a subject's head, as `lua/journal.lua` describes them.

use velocity_backend_sdk::{Claim, Error, Hash, Instant, Result, Total};

const LOOK: u8 = 0;
const ONE: u8 = 1;
const NARROW: u8 = 2;
const WIDE: u8 = 3;
const MEMBER: u8 = 4;
const PER: u8 = 8;
const CLAIM: u8 = 16;

const TRAILER_SIZE: usize = 12;
const PROMOTED: u16 = 0xFFFE;
const LIMB_BITS: u32 = 48;

/// No journal holds this many members, so none can pass an exact limit that is this high.
pub(crate) const MORE_MEMBERS_THAN_FIT: u32 = 128;

/// A series' id, cut down because every record carries it. Two series of one namespace that would
/// share one are refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ShortId(pub [u8; 6]);

impl From<Hash> for ShortId {
    fn from(id: Hash) -> Self {
        let id = u128::from(id);
        Self(low_bytes((id ^ id >> 48 ^ id >> 96) as i64))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Payload {
    /// Asks for the cell's values. It is never stored.
    Look,
    Amount(i128),
    Member(Hash),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Record {
    pub series: ShortId,
    pub per: Option<Hash>,
    pub payload: Payload,
}

impl Record {
    pub(crate) fn write_to(&self, bytes: &mut Vec<u8>) {
        let kind = match self.payload {
            Payload::Look => LOOK,
            Payload::Amount(1) => ONE,
            Payload::Amount(amount) if i32::try_from(amount).is_ok() => NARROW,
            Payload::Amount(_) => WIDE,
            Payload::Member(_) => MEMBER,
        };
        bytes.push(if self.per.is_some() { kind + PER } else { kind });
        bytes.extend(self.series.0);
        if let Some(per) = self.per {
            bytes.extend(per.to_bytes());
        }
        match (self.payload, kind) {
            (Payload::Member(member), _) => bytes.extend(member.to_bytes()),
            (Payload::Amount(amount), NARROW) => bytes.extend((amount as i32).to_le_bytes()),
            (Payload::Amount(amount), WIDE) => {
                for limb in 0..3 {
                    let limb = amount / (1 << (limb * LIMB_BITS)) % (1 << LIMB_BITS);
                    bytes.extend(low_bytes::<7>(limb as i64));
                }
            }
            _ => {}
        }
    }
}

/// Writes the record of a claim that is about to change `series`.
pub(crate) fn write_claim(
    bytes: &mut Vec<u8>,
    claim: &Claim,
    series: impl Iterator<Item = ShortId>,
) {
    bytes.push(CLAIM);
    bytes.extend(claim.key.to_bytes());
    bytes.extend(claim.digest.to_le_bytes());
    bytes.extend(low_bytes::<6>(claim.keep_ms as i64));
    write_sized::<2>(bytes, |bytes| series.for_each(|id| bytes.extend(id.0)));
}

/// Writes what `write` does, after its length in `N` bytes.
pub(crate) fn write_sized<const N: usize>(bytes: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    bytes.extend([0; N]);
    let start = bytes.len();
    write(bytes);
    let length = low_bytes::<N>((bytes.len() - start) as i64);
    bytes[start - N..start].copy_from_slice(&length);
}

/// A number in `N` bytes, least significant first.
pub(crate) fn low_bytes<const N: usize>(number: i64) -> [u8; N] {
    let bytes = number.to_le_bytes();
    std::array::from_fn(|index| bytes[index])
}

/// The total that three of Lua's limbs stand for.
pub(crate) fn total_of(limbs: [i64; 3]) -> Total {
    limbs.iter().rev().fold(Total::ZERO, |total, &limb| (total << LIMB_BITS) + Total::from(limb))
}

/// A head, as a script or `GET` gives it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Head<'a> {
    Journal(&'a [u8]),
    /// With the script's report, if any.
    Promoted(&'a [u8]),
}

impl<'a> Head<'a> {
    /// The head, and the time of its last write.
    pub(crate) fn read(bytes: &'a [u8]) -> Result<(Self, Instant)> {
        if bytes.is_empty() {
            return Ok((Self::Journal(bytes), Instant::MIN));
        }
        let (before, length, time) = split_trailer(bytes)?;
        Ok((if length >= PROMOTED { Self::Promoted(before) } else { Self::Journal(bytes) }, time))
    }
}

/// Visits a journal's records with their times, newest block first. Claims are passed over.
pub(crate) fn for_each_record(
    mut journal: &[u8],
    mut visit: impl FnMut(Instant, Record),
) -> Result<()> {
    while !journal.is_empty() {
        let (before, length, time) = split_trailer(journal)?;
        let start = before.len().checked_sub(length.into()).ok_or_else(damaged)?;
        let mut records = Reader(&before[start..]);
        while !records.0.is_empty() {
            if let Some(record) = records.record()? {
                visit(time, record);
            }
        }
        journal = &before[..start];
    }
    Ok(())
}

fn split_trailer(bytes: &[u8]) -> Result<(&[u8], u16, Instant)> {
    let (before, trailer) = bytes.split_last_chunk::<TRAILER_SIZE>().ok_or_else(damaged)?;
    let mut trailer = Reader(trailer);
    Ok((before, u16::from_le_bytes(trailer.take()?), trailer.signed::<6>()?))
}

/// Reads what Lua's `struct` packed.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        self.0 = rest;
        Ok(*taken)
    }

    /// Series ids, after their length.
    pub(crate) fn series_ids(&mut self) -> Result<&'a [[u8; 6]]> {
        let length = u16::from_le_bytes(self.take()?);
        Ok(self.0.split_off(..length.into()).ok_or_else(damaged)?.as_chunks().0)
    }

    fn signed<const N: usize>(&mut self) -> Result<i64> {
        let mut bytes = [0; 8];
        bytes[8 - N..].copy_from_slice(&self.take::<N>()?);
        Ok(i64::from_le_bytes(bytes) >> (8 * (8 - N)))
    }

    fn record(&mut self) -> Result<Option<Record>> {
        let [kind] = self.take()?;
        if kind == CLAIM {
            self.take::<{ 16 + 8 + 6 }>()?;
            return self.series_ids().map(|_| None);
        }
        let series = ShortId(self.take()?);
        let per = if kind & PER == 0 { None } else { Some(Hash::from_bytes(self.take()?)) };
        let payload = match kind & !PER {
            ONE => Payload::Amount(1),
            NARROW => Payload::Amount(i32::from_le_bytes(self.take()?).into()),
            WIDE => {
                let limbs = [self.signed::<7>()?, self.signed::<7>()?, self.signed::<7>()?];
                Payload::Amount(total_of(limbs).as_i128())
            }
            MEMBER => Payload::Member(Hash::from_bytes(self.take()?)),
            _ => return Err(damaged()),
        };
        Ok(Some(Record { series, per, payload }))
    }
}

/// For bytes that no version of this backend wrote.
pub(crate) fn damaged() -> Error {
    Error::other("a subject's data in Redis is damaged; purge the subject")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn records() -> impl Strategy<Value = Vec<Record>> {
        let hash = || any::<u128>().prop_map(Hash::from);
        let amount = (any::<i128>(), 0..128u32).prop_map(|(bits, shift)| bits >> shift);
        let payload =
            prop_oneof![amount.prop_map(Payload::Amount), hash().prop_map(Payload::Member)];
        let record = (hash(), prop::option::of(hash()), payload)
            .prop_map(|(id, per, payload)| Record { series: id.into(), per, payload });
        prop::collection::vec(record, 0..8)
    }

    fn block_of(records: &[Record], time: Instant) -> Vec<u8> {
        let mut block = Vec::new();
        let claim = Claim { owner: 1.into(), key: 2.into(), digest: 3, keep_ms: 4 };
        write_claim(&mut block, &claim, records.iter().map(|record| record.series));
        records.iter().for_each(|record| record.write_to(&mut block));
        end_block(&mut block, time);
        block
    }

    fn end_block(block: &mut Vec<u8>, time: Instant) {
        let length = low_bytes::<2>(block.len() as i64);
        block.extend([&length[..], &low_bytes::<6>(time), &[0; 4]].concat());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn records_are_read_as_they_were_written(records in records(), time in 0..1i64 << 46) {
            let block = block_of(&records, time);
            let mut read = Vec::new();
            for_each_record(&block, |at, record| read.push((at, record))).unwrap();
            prop_assert_eq!(read, records.iter().map(|record| (time, *record)).collect::<Vec<_>>());
        }

        #[test]
        fn a_block_that_has_lost_its_start_is_an_error(records in records(), lost: prop::sample::Index) {
            let block = block_of(&records, 0);
            let rest = &block[1 + lost.index(block.len() - 1)..];
            prop_assert_eq!(for_each_record(rest, |_, _| {}), Err(damaged()));
        }

        #[test]
        fn stray_bytes_in_a_block_are_an_error_or_records(mut block: Vec<u8>) {
            let length = block.len();
            end_block(&mut block, 0);
            let mut read = 0;
            let outcome = for_each_record(&block, |_, _| read += 1);
            prop_assert!(outcome.is_ok() || outcome == Err(damaged()));
            prop_assert!(read * (1 + size_of::<ShortId>()) <= length);
        }
    }
}
