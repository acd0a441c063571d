// SPDX-License-Identifier: BSD-3-Clause
//! What one set of features changes of another, and which counts that costs.

use std::collections::HashMap;

use serde::Serialize;

use crate::feature::Feature;
use crate::set::FeatureSet;

/// How one feature differs between two sets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Its name.
    pub feature: String,
    /// What happens to it.
    #[serde(rename = "change")]
    pub kind: ChangeKind,
    /// The windows that are `partial` until they have filled.
    pub fresh_windows: Vec<String>,
    /// The windows whose values are given up.
    pub dropped_windows: Vec<String>,
}

/// What happens to a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// It counts something else.
    Restarted,
    /// It counts the same thing on another backend. Its counts stay behind.
    Moved,
    /// It keeps its counts, with other windows or another threshold.
    Changed,
}

impl Change {
    /// Whether the feature begins at zero.
    pub fn starts_afresh(&self) -> bool {
        matches!(self.kind, ChangeKind::Added | ChangeKind::Restarted | ChangeKind::Moved)
    }

    /// Whether undoing the change would leave some window `partial`.
    pub fn gives_up_counts(&self) -> bool {
        !self.dropped_windows.is_empty()
    }

    fn between(before: Option<&Feature>, after: Option<&Feature>) -> Option<Self> {
        let kind = match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            (Some(old), Some(new)) if old.definition == new.definition => return None,
            (Some(old), Some(new)) if old.series_id != new.series_id => ChangeKind::Restarted,
            (Some(old), Some(new)) if old.backend != new.backend => ChangeKind::Moved,
            _ => ChangeKind::Changed,
        };
        let keeps_counts = |_: &&Feature| kind == ChangeKind::Changed;
        Some(Self {
            feature: after.or(before)?.name.clone(),
            kind,
            fresh_windows: windows_beyond(after, before.filter(keeps_counts)),
            dropped_windows: windows_beyond(before, after.filter(keeps_counts)),
        })
    }
}

/// The spellings of the windows of `feature` that `other` does not store alike.
fn windows_beyond(feature: Option<&Feature>, other: Option<&Feature>) -> Vec<String> {
    // Equal calendars list equal boundaries around any one time.
    let stored = |feature: Option<&Feature>| feature.map(|one| one.series(0).windows);
    let shared = stored(other).unwrap_or_default();
    let windows =
        feature.iter().flat_map(|one| &one.windows).zip(stored(feature).unwrap_or_default());
    let own = windows.filter(|(_, stored)| !shared.contains(stored));
    own.map(|(window, _)| window.spelling.clone()).collect()
}

impl FeatureSet {
    /// Each feature that differs from `earlier`, in this set's order, and then those removed.
    pub fn changes_from(&self, earlier: &Self) -> Vec<Change> {
        let mut unmatched: HashMap<_, _> =
            earlier.features().iter().map(|feature| (&feature.name, feature)).collect();
        let compare = |after: &Feature| Change::between(unmatched.remove(&after.name), Some(after));
        let mut changes: Vec<_> = self.features().iter().filter_map(compare).collect();
        let removed = earlier.features().iter().filter(|one| unmatched.contains_key(&one.name));
        changes.extend(removed.filter_map(|before| Change::between(Some(before), None)));
        changes
    }
}
