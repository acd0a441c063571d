// SPDX-License-Identifier: BSD-3-Clause
//! Why an event is turned away before anything is written.

use velocity_document::quoted;

/// The event was refused as a whole, and nothing was written. It never holds personal data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    /// A field is malformed.
    #[error("{} {rule}", quoted(field))]
    Invalid {
        /// The field's path, such as `dimensions.ip`.
        field: String,
        /// The rule that it breaks.
        rule: &'static str,
    },
    /// A field is past one of the namespace's [`Limits`](crate::Limits).
    #[error("{} has more than {limit} {unit}", quoted(field))]
    TooLarge {
        /// The field's path.
        field: String,
        /// The most that is allowed.
        limit: usize,
        /// What the limit counts.
        unit: &'static str,
    },
    /// No feature of the answer has this window.
    #[error("'windows' names {}, which no matching feature has", quoted(.0))]
    UnsupportedWindow(String),
    /// A feature does not exist. A query is refused for that only if none of those that it names does.
    #[error("'{field}' names {}, which is no feature of this namespace", quoted(name))]
    UnknownFeature {
        /// The field that has the name.
        field: &'static str,
        /// The first such name.
        name: String,
    },
    /// A feature of the answer is not on the backend that the event asks for.
    #[error("feature '{feature}' lives on '{backend}', which is not the requested 'backend'")]
    MixedBackends {
        /// The feature's name.
        feature: String,
        /// Where it lives.
        backend: String,
    },
    /// The control backend has yet to say what the features are, so nothing would be counted.
    #[error("this namespace's features have not been loaded from the control backend yet")]
    NotLoaded,
}

impl Rejection {
    /// The path of the field at fault.
    pub fn field(&self) -> &str {
        match self {
            Self::Invalid { field, .. } | Self::TooLarge { field, .. } => field,
            Self::UnsupportedWindow(_) => "windows",
            Self::UnknownFeature { field, .. } => field,
            Self::NotLoaded => "features",
            Self::MixedBackends { .. } => "backend",
        }
    }

    #[cold]
    pub(crate) fn invalid(field: impl Into<String>, rule: &'static str) -> Self {
        Self::Invalid { field: field.into(), rule }
    }

    #[cold]
    pub(crate) fn unknown_feature(field: &'static str, name: &str) -> Self {
        Self::UnknownFeature { field, name: name.to_owned() }
    }

    #[cold]
    pub(crate) fn too_large(field: impl Into<String>, limit: usize, unit: &'static str) -> Self {
        Self::TooLarge { field: field.into(), limit, unit }
    }
}
