// SPDX-License-Identifier: BSD-3-Clause
//! The jobs that wait for one kind of call, in a line for each namespace.

use std::collections::VecDeque;

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::pace::Pace;
use crate::failure::Miss;
use crate::settings::PoolSettings;

/// A job that can wait in a lane.
pub(super) trait Queued: Sized {
    /// What its caller gets.
    type Fate;

    /// How much of a call it takes up.
    fn weight(&self) -> usize;

    fn deadline(&self) -> Instant;

    fn into_reply(self) -> oneshot::Sender<Self::Fate>;

    fn missed(miss: Miss) -> Self::Fate;
}

/// Finds a job again while it waits. Tickets rise along a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// The namespace has as much waiting as it may, or more than can be done by the job's deadline.
pub(super) struct LineFull;

struct Line<Job> {
    jobs: VecDeque<(Ticket, Job)>,
    weight: usize,
    is_in_rotation: bool,
}

pub(super) struct Lane<Job> {
    lines: Vec<Line<Job>>,
    /// The lines that may have jobs, with the one that has waited longest for a turn in front.
    rotation: VecDeque<usize>,
    tickets_issued: u64,
}

impl<Job: Queued> Lane<Job> {
    pub(super) fn new(tenants: usize) -> Self {
        let line = |_| Line { jobs: VecDeque::new(), weight: 0, is_in_rotation: false };
        let lines = (0..tenants).map(line).collect();
        Self { lines, rotation: VecDeque::new(), tickets_issued: 0 }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.rotation.is_empty()
    }

    pub(super) fn waiting(&self) -> usize {
        self.rotation.iter().map(|&tenant| self.lines[tenant].jobs.len()).sum()
    }

    pub(super) fn push(
        &mut self,
        tenant: usize,
        job: Job,
        bounds: &PoolSettings,
        pace: &Pace,
    ) -> Result<Ticket, LineFull> {
        let line = &self.lines[tenant];
        if line.jobs.len() >= bounds.max_waiting_requests
            || line.weight >= bounds.max_waiting_touches
            || line.weight >= bounds.max_call_touches
                && pace.is_too_late(self.weight_ahead(line), job.deadline())
        {
            return Err(LineFull);
        }
        let line = &mut self.lines[tenant];
        self.tickets_issued += 1;
        let ticket = Ticket(self.tickets_issued);
        line.weight += job.weight();
        line.jobs.push_back((ticket, job));
        if !std::mem::replace(&mut line.is_in_rotation, true) {
            self.rotation.push_back(tenant);
        }
        Ok(ticket)
    }

    /// What is taken before the end of this line, given that the lines take turns.
    fn weight_ahead(&self, line: &Line<Job>) -> usize {
        self.rotation.iter().map(|&other| self.lines[other].weight.min(line.weight)).sum()
    }

    /// Takes a job out again, unless a worker has it already.
    pub(super) fn withdraw(&mut self, tenant: usize, ticket: Ticket) -> Option<Job> {
        let line = &mut self.lines[tenant];
        line.remove(line.jobs.binary_search_by_key(&ticket, |(ticket, _)| *ticket).ok()?)
    }

    /// Fills one call, with a job from each namespace in turn.
    ///
    /// A namespace whose next job does not fit stays in front, and so opens the next call. That
    /// keeps large jobs from starving, and from holding up the small ones behind them.
    pub(super) fn take(&mut self, max_weight: usize, call: &mut Vec<Job>) {
        let mut room = max_weight;
        let mut passed_over = 0;
        while let Some(&tenant) = self.rotation.get(passed_over) {
            let line = &mut self.lines[tenant];
            let weight = line.jobs.front().map_or(0, |(_, job)| job.weight());
            if weight > room && !call.is_empty() {
                passed_over += 1;
                continue;
            }
            room = room.saturating_sub(weight);
            call.extend(line.remove(0));
            self.rotation.remove(passed_over);
            line.is_in_rotation = !line.jobs.is_empty();
            if line.is_in_rotation {
                self.rotation.push_back(tenant);
            }
        }
    }
}

impl<Job: Queued> Line<Job> {
    fn remove(&mut self, position: usize) -> Option<Job> {
        let (_, job) = self.jobs.remove(position)?;
        self.weight -= job.weight();
        Some(job)
    }
}
