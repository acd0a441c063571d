// SPDX-License-Identifier: BSD-3-Clause
//! What a store remembers about a namespace's definitions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Aggregation, Error, ErrorKind, Grid, Hash, Instant, Mark, Plan, Result, Series, Track, Window,
};

/// The first byte of an encoded catalog.
const FORMAT: u8 = 1;

/// A retired window is fed for this long beyond its span, so that a short one outlasts a restart
/// of the replica that still has it.
const RETIREMENT_GRACE_MS: i64 = 60_000;

/// One namespace's fingerprint, the windows that writers must feed, and since when each is complete.
///
/// Replicas may run different definitions, so the windows to feed come from here, not from a plan.
/// A backend stores the catalog as one value. The methods that change it say whether they did;
/// it is then written back, on condition that nobody else has written it in the meantime.
///
/// ```
/// use velocity_backend_sdk::{Aggregation, Catalog, ErrorKind, Plan, Series, Window};
///
/// let (id, minute) = (1.into(), Window::Sliding(60_000));
/// let windows = vec![minute.clone()];
/// let series = vec![Series { id, aggregation: Aggregation::Count, windows, exact_limit: 0 }];
/// let plan = Plan { serial: 1, namespace: "acme".into(), fingerprint: 7.into(), series };
///
/// let mut catalog = Catalog::new(plan.fingerprint);
/// assert!(catalog.activate(&plan, 1_000)?, "it changed, so store it");
/// let mut catalog = Catalog::decode(&catalog.encode())?;
/// assert!(!catalog.activate(&plan, 2_000)?, "there is nothing to store");
/// assert_eq!(catalog.complete_since(id, &minute), Some(1_000));
///
/// let stranger = Plan { fingerprint: 8.into(), ..plan };
/// assert_eq!(catalog.covers(&stranger).unwrap_err().kind, ErrorKind::SecretMismatch);
/// # Ok::<(), velocity_backend_sdk::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    fingerprint: Hash,
    series: BTreeMap<Hash, CatalogSeries>,
}

/// One series of a [`Catalog`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CatalogSeries {
    /// What it holds.
    pub aggregation: Aggregation,
    /// As the plan that was activated last has it.
    pub exact_limit: u32,
    windows: Vec<FedWindow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct FedWindow {
    window: Window,
    standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Standing {
    CompleteSince(Instant),
    RetiredAt(Instant),
}

impl Catalog {
    /// The catalog of a namespace that the store does not know yet.
    pub fn new(fingerprint: Hash) -> Self {
        Self { fingerprint, series: BTreeMap::new() }
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(self, vec![FORMAT]).expect("plain data always encodes")
    }

    /// Reads what [`Catalog::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let Some((&FORMAT, encoded)) = bytes.split_first() else {
            return Err(Error::misconfigured("the stored catalog is of a newer format; upgrade"));
        };
        postcard::from_bytes(encoded)
            .map_err(|error| Error::other(format!("the stored catalog is damaged: {error}")))
    }

    /// Whether a batch of `plan` can run as things are. It fails under another secret.
    pub fn covers(&self, plan: &Plan) -> Result<bool> {
        self.check_fingerprint(plan)?;
        Ok(plan.series.iter().all(|series| {
            series.windows.iter().all(|window| {
                self.find(series.id, window).is_some_and(|fed| !fed.is_outdated_by(window))
            })
        }))
    }

    /// Makes the catalog cover `plan`. Windows that it lacks become complete from `now`.
    pub fn admit(&mut self, plan: &Plan, now: Instant) -> Result<bool> {
        if self.covers(plan)? {
            return Ok(false);
        }
        for series in &plan.series {
            let known = self.series.entry(series.id).or_insert_with(|| CatalogSeries {
                aggregation: series.aggregation,
                exact_limit: series.exact_limit,
                windows: Vec::new(),
            });
            series.windows.iter().for_each(|window| known.admit(window, now));
        }
        Ok(true)
    }

    /// Makes `plan` the current one: its windows are admitted or revived, and the others retire.
    pub fn activate(&mut self, plan: &Plan, now: Instant) -> Result<bool> {
        let mut changed = self.admit(plan, now)?;
        let current: BTreeMap<_, _> = plan.series.iter().map(|one| (one.id, one)).collect();
        self.series.retain(|id, known| {
            changed |= known.align(current.get(id).copied(), now);
            !known.windows.is_empty()
        });
        Ok(changed)
    }

    /// Notes that the store may have lost writes: nothing is complete before `now`.
    pub fn mark_loss(&mut self, now: Instant) {
        for fed in self.series.values_mut().flat_map(|series| &mut series.windows) {
            if let Standing::CompleteSince(since) = &mut fed.standing {
                *since = now.max(*since);
            }
        }
    }

    /// Moves marks of a covered plan back.
    pub fn backdate(&mut self, plan: &Plan, marks: &[Mark]) -> bool {
        let mut changed = false;
        for mark in marks {
            let series = &plan.series[mark.series as usize];
            let window = &series.windows[mark.window as usize];
            let fed = self.series.get_mut(&series.id).and_then(|known| known.find_mut(window));
            if let Some(FedWindow { standing: Standing::CompleteSince(since), .. }) = fed
                && mark.since < *since
            {
                *since = mark.since;
                changed = true;
            }
        }
        changed
    }

    /// The mark of every window of `plan`. One that is not current is complete only from `now`.
    pub fn marks(&self, plan: &Plan, now: Instant) -> Vec<Mark> {
        let of_series = |(series_index, series): (u32, &Series)| {
            let marks = (0..).zip(&series.windows).map(|(window_index, window)| Mark {
                series: series_index,
                window: window_index,
                since: self.complete_since(series.id, window).unwrap_or(now),
            });
            marks.collect::<Vec<_>>()
        };
        (0..).zip(&plan.series).flat_map(of_series).collect()
    }

    /// Since when a window is complete, unless it is retired or unknown.
    pub fn complete_since(&self, series: Hash, window: &Window) -> Option<Instant> {
        self.get(series)?.complete_since(window)
    }

    /// The series with this id, if any of its windows is still fed.
    pub fn get(&self, id: Hash) -> Option<&CatalogSeries> {
        self.series.get(&id)
    }

    /// Every series that is still fed, with its id.
    pub fn series(&self) -> impl Iterator<Item = (Hash, &CatalogSeries)> {
        self.series.iter().map(|(id, series)| (*id, series))
    }

    fn find(&self, series: Hash, window: &Window) -> Option<&FedWindow> {
        self.get(series)?.find(window)
    }

    fn check_fingerprint(&self, plan: &Plan) -> Result<()> {
        if self.fingerprint == plan.fingerprint {
            return Ok(());
        }
        let message = format!(
            "namespace '{}' was written under another secret, so this server would read zeros; \
             give it the same `secret` as the others",
            plan.namespace
        );
        Err(Error::new(ErrorKind::SecretMismatch, message))
    }
}

