// SPDX-License-Identifier: BSD-3-Clause
//! What a caller says, and the checks that need no definitions.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::amount::Amount;
use crate::rejection::Rejection;
use crate::settings::Limits;

/// An event's dimensions, as names and values. A dimension with an empty value is absent.
pub type Dimensions<'a> = SmallVec<[(Cow<'a, str>, Cow<'a, str>); 4]>;

/// Names of features, or spellings of windows.
pub type Names<'a> = Vec<Cow<'a, str>>;

/// Something that happened to a subject, or a query about one.
///
/// It has no `Debug`, so that personal data cannot reach a log by accident.
#[derive(Clone, Default)]
pub struct Event<'a> {
    /// The type and the value, split at the first colon: `card:1234`.
    pub subject: Cow<'a, str>,
    /// What `from`, `per`, `where` and distinct counts look at.
    pub dimensions: Dimensions<'a>,
    /// What sums add.
    pub value: Option<Amount>,
    /// Makes the event count once, however often it is sent. It belongs to the subject.
    pub idempotency_key: Option<Cow<'a, str>>,
    /// Narrows the answer to these features.
    pub features: Option<Names<'a>>,
    /// Narrows the answer to these windows.
    pub windows: Option<Names<'a>>,
    /// Narrows the write to these features.
    pub only: Option<Names<'a>>,
    /// Rejects the event if a feature of the answer lives on any other backend.
    pub backend: Option<Cow<'a, str>>,
}

impl<'a> Event<'a> {
    /// An event that has nothing but a subject.
    pub fn new(subject: impl Into<Cow<'a, str>>) -> Self {
        Self { subject: subject.into(), ..Self::default() }
    }

    /// Adds a dimension.
    #[must_use]
    pub fn with(mut self, name: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) -> Self {
        self.dimensions.push((name.into(), value.into()));
        self
    }

    /// Checks the event against the limits, and brings it into its one canonical form.
    pub(crate) fn facts(&self, limits: &Limits) -> Result<Facts<'_>, Rejection> {
        check_length("subject", &self.subject, limits)?;
        let subject = Subject::parse(&self.subject).ok_or_else(|| {
            Rejection::invalid("subject", "must be a type, a colon and a value, such as card:1234")
        })?;
        if let Some(key) = &self.idempotency_key {
            check_length("idempotencyKey", key, limits)?;
            if key.is_empty() {
                return Err(Rejection::invalid("idempotencyKey", "must not be empty"));
            }
        }
        for (field, names) in
            [("features", &self.features), ("windows", &self.windows), ("only", &self.only)]
        {
            let Some(names) = names else { continue };
            if names.len() > limits.max_features_per_event {
                return Err(Rejection::too_large(field, limits.max_features_per_event, "entries"));
            }
            names.iter().try_for_each(|name| check_length(field, name, limits))?;
        }
        Ok(Facts { subject, dimensions: self.present_dimensions(limits)?, value: self.value })
    }

    fn present_dimensions(&self, limits: &Limits) -> Result<Pairs<'_>, Rejection> {
        if self.dimensions.len() > limits.max_dimensions {
            return Err(Rejection::too_large("dimensions", limits.max_dimensions, "entries"));
        }
        let mut pairs = Pairs::new();
        for (name, value) in &self.dimensions {
            if name.len() > limits.max_text_bytes {
                let unit = "bytes in a name";
                return Err(Rejection::too_large("dimensions", limits.max_text_bytes, unit));
            }
            if value.len() > limits.max_text_bytes {
                let field = format!("dimensions.{name}");
                return Err(Rejection::too_large(field, limits.max_text_bytes, "bytes"));
            }
            pairs.push((name, value));
        }
        pairs.sort_unstable();
        if let Some(twins) = pairs.windows(2).find(|twins| twins[0].0 == twins[1].0) {
            return Err(Rejection::invalid(format!("dimensions.{}", twins[0].0), "is given twice"));
        }
        pairs.retain(|(_, value)| !value.is_empty());
        Ok(pairs)
    }
}

fn check_length(field: &str, text: &str, limits: &Limits) -> Result<(), Rejection> {
    if text.len() > limits.max_text_bytes {
        return Err(Rejection::too_large(field, limits.max_text_bytes, "bytes"));
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) kind: &'a str,
    pub(crate) value: &'a str,
}

impl<'a> Subject<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (kind, value) = text.split_once(':')?;
        (!kind.is_empty() && !value.is_empty()).then_some(Self { kind, value })
    }
}

type Pairs<'a> = SmallVec<[(&'a str, &'a str); 8]>;

/// The content of a valid event.
pub(crate) struct Facts<'a> {
    pub(crate) subject: Subject<'a>,
    /// Sorted by name. No two share a name, and no value is empty.
    pub(crate) dimensions: Pairs<'a>,
    pub(crate) value: Option<Amount>,
}

impl<'a> Facts<'a> {
    pub(crate) fn dimension(&self, name: &str) -> Option<&'a str> {
        let index = self.dimensions.binary_search_by_key(&name, |&(name, _)| name).ok()?;
        Some(self.dimensions[index].1)
    }
}
