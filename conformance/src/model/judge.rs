// SPDX-License-Identifier: BSD-3-Clause
//! Moves the model through a batch, and holds the backend's reply against it.

use std::collections::{BTreeMap, BTreeSet};

use velocity_sandbox::contract::{
    Aggregation, Hash, Instant, PlanId, Precision, Reading, Status, Window,
};
use velocity_sandbox::{Answer, Capabilities, ReadYourWrite, Touched};

use super::truth::Truth;
use super::windows::describe;
use super::{Model, Source};
use crate::events::{Cell, Change, Event, Name, Touch};
use crate::verdict::{Stop, Verdict, check, spelled};

/// A series id, a subject and a `per` value.
type Identity = (Hash, Name, Option<Name>);

/// A touch that has readings, with the model's values just after it.
struct Sighting<'a> {
    event_index: usize,
    plan: PlanId,
    cell: Cell,
    touched: Touched<'a>,
    truths: Vec<Truth>,
}

pub(crate) struct Judge<'a> {
    pub(crate) model: &'a mut Model,
    pub(crate) capabilities: &'a Capabilities,
}

impl Judge<'_> {
    /// Checks all of the reply to `read`.
    pub(crate) fn read(mut self, events: &[Event], answer: &Answer) -> Verdict {
        let mut touched = answer.touches();
        for (index, event) in events.iter().enumerate() {
            for (touch, touched) in event.touches.iter().zip(&mut touched) {
                self.check_outcome(index, event, touch, Status::Unchanged, touched)?;
                let sighting = self.sight(index, event.plan, touch.cell, touched);
                self.check_readings(&sighting, || sighting.truths.clone())?;
            }
        }
        Ok(())
    }

    /// Checks all of the reply to `apply`.
    pub(crate) fn apply(mut self, events: &[Event], answer: &Answer) -> Verdict {
        let level = self.read_your_write();
        let aliases = self.aliases(if level == ReadYourWrite::Atomic { &[] } else { events });
        // What each cell held before the touch at each position changed it.
        let mut glimpses = BTreeMap::<_, Vec<_>>::new();
        let mut sightings = Vec::new();
        self.walk(events, answer, |judge, index, touch, touched| {
            let plan = events[index].plan;
            for &(plan, cell) in
                aliases.get(&judge.identity(plan, touch.cell)).into_iter().flatten()
            {
                let truths = judge.model.truths(plan, cell, touched.as_of);
                glimpses.entry((plan, cell)).or_default().push((sightings.len(), truths));
            }
            judge.write(plan, touch, touched, Source::Recorded);
            sightings.push(judge.sight(index, plan, touch.cell, touched));
        })?;
        for (position, own) in sightings.iter().enumerate() {
            self.check_readings(own, || {
                let whole_batch = self.model.truths(own.plan, own.cell, own.touched.as_of);
                let visible = (glimpses.get(&(own.plan, own.cell)).into_iter().flatten())
                    .filter(|(at, _)| *at > position || level == ReadYourWrite::BestEffort);
                visible.map(|(_, truths)| truths).chain([&whole_batch]).fold(
                    own.truths.clone(),
                    |truths, others| {
                        truths.into_iter().zip(others).map(|(one, other)| one.or(other)).collect()
                    },
                )
            })?;
        }
        Ok(())
    }

    /// Checks only the statuses and the times, which keeps a great many events quick.
    pub(crate) fn load(mut self, events: &[Event], answer: &Answer, source: Source) -> Verdict {
        self.walk(events, answer, |judge, index, touch, touched| {
            judge.write(events[index].plan, touch, touched, source);
        })
    }

    /// Takes in events that are known to have reached the store just now.
    pub(crate) fn assume(mut self, events: &[Event]) {
        let as_of = self.model.clock.now;
        for event in events {
            for (touch, status) in event.touches.iter().zip(self.settle(event)) {
                let touched = Touched { status, as_of, readings: &[], error: None };
                self.write(event.plan, touch, touched, Source::Recorded);
            }
        }
    }

    /// Checks each outcome, and visits the touches that have readings.
    fn walk<'a>(
        &mut self,
        events: &[Event],
        answer: &'a Answer,
        mut visit: impl FnMut(&mut Self, usize, &Touch, Touched<'a>),
    ) -> Verdict {
        let mut touched = answer.touches();
        for (index, event) in events.iter().enumerate() {
            for ((touch, due), touched) in
                event.touches.iter().zip(self.settle(event)).zip(&mut touched)
            {
                self.check_outcome(index, event, touch, due, touched)?;
                if touched.status.has_readings() {
                    visit(self, index, touch, touched);
                }
            }
        }
        Ok(())
    }

    /// The ways in which the events name each stored cell, since plans may share a series.
    fn aliases(&self, events: &[Event]) -> BTreeMap<Identity, BTreeSet<(PlanId, Cell)>> {
        let mut aliases = BTreeMap::<_, BTreeSet<_>>::new();
        for Event { plan, touches, .. } in events {
            for Touch { cell, .. } in touches {
                aliases.entry(self.identity(*plan, *cell)).or_default().insert((*plan, *cell));
            }
        }
        aliases
    }

    fn identity(&self, plan: PlanId, cell: Cell) -> Identity {
        (self.model.series(plan, cell).id, cell.subject, cell.per)
    }

    fn settle(&mut self, event: &Event) -> Vec<Status> {
        let (clock, serial) = (self.model.clock, self.model.next_serial);
        let subjects = event.touches.iter().map(|touch| touch.cell.subject);
        for subject in subjects.chain(event.claim.map(|claim| claim.owner)) {
            self.model.note_write(event.plan, subject, clock.now);
        }
        let (plan, namespace) = self.model.open(event.plan);
        namespace.catalog.admit(plan, clock, serial);
        namespace.claims.settle(plan, event, clock)
    }

    fn write(&mut self, plan: PlanId, touch: &Touch, touched: Touched<'_>, source: Source) {
        if touched.status == Status::Applied {
            self.model.note_write(plan, touch.cell.subject, touched.as_of);
            self.model.write(plan, touch.cell, touch.change, touched.as_of, source);
        }
    }

    fn sight<'a>(
        &self,
        event_index: usize,
        plan: PlanId,
        cell: Cell,
        touched: Touched<'a>,
    ) -> Sighting<'a> {
        Sighting {
            event_index,
            plan,
            cell,
            touched,
            truths: self.model.truths(plan, cell, touched.as_of),
        }
    }

    fn check_outcome(
        &mut self,
        index: usize,
        event: &Event,
        touch: &Touch,
        due: Status,
        touched: Touched<'_>,
    ) -> Verdict {
        let (cell, status) = (touch.cell, touched.status);
        if let Some(error) = touched.error {
            return Err(Stop::Fail(format!("event {index}, {cell}: it failed: {}", error.message)));
        }
        let only_reads = touch.change == Change::None && status == Status::Unchanged;
        check!(
            status == due || only_reads,
            "event {index}, {cell}: the status is {}, but should be {}",
            spelled(status),
            spelled(due)
        );
        let times = self.model.times(event.plan, cell);
        check!(
            !status.has_readings() || times.contains(&touched.as_of),
            "event {index}, {cell}: its time is {}, but should be {}",
            self.relative(touched.as_of),
            self.relative(touched.as_of.clamp(*times.start(), *times.end())),
        );
        Ok(())
    }

    /// `loose` also allows what other events of the batch did to the cell.
    fn check_readings(&self, sighting: &Sighting<'_>, loose: impl Fn() -> Vec<Truth>) -> Verdict {
        let Sighting { event_index, plan, cell, touched, truths } = sighting;
        let series = self.model.series(*plan, *cell);
        for (index, ((window, reading), own)) in
            series.windows.iter().zip(touched.readings).zip(truths).enumerate()
        {
            let is_capped =
                matches!((series.aggregation, window), (Aggregation::Distinct, Window::Sliding(_)));
            let cap = self.capabilities.distinct_cap().filter(|_| is_capped);
            let may_see_others = reading.precision == Precision::Approximate
                || self.read_your_write() != ReadYourWrite::Atomic;
            let is_right = self.allows(own, reading, cap)
                || (may_see_others && self.allows(&loose()[index], reading, cap));
            if let Some(fault) = self.fault_of(reading, own, is_right) {
                let (aggregation, window) = (spelled(series.aggregation), describe(window));
                return Err(Stop::Fail(format!(
                    "event {event_index}, {cell} ({aggregation}, {window}): {fault}"
                )));
            }
        }
        Ok(())
    }

    fn allows(&self, truth: &Truth, reading: &Reading, cap: Option<u64>) -> bool {
        let value = i128::from(reading.value);
        let is_best_effort = self.read_your_write() == ReadYourWrite::BestEffort;
        let is_above_cap = cap.is_some_and(|cap| value > i128::from(cap));
        match reading.precision {
            Precision::Exact => {
                !is_best_effort && !is_above_cap && truth.sketch.permits(false) && truth.is(value)
            }
            Precision::Approximate => {
                (is_best_effort || truth.sketch.permits(true)) && truth.is_about(value)
            }
            Precision::AtLeast => is_above_cap && truth.most >= value,
            Precision::Overflow => truth.may_overflow(),
        }
    }

    fn fault_of(&self, reading: &Reading, truth: &Truth, is_value_right: bool) -> Option<String> {
        let Reading { value, precision, start, end, partial, seeded } = *reading;
        let span = |start, end| format!("from {} to {}", self.relative(start), self.relative(end));
        if (start, end) != (truth.edges.start, truth.edges.end) {
            Some(format!(
                "it runs {}, but should run {}",
                span(start, end),
                span(truth.edges.start, truth.edges.end)
            ))
        } else if !is_value_right {
            let (value, precision) = (i128::from(value), spelled(precision));
            let level = match self.read_your_write() {
                ReadYourWrite::BestEffort if reading.precision == Precision::Exact => {
                    " though the backend is best-effort"
                }
                _ => "",
            };
            Some(format!("it reads {value} as {precision}{level}, and the truth is {truth}"))
        } else if partial != truth.partial {
            Some(format!("`partial` should be {}", truth.partial))
        } else if !truth.seeded.permits(seeded) {
            Some(format!("`seeded` should be {}", !seeded))
        } else {
            None
        }
    }

    fn read_your_write(&self) -> ReadYourWrite {
        self.capabilities.read_your_write().unwrap_or(ReadYourWrite::BestEffort)
    }

    fn relative(&self, instant: Instant) -> String {
        match instant - self.model.clock.now {
            0 => "now".to_owned(),
            offset_ms => format!("now{offset_ms:+} ms"),
        }
    }
}
