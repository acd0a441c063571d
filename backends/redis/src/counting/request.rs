// SPDX-License-Identifier: BSD-3-Clause
//! A call as the arguments of `lua/count.lua`.

use std::borrow::Cow;
use std::ops::Range;

use redis::Cmd;
use velocity_backend_sdk::{Aggregation, Change, Instant, Window};

use super::call::{Call, Cell, Step};
use crate::catalogs::Known;
use crate::journal::{self, MORE_MEMBERS_THAN_FIT, Payload, Record};
use crate::scripts::{self, Script};
use crate::store::{Request, Target};
use crate::{keys, layout};

pub(super) struct CountRequest<'r, 'a> {
    pub call: &'r Call<'a>,
    pub known: &'r Known,
    pub script: Script,
    pub now: Option<Instant>,
}

/// What goes to one subject, apart from events that have claims.
#[derive(Clone, Default)]
struct Share {
    keep_s: u32,
    looking: u32,
    must_promote: bool,
    records: Vec<u8>,
}

impl Request for CountRequest<'_, '_> {
    fn key(&self) -> String {
        keys::head(&self.call.plan.namespace, self.call.subjects[0])
    }

    fn command(&self, target: &Target<'_>) -> Cow<'_, Cmd> {
        let (namespace, subjects) = (&self.call.plan.namespace, &self.call.subjects);
        let mut command = self.script.call(subjects.len() + if target.is_moving { 0 } else { 2 });
        if !target.is_moving {
            let witness = target.witness();
            let catalog = target
                .slot
                .map_or_else(|| keys::revision(namespace), |_| keys::absent_beside(&witness));
            command.arg(witness).arg(catalog);
        }
        let mut head = String::new();
        for &subject in subjects {
            keys::write_head(&mut head, namespace, subject);
            command.arg(&head);
        }

        let (calendars, mut shares) = (self.time_that_calendars_cover(), Vec::new());
        for share in self.shares() {
            shares.extend(share.keep_s.to_le_bytes());
            shares.extend(share.looking.to_le_bytes());
            shares.push(share.must_promote.into());
            journal::write_sized::<4>(&mut shares, |bytes| bytes.extend_from_slice(&share.records));
        }
        command.arg(if target.is_moving { "" } else { target.lineage });
        command.arg(if target.slot.is_some() { "" } else { &self.known.revision });
        command.arg(scripts::given_time(self.now)).arg(calendars.start).arg(calendars.end);
        command.arg(&self.known.layouts.encoded).arg(self.claimed_events()).arg(shares);
        Cow::Owned(command)
    }
}

impl<'a> CountRequest<'_, 'a> {
    fn cells(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.call.cells.iter().filter(|cell| cell.exclusion.is_none())
    }

    fn changes<'s>(
        &'s self,
        steps: &'s [Step<'a>],
    ) -> impl Iterator<Item = (&'s Step<'a>, &'s Cell<'a>)> {
        let with_cells = steps.iter().map(|step| (step, &self.call.cells[step.cell as usize]));
        with_cells.filter(|(step, cell)| step.change.is_some() && cell.exclusion.is_none())
    }

    fn time_that_calendars_cover(&self) -> Range<Instant> {
        let covers =
            self.cells().flat_map(|cell| &cell.series.windows).filter_map(Window::calendar_cover);
        covers.fold(0..Instant::MAX, |all, one| all.start.max(one.start)..all.end.min(one.end))
    }

    fn shares(&self) -> Vec<Share> {
        let mut shares = vec![Share::default(); self.call.subjects.len()];
        for cell in self.cells() {
            let share = &mut shares[cell.key.subject as usize];
            if cell.is_changed {
                let keep_s =
                    self.known.layouts.get(cell.key.series).map_or(0, |layout| layout.keep_s);
                share.keep_s = share.keep_s.max(keep_s);
                share.must_promote |= cell.could_pass_exact_limit_in_journal();
            } else {
                cell.record(Payload::Look).write_to(&mut share.records);
                share.looking = share.records.len() as u32;
            }
        }
        for held in &self.call.claims {
            let share = &mut shares[held.holder as usize];
            share.keep_s = share.keep_s.max(layout::keep_s(held.claim.keep_ms));
        }

        // A cell's amounts travel as one, so that a hot subject costs Redis little for each event.
        let mut write = |cell: &Cell<'_>, payload| {
            cell.record(payload).write_to(&mut shares[cell.key.subject as usize].records)
        };
        let mut sums: Vec<Option<i128>> = vec![None; self.call.cells.len()];
        for (step, cell) in self.changes(&self.call.steps).filter(|(step, _)| step.claim.is_none())
        {
            let sum = &mut sums[step.cell as usize];
            match step.change.amount().and_then(|amount| sum.unwrap_or(0).checked_add(amount)) {
                Some(merged) => *sum = Some(merged),
                None => write(cell, payload_of(step.change)),
            }
        }
        for (cell, sum) in self.call.cells.iter().zip(sums) {
            if let Some(sum) = sum {
                write(cell, Payload::Amount(sum));
            }
        }
        shares
    }

    /// For each claim that guards a change: its index, its holder, how many shares follow, its
    /// record, and each share's subject and records. Lua counts subjects from 1.
    fn claimed_events(&self) -> Vec<u8> {
        let (mut bytes, mut changes) = (Vec::new(), Vec::new());
        for steps in self.call.steps.chunk_by(|one, next| one.claim == next.claim) {
            let Some(claim) = steps[0].claim else { continue };
            let held = &self.call.claims[claim as usize];
            changes.clear();
            changes.extend(self.changes(steps));
            if changes.is_empty() {
                continue;
            }
            let shares =
                || changes.chunk_by(|(_, one), (_, next)| one.key.subject == next.key.subject);
            bytes.extend(claim.to_le_bytes());
            bytes.extend((held.holder + 1).to_le_bytes());
            bytes.extend((shares().count() as u16).to_le_bytes());
            let series = changes.iter().map(|(_, cell)| cell.key.series);
            journal::write_sized::<2>(&mut bytes, |bytes| {
                journal::write_claim(bytes, held.claim, series)
            });
            for share in shares() {
                bytes.extend((share[0].1.key.subject + 1).to_le_bytes());
                journal::write_sized::<4>(&mut bytes, |bytes| {
                    share.iter().for_each(|(step, cell)| {
                        cell.record(payload_of(step.change)).write_to(bytes)
                    });
                });
            }
        }
        bytes
    }
}

impl Cell<'_> {
    fn record(&self, payload: Payload) -> Record {
        Record { series: self.key.series, per: self.key.per, payload }
    }

    /// A journal cannot note that a bucket has become a sketch.
    fn could_pass_exact_limit_in_journal(&self) -> bool {
        self.series.aggregation == Aggregation::Distinct
            && self.series.exact_limit < MORE_MEMBERS_THAN_FIT
            && self.series.windows[0].grid().is_some()
    }
}

fn payload_of(change: &Change) -> Payload {
    match change {
        Change::Member(member) => Payload::Member(*member),
        _ => change.amount().map_or(Payload::Look, Payload::Amount),
    }
}
