// SPDX-License-Identifier: BSD-3-Clause
//! A little of everything that a backend stores, for the fixtures that prove old data still opens.
//!
//! Each file in `tests/fixtures` is a store's contents after [`write`], in one version of one
//! backend's format. A released file never changes: a new format gets a new one beside it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use velocity_sandbox::contract::records::{
    Action, Commit, Condition, Item, Lookup, Verdict, Write,
};
use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Claim, Content, Entry, Event, Grid, Plan, Precision, Series,
    Status, Touch, Tumbling, Window,
};
use velocity_sandbox::{Component, Instance, Interface, SettingsBuilder, WindowType};

/// The start of 2100, so that no store's own clock finds any of it expired.
const START: i64 = 4_102_444_800_000;
const HOUR_MS: u64 = 3_600_000;
const EXACT_LIMIT: u32 = 200;
const AMOUNT: i128 = 10_i128.pow(27);
const SEEDED: i128 = 5;

/// Subjects, with how many events each has. The busy one outgrows every small form.
const SUBJECTS: [(u128, i128); 2] = [(1, 3), (2, 250)];

/// The fixture of this name. With `WRITE_FIXTURES` set, one that is missing is first made.
pub(crate) async fn fixture(name: &str, make: impl AsyncFnOnce() -> String) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    if std::env::var_os("WRITE_FIXTURES").is_some() && !path.exists() {
        fs::write(&path, make().await).unwrap();
    }
    fs::read_to_string(path).expect("the fixture, which WRITE_FIXTURES=1 makes")
}

pub(crate) async fn write(component: &Component, settings: SettingsBuilder) {
    let (mut instance, series) = open(component, settings).await;
    instance.activate(0, Some(START)).await.unwrap();
    let content = Content::Total(SEEDED.into());
    let seeded = Entry { series: 0, subject: 1.into(), per: None, at: START, content };
    instance.seed(0, &[seeded], Some(START)).await.unwrap();
    for (subject, events) in SUBJECTS {
        for (second, numbers) in Vec::from_iter(0..events).chunks(50).enumerate() {
            let now = START + 1000 * second as i64;
            let answer = instance.apply(&batch(&series, subject, numbers, now)).await.unwrap();
            assert!(answer.touches().all(|touch| touch.status == Status::Applied));
        }
    }
    if component.has(Interface::Records) {
        let writes = vec![Write { expect: Condition::Absent, action: Action::Put(item()) }];
        let commit = Commit { partition: "partition".into(), writes, before: None };
        let verdicts = instance.commit_records(&[commit], Some(START)).await.unwrap();
        assert!(matches!(verdicts[..], [Verdict::Committed]));
    }
}

/// The store holds all that [`write`] gave it, and counts on from there.
pub(crate) async fn check(component: &Component, settings: SettingsBuilder) {
    let (mut instance, series) = open(component, settings).await;
    let (now, declared) = (START + 60_000, instance.capabilities().await.unwrap());
    for (subject, events) in SUBJECTS {
        // The first event again, and a new one.
        let answer = instance.apply(&batch(&series, subject, &[0, events], now)).await.unwrap();
        let repeat = if declared.idempotency() { Status::Duplicate } else { Status::Applied };
        assert_eq!(answer.touch(0).status, repeat);
        let counted = events + 1 + i128::from(repeat == Status::Applied);
        for (index, (series, touched)) in
            series.iter().zip(answer.touches().skip(series.len())).enumerate()
        {
            let expected = match series.aggregation {
                Aggregation::Count if (index, subject) == (0, 1) => counted + SEEDED,
                Aggregation::Count => counted,
                Aggregation::Sum => counted * AMOUNT,
                Aggregation::Distinct => events + 1,
            };
            let reading = touched.readings[0];
            let is_sketch = series.aggregation == Aggregation::Distinct
                && reading.precision != Precision::Exact;
            let tolerance = if is_sketch { expected / 50 } else { 0 };
            let value = i128::from(reading.value);
            assert!((value - expected).abs() <= tolerance, "{series:?}: {value}, not {expected}");
        }
    }
    if component.has(Interface::Records) {
        let lookup = Lookup { partition: "partition".into(), keys: vec![item().key] };
        let found = instance.get_records(&[lookup], Some(now)).await.unwrap();
        assert_eq!(found[0].items, [item()]);
    }
}

/// An instance whose plan 0 has every kind of series that it declares.
async fn open(component: &Component, settings: SettingsBuilder) -> (Instance, Vec<Series>) {
    let mut instance = component.open(&Arc::new(settings.build().unwrap())).await.unwrap();
    instance.check_health().await.unwrap();
    let declared = instance.capabilities().await.unwrap();
    let exact_limit = declared.exact_limit_max().unwrap_or(0).min(EXACT_LIMIT.into()) as u32;
    let hours = Window::Tumbling(Tumbling { grid: Grid::Fixed(HOUR_MS), buckets: 2 });
    let mut series = Vec::new();
    for (kind, window) in
        [(WindowType::Tumbling, hours), (WindowType::Sliding, Window::Sliding(HOUR_MS))]
    {
        for aggregation in [Aggregation::Count, Aggregation::Sum, Aggregation::Distinct] {
            let (id, windows) = ((series.len() as u128 + 1).into(), vec![window.clone()]);
            let one = Series { id, aggregation, windows, exact_limit };
            series.extend(declared.supports(kind, aggregation).then_some(one));
        }
    }
    let plan = Plan { namespace: "sample".into(), fingerprint: 7.into(), series: series.clone() };
    instance.prepare(0, &plan).await.unwrap();
    (instance, series)
}

/// Event `n` touches every series, with member `n`. Only event 0 has a key.
fn batch(series: &[Series], subject: u128, numbers: &[i128], now: i64) -> Batch {
    let mut batch = Batch { events: Vec::new(), touches: Vec::new(), now: Some(now) };
    for &number in numbers {
        // Sketches need members that are spread like hashes.
        let member = (number as u128 + 1)
            .wrapping_pow(7)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        let claim =
            Claim { owner: subject.into(), key: subject.into(), digest: 1, keep_ms: HOUR_MS };
        let claim = (number == 0).then_some(claim);
        batch.events.push(Event { plan: 0, touches: series.len() as u32, claim });
        batch.touches.extend((0..).zip(series).map(|(index, series)| {
            let (per, change) = match series.aggregation {
                Aggregation::Count => (None, Change::Count),
                Aggregation::Sum => (Some(9.into()), Change::Amount(AMOUNT.into())),
                Aggregation::Distinct => (None, Change::Member((member ^ member >> 64).into())),
            };
            Touch { series: index, subject: subject.into(), per, change }
        }));
    }
    batch
}

fn item() -> Item {
    Item { key: "key".into(), value: b"\0value".into(), revision: u64::MAX, expires_at: None }
}
