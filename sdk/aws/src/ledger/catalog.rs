// SPDX-License-Identifier: BSD-3-Clause
//! A namespace's catalog, which is stored with what must hold for its data to be found whole.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Catalog, Error, Instant, Mark, Plan, Result};

use super::desk::Desk;
use super::sheet::{decode, encode};
use super::{Address, Outcome, Put, Store};

/// As `Counters::activate`.
pub fn activate(store: &mut dyn Store, plan: &Plan, now: Option<Instant>) -> Result<()> {
    Desk::open(store, now)?.edit_catalog(plan, |catalog, now| catalog.activate(plan, now)).map(drop)
}

/// As `Seeding::marks`.
pub fn marks(store: &mut dyn Store, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>> {
    let mut desk = Desk::open(store, now)?;
    Ok(desk.edit_catalog(plan, |_, _| Ok(false))?.marks(plan, desk.now))
}

/// As `Seeding::backdate`.
pub fn backdate(
    store: &mut dyn Store,
    plan: &Plan,
    marks: &[Mark],
    now: Option<Instant>,
) -> Result<()> {
    let mut desk = Desk::open(store, now)?;
    desk.edit_catalog(plan, |catalog, _| Ok(catalog.backdate(plan, marks))).map(drop)
}

impl Desk<'_> {
    /// Makes the stored catalog, and the namespace's rulebook, cover the plan.
    pub(super) fn admit(&mut self, plan: &Plan) -> Result<()> {
        let catalog = self.edit_catalog(plan, |_, _| Ok(false))?;
        self.rulebooks.insert(plan.namespace.clone(), catalog.into());
        Ok(())
    }

    /// Fails if the namespace's accounts are in other sheets than this server would look into.
    pub(super) fn check_shards(&mut self, namespace: &str) -> Result<()> {
        let (address, shards) = (Address::catalog(namespace), self.store.layout().shards);
        self.fetch([address.clone()]);
        let Some(stored) = &self.known.get(&address)?.stored else { return Ok(()) };
        decode::<StoredCatalog>(&stored.bytes)?.check_shards(namespace, shards)
    }

    /// Admits the plan and runs an edit that says whether it changed anything.
    fn edit_catalog(
        &mut self,
        plan: &Plan,
        edit: impl Fn(&mut Catalog, Instant) -> Result<bool>,
    ) -> Result<Catalog> {
        let (address, shards) = (Address::catalog(&plan.namespace), self.store.layout().shards);
        loop {
            self.fetch([address.clone()]);
            let document = self.known.get(&address)?;
            let stored = document.stored.as_ref().map(|one| decode(&one.bytes)).transpose()?;
            let written_in = stored.as_ref().map(|stored: &StoredCatalog| stored.identity);
            let identity = self.store.identity(written_in)?;
            let mut catalog = match stored {
                Some(stored) => {
                    stored.check_shards(&plan.namespace, shards)?;
                    Catalog::decode(stored.catalog)?
                }
                None => Catalog::new(plan.fingerprint),
            };
            let is_elsewhere = written_in != Some(&identity);
            if is_elsewhere {
                catalog.mark_loss(self.now);
            }
            if !(is_elsewhere | catalog.admit(plan, self.now)? | edit(&mut catalog, self.now)?) {
                return Ok(catalog);
            }
            let stored = StoredCatalog { shards, identity: &identity, catalog: &catalog.encode() };
            let (bytes, expect) = (encode(&stored), document.unchanged());
            let put = Put { address: address.clone(), expect, bytes, expiry: None };
            let setback = match self.put(vec![vec![put]]).remove(0) {
                Outcome::Made(_) => {
                    self.collect_garbage();
                    return Ok(catalog);
                }
                Outcome::Failed(error) => return Err(error),
                Outcome::InDoubt(error) => error,
                Outcome::Conflict => Error::unavailable("other servers keep changing the catalog"),
            };
            if !self.backoff.pause() {
                return Err(setback);
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredCatalog<'a> {
    shards: Option<NonZeroU16>,
    /// The store's, when this was written. Under another, later writes may have been lost.
    identity: &'a str,
    catalog: &'a [u8],
}

impl StoredCatalog<'_> {
    fn check_shards(&self, namespace: &str, shards: Option<NonZeroU16>) -> Result<()> {
        if self.shards == shards {
            return Ok(());
        }
        Err(Error::misconfigured(format!(
            "namespace '{namespace}' was written with `shards: {}`, so this server would not find \
             its subjects",
            self.shards.map_or(0, NonZeroU16::get)
        )))
    }
}
