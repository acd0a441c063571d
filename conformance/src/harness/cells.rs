// SPDX-License-Identifier: BSD-3-Clause
//! Short ways to address cells and to make their events.

use std::ops::Range;

use velocity_sandbox::contract::{Aggregation, Instant, PlanId};

use crate::events::{Cell, Change, Event, Name, Seed, Touch};

/// A plan that a trial has defined.
#[derive(Debug, Clone)]
pub(crate) struct Definitions {
    pub(crate) id: PlanId,
    pub(super) aggregations: Vec<Aggregation>,
}

impl Definitions {
    /// The subject's cell in every series.
    pub(crate) fn subject(&self, subject: impl Into<Name>) -> Cells {
        let series = (0..).zip(self.aggregations.iter().copied()).collect();
        Cells { plan: self.id, series, subject: subject.into(), per: None }
    }
}

/// One subject's cells in some series of one plan.
#[derive(Debug, Clone)]
pub(crate) struct Cells {
    pub(crate) plan: PlanId,
    series: Vec<(u32, Aggregation)>,
    pub(crate) subject: Name,
    per: Option<Name>,
}

impl Cells {
    pub(crate) fn per(&self, per: impl Into<Name>) -> Self {
        Self { per: Some(per.into()), ..self.clone() }
    }

    /// Only the series whose index passes.
    pub(crate) fn keeping(&self, keeps: impl Fn(u32) -> bool) -> Self {
        let series = self.series.iter().copied().filter(|(index, _)| keeps(*index)).collect();
        Self { series, ..*self }
    }

    /// The first and the second half of the series.
    pub(crate) fn halves(&self) -> (Self, Self) {
        let middle = self.series[self.series.len() / 2].0;
        (self.keeping(|index| index < middle), self.keeping(|index| index >= middle))
    }

    /// Adds 1 to every cell: a count, an amount of 1, or the member with this number.
    pub(crate) fn event(&self, number: u64) -> Event {
        self.event_with(1, Name::numbered("member", number))
    }

    pub(crate) fn events(&self, numbers: Range<u64>) -> Vec<Event> {
        numbers.map(|number| self.event(number)).collect()
    }

    pub(crate) fn amount(&self, amount: i128) -> Event {
        self.event_with(amount, "member".into())
    }

    pub(crate) fn event_with(&self, amount: i128, member: Name) -> Event {
        self.changing(|aggregation| match aggregation {
            Aggregation::Count => Change::Count,
            Aggregation::Sum => Change::Amount(amount),
            Aggregation::Distinct => Change::Member(member),
        })
    }

    /// An event that only reads.
    pub(crate) fn look(&self) -> Event {
        self.changing(|_| Change::None)
    }

    /// Seeds that add as much to every cell as the events with these numbers would.
    pub(crate) fn seeds(&self, at: Instant, numbers: Range<u64>) -> Vec<Seed> {
        let seed = |&(series, aggregation): &(u32, Aggregation)| {
            let member = |number| Change::Member(Name::numbered("member", number));
            let content = match aggregation {
                Aggregation::Distinct => numbers.clone().map(member).collect(),
                _ => vec![Change::Amount((numbers.end - numbers.start).into())],
            };
            Seed { cell: self.cell(series), at, content }
        };
        self.series.iter().map(seed).collect()
    }

    fn changing(&self, change: impl Fn(Aggregation) -> Change) -> Event {
        let touch = |&(series, aggregation): &(u32, Aggregation)| Touch {
            cell: self.cell(series),
            change: change(aggregation),
        };
        Event { plan: self.plan, touches: self.series.iter().map(touch).collect(), claim: None }
    }

    fn cell(&self, series: u32) -> Cell {
        Cell { series, subject: self.subject, per: self.per }
    }
}
