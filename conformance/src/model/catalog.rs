// SPDX-License-Identifier: BSD-3-Clause
//! Which windows one namespace has, and since when.

use std::collections::BTreeMap;

use velocity_sandbox::contract::{Hash, Instant, Plan, Series, Window};

use super::Clock;
use super::windows::{describe, shortest_span_ms};

#[derive(Debug, Clone, Copy)]
pub(super) struct Standing {
    /// Absent while the window is retired.
    pub(super) complete_since: Option<Instant>,
    /// Every write from this serial on has to reach the window.
    pub(super) fed_from: u64,
    fed_until: Instant,
    span_ms: i64,
}

#[derive(Debug, Default)]
pub(super) struct Catalog(BTreeMap<(Hash, String), Standing>);

impl Catalog {
    /// Absent for a window that was never added, or that nobody has to feed any more.
    pub(super) fn standing(
        &self,
        series: &Series,
        window: &Window,
        clock: Clock,
    ) -> Option<Standing> {
        self.0
            .get(&identity(series, window))
            .copied()
            .filter(|standing| clock.latest < standing.fed_until)
    }

    pub(super) fn covers(&self, plan: &Plan, clock: Clock) -> bool {
        windows_of(plan).all(|(series, window)| self.standing(series, window, clock).is_some())
    }

    /// Adds the windows that are missing.
    pub(super) fn admit(&mut self, plan: &Plan, clock: Clock, serial: u64) {
        for (series, window) in windows_of(plan) {
            if self.standing(series, window, clock).is_none() {
                let standing = Standing {
                    complete_since: Some(clock.now),
                    fed_from: serial,
                    fed_until: Instant::MAX,
                    span_ms: shortest_span_ms(window),
                };
                self.0.insert(identity(series, window), standing);
            }
        }
    }

    pub(super) fn activate(&mut self, plan: &Plan, clock: Clock, serial: u64) {
        self.admit(plan, clock, serial);
        let current: Vec<_> =
            windows_of(plan).map(|(series, window)| identity(series, window)).collect();
        for (window, standing) in &mut self.0 {
            if current.contains(window) {
                standing.complete_since.get_or_insert(clock.now);
                standing.fed_until = Instant::MAX;
            } else if standing.complete_since.take().is_some() {
                standing.fed_until = clock.now + standing.span_ms;
            }
        }
    }

    pub(super) fn backdate(&mut self, series: &Series, window: &Window, since: Instant) {
        if let Some(standing) = self.0.get_mut(&identity(series, window)) {
            standing.complete_since = standing.complete_since.map(|mark| mark.min(since));
        }
    }
}

fn identity(series: &Series, window: &Window) -> (Hash, String) {
    (series.id, describe(window))
}

fn windows_of(plan: &Plan) -> impl Iterator<Item = (&Series, &Window)> {
    plan.series.iter().flat_map(|series| series.windows.iter().map(move |window| (series, window)))
}
