// SPDX-License-Identifier: BSD-3-Clause
//! Each namespace's catalog: kept in Redis, and cached here under its revision.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use velocity_backend_sdk::{Catalog, Error, Instant, Mark, Plan, Result};

use crate::keys;
use crate::layout::Layouts;
use crate::scripts::Script;
use crate::store::{Depth, Keyed, Store, convert};

/// Each lost race means that another replica's change went through, so few are lost in a row.
const TRIES: usize = 16;

#[derive(Default)]
pub(crate) struct Catalogs(HashMap<String, Rc<Known>>);

/// A catalog as it was last read.
pub(crate) struct Known {
    pub revision: String,
    pub layouts: Layouts,
    /// The time of the read.
    pub now: Instant,
    stored: Stored,
    /// The serials of plans that the catalog is known to cover.
    covered: RefCell<Vec<u64>>,
}

struct Stored {
    catalog: Catalog,
    /// Losses up to this time, in µs, are already in the catalog's marks. A later one is kept by
    /// the witness of the shard that had it, and concerns only that shard's subjects.
    settled_us: i64,
}

impl Catalogs {
    /// A catalog that covers `plan`, with no I/O if the cached one does. It may be stale.
    pub(crate) fn cached(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        now: Option<Instant>,
    ) -> Result<Rc<Known>> {
        match self.0.get(&plan.namespace) {
            Some(known) if known.covers(plan) => Ok(Rc::clone(known)),
            _ => self.read(store, plan, now),
        }
    }

    /// Drops cached catalogs of which Redis has another revision. While a catalog's shard cannot be
    /// reached nobody can change it, so it is kept, and the other shards go on serving.
    pub(crate) fn confirm<'a>(
        &mut self,
        store: &mut Store,
        namespaces: impl Iterator<Item = &'a str>,
    ) {
        let namespaces: Vec<_> = namespaces.filter(|name| self.0.contains_key(*name)).collect();
        let reads: Vec<_> =
            namespaces.iter().map(|name| Keyed::get(keys::revision(name))).collect();
        for (namespace, reply) in namespaces.into_iter().zip(store.run_all(&reads)) {
            let Ok(Ok(current)) = reply.map(convert::<Option<String>>) else { continue };
            if self.0.get(namespace).map(|known| &known.revision) != current.as_ref() {
                self.forget(namespace);
            }
        }
    }

    pub(crate) fn forget(&mut self, namespace: &str) {
        self.0.remove(namespace);
    }

    /// The current catalog, made to cover `plan`.
    pub(crate) fn read(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        now: Option<Instant>,
    ) -> Result<Rc<Known>> {
        self.update(store, plan, now, |stored, now| stored.catalog.admit(plan, now))
    }

    pub(crate) fn activate(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        now: Option<Instant>,
    ) -> Result<()> {
        self.update(store, plan, now, |stored, now| stored.catalog.activate(plan, now)).map(drop)
    }

    /// The marks of the namespace as a whole, so as late as those of its unluckiest shard.
    pub(crate) fn marks(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        now: Option<Instant>,
    ) -> Result<Vec<Mark>> {
        let known = self.read(store, plan, now)?;
        let mut catalog = known.catalog().clone();
        if let Some(lost_at) = known.unsettled(store.review_witnesses(Depth::All)?) {
            catalog.mark_loss(lost_at);
        }
        Ok(catalog.marks(plan, known.now))
    }

    pub(crate) fn backdate(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        marks: &[Mark],
        now: Option<Instant>,
    ) -> Result<()> {
        let loss_us = store.review_witnesses(Depth::All)?;
        let change = |stored: &mut Stored, now| {
            let admitted = stored.catalog.admit(plan, now)?;
            // Witnesses would overrule the new marks, so their losses move into the catalog first.
            let settles = loss_us > stored.settled_us;
            if settles {
                stored.catalog.mark_loss(loss_us / 1000);
                stored.settled_us = loss_us;
            }
            Ok(stored.catalog.backdate(plan, marks) || admitted || settles)
        };
        self.update(store, plan, now, change).map(drop)
    }

    fn update(
        &mut self,
        store: &mut Store,
        plan: &Plan,
        given_now: Option<Instant>,
        change: impl Fn(&mut Stored, Instant) -> Result<bool>,
    ) -> Result<Rc<Known>> {
        let namespace = &plan.namespace;
        let mut read = exchange(store, namespace, None)?;
        for _ in 0..TRIES {
            let now = given_now.unwrap_or(read.clock);
            let mut stored = match &read.bytes {
                Some(bytes) => Stored::decode(bytes)?,
                None => Stored {
                    catalog: Catalog::new(plan.fingerprint),
                    settled_us: store.review_witnesses(Depth::Sample)?.max(read.clock * 1000),
                },
            };
            let is_changed = change(&mut stored, now)? || read.bytes.is_none();
            let layouts = Layouts::of(&stored.catalog)?;
            if is_changed {
                read = exchange(store, namespace, Some((&read.revision, &stored.encode())))?;
                if !read.is_replaced {
                    continue;
                }
            }
            let covered = RefCell::new(vec![plan.serial]);
            let known = Rc::new(Known { revision: read.revision, layouts, now, stored, covered });
            self.0.insert(namespace.clone(), Rc::clone(&known));
            return Ok(known);
        }
        Err(Error::unavailable("other replicas keep changing the namespace's catalog"))
    }
}

impl Known {
    pub(crate) fn catalog(&self) -> &Catalog {
        &self.stored.catalog
    }

    /// The time of a witnessed loss, unless the catalog's marks already allow for it.
    pub(crate) fn unsettled(&self, loss_us: i64) -> Option<Instant> {
        (loss_us > self.stored.settled_us).then_some(loss_us / 1000)
    }

    /// Another fingerprint counts as "no": the namespace may have been purged since.
    fn covers(&self, plan: &Plan) -> bool {
        let mut covered = self.covered.borrow_mut();
        if !covered.contains(&plan.serial) && self.catalog().covers(plan) == Ok(true) {
            covered.push(plan.serial);
        }
        covered.contains(&plan.serial)
    }
}

impl Stored {
    fn encode(&self) -> Vec<u8> {
        [&self.settled_us.to_le_bytes()[..], &self.catalog.encode()].concat()
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        let (settled_us, catalog) = bytes
            .split_first_chunk()
            .ok_or_else(|| Error::other("the stored catalog is damaged"))?;
        Ok(Self { settled_us: i64::from_le_bytes(*settled_us), catalog: Catalog::decode(catalog)? })
    }
}

/// What `lua/catalog.lua` answers.
struct Read {
    clock: Instant,
    revision: String,
    bytes: Option<Vec<u8>>,
    is_replaced: bool,
}

fn exchange(
    store: &mut Store,
    namespace: &str,
    replacement: Option<(&str, &[u8])>,
) -> Result<Read> {
    let key = keys::revision(namespace);
    let mut command = Script::Catalog.call(2);
    command.arg(&key).arg(keys::catalog(namespace));
    if let Some((revision, bytes)) = replacement {
        command.arg(revision).arg(bytes);
    }
    let (clock, revision, bytes, is_replaced) = store.run(Keyed { key, command })?;
    Ok(Read { clock, revision, bytes, is_replaced })
}
