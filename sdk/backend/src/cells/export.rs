// SPDX-License-Identifier: BSD-3-Clause
//! Turns cells into the entries of an export.

use foldhash::HashMap;

use super::cell::History;
use super::distinct::Distinct;
use super::members::{Sighting, start_of};
use super::totals::Totals;
use super::{Cell, CellKey, Feed};
use crate::stored::{decode, encode};
use crate::{Content, Entry, Error, Hash, Instant, Int128, Page, Plan, Result, Total};

/// How many cells, totals and members one page covers.
const PAGE_ROOM: usize = 4096;

/// A cell, and a place in its history.
type Cursor = (CellKey, Sighting);

/// One page of an export, filled by offering it cells in the order of their keys.
#[derive(Debug)]
pub struct Export {
    series: HashMap<Hash, (u32, Feed)>,
    from: Option<Cursor>,
    room: usize,
    page: Page,
}

/// What one cell gives to a page, and where it goes on if it has more.
type Slice = (Vec<(Instant, Content)>, Option<Sighting>);

impl Export {
    /// Starts the page that `cursor` points to.
    pub fn new(plan: &Plan, cursor: Option<&[u8]>) -> Result<Self> {
        let series = (0..).zip(&plan.series).map(|(index, series)| {
            (series.id, (index, Feed::new(series.aggregation, series.exact_limit, &series.windows)))
        });
        let from = cursor.map(decode).transpose();
        Ok(Self {
            series: series.collect(),
            from: from
                .map_err(|_| Error::other("the cursor is not one of this backend's exports"))?,
            room: PAGE_ROOM,
            page: Page { entries: Vec::new(), cursor: None },
        })
    }

    /// The first cell that the page needs. Earlier ones are ignored.
    pub fn start(&self) -> Option<CellKey> {
        self.from.map(|(key, _)| key)
    }

    /// Whether the page has ended, and takes no more cells.
    pub fn is_full(&self) -> bool {
        self.page.cursor.is_some()
    }

    /// Adds as much of a cell as there is room for.
    pub fn offer(&mut self, key: CellKey, cell: &mut Cell, clock: Instant) -> Result<()> {
        if self.is_full() || self.start() > Some(key) {
            return Ok(());
        }
        if self.room == 0 {
            self.end_before(key);
            return Ok(());
        }
        let room = self.room;
        self.room -= 1;
        let Some((series, feed)) = self.series.get(&key.series) else { return Ok(()) };
        let now = cell.time(clock);
        let resumed = self.from.filter(|(at, _)| *at == key).map(|(_, place)| place);
        let from = start_of(feed.first_live(now)).max(resumed.unwrap_or(start_of(Instant::MIN)));
        let (contents, rest) = match &mut cell.history {
            History::Totals(totals) => slice_of_totals(totals, feed, from.0, now, room)?,
            History::Distinct(distinct) => slice_of_members(distinct, feed, from, now, room)?,
        };
        for (at, content) in contents {
            let size = if let Content::Members(members) = &content { members.len() } else { 1 };
            self.room = self.room.saturating_sub(size);
            let CellKey { subject, per, .. } = key;
            self.page.entries.push(Entry { series: *series, subject, per, at, content });
        }
        if let Some(place) = rest {
            self.end_at((key, place));
        }
        Ok(())
    }

    /// Ends the page, unless it has ended, so that the next one starts with this cell.
    pub fn end_before(&mut self, key: CellKey) {
        self.end_at((key, start_of(Instant::MIN)));
    }

    /// The page. Unless it is full, it is the last.
    pub fn finish(self) -> Page {
        self.page
    }

    fn end_at(&mut self, cursor: Cursor) {
        self.page.cursor.get_or_insert_with(|| encode(&cursor));
    }
}

fn slice_of_totals(
    totals: &mut Totals,
    feed: &Feed,
    from: Instant,
    now: Instant,
    room: usize,
) -> Result<Slice> {
    // Buckets fold into earlier ones as time passes, so they must all leave in one page.
    let room = if feed.is_sliding() { room } else { usize::MAX - 1 };
    let mut amounts = totals.list(from..Instant::MAX, room + 1)?;
    let rest = amounts.get(room).map(|(at, _)| start_of(*at));
    amounts.truncate(room);
    let contents = by_live_slot(amounts, feed, now).into_iter().map(|(slot, amounts)| {
        let total = Int128::from_total(amounts.into_iter().sum::<Total>());
        let too_wide =
            || Error::other("a bucket's sum has over 38 digits, so it cannot be exported");
        Ok((slot, Content::Total(total.ok_or_else(too_wide)?)))
    });
    Ok((contents.collect::<Result<_>>()?, rest))
}

fn slice_of_members(
    distinct: &mut Distinct,
    feed: &Feed,
    from: Sighting,
    now: Instant,
    room: usize,
) -> Result<Slice> {
    let mut sightings = distinct.members.list(from, Instant::MAX, room + 1)?;
    let rest = sightings.get(room).copied();
    sightings.truncate(room);
    let groups = by_live_slot(sightings, feed, now).into_iter();
    let mut contents: Vec<_> = groups.map(|(slot, all)| (slot, Content::Members(all))).collect();
    if rest.is_none() {
        let live = distinct.crowded.iter().filter(|one| feed.is_live(&one.track, one.start, now));
        contents.extend(live.map(|bucket| (bucket.start, Content::Sketch)));
    }
    Ok((contents, rest))
}

/// Groups items, given in order of time, under the boundaries that still matter to a window.
fn by_live_slot<T>(items: Vec<(Instant, T)>, feed: &Feed, now: Instant) -> Vec<(Instant, Vec<T>)> {
    let mut groups: Vec<(Instant, Vec<T>)> = Vec::new();
    for (at, item) in items {
        let Some(slot) = feed.live_slot(at, now) else { continue };
        match groups.last_mut() {
            Some((last, group)) if *last == slot => group.push(item),
            _ => groups.push((slot, vec![item])),
        }
    }
    groups
}
