// SPDX-License-Identifier: BSD-3-Clause
//! The comparisons that have goals.

use crate::comparison::Comparison;
use crate::comparison::Goal::{Below, TimesAtLeast, TimesAtMost, Within};
use crate::figures::{DOWNLOAD, MEDIAN, PEAK_MEMORY, RATE, STORE_CPU, STORED, TAIL};
use crate::peers::{floor, limiters, postgres, redis, s3};
use crate::runs::counting::Run;
use crate::runs::{gate, latency, library, pressure};
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload::{Fraud, FraudTumbling, Limit};

const MANY: Traffic = Traffic::USUAL;
const HOT: Traffic = Traffic { cards: 1, ..MANY };
const HOT_START: Traffic = Traffic { events: 5_000, ..HOT };
const GIB_IN_MIB: usize = 1024;

pub(crate) fn all() -> Vec<Comparison> {
    [fraud(), limits(), gates(), latencies()].into_iter().flatten().collect()
}

fn recording(name: &str, run: Run) -> Comparison {
    Comparison::new(name, move || run.record())
}

fn fraud() -> Vec<Comparison> {
    let on_redis = |traffic| Run::new(Fraud, Store::redis, traffic);
    let on_postgres = |traffic| Run::new(FraudTumbling, Store::postgres, traffic);
    let after_a_million = Run { earlier_events: 1_000_000, ..on_redis(HOT) };
    vec![
        recording("fraud on Redis, many cards", on_redis(MANY))
            .against("hand-written Lua", || redis::lua(MANY))
            .goal(RATE, TimesAtLeast(2.0))
            .goal(STORE_CPU, TimesAtMost(0.33))
            .goal(STORED, TimesAtMost(1.0)),
        recording("fraud on Redis, one hot card", on_redis(HOT))
            .against("100,000 cards", move || on_redis(MANY).record())
            .goal(RATE, TimesAtLeast(1.0)),
        recording("fraud on Redis, a hot card's first 5,000 events", on_redis(HOT_START))
            .against("hand-written Lua", || redis::lua(HOT_START))
            .goal(RATE, TimesAtLeast(30.0)),
        recording("fraud on Redis, a hot card after a million events", after_a_million)
            .against("Lua's first 5,000", || redis::lua(HOT_START))
            .goal(RATE, TimesAtLeast(30.0)),
        recording(
            "fraud on Redis, with idempotency keys",
            on_redis(Traffic { has_keys: true, ..MANY }),
        )
        .against("without", move || on_redis(MANY).record())
        .goal(RATE, TimesAtLeast(0.75)),
        recording("fraud on PostgreSQL, many cards", on_postgres(MANY))
            .against("hand-written SQL", || postgres::fraud(MANY))
            .goal(RATE, TimesAtLeast(2.0)),
        recording("fraud on PostgreSQL, one hot card", on_postgres(HOT))
            .against("hand-written SQL", || postgres::fraud(HOT))
            .goal(RATE, TimesAtLeast(5.0)),
    ]
}

fn limits() -> Vec<Comparison> {
    let batches = Traffic { events: 1_000_000, events_per_request: 100, ..MANY };
    let embedded = |name, traffic| {
        Comparison::new(name, move || library::limit(traffic))
            .against("Limitador's crate", move || limiters::limitador(traffic))
    };
    vec![
        recording("limit on Redis", Run::new(Limit, Store::redis, MANY))
            .against("an empty hyper server", || floor::measure(MANY))
            .goal(RATE, TimesAtLeast(0.65)),
        recording("limit in memory, one event a request", Run::new(Limit, || Store::Memory, MANY))
            .against("an empty hyper server", || floor::measure(MANY))
            .goal(RATE, TimesAtLeast(0.85)),
        recording(
            "limit in memory, 100 events a request",
            Run::new(Limit, || Store::Memory, batches),
        )
        .against("ThrottleCrab", || limiters::throttlecrab(MANY))
        .goal(RATE, TimesAtLeast(5.0)),
        embedded("limit as a library, 100 events a call", batches).goal(RATE, TimesAtLeast(2.0)),
        embedded(
            "limit as a library, one event a call",
            Traffic { events_per_request: 1, ..batches },
        )
        .goal(RATE, TimesAtLeast(2.0)),
    ]
}

fn gates() -> Vec<Comparison> {
    vec![
        Comparison::new("gate: begin and complete a write", || gate::writes(30))
            .against("two bare updates", postgres::two_updates)
            .goal(RATE, TimesAtLeast(0.5)),
        Comparison::new("gate: 1 GiB on S3", || gate::transfer(Some(Store::s3()), GIB_IN_MIB))
            .against("a direct GET", || s3::direct(GIB_IN_MIB))
            .goal(DOWNLOAD, TimesAtLeast(0.7))
            .goal(PEAK_MEMORY, Below(300.0)),
        Comparison::new("gate: counting beside 1 GiB up and down", || {
            gate::transfer_beside_counting(GIB_IN_MIB)
        })
        .against("alone", || latency::undisturbed(Store::postgres(), Limit, pressure::LIVE_SHARE)),
    ]
}

fn latencies() -> Vec<Comparison> {
    let at_half = |name, store: fn() -> Store, workload| {
        Comparison::new(name, move || latency::undisturbed(store(), workload, 0.5))
    };
    vec![
        at_half("latency on Redis, at half the top rate", Store::redis, Fraud)
            .goal(TAIL, Below(5.0)),
        at_half("latency on PostgreSQL, at half the top rate", Store::postgres, FraudTumbling),
        at_half("latency in memory, at half the top rate", || Store::Memory, Fraud),
        Comparison::new("latency on Redis, a lone request", || {
            latency::lone(Store::redis(), Fraud)
        })
        .against("PING", redis::round_trip)
        .goal(MEDIAN, Within(0.2)),
        Comparison::new("latency beside an import of a million events", || {
            pressure::beside_import(Store::redis())
        })
        .against_matched("alone", |ours| pressure::as_long_as_an_import(Store::redis(), ours))
        .goal(TAIL, TimesAtMost(2.0))
        .goal(PEAK_MEMORY, Below(300.0)),
        Comparison::new("latency beside another namespace's flood", || {
            pressure::beside_flood(Some(10.0))
        })
        .against("alone", || pressure::beside_flood(None))
        .goal(TAIL, TimesAtMost(3.0)),
    ]
}
