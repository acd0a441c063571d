// SPDX-License-Identifier: BSD-3-Clause
//! The history of a distinct count: exact members, and sketches where they became too many.

use serde::{Deserialize, Serialize};

use super::members::Members;
use super::paged::{Loaded, Paged, try_all};
use super::{DISTINCT_CAP, Feed};
use crate::{Hash, Instant, Sketch, Total, Window, WindowTally};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Distinct {
    pub(super) members: Members,
    /// The buckets that passed the exact limit.
    pub(super) crowded: Vec<Sketched>,
    /// The windows of several buckets that hold a crowded one. Each is rebuilt when it moves on,
    /// and kept up to date in between, so that an event need not unite its buckets.
    pub(super) unions: Vec<Sketched>,
}

/// The members of some buckets of one track.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Sketched {
    pub(super) track: String,
    pub(super) start: Instant,
    buckets: u32,
    pub(super) sketch: Paged<Sketch>,
}

impl Distinct {
    /// Counts a member under the time `at`.
    pub(super) fn add(
        &mut self,
        feed: &Feed,
        member: Hash,
        at: Instant,
        now: Instant,
    ) -> Loaded<()> {
        let is_in = |bucket: &&mut Sketched| {
            feed.live_slots(at, now).any(|(track, _, slot)| bucket.is(track, slot))
        };
        let unions = self.unions.iter_mut().filter(|union| union.start <= at);
        let sketches = self.crowded.iter_mut().filter(is_in).chain(unions);
        try_all(sketches.map(|one| one.sketch.get().map(|sketch| sketch.insert(member))))?;

        if !self.needs_members(feed, at, now) || !self.members.see(member, at)? {
            Ok(())
        } else if feed.is_sliding() {
            self.keep_to_cap()
        } else {
            self.keep_to_exact_limit(feed, at, now)
        }
    }

    pub(super) fn read(
        &mut self,
        feed: &Feed,
        window: &Window,
        tally: &mut WindowTally,
    ) -> Loaded<()> {
        let estimate = self.estimate(feed, window, tally.bounds.first)?;
        tally.estimated = estimate.is_some();
        tally.total = match estimate {
            Some(estimate) => estimate.into(),
            None => self.members.since(tally.bounds.first)?,
        };
        Ok(())
    }

    pub(super) fn retain_sketches(&mut self, keep: impl Fn(&Sketched) -> bool) {
        self.crowded.retain(&keep);
        self.unions.retain(&keep);
    }

    pub(super) fn oldest(&mut self) -> Loaded<Option<Instant>> {
        let member = self.members.oldest_since(Instant::MIN)?.map(|(at, _)| at);
        Ok(self.crowded.iter().map(|bucket| bucket.start).chain(member).min())
    }

    fn is_crowded(&self, track: &str, slot: Instant) -> bool {
        self.crowded.iter().any(|bucket| bucket.is(track, slot))
    }

    /// Whether some window still counts the members of `at` exactly.
    fn needs_members(&self, feed: &Feed, at: Instant, now: Instant) -> bool {
        feed.live_slots(at, now).any(|(track, _, slot)| !self.is_crowded(track, slot))
    }

    /// One member more than the cap is enough to tell that a window is above it.
    fn keep_to_cap(&mut self) -> Loaded<()> {
        if self.members.since(Instant::MIN)? > Total::from(DISTINCT_CAP + 1) {
            self.members.trim(Instant::MAX, 1)?;
        }
        Ok(())
    }

    fn keep_to_exact_limit(&mut self, feed: &Feed, at: Instant, now: Instant) -> Loaded<()> {
        for (name, track, start) in feed.live_slots(at, now) {
            if self.is_crowded(name, start) {
                // A finer track still takes members in. One that it has finished with goes out.
                let oldest = self.members.oldest_since(start)?;
                if let Some(spent) = oldest.filter(|(at, _)| !self.needs_members(feed, *at, now)) {
                    self.members.forget(spent)?;
                }
            } else if let Some(end) = track.grid.as_ref().and_then(|grid| grid.bucket_end(at))
                && self.members.since(start)? - self.members.since(end)?
                    > Total::from(feed.exact_limit)
            {
                let sketch = Paged::new(self.members.sketch(start..end)?);
                self.retain_sketches(|one| feed.is_live(&one.track, one.start, now));
                self.crowded.push(Sketched { track: name.to_owned(), start, buckets: 1, sketch });
            }
        }
        Ok(())
    }

    /// The window's estimate, if any of its buckets is crowded.
    fn estimate(&mut self, feed: &Feed, window: &Window, start: Instant) -> Loaded<Option<u64>> {
        let Window::Tumbling(tumbling) = window else { return Ok(None) };
        let serving = feed.tracks.iter().find(|(_, track)| track.serves(window));
        let Some((track, _)) = serving else { return Ok(None) };
        let is_inside = |bucket: &&mut Sketched| bucket.track == *track && bucket.start >= start;
        let mut crowded: Vec<_> = self.crowded.iter_mut().filter(is_inside).collect();
        let buckets = tumbling.buckets;
        match crowded.as_mut_slice() {
            [] => return Ok(None),
            [only] if buckets == 1 => return Ok(Some(only.sketch.get()?.estimate())),
            _ => {}
        }

        let is_of_window = |union: &Sketched| union.track == *track && union.buckets == buckets;
        self.unions.retain(|union| !is_of_window(union) || union.start == start);
        if let Some(union) = self.unions.iter_mut().find(|union| is_of_window(union)) {
            return Ok(Some(union.sketch.get()?.estimate()));
        }
        let mut union = self.members.sketch(start..Instant::MAX)?;
        try_all(crowded.iter_mut().map(|one| one.sketch.get().map(|sketch| union.unite(sketch))))?;
        let estimate = union.estimate();
        let sketch = Paged::new(union);
        self.unions.push(Sketched { track: track.clone(), start, buckets, sketch });
        Ok(Some(estimate))
    }
}

impl Sketched {
    fn is(&self, track: &str, start: Instant) -> bool {
        self.start == start && self.track == track
    }
}
