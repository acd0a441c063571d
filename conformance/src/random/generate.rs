// SPDX-License-Identifier: BSD-3-Clause
//! Makes a script from a seed. Few subjects, members and keys make for many collisions.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use velocity_sandbox::Interface;
use velocity_sandbox::contract::Instant;

use super::script::Step;
use crate::events::{Event, Name};
use crate::harness::{Cells, Definitions, Trial};
use crate::model::OVERFLOW;

const STEPS: usize = 80;
const SUBJECTS: [&str; 3] = ["alice", "bob", "carol"];

/// Longer than the clock ever steps back, so that a new claim is never in doubt.
const KEEP_UNITS: u64 = 3;

struct Generator<'a> {
    random: StdRng,
    trial: &'a Trial<'a>,
    plans: &'a [Definitions],
    now: Instant,
    latest: Instant,
    /// Times of writes, whose edges are worth landing on.
    written_at: Vec<Instant>,
}

pub(super) fn generate(seed: u64, trial: &Trial<'_>, plans: &[Definitions]) -> Vec<Step> {
    let (random, now) = (StdRng::seed_from_u64(seed), trial.now());
    let mut generator = Generator { random, trial, plans, now, latest: now, written_at: vec![now] };
    (0..STEPS).map(|_| generator.step()).collect()
}

impl Generator<'_> {
    fn step(&mut self) -> Step {
        match self.random.random_range(0..100) {
            0..24 => Step::SetClock(self.next_time()),
            24..32 => Step::Activate(self.plan()),
            32..34 => Step::PurgeSubject(self.cells()),
            34..36 => Step::PurgeSeries(self.cells()),
            36 => Step::PurgeNamespace(self.plan()),
            37..40 => Step::Sweep,
            40..45 => Step::SwitchReplica,
            45..50 if self.trial.candidate.has(Interface::Seeding) => self.seed(),
            50..65 => Step::Read((0..6).map(|_| self.all_cells().look()).collect()),
            65 => self.burst(),
            _ => {
                self.written_at.push(self.now);
                Step::Apply((0..self.random.random_range(1..8)).map(|_| self.event()).collect())
            }
        }
    }

    fn next_time(&mut self) -> Instant {
        let unit_ms = self.trial.scale.ms(1);
        let wanted = match self.random.random_range(0..10) {
            0 => self.now - self.random.random_range(0..unit_ms),
            1..3 => (self.now / unit_ms + 1) * unit_ms - self.random.random_range(0..2),
            3..6 => {
                let recent = &self.written_at[self.written_at.len().saturating_sub(6)..];
                let written_at = *recent.choose(&mut self.random).expect("the origin is listed");
                written_at + self.pick(&[1, 1, 3]) * unit_ms + self.random.random_range(-1..=1)
            }
            _ => self.now + self.random.random_range(0..unit_ms),
        };
        self.now = wanted.max(self.latest - unit_ms);
        self.latest = self.latest.max(self.now);
        self.now
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).expect("there is a choice").clone()
    }

    fn plan(&mut self) -> Definitions {
        let index = self.pick(&[0, 0, 1, 1, 2]);
        self.plans[index].clone()
    }

    fn all_cells(&mut self) -> Cells {
        let cells = self.plan().subject(self.pick(&SUBJECTS));
        if self.random.random_ratio(1, 5) { cells.per("shop") } else { cells }
    }

    fn cells(&mut self) -> Cells {
        let chosen: u32 = self.random.random::<u32>()
            | self.random.random::<u32>()
            | 1 << self.random.random_range(0..2);
        self.all_cells().keeping(|index| chosen >> index & 1 == 1)
    }

    fn amount(&mut self) -> i128 {
        let size = match self.random.random_range(0..40) {
            0 => OVERFLOW / 10 * 6,
            1..6 => self.random.random_range(0..10i128.pow(28)),
            _ => self.random.random_range(0..1000),
        };
        self.pick(&[size, size, -size])
    }

    fn event(&mut self) -> Event {
        let (cells, declared) = (self.cells(), self.trial.capabilities());
        let mut event = cells
            .event_with(self.amount(), Name::numbered("member", self.random.random_range(0..8)));
        let is_keyed =
            declared.idempotency() && !event.touches.is_empty() && self.random.random_ratio(2, 5);
        // Where claims are kept subject by subject, a key's tries have to agree on their subjects.
        let may_fan_out = !is_keyed || declared.atomic_fan_out() > Some(SUBJECTS.len() as u64);
        let other = self.pick(&SUBJECTS);
        for touch in &mut event.touches {
            match self.random.random_range(0..12) {
                0 => touch.change = crate::events::Change::None,
                1 if may_fan_out => touch.cell.subject = other.into(),
                _ => {}
            }
        }
        if !is_keyed {
            return event;
        }
        let event = event
            .keyed(Name::numbered("key", self.random.random_range(0..3)))
            .owned_by(cells.subject);
        event
            .with_digest(self.pick(&[1, 1, 1, 1, 2]))
            .kept_for(KEEP_UNITS * self.trial.scale.unit_ms)
    }

    /// Makes a subject busy.
    fn burst(&mut self) -> Step {
        let (cells, members) = (self.all_cells(), self.pick(&[5, 150, 400]));
        let events = self.random.random_range(200..450);
        Step::Apply((0..events).map(|number| cells.event(number % members)).collect())
    }

    fn seed(&mut self) -> Step {
        let unit_ms = self.trial.scale.ms(1);
        let at = (self.now / unit_ms - self.random.random_range(0..4)) * unit_ms;
        // Members that no event has, so that it is plain which windows hold seeded data.
        let first = self.random.random_range(1000..1004);
        let (cells, count) = (self.cells(), self.random.random_range(1..4));
        Step::Seed(cells.plan, cells.seeds(at, first..first + count))
    }
}
