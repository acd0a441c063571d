// SPDX-License-Identifier: BSD-3-Clause
//! Purges of a subject, and sweeps of what has expired.

use std::slice;

use velocity_backend_sdk::cells::{Bundle, Rulebook};
use velocity_backend_sdk::{Error, Instant, Level, Purged, Result, SubjectScope, cursor, log};

use super::try_all;
use crate::Postgres;
use crate::entries::{Content, Desk, Key, Slot, Step};

/// How many entries one slice looks at.
const SLICE: usize = 256;

/// How many totals and members one slice frees. Its entries have equal shares.
const ROOM: usize = 8192;

/// Only a purge can free a damaged entry, and it must not stay first in line.
const DAMAGED_DELAY_MS: Instant = 3_600_000;

/// The key at which a purge goes on, and the last one whose cells it has discarded. Coming back to
/// an entry therefore spares what was recorded in the meantime.
type Progress = Option<(Vec<u8>, Vec<u8>)>;

impl Postgres {
    pub(super) fn purge_subject(
        &mut self,
        name: &str,
        scope: &SubjectScope,
        cursor: Option<&[u8]>,
    ) -> Result<Option<Purged>> {
        let Some(namespace) = self.find_namespace(name)? else {
            return Ok(Some(Purged { erased: 0, cursor: None }));
        };
        let start = Key::of_cells(namespace.id, scope.subject, None);
        let (first, discarded) = match cursor::resume::<Progress>(cursor)? {
            // The namespace itself may have been purged since, and have a new id.
            Some((first, last)) => (Key::parse(&first)?.max(start), Some(Key::parse(&last)?)),
            None => (start, None),
        };
        let mut keys =
            self.list_keys(first, start.beyond_subject(scope.series.is_none()), SLICE + 1)?;
        let next = if keys.len() > SLICE { keys.pop() } else { None };
        let last = keys.last().copied().max(discarded).unwrap_or(first);

        let step = Step { namespaces: slice::from_ref(&namespace), keys, now: None };
        Ok(self.run(step, true, |desk| {
            let (erased, unfinished) = erase(desk, scope, discarded)?;
            let progress =
                unfinished.or(next).map(|key| (key.bytes().to_vec(), last.bytes().to_vec()));
            Ok(Purged { erased, cursor: progress.is_some().then(|| cursor::save(&progress)) })
        })?)
    }

    /// Trims the entries that have been due the longest, and says whether more are due.
    pub(crate) fn sweep_entries(&mut self, now: Option<Instant>) -> Result<bool> {
        let due = self.store.session()?.read("list_due_entries", &[&(SLICE as i32), &now])?;
        let mut keys: Vec<Key> = due.list("keys")?;
        let is_full = keys.len() == SLICE;
        let mut namespaces = Vec::new();
        for name in due.list("names")? {
            namespaces.extend(self.find_namespace(name)?);
        }
        let rulebook_of = |key: &Key| {
            namespaces.iter().find(|one| one.id == key.namespace).map(|one| &one.rulebook)
        };
        // The rows of a purged namespace are erased with it.
        keys.retain(|key| rulebook_of(key).is_some());
        if keys.is_empty() {
            return Ok(is_full);
        }

        let share = ROOM / keys.len();
        let swept = self.run(Step { namespaces: &namespaces, keys, now }, true, |desk| {
            let now = desk.now;
            try_all(
                desk.slots.iter_mut().map(|slot| trim(slot, rulebook_of(&slot.key), now, share)),
            )?;
            Ok(desk.slots.iter().any(|slot| slot.due <= now))
        })?;
        Ok(is_full || swept.unwrap_or(true))
    }
}

/// Gives the number erased, and the first entry that has more to erase.
fn erase(
    desk: &mut Desk,
    scope: &SubjectScope,
    discarded: Option<Key>,
) -> Result<(u64, Option<Key>)> {
    let share = ROOM / desk.slots.len().max(1);
    let (mut erased, mut unfinished) = (0, None);
    try_all(desk.slots.iter_mut().map(|slot| {
        let is_new = Some(slot.key) > discarded;
        let count = match &mut slot.content {
            Err(_) if scope.series.is_none() => {
                slot.content = Ok(Content::Cells(Bundle::default()));
                1
            }
            Err(damage) => {
                return Err(Error::other(format!("{}; purge the whole subject", damage.message)));
            }
            Ok(Content::Claim(held)) => usize::from(held.take().is_some()),
            Ok(Content::Cells(bundle)) => {
                let is_chosen = |series| {
                    is_new && scope.series.as_ref().is_none_or(|ids| ids.contains(&series))
                };
                let (cells, mut room) = (bundle.discard(is_chosen), share);
                if !bundle.erase_discarded(&mut room)? {
                    unfinished.get_or_insert(slot.key);
                    // A sweep finishes the job if the purge is given up.
                    slot.due = 0;
                }
                cells + share - room
            }
        };
        slot.is_changed = count > 0;
        erased += count as u64;
        Ok(())
    }))?;
    Ok((erased, unfinished))
}

fn trim(slot: &mut Slot, rulebook: Option<&Rulebook>, now: Instant, mut room: usize) -> Result<()> {
    let due = match &mut slot.content {
        Ok(Content::Cells(bundle)) => bundle.trim(rulebook, now, &mut room)?,
        Ok(Content::Claim(held)) => {
            held.take_if(|held| held.expiry() <= now);
            held.as_ref().map(|held| held.expiry())
        }
        Err(damage) => {
            log(Level::Warn, &format!("an entry cannot be swept: {}", damage.message));
            Some(now + DAMAGED_DELAY_MS)
        }
    };
    (slot.due, slot.is_changed) = (due.unwrap_or(Instant::MAX), true);
    Ok(())
}
