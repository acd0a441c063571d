// SPDX-License-Identifier: BSD-3-Clause
//! The reference model: the contract in its plainest form, which judges a backend's replies.
//!
//! It keeps every fact for ever and computes each value from scratch. Where the contract leaves a
//! backend a choice, it allows each outcome.

mod catalog;
mod claims;
mod history;
mod judge;
mod shelves;
mod truth;
pub(crate) mod windows;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use velocity_sandbox::contract::{Hash, Instant, Mark, Plan, PlanId, Series, Window};

use self::catalog::Catalog;
use self::claims::Claims;
pub(crate) use self::history::Source;
use self::history::{Fact, History};
pub(crate) use self::judge::Judge;
use self::shelves::Shelves;
use self::truth::Truth;
pub(crate) use self::truth::{OVERFLOW, is_about};
use crate::events::{Cell, Change, Event, Name, Seed};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) now: Instant,
    /// The furthest that the clock has been. What had expired by then may be gone.
    pub(crate) latest: Instant,
}

#[derive(Debug, Default)]
struct Subject {
    /// By series id and `per` value.
    cells: BTreeMap<(Hash, Option<Name>), History>,
    last_write: Instant,
}

#[derive(Debug, Default)]
struct Namespace {
    catalog: Catalog,
    claims: Claims,
    subjects: BTreeMap<Name, Subject>,
}

#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) clock: Clock,
    pub(crate) shelves: Shelves,
    plans: Vec<Plan>,
    namespaces: BTreeMap<String, Namespace>,
    next_serial: u64,
}

impl Model {
    pub(crate) fn new(now: Instant) -> Self {
        let clock = Clock { now, latest: now };
        Self {
            clock,
            shelves: Shelves::default(),
            plans: Vec::new(),
            namespaces: BTreeMap::new(),
            next_serial: 0,
        }
    }

    pub(crate) fn set_clock(&mut self, now: Instant) {
        self.clock = Clock { now, latest: self.clock.latest.max(now) };
    }

    pub(crate) fn define(&mut self, plan: Plan) -> PlanId {
        self.namespaces.entry(plan.namespace.clone()).or_default();
        self.plans.push(plan);
        self.plans.len() as PlanId - 1
    }

    pub(crate) fn plan(&self, id: PlanId) -> &Plan {
        &self.plans[id as usize]
    }

