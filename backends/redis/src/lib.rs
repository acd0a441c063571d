// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's Redis backend: one server, a primary under Sentinel, or a cluster.
//!
//! Redis's one thread is what limits throughput, so the script does as little as it can. It appends
//! a batch's records to each subject and hands back what was there; the windows are worked out here.
//! `lua/journal.lua` and `lua/children.lua` describe the keys.

mod catalogs;
mod counting;
mod export;
mod journal;
mod keys;
mod layout;
mod purge;
mod records;
mod scripts;
mod seed;
mod store;

use velocity_backend_sdk::{
    Aggregation, Backend, Batch, Capabilities, Counters, Durability, Entry, Instant, Mark, Page,
    Plan, Purged, ReadYourWrite, Reply, Result, Scope, Seeding, Settings, SlidingSupport,
    TumblingSupport,
};

use crate::catalogs::Catalogs;
use crate::scripts::Script;
use crate::store::{Address, Store};

/// The most members that a sliding window counts.
const DISTINCT_CAP: u64 = 10_000;

const DAY_MS: u64 = 86_400_000;

/// The backend.
pub struct Redis {
    store: Store,
    catalogs: Catalogs,
}

#[cfg(feature = "component")]
velocity_backend_sdk::export!(Redis: Counters, Seeding, Records);

impl Backend for Redis {
    fn open(settings: &mut Settings) -> Result<Self> {
        Ok(Self {
            store: Store::new(Address::from_settings(settings)?),
            catalogs: Catalogs::default(),
        })
    }

    fn capabilities(&self) -> Capabilities {
        let aggregations = Aggregation::ALL;
        Capabilities {
            retention_ms: 400 * DAY_MS,
            sliding: Some(SlidingSupport {
                aggregations,
                granularity_ms: 1,
                distinct_cap: DISTINCT_CAP,
            }),
            tumbling: Some(TumblingSupport {
                aggregations,
                granularity_ms: 1,
                max_buckets: 1500,
                calendar: true,
                exact_limit_default: 10_000,
                exact_limit_max: 100_000,
            }),
            read_your_write: ReadYourWrite::Atomic,
            idempotency: true,
            atomic_fan_out: Some(if self.store.is_known_single() { u32::MAX.into() } else { 1 }),
            durability: Some(Durability::MayLoseLastWrites),
            store_clock: true,
            // While Redis runs one instance's batch, the other's is gathered or answered.
            instances: Some(2),
            ..Capabilities::default()
        }
    }

    fn check_health(&mut self) -> Result<()> {
        self.store.check_health()
    }
}

impl Counters for Redis {
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()> {
        self.catalogs.activate(&mut self.store, plan, now)
    }

    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        counting::run(&mut self.store, &mut self.catalogs, batch, Script::Apply)
    }

    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        counting::run(&mut self.store, &mut self.catalogs, batch, Script::Read)
    }

    fn purge(&mut self, namespace: &str, scope: &Scope, cursor: Option<&[u8]>) -> Result<Purged> {
        match scope {
            Scope::Subject(scope) => purge::subject(&mut self.store, namespace, scope, cursor),
            Scope::Namespace => {
                self.catalogs.forget(namespace);
                purge::namespace(&mut self.store, namespace, cursor)
            }
        }
    }
}

impl Seeding for Redis {
    fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Option<Instant>) -> Result<()> {
        let known = self.catalogs.read(&mut self.store, plan, now)?;
        seed::run(&mut self.store, &known.layouts, plan, entries, now)
    }

    fn export_page(
        &mut self,
        plan: &Plan,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page> {
        let known = self.catalogs.read(&mut self.store, plan, now)?;
        export::page(&mut self.store, &known, plan, cursor)
    }

    fn marks(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>> {
        self.catalogs.marks(&mut self.store, plan, now)
    }

    fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Option<Instant>) -> Result<()> {
        self.catalogs.backdate(&mut self.store, plan, marks, now)
    }
}
