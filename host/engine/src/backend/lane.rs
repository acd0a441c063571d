//! The jobs that wait for one kind of call, in a line for each namespace.

use std::collections::VecDeque;

use super::job::Job;
use crate::settings::PoolSettings;

/// Finds a job again while it waits. Tickets rise along a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// The namespace has as much waiting as it may.
pub(super) struct LineFull;

#[derive(Default)]
struct Line {
    jobs: VecDeque<(Ticket, Job)>,
    touches: usize,
    is_in_rotation: bool,
}

pub(super) struct Lane {
    lines: Vec<Line>,
    /// The lines that may have jobs, with the one that has waited longest for a turn in front.
    rotation: VecDeque<usize>,
    tickets_issued: u64,
}

impl Lane {
    pub(super) fn new(tenants: usize) -> Self {
        let lines = (0..tenants).map(|_| Line::default()).collect();
        Self { lines, rotation: VecDeque::new(), tickets_issued: 0 }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.rotation.is_empty()
    }

    pub(super) fn push(
        &mut self,
        tenant: usize,
        job: Job,
        bounds: &PoolSettings,
    ) -> Result<Ticket, LineFull> {
        let line = &mut self.lines[tenant];
        if line.jobs.len() >= bounds.max_waiting_requests
            || line.touches >= bounds.max_waiting_touches
        {
            return Err(LineFull);
        }
        self.tickets_issued += 1;
        let ticket = Ticket(self.tickets_issued);
        line.touches += job.parcel.touches.len();
        line.jobs.push_back((ticket, job));
        if !std::mem::replace(&mut line.is_in_rotation, true) {
            self.rotation.push_back(tenant);
        }
        Ok(ticket)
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
    pub(super) fn take(&mut self, max_touches: usize, call: &mut Vec<Job>) {
        let mut room = max_touches;
        let mut passed_over = 0;
        while let Some(&tenant) = self.rotation.get(passed_over) {
            let line = &mut self.lines[tenant];
            let touches = line.jobs.front().map_or(0, |(_, job)| job.parcel.touches.len());
            if touches > room && !call.is_empty() {
                passed_over += 1;
                continue;
            }
            room = room.saturating_sub(touches);
            call.extend(line.remove(0));
            self.rotation.remove(passed_over);
            line.is_in_rotation = !line.jobs.is_empty();
            if line.is_in_rotation {
                self.rotation.push_back(tenant);
            }
        }
    }
}

impl Line {
    fn remove(&mut self, position: usize) -> Option<Job> {
        let (_, job) = self.jobs.remove(position)?;
        self.touches -= job.parcel.touches.len();
        Some(job)
    }
}
