// SPDX-License-Identifier: BSD-3-Clause
//! The touches that one run of `lua/count.lua` serves, from grouping to answering.

use foldhash::{HashMap, HashMapExt};
use velocity_backend_sdk::{
    Change, Claim, Effect, Error, Event, Hash, Instant, Plan, Reply, Series, Tally, Touch,
};

use crate::journal::ShortId;
use crate::store::Failure;

pub(super) struct Call<'a> {
    pub plan: &'a Plan,
    pub subjects: Vec<Hash>,
    pub cells: Vec<Cell<'a>>,
    pub steps: Vec<Step<'a>>,
    /// The claims of events that change something here, in order.
    pub claims: Vec<HeldClaim<'a>>,
    /// One for each cell, once Redis has answered.
    pub tallies: Result<Vec<Result<Tally, Error>>, Failure>,
    subject_index: HashMap<Hash, u32>,
    cell_index: HashMap<CellKey, u32>,
    answered: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CellKey {
    pub subject: u32,
    pub series: ShortId,
    pub per: Option<Hash>,
}

pub(super) struct Cell<'a> {
    pub key: CellKey,
    pub series: &'a Series,
    pub is_changed: bool,
    /// Why the cell is left out of the script.
    pub exclusion: Option<Error>,
}

/// A touch, in the order of the batch.
pub(super) struct Step<'a> {
    pub change: &'a Change,
    pub cell: u32,
    /// An index into the call's claims.
    pub claim: Option<u32>,
}

pub(super) struct HeldClaim<'a> {
    pub claim: &'a Claim,
    /// The subject that stores it.
    pub holder: u32,
    pub verdict: Verdict,
}

pub(super) enum Verdict {
    Fresh,
    /// With the series that earlier tries changed.
    Repeat(Vec<ShortId>),
    Conflict,
}

impl<'a> Call<'a> {
    pub(super) fn new(plan: &'a Plan, touches: usize) -> Self {
        // A batch of many namespaces has many calls, so none may reserve room for all of it.
        let room = touches.min(256);
        Self {
            plan,
            subjects: Vec::with_capacity(room),
            cells: Vec::with_capacity(room),
            steps: Vec::with_capacity(room),
            claims: Vec::new(),
            tallies: Ok(Vec::new()),
            subject_index: HashMap::with_capacity(room),
            cell_index: HashMap::with_capacity(room),
            answered: 0,
        }
    }

    /// Adds some of an event's touches. Where a call can hold `only_subject`, that subject keeps
    /// its own copy of the claim.
    pub(super) fn add(
        &mut self,
        event: &Event<'a>,
        touches: &'a [Touch],
        only_subject: Option<Hash>,
    ) {
        let claim = event.claim.map(|claim| self.hold(claim, only_subject.unwrap_or(claim.owner)));
        for touch in touches {
            let series = event.series(touch);
            let key = CellKey {
                subject: self.subject(touch.subject),
                series: series.id.into(),
                per: touch.per,
            };
            let cell = *self.cell_index.entry(key).or_insert_with(|| {
                self.cells.push(Cell { key, series, is_changed: false, exclusion: None });
                self.cells.len() as u32 - 1
            });
            self.cells[cell as usize].is_changed |= touch.change.is_some();
            self.steps.push(Step { change: &touch.change, cell, claim });
        }
    }

    pub(super) fn find_cell(&self, key: &CellKey) -> Option<usize> {
        self.cell_index.get(key).map(|&cell| cell as usize)
    }

    pub(super) fn fail(&mut self, failure: Failure) {
        self.tallies = Err(failure);
    }

    /// Leaves out the cells whose calendars do not reach the store's clock.
    pub(super) fn exclude_cells_outside(&mut self, clock: Instant) {
        for cell in &mut self.cells {
            let error = cell.series.windows.iter().find_map(|window| window.bounds(clock).err());
            cell.exclusion = cell.exclusion.take().or(error);
        }
    }

    pub(super) fn answer_next(&mut self, reply: &mut Reply) {
        let step = &self.steps[self.answered];
        self.answered += 1;
        let cell = &self.cells[step.cell as usize];
        let changes = step.change.is_some();
        let tally = match (&cell.exclusion, &mut self.tallies) {
            (Some(error), _) => return reply.push_failed(error),
            (_, Err(Failure::Uncertain(error))) if changes => return reply.push_unknown(error),
            (_, Err(failure)) => return reply.push_failed(&failure.clone().into()),
            (_, Ok(tallies)) => &mut tallies[step.cell as usize],
        };
        let effect = match step.claim.map(|claim| &self.claims[claim as usize].verdict) {
            Some(Verdict::Conflict) => return reply.push_conflict(),
            _ if !changes => Effect::Unchanged,
            Some(Verdict::Repeat(counted)) if counted.contains(&cell.key.series) => {
                Effect::Duplicate
            }
            _ => Effect::Applied,
        };
        match tally {
            Ok(tally) => {
                if effect == Effect::Applied {
                    tally.apply(step.change);
                }
                reply.push_tally(effect, tally);
            }
            Err(error) if effect == Effect::Applied => reply.push_unknown(error),
            Err(error) => reply.push_failed(error),
        }
    }

    /// An event's touches of one subject need not be neighbours, so it may come here twice.
    fn hold(&mut self, claim: &'a Claim, holder: Hash) -> u32 {
        if !self.claims.last().is_some_and(|held| std::ptr::eq(held.claim, claim)) {
            let holder = self.subject(holder);
            self.claims.push(HeldClaim { claim, holder, verdict: Verdict::Fresh });
        }
        self.claims.len() as u32 - 1
    }

    fn subject(&mut self, subject: Hash) -> u32 {
        *self.subject_index.entry(subject).or_insert_with(|| {
            self.subjects.push(subject);
            self.subjects.len() as u32 - 1
        })
    }
}