impl CatalogSeries {
    /// Every window to feed, current or lately retired.
    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        self.windows.iter().map(|fed| &fed.window)
    }

    /// The tracks that a write must feed.
    pub fn tracks(&self) -> Vec<Track> {
        Track::serving(self.windows())
    }

    /// Since when a window is complete, unless it is retired or unknown.
    pub fn complete_since(&self, window: &Window) -> Option<Instant> {
        match self.find(window)?.standing {
            Standing::CompleteSince(since) => Some(since),
            Standing::RetiredAt(_) => None,
        }
    }

    fn find(&self, window: &Window) -> Option<&FedWindow> {
        self.windows.iter().find(|fed| fed.window.is_same(window))
    }

    fn find_mut(&mut self, window: &Window) -> Option<&mut FedWindow> {
        self.windows.iter_mut().find(|fed| fed.window.is_same(window))
    }

    fn admit(&mut self, window: &Window, now: Instant) {
        match self.find_mut(window) {
            Some(fed) if fed.is_outdated_by(window) => fed.window = window.clone(),
            Some(_) => {}
            None => {
                let standing = Standing::CompleteSince(now);
                self.windows.push(FedWindow { window: window.clone(), standing });
            }
        }
    }

    fn align(&mut self, current: Option<&Series>, now: Instant) -> bool {
        let exact_limit = current.map_or(self.exact_limit, |series| series.exact_limit);
        let mut changed = std::mem::replace(&mut self.exact_limit, exact_limit) != exact_limit;
        let wanted = current.map_or(&[][..], |series| &series.windows);
        self.windows.retain_mut(|fed| {
            let is_wanted = wanted.iter().any(|window| window.is_same(&fed.window));
            fed.standing = match (fed.standing, is_wanted) {
                (Standing::CompleteSince(_), false) => Standing::RetiredAt(now),
                (Standing::RetiredAt(_), true) => Standing::CompleteSince(now),
                (Standing::RetiredAt(at), false)
                    if now - at > fed.window.span_ms() as i64 + RETIREMENT_GRACE_MS =>
                {
                    changed = true;
                    return false;
                }
                _ => return true,
            };
            changed = true;
            true
        });
        changed
    }
}

impl FedWindow {
    /// Whether `offered`, the same window, lists calendar boundaries further ahead.
    fn is_outdated_by(&self, offered: &Window) -> bool {
        match (self.window.grid(), offered.grid()) {
            (Some(Grid::Calendar(own)), Some(Grid::Calendar(offered))) => {
                own.starts.last() < offered.starts.last()
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests;
