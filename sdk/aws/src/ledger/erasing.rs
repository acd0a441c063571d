// SPDX-License-Identifier: BSD-3-Clause
//! Purges, and the expiry of accounts that nobody writes any more.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use velocity_backend_sdk::{Hash, Instant, Purged, Result, Scope, SubjectScope, cursor};

use super::desk::Desk;
use super::group::Task;
use super::sheet::{Account, Holder};
use super::{Address, Garbage, Store};

/// The stages of a subject's purge, in order.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Stage {
    /// The subject's folder, unless only some series are to go.
    #[default]
    Folder,
    /// Its cells in the sheets that are left.
    Cells,
    /// The pages that no sheet names, if the folder has stayed. They may be of any series.
    Strays,
    FolderHistory,
    ShardHistory,
}

/// As `Counters::purge`.
pub fn purge(
    store: &mut dyn Store,
    namespace: &str,
    scope: &Scope,
    cursor: Option<&[u8]>,
) -> Result<Purged> {
    let (stage, mut after): (Stage, Option<Address>) = cursor::resume(cursor)?;
    let mut desk = Desk::open(store, None)?;
    let (erased, has_more) = match scope {
        Scope::Namespace => erase_namespace(desk.store, namespace, &mut after)?,
        Scope::Subject(scope) => erase_subject(&mut desk, namespace, scope, stage, &mut after)?,
    };
    let next = match (scope, stage) {
        _ if has_more => Some((stage, after)),
        (Scope::Namespace, _) | (_, Stage::ShardHistory) => None,
        (_, Stage::Folder) => Some((Stage::Cells, None)),
        (_, Stage::Cells) => Some((Stage::Strays, None)),
        (_, Stage::Strays) => Some((Stage::FolderHistory, None)),
        (_, Stage::FolderHistory) => Some((Stage::ShardHistory, None)),
    };
    Ok(Purged { erased, cursor: next.as_ref().map(cursor::save) })
}

/// Drops the expired accounts of a sheet. It takes the time of one call.
pub fn expire(store: &mut dyn Store, sheet: &Address, now: Instant) -> Result<()> {
    let mut desk = Desk::open(store, Some(now))?;
    desk.check_shards(&sheet.namespace)?;
    let expired = holders(&mut desk, std::slice::from_ref(sheet), |_, one| !one.is_live(now))?;
    // Any write of a sheet drops them all. If the account has come back to life, none is needed.
    let tasks = expired.into_iter().take(1).map(|holder| {
        Task::new(&sheet.namespace, vec![holder], move |draft| {
            let account = draft.account(holder);
            if account.bundle.cells.is_empty() { account.erase(None) } else { Ok(0) }
        })
    });
    desk.run(tasks.collect()).into_iter().try_for_each(|fate| fate.result()?.map(drop))
}

/// Servers put the catalog back every second. It goes before and after each slice, so that it
/// never calls a window complete whose data has been erased.
fn erase_namespace(
    store: &mut dyn Store,
    namespace: &str,
    after: &mut Option<Address>,
) -> Result<(u64, bool)> {
    let erase_catalog =
        |store: &mut dyn Store| store.erase(namespace, Some(Address::CATALOG), &mut None);
    if let (_, true) = erase_catalog(store)? {
        return Ok((0, true));
    }
    let slice = store.erase(namespace, None, after)?;
    erase_catalog(store).map(|_| slice)
}

fn erase_subject(
    desk: &mut Desk<'_>,
    namespace: &str,
    SubjectScope { subject, series }: &SubjectScope,
    stage: Stage,
    after: &mut Option<Address>,
) -> Result<(u64, bool)> {
    let folder = Address::folder_of(*subject);
    match (stage, desk.store.layout().shards) {
        (Stage::Folder, _) if series.is_none() => desk.store.erase(namespace, Some(&folder), after),
        (Stage::Cells, _) => {
            desk.check_shards(namespace)?;
            let (sheets, has_more) = desk.store.sheets(namespace, Some(*subject), after)?;
            let holders = holders(desk, &sheets, |holder, _| holder.subject == *subject)?;
            Ok((erase_cells(desk, namespace, holders, series.as_deref())?, has_more))
        }
        (Stage::Strays, _) if series.is_some() => {
            let (pages, has_more) = desk.store.pages(namespace, &folder, after)?;
            Ok((erase_strays(desk, namespace, *subject, pages)?, has_more))
        }
        (Stage::FolderHistory, _) => desk.store.erase_history(namespace, &folder, after),
        (Stage::ShardHistory, Some(shards)) => {
            let shard = Address::shard_of(namespace, *subject, shards);
            desk.store.erase_history(namespace, &shard.folder, after)
        }
        (Stage::Folder | Stage::Strays | Stage::ShardHistory, _) => Ok((0, false)),
    }
}

fn erase_cells(
    desk: &mut Desk<'_>,
    namespace: &str,
    holders: Vec<Holder>,
    series: Option<&[Hash]>,
) -> Result<u64> {
    let tasks = holders.into_iter().map(|holder| Task {
        wants_all_pages: series.is_some(),
        ..Task::new(namespace, vec![holder], move |draft| {
            let account = draft.account(holder);
            // An account that has expired opens as an empty one, but is still stored.
            account.erase(series.filter(|_| !account.bundle.cells.is_empty()))
        })
    });
    desk.run(tasks.collect()).into_iter().map(|fate| Ok(fate.result()?? as u64)).sum()
}

/// Erases those of a subject's pages that none of its accounts names.
fn erase_strays(
    desk: &mut Desk<'_>,
    namespace: &str,
    subject: Hash,
    pages: Vec<Address>,
) -> Result<u64> {
    let (mut sheets, mut after, mut has_more) = (Vec::new(), None, !pages.is_empty());
    while has_more {
        let slice;
        (slice, has_more) = desk.store.sheets(namespace, Some(subject), &mut after)?;
        sheets.extend(slice);
    }
    let mut strays = BTreeSet::from_iter(pages);
    let mut spare_named = |desk: &mut Desk<'_>| {
        let holders = holders(desk, &sheets, |holder, account| {
            let is_own = holder.subject == subject;
            for (_, name) in account.pages_apart().filter(|_| is_own) {
                strays.remove(&Address::page(namespace, *holder, name));
            }
            is_own
        });
        holders.map(|holders| if strays.is_empty() { Vec::new() } else { holders })
    };
    // A write that is under way has stored its pages, and may yet name them. This makes it lose.
    let rewrites = spare_named(desk)?.into_iter().map(|holder| {
        Task::new(namespace, vec![holder], move |draft| draft.account(holder).rewrite())
    });
    desk.run(rewrites.collect()).into_iter().try_for_each(|fate| fate.result())?;
    spare_named(desk)?;
    let garbage = Vec::from_iter(strays.into_iter().map(|page| Garbage::Page(page, None)));
    desk.store.discard(&garbage).map(|()| garbage.len() as u64)
}

fn holders(
    desk: &mut Desk<'_>,
    sheets: &[Address],
    mut is_chosen: impl FnMut(&Holder, &Account) -> bool,
) -> Result<Vec<Holder>> {
    desk.fetch(sheets.iter().cloned());
    let mut holders = Vec::new();
    for address in sheets {
        let accounts = desk.known.get(address)?.sheet()?.accounts.iter();
        holders.extend(
            accounts.filter(|(holder, one)| is_chosen(holder, one)).map(|(holder, _)| *holder),
        );
    }
    Ok(holders)
}
