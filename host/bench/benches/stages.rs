// SPDX-License-Identifier: BSD-3-Clause
//! Each step that an event of the fraud workload goes through, by itself.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tokio::runtime::{Builder, Runtime};
use velocity_bench::embedded;
use velocity_engine::{Deadline, Mode};
use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Event, Hash, Plan, Series, Touch, Window,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EVENT: &str = r#"{"subject":"card:1234","dimensions":{"ip":"203.0.113.7"},"value":"14950"}"#;
const BATCH_SIZES: [usize; 2] = [1, 64];

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn host(criterion: &mut Criterion) {
    use velocity_engine::stages::{match_and_hash, match_features};
    use velocity_server::stages::{Encoder, decode};

    let runtime = runtime();
    let engine =
        runtime.block_on(embedded::start(include_str!("../workloads/fraud.yaml"))).unwrap();
    let (acme, event) = (embedded::acme(&engine), decode(EVENT).unwrap());
    let answer = runtime.block_on(acme.record(&event, Deadline::default())).unwrap();
    let encoder = Encoder::new(acme);
    criterion.bench_function("decoding", |timer| timer.iter(|| decode(EVENT).unwrap()));
    criterion
        .bench_function("matching", |timer| timer.iter(|| match_features(acme, &event).unwrap()));
    criterion.bench_function("matching and hashing", |timer| {
        timer.iter(|| match_and_hash(acme, &event).unwrap())
    });
    criterion.bench_function("encoding", |timer| timer.iter(|| encoder.encode(&answer)));

    let mut group = criterion.benchmark_group("embedded engine");
    for size in BATCH_SIZES {
        let events = vec![event.clone(); size];
        let record = || acme.answer_batch(Mode::Record, &events, Deadline::default());
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(size.to_string(), |timer| {
            timer.iter(|| runtime.block_on(record()).unwrap())
        });
    }
}

/// Into the memory component, which adds one to a count for each event.
fn component_call(criterion: &mut Criterion) {
    let (runtime, hash) = (runtime(), Hash { high: 1, low: 1 });
    let (component, settings) = embedded::memory().unwrap();
    let mut instance = runtime.block_on(component.open(&settings)).unwrap();
    let windows = vec![Window::Sliding(60_000)];
    let series =
        vec![Series { id: hash, aggregation: Aggregation::Count, windows, exact_limit: 0 }];
    let plan = Plan { namespace: "acme".into(), fingerprint: hash, series };
    runtime.block_on(instance.prepare(0, &plan)).unwrap();

    let mut group = criterion.benchmark_group("component call");
    for size in BATCH_SIZES {
        let batch = Batch {
            events: vec![Event { plan: 0, touches: 1, claim: None }; size],
            touches: vec![
                Touch { series: 0, subject: hash, per: None, change: Change::Count };
                size
            ],
            now: None,
        };
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(size.to_string(), |timer| {
            timer.iter(|| runtime.block_on(instance.apply(&batch)).unwrap())
        });
    }
}

criterion_group!(stages, host, component_call);
criterion_main!(stages);
