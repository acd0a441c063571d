// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's in-memory backend: exact, atomic, and gone when its instance ends.

mod blobs;
mod budget;
mod contents;
mod records;
mod table;

use std::collections::BTreeMap;

use velocity_backend_sdk::cells::{self, Export, Rulebook};
use velocity_backend_sdk::{
    Backend, Batch, Capabilities, Catalog, Counters, Entry, Error, Instant, Mark, Page, Plan,
    Purged, Reply, Result, Scope, Seeding, Settings, local_clock,
};

use crate::blobs::Blob;
use crate::budget::Budget;
use crate::contents::Contents;
use crate::records::Shelves;

/// How many items one slice of a sweep or a purge frees. Events wait while it runs.
const SLICE: usize = 2048;

/// The backend.
pub struct Memory {
    budget: Budget,
    namespaces: BTreeMap<String, Namespace>,
    /// What purged namespaces held. Nothing can read it, and it is freed a slice at a time.
    purged: Vec<Contents>,
    shelves: Shelves,
    blobs: BTreeMap<String, Blob>,
}

struct Namespace {
    rulebook: Rulebook,
    contents: Contents,
}

#[cfg(feature = "component")]
velocity_backend_sdk::export!(Memory: Counters, Seeding, Records, Blobs);

impl Memory {
    /// The plan's namespace, with a catalog that covers the plan.
    fn admit(&mut self, plan: &Plan, now: Instant) -> Result<&mut Namespace> {
        if !self.namespaces.contains_key(&plan.namespace) {
            let rulebook = Catalog::new(plan.fingerprint).into();
            let namespace = Namespace { rulebook, contents: Contents::new(self.budget) };
            self.namespaces.insert(plan.namespace.clone(), namespace);
        }
        let namespace = self.namespaces.get_mut(&plan.namespace).expect("it was just added");
        namespace.rulebook.edit(|catalog| catalog.admit(plan, now))?;
        Ok(namespace)
    }

    fn free_purged(&mut self, room: &mut usize) -> Result<()> {
        while let Some(contents) = self.purged.last_mut() {
            contents.sweep(None, Instant::MAX, room)?;
            if *room == 0 {
                break;
            }
            self.purged.pop();
        }
        Ok(())
    }
}

impl Backend for Memory {
    fn open(settings: &mut Settings) -> Result<Self> {
        if settings.url().is_some() {
            return Err(Error::misconfigured("the memory backend has no store, so takes no `url`"));
        }
        let budget = Budget::from_settings(settings)?;
        Ok(Self {
            budget,
            namespaces: BTreeMap::new(),
            purged: Vec::new(),
            shelves: Shelves::default(),
            blobs: BTreeMap::new(),
        })
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            max_instances: Some(1),
            blobs: Some(blobs::SUPPORT),
            ..cells::capabilities()
        }
    }

    fn sweep(&mut self, now: Option<Instant>) -> Result<bool> {
        let now = now.unwrap_or_else(local_clock);
        let mut room = SLICE;
        self.free_purged(&mut room)?;
        self.shelves.sweep(now, &mut room);
        for Namespace { rulebook, contents } in self.namespaces.values_mut() {
            contents.sweep(Some(rulebook), now, &mut room)?;
        }
        Ok(room == 0)
    }
}

impl Counters for Memory {
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()> {
        let now = now.unwrap_or_else(local_clock);
        self.admit(plan, now)?.rulebook.edit(|catalog| catalog.activate(plan, now)).map(drop)
    }

    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        let now = batch.now.unwrap_or_else(local_clock);
        let mut reply = Reply::for_batch(batch);
        for events in batch.events.chunk_by(|one, next| one.plan.serial == next.plan.serial) {
            match self.admit(events[0].plan, now) {
                Ok(Namespace { rulebook, contents }) => {
                    events
                        .iter()
                        .for_each(|event| rulebook.count(contents, event, now, &mut reply));
                }
                Err(error) => {
                    let touches = events.iter().flat_map(|event| event.touches);
                    touches.for_each(|_| reply.push_failed(&error));
                }
            }
        }
        Ok(reply)
    }

    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        self.apply(batch)
    }

    fn purge(&mut self, namespace: &str, scope: &Scope, cursor: Option<&[u8]>) -> Result<Purged> {
        let mut room = SLICE;
        match scope {
            Scope::Subject(scope) => {
                let namespace = self.namespaces.get_mut(namespace);
                room -= namespace.map_or(0, |namespace| namespace.contents.purge(scope, room));
            }
            Scope::Namespace => {
                if cursor.is_none() {
                    self.purged.extend(self.namespaces.remove(namespace).map(|gone| gone.contents));
                }
                self.free_purged(&mut room)?;
            }
        }
        Ok(Purged { erased: (SLICE - room) as u64, cursor: (room == 0).then(Vec::new) })
    }
}

impl Seeding for Memory {
    fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Option<Instant>) -> Result<()> {
        let now = now.unwrap_or_else(local_clock);
        let Namespace { rulebook, contents } = self.admit(plan, now)?;
        entries.iter().try_for_each(|entry| rulebook.seed(contents, plan, entry, now))
    }

    fn export_page(
        &mut self,
        plan: &Plan,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page> {
        let now = now.unwrap_or_else(local_clock);
        let mut export = Export::new(plan, cursor)?;
        self.admit(plan, now)?.contents.export(&mut export, now)?;
        Ok(export.finish())
    }

    fn marks(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>> {
        let now = now.unwrap_or_else(local_clock);
        Ok(self.admit(plan, now)?.rulebook.catalog().marks(plan, now))
    }

    fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Option<Instant>) -> Result<()> {
        let namespace = self.admit(plan, now.unwrap_or_else(local_clock))?;
        namespace.rulebook.edit(|catalog| Ok(catalog.backdate(plan, marks))).map(drop)
    }
}
