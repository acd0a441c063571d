// SPDX-License-Identifier: BSD-3-Clause
//! Exports the children of a promoted subject, whose names `lua/children.lua` describes.

use std::collections::BTreeMap;

use redis::FromRedisValue;
use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Content, Hash, Instant, Result};

use super::{Cell, Exporter};
use crate::journal::{Reader, ShortId};
use crate::keys;
use crate::store::Keyed;

const ITEMS_PER_SCAN: usize = 1000;

/// A bounded piece of work. The last in order runs first, which keeps few waiting.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Task {
    Index { subject: Hash, cursor: u64 },
    Totals { cell: Cell, from: Option<Instant> },
    Members { cell: Cell, track: usize, cursor: u64 },
    Sketched { cell: Cell, track: usize },
}

impl Exporter<'_> {
    pub(super) fn carry_out(&mut self, task: Task) -> Result<()> {
        let next = match task {
            Task::Index { subject, cursor } => {
                self.list_children(subject, cursor)?.map(|cursor| Task::Index { subject, cursor })
            }
            Task::Totals { cell, from } => {
                self.export_totals(cell, from)?.map(|from| Task::Totals { cell, from: Some(from) })
            }
            Task::Members { cell, track, cursor } => self
                .export_members(cell, track, cursor)?
                .map(|cursor| Task::Members { cell, track, cursor }),
            Task::Sketched { cell, track } => return self.export_sketched(cell, track),
        };
        self.progress.tasks.extend(next);
        Ok(())
    }

    /// The key of one of a cell's children.
    pub(super) fn child(&self, cell: Cell, name: &str) -> String {
        let head = keys::head(&self.plan.namespace, cell.subject);
        let series = ShortId::from(self.series(cell).id).name();
        let per = cell.per.map(|per| hex::encode(per.to_bytes())).unwrap_or_default();
        format!("{head}:{series}:{per}:{name}")
    }

    fn list_children(&mut self, subject: Hash, cursor: u64) -> Result<Option<u64>> {
        let index = keys::index(&keys::head(&self.plan.namespace, subject));
        let (cursor, children) = self.scan_set::<String>(index, cursor)?;
        let tasks: Vec<_> =
            children.iter().filter_map(|(child, _)| self.task_for(subject, child)).collect();
        self.progress.tasks.extend(tasks);
        Ok(cursor)
    }

    fn task_for(&self, subject: Hash, child: &str) -> Option<Task> {
        let mut parts = child.splitn(5, ':').skip(1);
        let series = *self.indexes.get(&ShortId(hex::FromHex::from_hex(parts.next()?).ok()?))?;
        let per = hex::FromHex::from_hex(parts.next()?).ok().map(Hash::from_bytes);
        let (cell, kind, track) = (Cell { subject, series, per }, parts.next()?, parts.next());
        let track =
            self.tracks[series as usize].iter().position(|one| Some(one.name().as_str()) == track);
        match kind {
            "totals" | "seeded-totals" => Some(Task::Totals { cell, from: None }),
            "members" => Some(Task::Members { cell, track: track?, cursor: 0 }),
            "sketched" => Some(Task::Sketched { cell, track: track? }),
            _ => None,
        }
    }

    fn export_members(&mut self, cell: Cell, track: usize, cursor: u64) -> Result<Option<u64>> {
        let (key, horizon) = self.child_of_track(cell, "members", track);
        let (cursor, sightings) = self.scan_set::<Vec<u8>>(key, cursor)?;
        let mut by_slot: BTreeMap<Instant, Vec<Hash>> = BTreeMap::new();
        for (member, slot) in sightings.into_iter().filter(|(_, slot)| *slot > horizon) {
            by_slot.entry(slot).or_default().push(Hash::from_bytes(Reader(&member).take()?));
        }
        by_slot
            .into_iter()
            .for_each(|(slot, members)| self.push(cell, slot, Content::Members(members)));
        Ok(cursor)
    }

    fn export_sketched(&mut self, cell: Cell, track: usize) -> Result<()> {
        let (key, horizon) = self.child_of_track(cell, "sketched", track);
        let slot: Option<Instant> = self.store.run(Keyed::get(key))?;
        if let Some(slot) = slot.filter(|&slot| slot > horizon) {
            self.push(cell, slot, Content::Sketch);
        }
        Ok(())
    }

    /// The key of a track's child, and the time up to which its slots have expired.
    fn child_of_track(&self, cell: Cell, kind: &str, track: usize) -> (String, Instant) {
        let track = &self.tracks[cell.series as usize][track];
        (self.child(cell, &format!("{kind}:{}", track.name())), track.horizon(self.known.now))
    }

    /// Where to go on, and some of a sorted set's members with their scores.
    fn scan_set<T: FromRedisValue>(
        &mut self,
        key: String,
        cursor: u64,
    ) -> Result<(Option<u64>, Scored<T>)> {
        let command =
            redis::cmd("ZSCAN").arg(&key).arg(cursor).arg("COUNT").arg(ITEMS_PER_SCAN).take();
        let (cursor, items): (u64, Vec<(T, f64)>) = self.store.run(Keyed { key, command })?;
        let items = items.into_iter().map(|(item, score)| (item, score as i64)).collect();
        Ok(((cursor != 0).then_some(cursor), items))
    }
}

type Scored<T> = Vec<(T, i64)>;
