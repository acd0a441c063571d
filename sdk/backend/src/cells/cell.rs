// SPDX-License-Identifier: BSD-3-Clause
//! One series for one subject and one `per` combination.

use serde::{Deserialize, Serialize};

use super::Feed;
use super::distinct::Distinct;
use super::paged::{Loaded, try_all};
use super::totals::Totals;
use crate::{Aggregation, Change, Content, Error, Hash, Instant, Result, Series, Tally};

/// Names a cell within its namespace. A subject's cells sort together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CellKey {
    /// Whose it is.
    pub subject: Hash,
    /// The `per` combination, if the series has one.
    pub per: Option<Hash>,
    /// The id of the series.
    pub series: Hash,
}

/// The history of one series for one subject and one `per` combination.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cell {
    last_write: Instant,
    last_seeded: Instant,
    pub(super) history: History,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum History {
    Totals(Totals),
    Distinct(Box<Distinct>),
}

/// Before any window, and short to store.
const NEVER: Instant = -1 << 48;

impl Cell {
    /// An empty cell of the series that `feed` describes.
    pub fn new(feed: &Feed) -> Self {
        let history = match feed.aggregation {
            Aggregation::Count | Aggregation::Sum => History::Totals(Totals::default()),
            Aggregation::Distinct => History::Distinct(Box::default()),
        };
        Self { last_write: NEVER, last_seeded: NEVER, history }
    }

    /// Frees expired entries, counting `room` down by one for each. Without a feed, all have expired.
    ///
    /// Returns when to trim again, which is `now` if there was not enough room, or `None` if the
    /// cell is now empty.
    pub fn trim(
        &mut self,
        feed: Option<&Feed>,
        now: Instant,
        room: &mut usize,
    ) -> Result<Option<Instant>> {
        let first = feed.map_or(Instant::MAX, |feed| feed.first_live(now));
        let oldest = match &mut self.history {
            History::Totals(totals) => {
                *room -= totals.trim(first, *room)?;
                totals.oldest()?
            }
            History::Distinct(distinct) => {
                *room -= distinct.members.trim(first, *room)?;
                distinct.retain_sketches(|one| {
                    feed.is_some_and(|feed| feed.is_live(&one.track, one.start, now))
                });
                distinct.oldest()?
            }
        };
        Ok(oldest.map(|oldest| match feed {
            // Waiting until a quarter of the span has expired spares a busy cell most visits.
            Some(feed) if oldest >= first => {
                let newest = self.last_write.max(self.last_seeded);
                newest.min(oldest + feed.span_ms / 4).max(oldest) + feed.span_ms
            }
            _ => now,
        }))
    }

    /// The cell's time, which does not follow a clock back past its last write.
    pub(super) fn time(&self, clock: Instant) -> Instant {
        clock.max(self.last_write)
    }

    /// Makes a change at the tally's time, and fills the tally with the values just after it.
    pub(super) fn touch(
        &mut self,
        feed: &Feed,
        series: &Series,
        change: &Change,
        tally: &mut Tally,
    ) -> Result<()> {
        let recorded = self.record(feed, change, tally.now());
        let read = self.read(feed, series, tally);
        recorded.and(read.map_err(Error::from))
    }

    pub(super) fn seed(
        &mut self,
        feed: &Feed,
        at: Instant,
        content: &Content,
        clock: Instant,
    ) -> Result<()> {
        let now = self.time(clock);
        self.last_seeded = self.last_seeded.max(at);
        match (&mut self.history, content) {
            (History::Totals(totals), Content::Total(total)) => {
                Ok(totals.seed(at, i128::from(*total).into())?)
            }
            (History::Distinct(distinct), Content::Members(members)) => {
                Ok(try_all(members.iter().map(|member| distinct.add(feed, *member, at, now)))?)
            }
            _ => Err(mismatch()),
        }
    }

    fn record(&mut self, feed: &Feed, change: &Change, now: Instant) -> Result<()> {
        if !change.is_some() {
            return Ok(());
        }
        let slot = feed.slot(now);
        match (&mut self.history, change, change.amount()) {
            (History::Totals(totals), _, Some(amount)) => {
                if slot > self.last_write && !feed.is_sliding() {
                    totals.fold(feed, feed.slot(self.last_write), slot)?;
                }
                totals.add(slot, amount.into())?;
            }
            (History::Distinct(distinct), Change::Member(member), _) => {
                distinct.add(feed, *member, slot, now)?;
            }
            _ => return Err(mismatch()),
        }
        self.last_write = now;
        Ok(())
    }

    fn read(&mut self, feed: &Feed, series: &Series, tally: &mut Tally) -> Loaded<()> {
        try_all(series.windows.iter().zip(tally.windows_mut()).map(|(window, tally)| {
            tally.seeded = self.last_seeded >= tally.bounds.first;
            match &mut self.history {
                History::Totals(totals) => tally.total = totals.since(tally.bounds.first)?,
                History::Distinct(distinct) => distinct.read(feed, window, tally)?,
            }
            Ok(())
        }))
    }
}

fn mismatch() -> Error {
    Error::unsupported("a count or a sum takes only amounts, and a distinct count only members")
}
