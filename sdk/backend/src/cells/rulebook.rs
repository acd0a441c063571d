// SPDX-License-Identifier: BSD-3-Clause
//! Applies events and seeds to the cells and claims of one namespace.

use foldhash::HashMap;

use super::{Cell, CellKey, DISTINCT_CAP, Feed};
use crate::{
    Catalog, Change, Claim, Effect, Entry, Error, Event, Hash, HeldClaim, Instant, Plan, Reply,
    Result, Tally, Touch,
};

/// The cells and claims of one namespace, held so that nobody else changes them meanwhile.
pub trait CellStore {
    /// Fails if the store has no room for another event.
    fn check_room(&self) -> Result<()> {
        Ok(())
    }

    /// The cell, if it exists.
    fn cell(&mut self, key: &CellKey) -> Option<&mut Cell>;

    /// The cell, about to be changed. A new one has something to trim from `feed.expiry(at)` on.
    fn cell_to_change(&mut self, key: &CellKey, feed: &Feed, at: Instant) -> &mut Cell;

    /// What is stored under the claim's key, expired or not.
    fn held_claim(&self, claim: &Claim) -> Option<&HeldClaim>;

    /// Stores `held` under the claim's key.
    fn hold_claim(&mut self, claim: &Claim, held: HeldClaim);
}

/// A namespace's [`Catalog`], ready to count with.
#[derive(Debug, Clone)]
pub struct Rulebook {
    catalog: Catalog,
    feeds: HashMap<Hash, Feed>,
}

impl From<Catalog> for Rulebook {
    fn from(catalog: Catalog) -> Self {
        let feeds = catalog.series().map(|(id, series)| {
            (id, Feed::new(series.aggregation, series.exact_limit, series.windows()))
        });
        Self { feeds: feeds.collect(), catalog }
    }
}

impl Rulebook {
    /// The catalog.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Runs an edit of the catalog that says whether it changed anything, and says the same.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Catalog) -> Result<bool>) -> Result<bool> {
        let changed = edit(&mut self.catalog)?;
        if changed {
            *self = self.catalog.clone().into();
        }
        Ok(changed)
    }

    /// What the cells of a series must keep, unless no window of it is fed any more.
    pub fn feed(&self, series: Hash) -> Option<&Feed> {
        self.feeds.get(&series)
    }

    /// Counts one event of a plan that the catalog covers, and answers each of its touches.
    pub fn count(
        &self,
        store: &mut impl CellStore,
        event: &Event<'_>,
        clock: Instant,
        reply: &mut Reply,
    ) {
        let mut held = None;
        if let Some(claim) = event.claim {
            held = HeldClaim::resume(store.held_claim(claim), claim, clock);
            if held.is_none() {
                return event.touches.iter().for_each(|_| reply.push_conflict());
            }
        }
        // Asked once, so that an event is never stored in part.
        let room = store.check_room();
        let mut has_changed = false;
        for touch in event.touches {
            let series = event.series(touch).id;
            let effect = match (&held, touch.change.is_some()) {
                (_, false) => Effect::Unchanged,
                (Some(held), true) if held.has_changed(series) => Effect::Duplicate,
                (_, true) => Effect::Applied,
            };
            let outcome = match (effect, &room) {
                (Effect::Applied, Err(full)) => Err(full.clone()),
                _ => self.touch(store, event, touch, effect, clock, reply),
            };
            match (outcome, &mut held) {
                (Err(error), _) => reply.push_failed(&error),
                (Ok(()), Some(held)) if effect == Effect::Applied => {
                    held.note_change(series);
                    has_changed = true;
                }
                (Ok(()), _) => {}
            }
        }
        if let (Some(claim), Some(held), true) = (event.claim, held, has_changed) {
            store.hold_claim(claim, held);
        }
    }

    /// Seeds one entry of a plan that the catalog covers. One that no window reaches is ignored.
    pub fn seed(
        &self,
        store: &mut impl CellStore,
        plan: &Plan,
        entry: &Entry,
        clock: Instant,
    ) -> Result<()> {
        let series = plan.series[entry.series as usize].id;
        let feed = self.feed_of_covered(series)?;
        if entry.at < feed.first_live(clock) {
            return Ok(());
        }
        store.check_room()?;
        let key = CellKey { subject: entry.subject, per: entry.per, series };
        store.cell_to_change(&key, feed, entry.at).seed(feed, entry.at, &entry.content, clock)
    }

    /// Answers the touch, unless it fails.
    fn touch(
        &self,
        store: &mut impl CellStore,
        event: &Event<'_>,
        touch: &Touch,
        effect: Effect,
        clock: Instant,
        reply: &mut Reply,
    ) -> Result<()> {
        let series = event.series(touch);
        let feed = self.feed_of_covered(series.id)?;
        let key = CellKey { subject: touch.subject, per: touch.per, series: series.id };
        let (cell, change) = match effect {
            Effect::Applied => (Some(store.cell_to_change(&key, feed, clock)), &touch.change),
            Effect::Duplicate | Effect::Unchanged => (store.cell(&key), &Change::None),
        };
        let now = cell.as_ref().map_or(clock, |cell| cell.time(clock));
        let mut tally = Tally::new(series, &self.catalog, now, DISTINCT_CAP)?;
        if let Some(cell) = cell {
            cell.touch(feed, series, change, &mut tally)?;
        }
        reply.push_tally(effect, &tally);
        Ok(())
    }

    fn feed_of_covered(&self, series: Hash) -> Result<&Feed> {
        self.feed(series).ok_or_else(|| Error::other("the catalog does not cover the plan"))
    }
}
