// SPDX-License-Identifier: BSD-3-Clause
//! Turns what `lua/count.lua` answers into a tally for each cell.

use redis::Value;
use rmp::{Marker, decode};
use velocity_backend_sdk::{Hash, Instant, Result, Tally, Total, Window};

use super::call::{Call, CellKey, Verdict};
use crate::DISTINCT_CAP;
use crate::catalogs::Known;
use crate::journal::{self, Head, Payload, Reader, ShortId, damaged};
use crate::store::{Failure, unexpected_reply};

/// The witness, the clock and the verdicts.
const PARTS_BESIDE_HEADS: usize = 3;

impl Call<'_> {
    /// Takes the script's reply. `latest_loss_us` stands in for the witness of a moving slot.
    pub(super) fn load(&mut self, reply: Value, known: &Known, latest_loss_us: i64) {
        self.tallies = self.read_reply(&reply, known, latest_loss_us).map_err(Failure::Uncertain);
    }

    fn read_reply(
        &mut self,
        reply: &Value,
        known: &Known,
        latest_loss_us: i64,
    ) -> Result<Vec<Result<Tally>>> {
        let Value::BulkString(reply) = reply else { return Err(unexpected_reply()) };
        let mut reply = Report(reply);
        if reply.list()? as usize != self.subjects.len() + PARTS_BESIDE_HEADS {
            return Err(unexpected_reply());
        }
        let (witness, clock) = (reply.bytes()?, reply.number()?);
        let heads = self.subjects.iter().map(|_| reply.bytes().map(Head::read));
        let heads = heads.collect::<Result<Vec<_>>>()?;
        self.read_verdicts(Reader(reply.bytes()?))?;
        let loss = known
            .unsettled(witness.first_chunk().copied().map_or(latest_loss_us, i64::from_le_bytes));

        let mut tallies = Vec::with_capacity(self.cells.len());
        for cell in &self.cells {
            tallies.push(heads[cell.key.subject as usize].clone().and_then(|(_, last_write)| {
                Tally::new(cell.series, known.catalog(), last_write.max(clock), DISTINCT_CAP)
            }));
        }
        if let Some(lost_at) = loss {
            tallies.iter_mut().flatten().for_each(|tally| tally.mark_loss(lost_at));
        }
        for (subject, head) in (0..).zip(heads) {
            let filled = head.and_then(|(head, _)| match head {
                Head::Journal(journal) => self.fill_from_journal(subject, journal, &mut tallies),
                Head::Promoted(report) => {
                    self.fill_from_report(subject, Report(report), known, &mut tallies)
                }
            });
            if let Err(error) = filled {
                let of_subject = self
                    .cells
                    .iter()
                    .zip(&mut tallies)
                    .filter(|(cell, _)| cell.key.subject == subject);
                of_subject.for_each(|(_, tally)| *tally = Err(error.clone()));
            }
        }
        Ok(tallies)
    }

    fn read_verdicts(&mut self, mut verdicts: Reader<'_>) -> Result<()> {
        while !verdicts.0.is_empty() {
            let held = self
                .claims
                .get_mut(u32::from_le_bytes(verdicts.take()?) as usize)
                .ok_or_else(damaged)?;
            let ([conflicts], counted) = (verdicts.take()?, verdicts.series_ids()?);
            held.verdict = match conflicts {
                0 => Verdict::Repeat(counted.iter().copied().map(ShortId).collect()),
                _ => Verdict::Conflict,
            };
        }
        Ok(())
    }

    fn fill_from_journal(
        &self,
        subject: u32,
        journal: &[u8],
        tallies: &mut [Result<Tally>],
    ) -> Result<()> {
        journal::for_each_record(journal, |at, record| {
            let cell = self.find_cell(&CellKey { subject, series: record.series, per: record.per });
            match (cell.map(|cell| &mut tallies[cell]), record.payload) {
                (Some(Ok(tally)), Payload::Amount(amount)) => tally.add_past(at, amount.into()),
                (Some(Ok(tally)), Payload::Member(member)) => tally.add_past_member(at, member),
                _ => {}
            }
        })
    }

    fn fill_from_report(
        &self,
        subject: u32,
        mut report: Report<'_>,
        known: &Known,
        tallies: &mut [Result<Tally>],
    ) -> Result<()> {
        report.list()?;
        while !report.0.is_empty() {
            let mut id = Reader(report.bytes()?);
            let key = CellKey {
                subject,
                series: ShortId(id.take()?),
                per: id.take().ok().map(Hash::from_bytes),
            };
            let (cell, layout) =
                self.find_cell(&key).zip(known.layouts.get(key.series)).ok_or_else(damaged)?;
            let mut target = CellTarget {
                planned: &self.cells[cell].series.windows,
                tally: tallies[cell].as_mut().ok(),
            };
            for (_, windows) in &layout.tracks {
                if layout.is_distinct {
                    report.members(windows, &mut target)?;
                } else {
                    report.totals(windows, &mut target)?;
                }
            }
        }
        Ok(())
    }
}

