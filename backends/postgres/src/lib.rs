// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's PostgreSQL backend: exact, atomic, and durable before it answers.
//!
//! The tables and the functions that work on them are in `sql/`. Every exchange is one call of such
//! a function, so nothing depends on a session, and a pooler may stand in between.

mod blobs;
mod counting;
mod entries;
mod namespaces;
mod records;
mod store;

use std::collections::BTreeMap;
use std::rc::Rc;

use velocity_backend_sdk::{Backend, Capabilities, Durability, Instant, Result, Settings, cells};

use crate::entries::Contention;
use crate::namespaces::Namespace;
use crate::store::Store;

/// The backend.
pub struct Postgres {
    store: Store,
    /// By name, as they were last read.
    namespaces: BTreeMap<String, Rc<Namespace>>,
    contention: Contention,
}

velocity_backend_sdk::export!(Postgres: Counters, Seeding, Records, Blobs);

impl Backend for Postgres {
    fn open(settings: &mut Settings) -> Result<Self> {
        let store = Store::from_settings(settings)?;
        Ok(Self { store, namespaces: BTreeMap::new(), contention: Contention::default() })
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            durability: Some(Durability::LosesNothing),
            store_clock: true,
            instances: Some(2),
            blobs: Some(blobs::SUPPORT),
            ..cells::capabilities()
        }
    }

    fn check_health(&mut self) -> Result<()> {
        self.store.check()
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        let has_purged = self.erase_namespace(None, false)?.cursor.is_some();
        Ok(has_purged | self.sweep_entries(now)? | self.sweep_records(now)?)
    }
}
