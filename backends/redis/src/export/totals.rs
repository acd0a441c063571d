// SPDX-License-Identifier: BSD-3-Clause
//! Merges a promoted cell's tracks, and what was seeded, into one total for each time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use velocity_backend_sdk::{Aggregation, Instant, Result, Total, Track};

use super::{Cell, Exporter};
use crate::journal;
use crate::scripts::Script;
use crate::store::Keyed;

/// A tumbling track has a bounded number of buckets, and is read whole.
const SLIDING_ENTRIES_PER_SLICE: usize = 2000;

/// Amounts by slot, oldest first.
type Slice = Vec<(Instant, Total)>;

impl Exporter<'_> {
    /// Exports totals from `from` on, and says where to go on.
    pub(super) fn export_totals(
        &mut self,
        cell: Cell,
        from: Option<Instant>,
    ) -> Result<Option<Instant>> {
        let (series, now) = (self.series(cell), self.known.now);
        let is_count = series.aggregation == Aggregation::Count;
        let mut tracks = self.tracks[cell.series as usize].clone();
        // Where two tracks have the same boundary, the one that has been fed longer comes last and wins.
        tracks.sort_by_cached_key(|track| {
            let windows = series.windows.iter().filter(|window| track.serves(window));
            let marks =
                windows.filter_map(|window| self.known.catalog().complete_since(series.id, window));
            Reverse(marks.min().unwrap_or(Instant::MAX))
        });
        let limit = tracks[0].grid.is_none().then_some(SLIDING_ENTRIES_PER_SLICE);
        let oldest_live = tracks.iter().map(|track| track.horizon(now) + 1).min();

        let mut slices =
            self.read_slices(cell, &tracks, from.or(oldest_live).unwrap_or(now), limit)?;
        let cut_short = slices.iter().filter(|slice| Some(slice.len()) == limit);
        let until = cut_short.filter_map(|slice| Some(slice.last()?.0)).min();
        let seeded = slices.pop().unwrap_or_default();
        for (slice, track) in slices.iter_mut().zip(&tracks) {
            slice.retain(|(slot, _)| *slot > track.horizon(now));
        }
        let mut totals = match limit {
            Some(_) => slices.into_iter().flatten().collect(),
            None => across_grids(&slices, is_count),
        };
        for (at, amount) in seeded {
            *totals.entry(at).or_default() += amount;
        }
        for (&at, &total) in totals.range(..=until.unwrap_or(Instant::MAX)) {
            self.push_total(cell, at, total)?;
        }
        Ok(until.map(|until| until + 1))
    }

    /// A slice of each track, and last one of what was seeded.
    fn read_slices(
        &mut self,
        cell: Cell,
        tracks: &[Track],
        from: Instant,
        limit: Option<usize>,
    ) -> Result<Vec<Slice>> {
        let key = self.child(cell, "seeded-totals");
        let mut command = Script::Slices.call(tracks.len() + 1);
        for track in tracks {
            command.arg(self.child(cell, &format!("totals:{}", track.name())));
        }
        command.arg(&key).arg(from).arg(limit.map_or(-1, |limit| limit as i64));
        let slices: Vec<Vec<[i64; 4]>> = self.store.run(Keyed { key, command })?;
        let entry = |[slot, limbs @ ..]: [i64; 4]| (slot, journal::total_of(limbs));
        Ok(slices.into_iter().map(|slice| slice.into_iter().map(entry).collect()).collect())
    }
}

/// Every grid holds the same events, so their buckets cannot just be added. Each bucket gives the
/// total since its start, and the differences between those count every event once.
fn across_grids(slices: &[Slice], is_count: bool) -> BTreeMap<Instant, Total> {
    let mut since = BTreeMap::new();
    for slice in slices {
        let mut running = Total::ZERO;
        for &(slot, amount) in slice.iter().rev() {
            running += amount;
            since.insert(slot, running);
        }
    }
    let mut later = Total::ZERO;
    for total in since.values_mut().rev() {
        // A grid that was added lately lacks events that a finer one has.
        let whole = if is_count { later.max(*total) } else { *total };
        (*total, later) = (whole - later, whole);
    }
    since.retain(|_, total| *total != 0);
    since
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slice(entries: &[(Instant, i64)]) -> Slice {
        entries.iter().map(|&(slot, amount)| (slot, amount.into())).collect()
    }

    #[test]
    fn a_coarse_bucket_gives_only_what_the_fine_ones_lack() {
        let (minutes, hours) = (slice(&[(58, 1), (61, 2), (62, 4)]), slice(&[(0, 10), (60, 6)]));
        let merged: Slice = across_grids(&[minutes, hours], true).into_iter().collect();
        assert_eq!(merged, slice(&[(0, 9), (58, 1), (61, 2), (62, 4)]));
    }

    #[test]
    fn a_newly_added_grid_makes_no_count_negative() {
        let merged: Slice =
            across_grids(&[slice(&[(0, 1)]), slice(&[(5, 7)])], true).into_iter().collect();
        assert_eq!(merged, slice(&[(5, 7)]));
    }
}
