// SPDX-License-Identifier: BSD-3-Clause
//! Each namespace's catalog, cached under the stamp by which every batch checks it.
//! `sql/namespaces.sql` has the layout and the locks.

use std::rc::Rc;

use velocity_backend_sdk::cells::Rulebook;
use velocity_backend_sdk::{Catalog, Error, Instant, Level, Plan, Purged, Result, log};

use crate::Postgres;
use crate::store::Answer;

/// How many entries, and how many pages, one slice of a namespace's purge erases.
const SLICE: i32 = 1024;

pub(crate) struct Namespace {
    pub id: i32,
    pub name: String,
    pub stamp: String,
    pub rulebook: Rulebook,
}

impl Postgres {
    /// The plan's namespace, with a catalog that covers the plan. It may be stale.
    pub(crate) fn admit(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Rc<Namespace>> {
        match self.namespaces.get(&plan.namespace) {
            Some(cached) if cached.rulebook.catalog().covers(plan) == Ok(true) => {
                Ok(Rc::clone(cached))
            }
            _ => Ok(self.edit_catalog(plan, now, |_, _| Ok(false))?.0),
        }
    }

    /// Admits the plan and runs an edit that says whether it changed anything. Gives the clock too.
    pub(crate) fn edit_catalog(
        &mut self,
        plan: &Plan,
        now: Option<Instant>,
        edit: impl Fn(&mut Catalog, Instant) -> Result<bool>,
    ) -> Result<(Rc<Namespace>, Instant)> {
        let revise = |found: &Answer| -> Result<(Catalog, bool)> {
            let now = found.get("now")?;
            let mut catalog = stored_catalog(found)?.unwrap_or(Catalog::new(plan.fingerprint));
            let has_moved: Option<bool> = found.get("has_moved")?;
            if has_moved == Some(true) {
                catalog.mark_loss(now);
            }
            let is_edited = catalog.admit(plan, now)? | edit(&mut catalog, now)?;
            Ok((catalog, is_edited || has_moved != Some(false)))
        };

        let name = plan.namespace.as_str();
        let session = self.store.session()?;
        let mut found = session.read("get_namespace", &[&name, &false, &now])?;
        let (mut catalog, has_changed) = revise(&found)?;
        let mut clock = found.get("now")?;
        if has_changed {
            let locked = session.begin("get_namespace", &[&name, &true, &now])?;
            (catalog, _) = revise(&locked).inspect_err(|_| session.roll_back())?;
            clock = locked.get("now")?;
            found = session.write("put_namespace", &[&name, &catalog.encode().as_slice()])?;
            if locked.get::<Option<bool>>("has_moved")? == Some(true) {
                let news = "the database was restored or has failed over, so windows that reach \
                            back before now are partial";
                log(Level::Warn, &format!("namespace '{name}': {news}"));
            }
        }
        Ok((self.remember(name, &found, catalog)?, clock))
    }

    /// The namespace as it is stored, for work that has no plan. It is not cached, since it has not
    /// been checked for a loss.
    pub(crate) fn find_namespace(&mut self, name: &str) -> Result<Option<Rc<Namespace>>> {
        let found =
            self.store.session()?.read("get_namespace", &[&name, &false, &None::<Instant>])?;
        stored_catalog(&found)?.map(|catalog| Namespace::new(name, &found, catalog)).transpose()
    }

    /// Erases a slice of a purged namespace, as `erase_namespace` in the schema does.
    pub(crate) fn erase_namespace(&mut self, name: Option<&str>, is_first: bool) -> Result<Purged> {
        let slice = self.store.session()?.write("erase_namespace", &[&name, &is_first, &SLICE])?;
        let cursor = slice.get::<bool>("has_more")?.then(Vec::new);
        Ok(Purged { erased: slice.get::<i64>("erased")?.cast_unsigned(), cursor })
    }

    /// Repeats `attempt` while it gives `None`, which means that a catalog had changed.
    pub(crate) fn with_current_catalogs<T, E: From<Error>>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>, E>,
    ) -> Result<T, E> {
        const ATTEMPTS: usize = 16;
        for _ in 0..ATTEMPTS {
            match attempt(self)? {
                Some(done) => return Ok(done),
                None => self.namespaces.clear(),
            }
        }
        Err(Error::unavailable("the namespace's definitions keep changing").into())
    }

    fn remember(&mut self, name: &str, found: &Answer, catalog: Catalog) -> Result<Rc<Namespace>> {
        let namespace = Namespace::new(name, found, catalog)?;
        self.namespaces.insert(name.to_owned(), Rc::clone(&namespace));
        Ok(namespace)
    }
}

impl Namespace {
    fn new(name: &str, found: &Answer, catalog: Catalog) -> Result<Rc<Self>> {
        let (id, stamp) = (found.get("id")?, found.get("stamp")?);
        Ok(Rc::new(Self { id, name: name.to_owned(), stamp, rulebook: catalog.into() }))
    }
}

fn stored_catalog(found: &Answer) -> Result<Option<Catalog>> {
    found.get::<Option<&[u8]>>("catalog")?.map(Catalog::decode).transpose()
}
