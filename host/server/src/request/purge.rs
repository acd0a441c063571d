// SPDX-License-Identifier: BSD-3-Clause
//! The body of a purge.

use std::borrow::Cow;

use velocity_engine::{Limits, Names, PurgeScope};

use super::event::{fields, names};
use super::json::Raw;
use crate::problem::Problem;

/// Without a subject, it asks for the whole namespace.
pub(crate) struct PurgeRequest<'a> {
    subject: Option<Cow<'a, str>>,
    features: Option<Names<'a>>,
}

impl<'a> PurgeRequest<'a> {
    pub(crate) fn parse(body: &'a str, limits: &Limits) -> Result<Self, Problem> {
        let (mut subject, mut features, mut is_for_all) = (None, None, false);
        fields(Raw::document(body), "body", &["subject", "features", "all"], |field, value| {
            match field {
                "subject" => subject = Some(value.string(field)?),
                "features" => features = Some(names(value, field, limits)?),
                _ => is_for_all = value.boolean(field)?,
            }
            Ok(())
        })?;
        match (is_for_all, &subject, &features) {
            (true, None, None) | (false, Some(_), _) => Ok(Self { subject, features }),
            (true, ..) => Err(Problem::invalid("all", "excludes 'subject' and 'features'")),
            (false, ..) => Err(Problem::invalid("subject", "is required, unless 'all' is true")),
        }
    }

    pub(crate) fn scope(&self) -> PurgeScope<'_> {
        match &self.subject {
            Some(subject) => PurgeScope::Subject { subject, features: self.features.as_ref() },
            None => PurgeScope::Namespace,
        }
    }
}
