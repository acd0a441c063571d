// SPDX-License-Identifier: BSD-3-Clause
//! The steps of a record that need no backend, one at a time, for benchmarks. Not a stable API.

use crate::matching::Selection;
use crate::packing::Parcels;
use crate::{Event, Mode, Namespace, Rejection};

/// Checks the event, and says how many features it matches.
pub fn match_features(namespace: &Namespace, event: &Event<'_>) -> Result<usize, Rejection> {
    let (limits, definitions) = (&namespace.settings().limits, namespace.definitions.load());
    let selection =
        Selection::of(event, &event.facts(limits)?, Mode::Record, &definitions, limits)?;
    Ok(selection.matches.len())
}

/// Also hashes and packs it, and gives what would go to the backends.
pub fn match_and_hash(namespace: &Namespace, event: &Event<'_>) -> Result<impl Sized, Rejection> {
    let mut parcels = Parcels::new();
    namespace.pack(Mode::Record, event, &namespace.definitions.load(), &mut parcels)?;
    Ok(parcels)
}
