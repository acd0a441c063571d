//! Velocity's PostgreSQL backend: exact, atomic, and durable before it answers.
//!
//! The tables and the functions that work on them are in `sql/`. Every exchange is one call of such
//! a function, so nothing depends on a session, and a pooler may stand in between.

mod blobs;
mod records;
mod store;

use velocity_backend_sdk::{Backend, Capabilities, Durability, Instant, Result, Settings};

use crate::store::Store;

/// The backend.
pub struct Postgres {
    store: Store,
}

velocity_backend_sdk::export!(Postgres: Records, Blobs);

impl Backend for Postgres {
    fn open(settings: &mut Settings) -> Result<Self> {
        Ok(Self { store: Store::from_settings(settings)? })
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            durability: Some(Durability::LosesNothing),
            store_clock: true,
            instances: Some(2),
            blobs: Some(blobs::SUPPORT),
            ..Capabilities::default()
        }
    }

    fn check_health(&mut self) -> Result<()> {
        self.store.check()
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        self.sweep_records(now)
    }
}
