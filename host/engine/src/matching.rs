// SPDX-License-Identifier: BSD-3-Clause
//! Decides what an event means for each feature. Nothing is hashed or written here.

use smallvec::SmallVec;
use velocity_features::{Aggregation, Feature, Length};

use crate::definitions::Definitions;
use crate::event::{Event, Facts, Names};
use crate::rejection::Rejection;
use crate::settings::Limits;
use crate::skip::Skip;

/// Whether an event is counted or only asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Count it, and read the values just after.
    Record,
    /// Only read. `value`, `only` and the idempotency key have no effect.
    Query,
}

/// What an event does with one feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Change,
    /// A query's read.
    Read,
    /// The event does not count, but the cell is read.
    Glance(Skip),
    /// The event does not even say which cell it means.
    Nothing(Skip),
}

#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub(crate) feature: usize,
    pub(crate) intent: Intent,
    /// Whether the caller asked to see it.
    pub(crate) shown: bool,
    /// Where its touch was packed, if it has one.
    pub(crate) place: Option<Place>,
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) parcel: u32,
    pub(crate) touch: u32,
}

/// Everything that one event concerns.
#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) matches: SmallVec<[Match; 4]>,
    /// Names in `features` or `only` that this version lacks.
    pub(crate) unknown: Vec<String>,
    /// The windows that the caller asked to see, if not all.
    pub(crate) windows: Option<Vec<Length>>,
}

impl Selection {
    pub(crate) fn of(
        event: &Event<'_>,
        facts: &Facts<'_>,
        mode: Mode,
        definitions: &Definitions,
        limits: &Limits,
    ) -> Result<Self, Rejection> {
        let mut selection = Self::default();
        let wanted = event.features.as_ref().map(|names| selection.look_up(names, definitions));
        let only = event.only.as_ref().filter(|_| mode == Mode::Record);
        let only = only.map(|names| selection.look_up(names, definitions));
        let lists = |list: &Option<Vec<usize>>, feature| {
            list.as_ref().is_none_or(|list| list.binary_search(&feature).is_ok())
        };

        for &feature in definitions.candidates(facts.subject.kind) {
            let definition = definitions.feature(feature);
            if !applies(definition, facts) {
                continue;
            }
            let intent = intent(definition, facts, mode, lists(&only, feature));
            let shown = lists(&wanted, feature);
            if shown || intent == Intent::Change {
                selection.matches.push(Match { feature, intent, shown, place: None });
            }
        }
        if selection.matches.len() > limits.max_features_per_event {
            let unit = "matching features";
            return Err(Rejection::too_large("subject", limits.max_features_per_event, unit));
        }

        // A feature that the caller names is never left out in silence.
        for &feature in wanted.as_ref().or(only.as_ref()).into_iter().flatten() {
            if !applies(definitions.feature(feature), facts) {
                let intent = Intent::Nothing(Skip::OtherSubjectType);
                selection.matches.push(Match { feature, intent, shown: true, place: None });
            }
        }
        if let (Mode::Query, Some([]), Some(name)) =
            (mode, wanted.as_deref(), selection.unknown.first())
        {
            return Err(Rejection::unknown_feature("features", name));
        }
        if let Some(backend) = &event.backend {
            selection.require_backend(backend, definitions)?;
        }
        if let Some(spellings) = &event.windows {
            selection.windows = Some(selection.lengths(spellings, definitions)?);
        }
        Ok(selection)
    }

    /// The sorted indices of the named features. Names that have none are noted.
    fn look_up(&mut self, names: &Names<'_>, definitions: &Definitions) -> Vec<usize> {
        let mut found = Vec::with_capacity(names.len());
        for name in names {
            match definitions.index_of(name) {
                Some(feature) => found.push(feature),
                None if self.unknown.iter().any(|noted| noted == name) => {}
                None => self.unknown.push(name.to_string()),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn shown<'a>(&'a self, definitions: &'a Definitions) -> impl Iterator<Item = &'a Feature> {
        let shown = self.matches.iter().filter(|matched| matched.shown);
        shown.map(|matched| definitions.feature(matched.feature))
    }

    fn require_backend(&self, backend: &str, definitions: &Definitions) -> Result<(), Rejection> {
        match self.shown(definitions).find(|feature| feature.backend != backend) {
            Some(stray) => Err(Rejection::MixedBackends {
                feature: stray.name.clone(),
                backend: stray.backend.clone(),
            }),
            None => Ok(()),
        }
    }

    fn lengths(
        &self,
        spellings: &Names<'_>,
        definitions: &Definitions,
    ) -> Result<Vec<Length>, Rejection> {
        // With no feature to show, the event is a no-op or its features are yet to roll out here.
        if self.shown(definitions).next().is_none() {
            return Ok(Vec::new());
        }
        let length = |spelling: &str| {
            let length = spelling.parse::<Length>().ok()?;
            let mut windows = self.shown(definitions).flat_map(|feature| &feature.windows);
            windows.any(|window| window.length == length).then_some(length)
        };
        let unsupported = |spelling: &str| Rejection::UnsupportedWindow(spelling.to_owned());
        spellings
            .iter()
            .map(|spelling| length(spelling).ok_or_else(|| unsupported(spelling)))
            .collect()
    }
}

fn applies(feature: &Feature, facts: &Facts<'_>) -> bool {
    feature.subject == facts.subject.kind
        || feature.from.as_ref().is_some_and(|from| facts.dimension(from).is_some())
}

fn intent(feature: &Feature, facts: &Facts<'_>, mode: Mode, is_in_only: bool) -> Intent {
    if let Some(position) = feature.per.iter().position(|name| facts.dimension(name).is_none()) {
        return Intent::Nothing(Skip::NoPer(position));
    }
    match mode {
        Mode::Query => Intent::Read,
        Mode::Record if !is_in_only => Intent::Glance(Skip::NotInOnly),
        Mode::Record => reason_to_skip(feature, facts).map_or(Intent::Change, Intent::Glance),
    }
}

fn reason_to_skip(feature: &Feature, facts: &Facts<'_>) -> Option<Skip> {
    let lacks =
        |name: &Option<String>| name.as_ref().is_some_and(|name| facts.dimension(name).is_none());
    let refusal = feature.filter.iter().position(|(name, allowed)| {
        !facts.dimension(name).is_some_and(|value| allowed.contains(value))
    });
    if lacks(&feature.from) {
        Some(Skip::NoFrom)
    } else if let Some(position) = refusal {
        Some(Skip::Filtered(position))
    } else if feature.aggregation == Aggregation::Sum && facts.value.is_none() {
        Some(Skip::NoValue)
    } else {
        lacks(&feature.dimension).then_some(Skip::NoMember)
    }
}
