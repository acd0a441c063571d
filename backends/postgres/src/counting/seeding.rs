// SPDX-License-Identifier: BSD-3-Clause
//! Seeds, exports and completeness marks.

use std::slice;

use velocity_backend_sdk::cells::{CellKey, Export};
use velocity_backend_sdk::{Entry, Hash, Instant, Mark, Page, Plan, Result, Seeding};

use super::try_all;
use crate::Postgres;
use crate::entries::{Content, Desk, Key, Part, Step};

/// How many entries one page of an export looks at.
const PAGE_ENTRIES: usize = 512;

/// How many long histories are read ahead at once. One alone may fill the page.
const READ_AHEAD: usize = 16;

const LOWEST: Hash = Hash { high: 0, low: 0 };

impl Seeding for Postgres {
    fn seed(&mut self, plan: &Plan, entries: &[Entry], now: Option<Instant>) -> Result<()> {
        self.with_current_catalogs(|backend| {
            let namespace = backend.admit(plan, now)?;
            let key_of = |entry: &Entry| Key::of_cells(namespace.id, entry.subject, entry.per);
            let keys = entries.iter().map(key_of).collect();
            let step = Step { namespaces: slice::from_ref(&namespace), keys, now };
            Ok(backend.run(step, true, |desk| {
                desk.check(entries.iter().map(key_of))?;
                let now = desk.now;
                let mut drawer = desk.drawer(namespace.id);
                try_all(
                    entries
                        .iter()
                        .map(|entry| namespace.rulebook.seed(&mut drawer, plan, entry, now)),
                )
            })?)
        })
    }

    fn export_page(
        &mut self,
        plan: &Plan,
        cursor: Option<&[u8]>,
        now: Option<Instant>,
    ) -> Result<Page> {
        let start = Export::new(plan, cursor)?.start();
        let (subject, per) = start.map_or((LOWEST, None), |cell| (cell.subject, cell.per));
        self.with_current_catalogs(|backend| {
            let namespace = backend.admit(plan, now)?;
            let first = Key::of_cells(namespace.id, subject, per);
            let mut keys = backend.list_keys(first, first.beyond_namespace(), PAGE_ENTRIES + 1)?;
            let next = keys.split_off(keys.len().min(PAGE_ENTRIES)).pop().and_then(first_cell_from);
            keys.retain(|key| matches!(key.part, Part::Cells(_)));
            let step = Step { namespaces: slice::from_ref(&namespace), keys, now };
            Ok(backend.run(step, false, |desk| {
                let mut export = Export::new(plan, cursor)?;
                offer_all(desk, &mut export)?;
                next.into_iter().for_each(|cell| export.end_before(cell));
                Ok(export.finish())
            })?)
        })
    }

    fn marks(&mut self, plan: &Plan, now: Option<Instant>) -> Result<Vec<Mark>> {
        let (namespace, now) = self.edit_catalog(plan, now, |_, _| Ok(false))?;
        Ok(namespace.rulebook.catalog().marks(plan, now))
    }

    fn backdate(&mut self, plan: &Plan, marks: &[Mark], now: Option<Instant>) -> Result<()> {
        self.edit_catalog(plan, now, |catalog, _| Ok(catalog.backdate(plan, marks))).map(drop)
    }
}

fn offer_all(desk: &mut Desk, export: &mut Export) -> Result<()> {
    let mut failures = Vec::new();
    for slot in &mut desk.slots {
        let content = slot.content.as_mut().map_err(|damage| damage.clone())?;
        let (Part::Cells(per), Content::Cells(bundle)) = (slot.key.part, content) else { continue };
        for (&series, cell) in &mut bundle.cells {
            let key = CellKey { subject: slot.key.subject, per, series };
            failures.extend(export.offer(key, cell, desk.now).err());
        }
        if export.is_full() || failures.len() >= READ_AHEAD {
            break;
        }
    }
    failures.into_iter().next().map_or(Ok(()), Err)
}

/// The first cell that can sort at or after `key`. A subject's claims, however many, come last.
fn first_cell_from(key: Key) -> Option<CellKey> {
    let (subject, per) = match key.part {
        Part::Cells(per) => (key.subject, per),
        Part::Claim(_) => (u128::from(key.subject).checked_add(1)?.into(), None),
    };
    Some(CellKey { subject, per, series: LOWEST })
}
