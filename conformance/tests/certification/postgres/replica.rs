// SPDX-License-Identifier: BSD-3-Clause
//! One instance of the backend, with a plan that has every kind of series.

use std::sync::{Arc, LazyLock};

use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Claim, Error, Event, Grid, Instant, Plan, Series, Status, Touch,
    Tumbling, Window,
};
use velocity_sandbox::{Answer, Component, Fault, Instance, Settings, SettingsBuilder};
use velocity_test_stores::Postgres;

use crate::support::built_in;

pub(super) static COMPONENT: LazyLock<Component> = LazyLock::new(|| built_in("postgres"));

pub(super) const HOUR: Instant = 3_600_000;
/// The start of an hour.
pub(super) const START: Instant = 500_000 * HOUR;

/// A tumbling bucket with more members becomes a sketch.
const EXACT_LIMIT: u32 = 200;

pub(super) struct Replica {
    pub instance: Instance,
    pub now: Instant,
}

pub(super) fn settings(url: impl Into<String>) -> SettingsBuilder {
    Settings::builder("postgres").url(url)
}

/// The rows of entries, and of pages.
pub(super) fn row_counts(server: &Postgres) -> [u64; 2] {
    ["entries", "pages"]
        .map(|table| server.sql(&format!("select count(*) from velocity.{table}")).parse().unwrap())
}

/// Lets the runtime see what happened to its sockets while the test was blocking it.
pub(super) async fn notice_closed_connections() {
    tokio::task::yield_now().await;
}

impl Replica {
    /// It does no I/O.
    pub(super) async fn open(settings: SettingsBuilder) -> Self {
        let mut instance = COMPONENT.open(&Arc::new(settings.build().unwrap())).await.unwrap();
        instance.prepare(0, &plan()).await.unwrap();
        Self { instance, now: START }
    }

    pub(super) async fn of(server: &Postgres) -> Self {
        Self::open(settings(server.url())).await
    }

    /// Why the health check fails.
    pub(super) async fn refusal(&mut self) -> Error {
        match self.instance.check_health().await {
            Err(Fault::Backend(error)) => error,
            other => panic!("the health check gave {other:?}"),
        }
    }

    /// One event for each subject, whose amount, member and idempotency key come from its number.
    pub(super) async fn try_record(&mut self, events: &[(u128, u64)]) -> Result<Answer, Fault> {
        let mut batch = Batch { events: Vec::new(), touches: Vec::new(), now: Some(self.now) };
        for &(subject, number) in events {
            let key = u128::from(number).into();
            let claim = Claim { owner: subject.into(), key, digest: 0, keep_ms: HOUR as u64 };
            batch.events.push(Event { plan: 0, touches: 6, claim: Some(claim) });
            let member = u128::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
            let changes = [
                Change::Count,
                Change::Amount(i128::from(number).into()),
                Change::Member(member.into()),
            ];
            batch.touches.extend(touches(subject, changes));
        }
        self.instance.apply(&batch).await
    }

    /// Gives each event's count, and demands that it was applied.
    pub(super) async fn record(&mut self, events: &[(u128, u64)]) -> Vec<i128> {
        let answer = self.try_record(events).await.unwrap();
        assert!(answer.touches().all(|touch| touch.status == Status::Applied), "{answer:?}");
        answer.touches().step_by(6).map(|touch| touch.readings[0].value.into()).collect()
    }

    /// The count, the sum and the members of the sliding hour, then of the tumbling one, and whether
    /// they are partial.
    pub(super) async fn look(&mut self, subject: u128) -> (Vec<i128>, bool) {
        let batch = Batch {
            events: vec![Event { plan: 0, touches: 6, claim: None }],
            touches: touches(subject, [Change::None; 3]).collect(),
            now: Some(self.now),
        };
        let answer = self.instance.read(&batch).await.unwrap();
        let readings = &answer.reply().readings;
        let is_partial = readings[0].partial;
        assert!(readings.iter().all(|reading| reading.partial == is_partial), "{answer:?}");
        (readings.iter().map(|reading| reading.value.into()).collect(), is_partial)
    }

    /// Gives the subject a history with pages and a sketch, a millisecond at a time.
    pub(super) async fn grow(&mut self, subject: u128) {
        for first in (0..210).step_by(3) {
            self.now += 1;
            self.record(&[first, first + 1, first + 2].map(|number| (subject, number))).await;
        }
    }

    /// Makes the plan current early enough for every window to be complete.
    pub(super) async fn activate(&mut self) {
        self.instance.activate(0, Some(START - 2 * HOUR)).await.unwrap();
    }

    pub(super) async fn sweep_all(&mut self) {
        while self.instance.sweep(Some(self.now)).await.unwrap() {}
    }
}

fn touches(subject: u128, changes: [Change; 3]) -> impl Iterator<Item = Touch> {
    let subject = subject.into();
    (0..6).map(move |series| Touch {
        series,
        subject,
        per: None,
        change: changes[series as usize % 3],
    })
}

fn plan() -> Plan {
    let tumbling = Window::Tumbling(Tumbling { grid: Grid::Fixed(HOUR as u64), buckets: 1 });
    let mut series = Vec::new();
    for window in [Window::Sliding(HOUR as u64), tumbling] {
        for aggregation in [Aggregation::Count, Aggregation::Sum, Aggregation::Distinct] {
            let (id, windows) = ((series.len() as u128).into(), vec![window.clone()]);
            series.push(Series { id, aggregation, windows, exact_limit: EXACT_LIMIT });
        }
    }
    Plan { namespace: "acme".into(), fingerprint: 7.into(), series }
}
