// SPDX-License-Identifier: BSD-3-Clause
//! Every feature on large or awkward input, against the same on small or plain input.

use crate::comparison::Comparison;
use crate::runs::counting::Run;
use crate::runs::{bulk, gate, library};
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload::{Fraud, Hourly, Wide};

const SMALL: Traffic = Traffic { events: 20_000, cards: 10_000, ..Traffic::USUAL };
const LARGE: Traffic = Traffic::USUAL;

type Start = fn() -> Store;

pub(crate) fn all() -> Vec<Comparison> {
    let stores: [(_, Start); 3] =
        [("memory", || Store::Memory), ("Redis", Store::redis), ("PostgreSQL", Store::postgres)];
    let mut all =
        Vec::from_iter(stores.into_iter().flat_map(|(name, store)| on_store(name, store)));
    all.extend([on_emulator("DynamoDB", Store::dynamodb), on_emulator("S3", Store::s3)]);
    let tenfold = Traffic { events: 2_000_000, cards: 1_000_000, ..LARGE };
    all.extend([
        Comparison::new("library: 2,000,000 events", move || library::limit(tenfold))
            .against("200,000", || library::limit(LARGE)),
        Comparison::new("gate: 50 writes a resource", || gate::writes(50))
            .against("5", || gate::writes(5)),
        Comparison::new("gate: 320 MiB on PostgreSQL", || gate::transfer(None, 320))
            .against("32 MiB", || gate::transfer(None, 32)),
    ]);
    all
}

/// An emulator's speed says nothing of the service's, but the server's CPU carries over.
fn on_emulator(name: &str, store: Start) -> Comparison {
    let run = move |events| Run::new(Hourly, store, Traffic { events, cards: events / 2, ..SMALL });
    Comparison::new(format!("{name}: record 5,000 events"), move || run(5_000).record())
        .against("500", move || run(500).record())
}

fn on_store(name: &str, store: Start) -> Vec<Comparison> {
    let run = move |traffic| Run::new(Fraud, store, traffic);
    let filled = move |traffic: Traffic| Run { earlier_events: traffic.events, ..run(traffic) };
    let recording = |what, ours: Run| {
        Comparison::new(format!("{name}: record {what}"), move || ours.record())
            .against("20,000 plain", move || run(SMALL).record())
    };
    let batches = Traffic { events_per_request: 100, ..LARGE };
    vec![
        recording("200,000 events", run(LARGE)),
        recording("in batches of 100", run(batches)),
        recording("skewed cards", run(Traffic { is_skewed: true, ..LARGE })),
        recording("with keys", run(Traffic { has_keys: true, ..LARGE })),
        recording(
            "skewed cards with keys",
            run(Traffic { is_skewed: true, has_keys: true, ..LARGE }),
        ),
        recording("values of 2,000 bytes", run(Traffic { value_bytes: 2_000, ..SMALL })),
        recording("50 features", Run::new(Wide(50), store, SMALL)),
        Comparison::new(format!("{name}: query 200,000 events"), move || filled(LARGE).query())
            .against("20,000", move || filled(SMALL).query()),
        Comparison::new(format!("{name}: query in batches of 100"), move || {
            filled(batches).query()
        }),
        Comparison::new(format!("{name}: move 200,000 events"), move || {
            bulk::move_data(store(), 200_000)
        })
        .against("20,000", move || bulk::move_data(store(), 20_000)),
        Comparison::new(format!("{name}: load 500 features"), move || {
            bulk::start_and_reload(store(), 500)
        })
        .against("50", move || bulk::start_and_reload(store(), 50)),
    ]
}
