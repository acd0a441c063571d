// SPDX-License-Identifier: BSD-3-Clause
//! Instances of the two backends, and a plan to count with.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Claim, Error, Event, Grid, Plan, Scope, Series, Status,
    SubjectScope, Touch, Tumbling, Window,
};
use velocity_sandbox::{Answer, Component, Fault, Instance, Limits, Settings, SettingsBuilder};

use crate::support::built_in;

pub(super) static S3: LazyLock<Component> = LazyLock::new(|| built_in("s3"));
pub(super) static DYNAMODB: LazyLock<Component> = LazyLock::new(|| built_in("dynamodb"));

/// The start of 2100, so that no store's own clock finds anything expired.
pub(super) const START: i64 = 4_102_444_800_000;
pub(super) const HOUR_MS: i64 = 3_600_000;
const NAMESPACE: &str = "acme";

/// Settings with time enough for a busy machine.
pub(super) fn settings(url: String, options: &[(&str, &str)]) -> SettingsBuilder {
    timed(url, options, 60)
}

/// Settings under which a call has this many seconds, and the sandbox never cuts it short.
pub(super) fn timed(url: String, options: &[(&str, &str)], seconds: u64) -> SettingsBuilder {
    let limits = Limits { call_time: Duration::from_secs(seconds + 60), ..Limits::default() };
    let settings = Settings::builder("aws").url(url).limits(limits);
    let settings = settings.option("timeoutMs", (1000 * seconds).to_string());
    options.iter().fold(settings, |settings, (name, value)| settings.option(*name, *value))
}

pub(super) async fn try_open(
    component: &Component,
    settings: SettingsBuilder,
) -> Result<Instance, Fault> {
    component.open(&Arc::new(settings.build().unwrap())).await
}

pub(super) async fn open(component: &Component, settings: SettingsBuilder) -> Instance {
    try_open(component, settings).await.unwrap()
}

/// The backend's own, typed error.
pub(super) fn error_of<T>(result: Result<T, Fault>) -> Error {
    match result.map(drop) {
        Err(Fault::Backend(error)) => error,
        other => panic!("expected the backend's error, but got {other:?}"),
    }
}

/// An event: the subjects that it counts for, a series each, and its idempotency key.
#[derive(Clone)]
pub(super) struct Sample(pub(super) Vec<u128>, pub(super) Option<u128>);

pub(super) fn unkeyed(subjects: &[u128]) -> Sample {
    Sample(subjects.to_vec(), None)
}

/// An instance with series of one aggregation, each over the last 24 hourly buckets.
pub(super) struct Counter {
    pub(super) instance: Instance,
    pub(super) now: i64,
    aggregation: Aggregation,
    members: u128,
}

impl Counter {
    /// With two counts.
    pub(super) async fn start(component: &Component, settings: SettingsBuilder) -> Self {
        Self::with(component, settings, Aggregation::Count, 2).await
    }

    pub(super) async fn with(
        component: &Component,
        settings: SettingsBuilder,
        aggregation: Aggregation,
        series: u128,
    ) -> Self {
        let mut instance = open(component, settings).await;
        let day = Window::Tumbling(Tumbling { grid: Grid::Fixed(HOUR_MS as u64), buckets: 24 });
        let series = (0..series).map(|id| Series {
            id: spread(id).into(),
            aggregation,
            windows: vec![day.clone()],
            exact_limit: if aggregation == Aggregation::Distinct { 100 } else { 0 },
        });
        let plan =
            Plan { namespace: NAMESPACE.into(), fingerprint: 1.into(), series: series.collect() };
        instance.prepare(0, &plan).await.unwrap();
        instance.activate(0, Some(START)).await.unwrap();
        Self { instance, now: START, aggregation, members: 0 }
    }

    /// Each touch of a distinct count brings a new member.
    pub(super) async fn record(&mut self, events: &[Sample]) -> Answer {
        let batch = self.batch(events, true);
        self.instance.apply(&batch).await.unwrap()
    }

    /// Records one event, and gives the status and the value of its first touch.
    pub(super) async fn add(&mut self, event: Sample) -> (Status, Option<i128>) {
        let answer = self.record(&[event]).await;
        let touched = answer.touch(0);
        (touched.status, touched.readings.first().map(|reading| reading.value.into()))
    }

    pub(super) async fn read(&mut self, subject: u128) -> Result<i128, Error> {
        let batch = self.batch(&[unkeyed(&[subject])], false);
        let answer =
            self.instance.read(&batch).await.map_err(|fault| error_of::<()>(Err(fault)))?;
        let touched = answer.touch(0);
        touched.error.cloned().map_or_else(|| Ok(touched.readings[0].value.into()), Err)
    }

    /// Purges a subject, or else the namespace.
    pub(super) async fn purge(&mut self, subject: Option<u128>) -> Result<(), Fault> {
        let scope = subject.map_or(Scope::Namespace, |subject| {
            Scope::Subject(SubjectScope { subject: subject.into(), series: None })
        });
        self.purge_scope(&scope).await.map(drop)
    }

    /// Says how much it erased.
    pub(super) async fn purge_scope(&mut self, scope: &Scope) -> Result<u64, Fault> {
        let (mut erased, mut cursor) = (0, None);
        loop {
            let slice = self.instance.purge(NAMESPACE, scope, cursor.as_deref()).await?;
            (erased, cursor) = (erased + slice.erased, slice.cursor);
            if cursor.is_none() {
                return Ok(erased);
            }
        }
    }

    pub(super) async fn sweep(&mut self) {
        while self.instance.sweep(Some(self.now)).await.unwrap() {}
    }

    fn batch(&mut self, events: &[Sample], changes: bool) -> Batch {
        let mut batch = Batch { events: Vec::new(), touches: Vec::new(), now: Some(self.now) };
        for Sample(subjects, key) in events {
            let (owner, keep_ms) = (subjects[0].into(), HOUR_MS as u64);
            let claim = key.map(|key| Claim { owner, key: key.into(), digest: 1, keep_ms });
            batch.events.push(Event { plan: 0, touches: subjects.len() as u32, claim });
            for (series, subject) in (0..).zip(subjects) {
                self.members += 1;
                let change = match self.aggregation {
                    _ if !changes => Change::None,
                    Aggregation::Distinct => Change::Member(spread(self.members).into()),
                    _ => Change::Count,
                };
                batch.touches.push(Touch { series, subject: (*subject).into(), per: None, change });
            }
        }
        batch
    }
}

/// A number as evenly spread as the host's hashes are.
pub(super) fn spread(number: u128) -> u128 {
    use sha2::Digest;
    u128::from_le_bytes(sha2::Sha256::digest(number.to_le_bytes())[..16].try_into().unwrap())
}
