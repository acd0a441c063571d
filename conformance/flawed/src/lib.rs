// SPDX-License-Identifier: BSD-3-Clause
//! A backend with the one quirk that its option `quirk` names. It wraps the Redis backend if it is
//! given a `url`, and otherwise the memory backend.

/// Calls a method of the wrapped backend.
macro_rules! wrapped {
    ($flawed:ident.$($call:tt)+) => {
        match &mut $flawed.redis {
            Some(redis) => redis.$($call)+,
            None => $flawed.memory.$($call)+,
        }
    };
}

mod blobs;
mod distort;
mod quirk;
mod records;

use std::collections::BTreeMap;
use std::hint::black_box;

use velocity_backend_memory::Memory;
use velocity_backend_redis::Redis;
use velocity_backend_sdk::{
    Backend, Batch, Capabilities, Change, Counters, Entry, Event, Hash, Instant, Mark, Page, Plan,
    Purged, Reading, Reply, Result, Scope, Seeding, Settings, SubjectScope, Touch, local_clock,
};

use crate::quirk::Quirk;

struct Flawed {
    quirk: Quirk,
    redis: Option<Redis>,
    /// Serves if there is no Redis, and otherwise makes up answers for some quirks.
    memory: Memory,
    changes: Vec<Touch>,
    current_series: Vec<Hash>,
    /// How many chunks each upload has been sent.
    chunk_counts: BTreeMap<String, u32>,
}

velocity_backend_sdk::export!(Flawed: Counters, Seeding, Records, Blobs);

impl Flawed {
    fn clock(&self, now: Option<Instant>) -> Option<Instant> {
        now.or_else(|| (self.quirk == Quirk::UsesItsOwnClock).then(local_clock))
    }

    /// Serves the batch as the quirk distorts it, and distorts the readings in turn.
    fn distorted(
        &mut self,
        batch: &Batch<'_>,
        serve: fn(&mut Self, &Batch<'_>) -> Result<Reply>,
    ) -> Result<Reply> {
        let mut parts = Vec::new();
        for event in &batch.events {
            let touches: Vec<_> =
                event.touches.iter().map(|touch| self.quirk.touch(*touch, &self.changes)).collect();
            self.changes.extend(event.touches.iter().filter(|touch| touch.change.is_some()));
            parts.push((
                self.quirk.plan(event.plan),
                event.claim.and_then(|claim| self.quirk.claim(*claim)),
                touches,
            ));
        }
        let events = parts.iter().map(|(plan, claim, touches)| Event {
            plan,
            claim: claim.as_ref(),
            touches,
        });
        let batch = Batch { events: events.collect(), now: self.clock(batch.now) };
        let mut reply = serve(self, &batch)?;
        reply.readings_mut().iter_mut().for_each(|reading| self.quirk.reading(reading));
        Ok(reply)
    }

    /// What the batch's cells read now.
    fn peek(&mut self, batch: &Batch<'_>) -> Result<Vec<Reading>> {
        let unchanging = |touch: &Touch| Touch { change: Change::None, ..*touch };
        let looks: Vec<Vec<_>> = batch
            .events
            .iter()
            .map(|event| event.touches.iter().map(unchanging).collect())
            .collect();
        let events = batch.events.iter().zip(&looks).map(|(event, touches)| Event {
            touches,
            claim: None,
            ..*event
        });
        let looks = Batch { events: events.collect(), now: batch.now };
        Ok(wrapped!(self.read(&looks))?.readings_mut().to_vec())
    }

    fn write(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        if self.quirk == Quirk::LosesRaces && self.peek(batch)? != self.peek(batch)? {
            return self.memory.apply(batch);
        }
        let before = self.quirk.is_best_effort().then(|| self.peek(batch)).transpose()?;
        let mut reply = wrapped!(self.apply(batch))?;
        let stand_ins = match self.quirk {
            Quirk::ResendsAfterLostReply if reply.readings_mut().is_empty() => {
                return wrapped!(self.apply(batch));
            }
            Quirk::Snapshot | Quirk::ClaimsToBeAtomic => Some(self.peek(batch)?),
            _ => before,
        };
        if let Some(readings) = stand_ins {
            reply.readings_mut().copy_from_slice(&readings);
        }
        if self.quirk == Quirk::SlowsWithHistory && batch.events.len() == 1 {
            (0..self.changes.len() * 4000).for_each(|step| _ = black_box(step));
        }
        Ok(reply)
    }

    fn look(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        let mut reply = wrapped!(self.read(batch));
        let has_failed = !reply.as_mut().is_ok_and(|reply| !reply.readings_mut().is_empty());
        if has_failed && self.quirk == Quirk::ReadsZeroWhenDown {
            self.memory.read(batch)
        } else {
            reply
        }
    }
}

impl Backend for Flawed {
    fn open(settings: &mut Settings) -> Result<Self> {
        Ok(Self {
            quirk: settings.option("quirk")?.unwrap_or(Quirk::None),
            redis: settings.url().is_some().then(|| Redis::open(settings)).transpose()?,
            memory: Memory::open(&mut Settings::new(None, Vec::new()))?,
            changes: Vec::new(),
            current_series: Vec::new(),
            chunk_counts: BTreeMap::new(),
        })
    }

    fn capabilities(&self) -> Capabilities {
        let real =
            self.redis.as_ref().map_or_else(|| self.memory.capabilities(), Redis::capabilities);
        self.quirk.capabilities(real)
    }

    fn check_health(&mut self) -> Result<()> {
        wrapped!(self.check_health())
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        wrapped!(self.sweep(now))
    }
}

impl Counters for Flawed {
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()> {
        let (plan, now) = (self.quirk.plan(plan), self.clock(now));
        self.current_series = plan.series.iter().map(|series| series.id).collect();
        if self.quirk == Quirk::MovesMarksOnActivation {
            wrapped!(self.activate(&Plan { series: Vec::new(), ..plan.clone() }, now))?;
        }
        wrapped!(self.activate(&plan, now))
    }

    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        self.distorted(batch, Self::write)
    }

    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        self.distorted(batch, Self::look)
    }

    fn purge(&mut self, namespace: &str, scope: &Scope, cursor: Option<&[u8]>) -> Result<Purged> {
        let scope = match (self.quirk, scope) {
            (
                Quirk::PurgesOnlyCurrentSeries,
                &Scope::Subject(SubjectScope { subject, series: None }),
            ) => {
                Scope::Subject(SubjectScope { subject, series: Some(self.current_series.clone()) })
            }
            _ => scope.clone(),
        };
        wrapped!(self.purge(namespace, &scope, cursor))
    }
}

impl Seeding for Flawed {
    fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Option<Instant>) -> Result<()> {
        wrapped!(self.seed(plan, entries, now))
    }

    fn export_page(
        &mut self,
        plan: &Plan,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page> {
        let mut page = wrapped!(self.export_page(plan, cursor, now))?;
        if self.quirk == Quirk::ExportsTooLittle {
            page.entries.pop();
        }
        Ok(page)
    }

    fn marks(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>> {
        wrapped!(self.marks(plan, now))
    }

    fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Option<Instant>) -> Result<()> {
        wrapped!(self.backdate(plan, marks, now))
    }
}