    pub(crate) fn series(&self, plan: PlanId, cell: Cell) -> &Series {
        &self.plan(plan).series[cell.series as usize]
    }

    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.namespaces.keys().map(String::as_str)
    }

    pub(crate) fn activate(&mut self, plan: PlanId) {
        let (clock, serial) = (self.clock, self.next_serial);
        let (plan, namespace) = self.open(plan);
        namespace.catalog.activate(plan, clock, serial);
    }

    /// Whether the store has to know every window of the plan.
    pub(crate) fn covers(&self, plan: PlanId) -> bool {
        self.namespace(plan).catalog.covers(self.plan(plan), self.clock)
    }

    /// Whether the contract settles the statuses of the event's touches.
    pub(crate) fn foresees(&self, event: &Event) -> bool {
        let claims = &self.namespace(event.plan).claims;
        self.covers(event.plan)
            && !event.claim.is_some_and(|claim| claims.is_in_doubt(&claim, self.clock))
    }

    pub(crate) fn has_history(&self, plan: PlanId, cell: Cell) -> bool {
        self.history(plan, cell).is_some()
    }

    pub(crate) fn seed(&mut self, plan: PlanId, seed: &Seed) {
        self.note_write(plan, seed.cell.subject, self.clock.now);
        for change in &seed.content {
            self.write(plan, seed.cell, *change, seed.at, Source::Seeded);
        }
    }

    pub(crate) fn backdate(&mut self, plan: PlanId, mark: &Mark) {
        let (plan, namespace) = self.open(plan);
        let series = &plan.series[mark.series as usize];
        namespace.catalog.backdate(series, &series.windows[mark.window as usize], mark.since);
    }

    /// Erases the subject's cells of these series, or all of its cells and claims.
    pub(crate) fn purge_subject(&mut self, plan: PlanId, subject: Name, series: Option<&[Hash]>) {
        let (_, namespace) = self.open(plan);
        let cells = &mut namespace.subjects.entry(subject).or_default().cells;
        cells.retain(|(id, _), _| series.is_some_and(|series| !series.contains(id)));
        if series.is_none() {
            namespace.claims.purge(subject);
        }
    }

    pub(crate) fn purge_namespace(&mut self, plan: PlanId) {
        *self.open(plan).1 = Namespace::default();
    }

    /// The part of a window's value that is there only to make the subject busy.
    pub(crate) fn background(&self, plan: PlanId, cell: Cell, first: Instant) -> i128 {
        let facts =
            self.history(plan, cell).map(|history| history.since(first)).unwrap_or_default();
        history::total(facts.iter().filter(|fact| fact.source == Source::Background)).as_i128()
    }

    fn write(&mut self, plan: PlanId, cell: Cell, change: Change, at: Instant, source: Source) {
        let (id, serial) = (self.series(plan, cell).id, self.next_serial);
        self.next_serial += 1;
        let subject = self.open(plan).1.subjects.entry(cell.subject).or_default();
        subject.cells.entry((id, cell.per)).or_default().add(Fact { change, at, serial, source });
    }

    fn note_write(&mut self, plan: PlanId, subject: Name, at: Instant) {
        let subject = self.open(plan).1.subjects.entry(subject).or_default();
        subject.last_write = subject.last_write.max(at);
    }

    /// The cell's time: from its own last write, unless that may have expired, to its subject's.
    fn times(&self, plan: PlanId, cell: Cell) -> RangeInclusive<Instant> {
        let series = self.series(plan, cell);
        let last_fact = self.history(plan, cell).and_then(History::last_recorded);
        let binding_fact = last_fact.filter(|fact| {
            fact.at > self.clock.now
                && series.windows.iter().any(|window| self.keeps(plan, series, window)(fact))
        });
        let subject = self.namespace(plan).subjects.get(&cell.subject);
        let latest =
            subject.map_or(self.clock.now, |subject| subject.last_write.max(self.clock.now));
        binding_fact.map_or(self.clock.now, |fact| fact.at)..=latest
    }

    /// One for each window of the cell's series.
    fn truths(&self, plan: PlanId, cell: Cell, as_of: Instant) -> Vec<Truth> {
        let series = self.series(plan, cell);
        let truth = |window: &Window| {
            let edges =
                windows::edges(window, as_of).expect("scenarios stay inside their calendars");
            let all = self
                .history(plan, cell)
                .map(|history| history.since(edges.first))
                .unwrap_or_default();
            let keeps = self.keeps(plan, series, window);
            let kept: Vec<_> =
                all.iter().copied().filter(|fact| fact.at <= as_of && keeps(fact)).collect();
            let standing = self.namespace(plan).catalog.standing(series, window, self.clock);
            let mark = standing.and_then(|standing| standing.complete_since);
            Truth::of(
                series,
                window,
                edges,
                &all,
                &kept,
                mark.is_none_or(|mark| edges.start < mark),
            )
        };
        series.windows.iter().map(truth).collect()
    }

    /// Tells the facts that were fed to the window and have never been out of it.
    fn keeps(
        &self,
        plan: PlanId,
        series: &Series,
        window: &Window,
    ) -> impl Fn(&Fact) -> bool + use<> {
        let standing = self.namespace(plan).catalog.standing(series, window, self.clock);
        let bounds = standing.zip(windows::edges(window, self.clock.latest));
        move |fact| {
            bounds.is_some_and(|(standing, edges)| {
                fact.serial >= standing.fed_from && fact.at >= edges.first
            })
        }
    }

    fn history(&self, plan: PlanId, cell: Cell) -> Option<&History> {
        let subject = self.namespace(plan).subjects.get(&cell.subject)?;
        subject.cells.get(&(self.series(plan, cell).id, cell.per))
    }

    fn namespace(&self, plan: PlanId) -> &Namespace {
        &self.namespaces[&self.plan(plan).namespace]
    }

    fn open(&mut self, plan: PlanId) -> (&Plan, &mut Namespace) {
        let plan = &self.plans[plan as usize];
        (plan, self.namespaces.get_mut(&plan.namespace).expect("`define` adds the namespace"))
    }
}
