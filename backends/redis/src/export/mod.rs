// SPDX-License-Identifier: BSD-3-Clause
//! Pages a namespace's state out, as entries that any backend can be seeded with.

mod children;
mod totals;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{
    Content, Entry, Error, Hash, Instant, Int128, Page, Plan, Result, Series, Total, Track, cursor,
};

use self::children::Task;
use crate::catalogs::Known;
use crate::journal::{self, Head, Payload, ShortId};
use crate::keys;
use crate::store::{Keyed, Scan, Store};

const HEADS_PER_PAGE: usize = 64;
const TASKS_PER_PAGE: usize = 64;

/// A page takes on no more tasks once it has this many totals and members.
const PAGE_ROOM: usize = 4096;

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    scan: Scan,
    /// Found by the scan, and not yet read.
    heads: Vec<Hash>,
    tasks: BTreeSet<Task>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Cell {
    subject: Hash,
    /// An index into the plan's series.
    series: u32,
    per: Option<Hash>,
}

struct Exporter<'a> {
    store: &'a mut Store,
    known: &'a Known,
    plan: &'a Plan,
    indexes: HashMap<ShortId, u32>,
    /// For each series of the plan.
    tracks: Vec<Vec<Track>>,
    progress: Progress,
    entries: Vec<Entry>,
    size: usize,
}

pub(crate) fn page(
    store: &mut Store,
    known: &Known,
    plan: &Plan,
    saved: Option<&[u8]>,
) -> Result<Page> {
    let mut exporter = Exporter {
        store,
        known,
        plan,
        indexes: plan.series.iter().map(|series| series.id.into()).zip(0..).collect(),
        tracks: plan.series.iter().map(|series| Track::serving(&series.windows)).collect(),
        progress: cursor::resume(saved)?,
        entries: Vec::new(),
        size: 0,
    };
    exporter.fill()?;
    let Exporter { progress, entries, .. } = exporter;
    let is_whole =
        progress.scan.is_done() && progress.heads.is_empty() && progress.tasks.is_empty();
    Ok(Page { entries, cursor: (!is_whole).then(|| cursor::save(&progress)) })
}

impl Exporter<'_> {
    fn fill(&mut self) -> Result<()> {
        if self.progress.tasks.is_empty() {
            self.read_heads()?;
        }
        for _ in 0..TASKS_PER_PAGE {
            if self.size < PAGE_ROOM
                && let Some(task) = self.progress.tasks.pop_last()
            {
                self.carry_out(task)?;
            }
        }
        Ok(())
    }

    fn read_heads(&mut self) -> Result<()> {
        let (namespace, heads) = (&self.plan.namespace, &mut self.progress.heads);
        if heads.is_empty() {
            let found = self.progress.scan.step(self.store, &keys::heads_pattern(namespace))?;
            heads.extend(found.iter().filter_map(|key| keys::subject_of(key)));
        }
        let subjects = heads.split_off(heads.len().saturating_sub(HEADS_PER_PAGE));
        let reads: Vec<_> =
            subjects.iter().map(|&subject| Keyed::get(keys::head(namespace, subject))).collect();
        for (subject, head) in
            subjects.into_iter().zip(self.store.run_each::<Option<Vec<u8>>>(&reads)?)
        {
            match Head::read(&head.unwrap_or_default())?.0 {
                Head::Journal(journal) => self.export_journal(subject, journal)?,
                Head::Promoted(_) => {
                    self.progress.tasks.insert(Task::Index { subject, cursor: 0 });
                }
            }
        }
        Ok(())
    }

    fn export_journal(&mut self, subject: Hash, journal: &[u8]) -> Result<()> {
        let mut totals: BTreeMap<(Cell, Instant), Total> = BTreeMap::new();
        let mut members: BTreeMap<(Cell, Instant), Vec<Hash>> = BTreeMap::new();
        journal::for_each_record(journal, |time, record| {
            let Some(&series) = self.indexes.get(&record.series) else { return };
            let slots = self.tracks[series as usize].iter().filter_map(|track| {
                track.slot(time).filter(|&slot| slot > track.horizon(self.known.now))
            });
            let Some(at) = slots.max() else { return };
            let key = (Cell { subject, series, per: record.per }, at);
            match record.payload {
                Payload::Amount(amount) => *totals.entry(key).or_default() += amount,
                Payload::Member(member) => members.entry(key).or_default().push(member),
                Payload::Look => {}
            }
        })?;
        members
            .into_iter()
            .for_each(|((cell, at), members)| self.push(cell, at, Content::Members(members)));
        totals.into_iter().try_for_each(|((cell, at), total)| self.push_total(cell, at, total))
    }

    fn series(&self, cell: Cell) -> &Series {
        &self.plan.series[cell.series as usize]
    }

    fn push_total(&mut self, cell: Cell, at: Instant, total: Total) -> Result<()> {
        let total = Int128::from_total(total)
            .ok_or_else(|| Error::other("a bucket's sum has more than 38 digits"))?;
        self.push(cell, at, Content::Total(total));
        Ok(())
    }

    fn push(&mut self, Cell { subject, series, per }: Cell, at: Instant, content: Content) {
        self.size += if let Content::Members(members) = &content { members.len() } else { 1 };
        self.entries.push(Entry { series, subject, per, at, content });
    }
}
