// SPDX-License-Identifier: BSD-3-Clause
//! Why an event does not count for a feature.

use std::fmt;

use velocity_features::Feature;

/// Numbers are positions in the feature's `where` or `per`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    OtherSubjectType,
    NoFrom,
    NoPer(usize),
    NotInOnly,
    Filtered(usize),
    NoValue,
    NoMember,
}

/// Why a feature was skipped. It displays as a sentence that names no value of the event.
#[derive(Clone, Copy, Debug)]
pub struct SkipReason<'a> {
    pub(crate) skip: Skip,
    pub(crate) feature: &'a Feature,
}

impl fmt::Display for SkipReason<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let feature = self.feature;
        let (dimension, complaint) = match self.skip {
            Skip::OtherSubjectType => {
                return match &feature.from {
                    Some(from) => write!(formatter, "dimension '{from}' is absent"),
                    None => write!(formatter, "the subject is not of type '{}'", feature.subject),
                };
            }
            Skip::NotInOnly => return formatter.write_str("'only' does not name this feature"),
            Skip::NoValue => return formatter.write_str("there is no value to add"),
            Skip::NoFrom => (feature.from.as_ref(), "is absent"),
            Skip::NoPer(position) => (feature.per.get(position), "is absent"),
            Skip::NoMember => (feature.dimension.as_ref(), "is absent"),
            Skip::Filtered(position) => {
                (feature.filter.keys().nth(position), "does not match 'where'")
            }
        };
        write!(formatter, "dimension '{}' {complaint}", dimension.map_or("", String::as_str))
    }
}
