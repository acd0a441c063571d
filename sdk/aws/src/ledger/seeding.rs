// SPDX-License-Identifier: BSD-3-Clause
//! Seeds and exports.

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::cells::{Bundle, CellKey, Export};
use velocity_backend_sdk::{Entry, Hash, Instant, Page, Plan, Result, cursor};

use super::desk::Desk;
use super::group::Task;
use super::sheet::Holder;
use super::{Address, Store};

/// How many accounts and pages one page of an export opens.
const OPENED: usize = 1024;

/// As `Seeding::seed`.
pub fn seed(
    store: &mut dyn Store,
    plan: &Plan,
    entries: &[Entry],
    now: Option<Instant>,
) -> Result<()> {
    let tasks = entries.iter().map(|entry| {
        let holder = Holder { subject: entry.subject, per: entry.per };
        let task = Task::new(&plan.namespace, vec![holder], |draft| {
            let now = draft.context.now;
            draft.rulebook().seed(draft, plan, entry, now)
        });
        Task { plan: Some(plan), ..task }
    });
    let mut desk = Desk::open(store, now)?;
    desk.admit(plan)?;
    desk.run(tasks.collect()).into_iter().try_for_each(|fate| fate.result()?)
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// The last sheet that has been begun.
    after: Option<Address>,
    /// Where to go on within that sheet, unless it is done.
    within: Option<Vec<u8>>,
}

/// As `Seeding::export_page`.
///
/// A store lists sheets in an order of its own, and only within a sheet are cells in the order of
/// their keys. So a page that resumes a sheet ends with that sheet.
pub fn export_page(
    store: &mut dyn Store,
    plan: &Plan,
    cursor: Option<&[u8]>,
    now: Option<Instant>,
) -> Result<Page> {
    let Progress { mut after, within } = cursor::resume(cursor)?;
    let mut export = Export::new(plan, within.as_deref())?;
    let mut desk = Desk::open(store, now)?;
    desk.admit(plan)?;
    let (sheets, has_more) = match within {
        Some(_) => (Vec::from_iter(after.clone()), true),
        None => desk.store.sheets(&plan.namespace, None, &mut after)?,
    };
    let (holders, left_over) =
        choose(&mut desk, &sheets, export.start().as_ref().map(Holder::from))?;

    let mut last = None;
    for (holder, bundle) in holders.iter().zip(load(&mut desk, plan, &holders)?) {
        for (series, mut cell) in bundle.cells {
            export.offer(key(*holder, series), &mut cell, desk.now)?;
        }
        if export.is_full() {
            last = Some(*holder);
            break;
        }
    }
    if let Some(holder) = last.or(left_over) {
        export.end_before(key(holder, Hash { high: 0, low: 0 }));
        after = Some(Address::sheet(desk.store.layout(), &plan.namespace, holder));
    }
    let Page { entries, cursor: within } = export.finish();
    let goes_on = has_more || within.is_some();
    Ok(Page { entries, cursor: goes_on.then(|| cursor::save(&Progress { after, within })) })
}

fn key(holder: Holder, series: Hash) -> CellKey {
    CellKey { subject: holder.subject, per: holder.per, series }
}

/// The sheets' accounts from `first` on, as many as a page opens, and the one after those.
fn choose(
    desk: &mut Desk<'_>,
    sheets: &[Address],
    first: Option<Holder>,
) -> Result<(Vec<Holder>, Option<Holder>)> {
    desk.fetch(sheets.iter().cloned());
    let (mut holders, mut opened) = (Vec::new(), 0);
    for address in sheets {
        let accounts = desk.known.get(address)?.sheet()?.accounts.iter();
        for (holder, account) in accounts.filter(|(holder, _)| Some(**holder) >= first) {
            if opened >= OPENED {
                return Ok((holders, Some(*holder)));
            }
            holders.push(*holder);
            opened += 1 + account.pages.len();
        }
    }
    Ok((holders, None))
}

/// The accounts' cells, with all their pages.
fn load(desk: &mut Desk<'_>, plan: &Plan, holders: &[Holder]) -> Result<Vec<Bundle>> {
    let tasks = holders.iter().map(|holder| Task {
        wants_all_pages: true,
        ..Task::new(&plan.namespace, vec![*holder], |draft| {
            std::mem::take(&mut draft.account(*holder).bundle)
        })
    });
    desk.run(tasks.collect()).into_iter().map(|fate| fate.result()).collect()
}
