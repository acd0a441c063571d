// SPDX-License-Identifier: BSD-3-Clause
//! What is measured against what.

use std::path::Path;

use anyhow::Result;

use crate::measurement::Measurement;
use crate::product::{self, Run, Store, Workload};
use crate::traffic::Traffic;
use crate::{baselines, floor};

pub(crate) struct Comparison {
    pub name: &'static str,
    pub ours: Side,
    pub theirs: Side,
    pub their_name: &'static str,
}

pub(crate) enum Side {
    Velocity(Run),
    Lua(Traffic),
    Floor(Traffic),
}

impl Side {
    pub(crate) fn measure(&self, velocity: &Path) -> Result<Measurement> {
        match self {
            Side::Velocity(run) => product::measure(velocity, run),
            Side::Lua(traffic) => baselines::lua(traffic),
            Side::Floor(traffic) => floor::measure(traffic),
        }
    }
}

pub(crate) fn all() -> Vec<Comparison> {
    let many = Traffic { events: 200_000, cards: 100_000, has_keys: false };
    let hot = Traffic { cards: 1, ..many };
    let hot_start = Traffic { events: 5_000, ..hot };
    let fraud = |traffic| Run {
        workload: Workload::FRAUD,
        store: Store::Redis,
        traffic,
        earlier_events: 0,
    };
    let limit = |store| Run { workload: Workload::LIMIT, store, ..fraud(many) };
    let against = |name, ours, their_name, theirs| Comparison {
        name,
        ours: Side::Velocity(ours),
        theirs,
        their_name,
    };
    let (lua, many_cards) = ("hand-written Lua", || Side::Velocity(fraud(many)));
    vec![
        against("fraud on Redis", fraud(many), lua, Side::Lua(many)),
        against("fraud on Redis, one hot card", fraud(hot), "100,000 cards", many_cards()),
        against(
            "fraud on Redis, a hot card's first 5,000 events",
            fraud(hot_start),
            lua,
            Side::Lua(hot_start),
        ),
        against(
            "fraud on Redis, a hot card after a million events",
            Run { earlier_events: 1_000_000, ..fraud(hot) },
            "Lua, first 5,000",
            Side::Lua(hot_start),
        ),
        against(
            "fraud on Redis, with idempotency keys",
            fraud(Traffic { has_keys: true, ..many }),
            "without",
            many_cards(),
        ),
        against("limit on Redis", limit(Store::Redis), "empty hyper server", Side::Floor(many)),
        against("limit in memory", limit(Store::Memory), "empty hyper server", Side::Floor(many)),
    ]
}