/// A report covers the catalog's windows, of which this replica's plan may have only some.
struct CellTarget<'t> {
    planned: &'t [Window],
    tally: Option<&'t mut Tally>,
}

impl CellTarget<'_> {
    fn find(&mut self, window: &Window) -> Option<(&mut Tally, usize)> {
        self.tally
            .as_deref_mut()
            .zip(self.planned.iter().position(|planned| planned.is_same(window)))
    }
}

/// A track's running total on either side of one slot.
struct RunningTotal {
    before: Total,
    after: Total,
}

/// MessagePack: the script's reply, or what `serve_totals` and `serve_members` put before a head.
struct Report<'a>(&'a [u8]);

impl<'a> Report<'a> {
    fn totals(&mut self, windows: &[Window], target: &mut CellTarget<'_>) -> Result<()> {
        for is_seeded in [false, true] {
            let Some(last) = self.entry()? else { continue };
            for window in windows {
                if let Some(first) = self.entry()?
                    && let Some((tally, index)) = target.find(window)
                {
                    let window = &mut tally.windows_mut()[index];
                    window.total += last.after - first.before;
                    window.seeded = is_seeded;
                }
            }
        }
        Ok(())
    }

    fn members(&mut self, windows: &[Window], target: &mut CellTarget<'_>) -> Result<()> {
        let bucket_members = self.number()? as u32;
        for window in windows {
            let (members, estimated, seeded) = (self.number()?, self.flag()?, self.flag()?);
            if let Some((tally, index)) = target.find(window) {
                let window = &mut tally.windows_mut()[index];
                (window.total, window.bucket_members) = (members.into(), bucket_members);
                (window.estimated, window.seeded) = (estimated, seeded);
            }
        }
        for _ in 0..self.list()? {
            self.list()?;
            let member = Hash::from_bytes(Reader(self.bytes()?).take()?);
            let last_seen: Instant = self.number()?;
            for window in windows {
                if let Some((tally, index)) = target.find(window) {
                    tally.note_member(index, member, last_seen);
                }
            }
        }
        Ok(())
    }

    /// An entry of `lua/totals.lua` as it is stored, or `false` for none.
    fn entry(&mut self) -> Result<Option<RunningTotal>> {
        if self.0.first() == Some(&Marker::False.to_u8()) {
            return self.flag().map(|_| None);
        }
        let mut entry = Report(self.bytes()?);
        let _slot = entry.number()?;
        Ok(Some(RunningTotal { before: entry.total()?, after: entry.total()? }))
    }

    fn total(&mut self) -> Result<Total> {
        self.list()?;
        Ok(journal::total_of([self.number()?, self.number()?, self.number()?]))
    }

    fn list(&mut self) -> Result<u32> {
        decode::read_array_len(&mut self.0).map_err(|_| damaged())
    }

    fn number(&mut self) -> Result<i64> {
        decode::read_int(&mut self.0).map_err(|_| damaged())
    }

    fn flag(&mut self) -> Result<bool> {
        decode::read_bool(&mut self.0).map_err(|_| damaged())
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = decode::read_str_len(&mut self.0).map_err(|_| damaged())?;
        self.0.split_off(..length as usize).ok_or_else(damaged)
    }
}
