//! The `namespaces` section.

use std::path::Path;

use velocity_document::{Source, Value};
use velocity_engine::{Limits, NamespaceSettings};
use velocity_features::Length;

use super::scalars;

const MAX_IDEMPOTENCY_RETENTION: Length = Length::Millis(366 * 86_400_000);
const MAX_COUNT: usize = 100_000;
const MAX_TEXT_BYTES: usize = 1 << 20;

pub(crate) struct Namespace {
    pub(crate) name: String,
    pub(crate) settings: NamespaceSettings,
    /// Absent while the namespace has no features.
    pub(crate) features: Option<Source>,
}

pub(super) fn read(
    section: &Value,
    defaults: NamespaceSettings,
    directory: &Path,
) -> Option<Vec<Namespace>> {
    let entries = section.entries()?;
    section.require(!entries.is_empty(), "name at least one namespace, such as 'acme: {}'")?;
    let read = |(name, value): &(&str, Value)| namespace(name, value, defaults, directory);
    Some(entries.iter().filter_map(read).collect())
}

fn namespace(
    name: &str,
    value: &Value,
    mut settings: NamespaceSettings,
    directory: &Path,
) -> Option<Namespace> {
    scalars::check_name(name, value);
    let fields =
        value.fields(&["features", "idempotencyRetention", "defaultDeadline", "limits"])?;
    fields.set("idempotencyRetention", &mut settings.idempotency_retention, |value| {
        scalars::duration(value, MAX_IDEMPOTENCY_RETENTION)
    });
    fields.set("defaultDeadline", &mut settings.default_deadline, scalars::deadline);
    fields.set("limits", &mut settings.limits, limits);
    let features = fields.optional("features", |value| {
        Source::open(&scalars::path(value, directory)?).map_err(|error| value.report(error)).ok()
    })?;
    Some(Namespace { name: name.to_owned(), settings, features })
}

fn limits(value: &Value) -> Option<Limits> {
    let fields = value.fields(&["batchEvents", "dimensions", "textBytes", "featuresPerEvent"])?;
    let count = |value: &Value| value.number(1..=MAX_COUNT);
    let mut limits = Limits::default();
    fields.set("batchEvents", &mut limits.max_batch_events, count);
    fields.set("dimensions", &mut limits.max_dimensions, count);
    fields.set("featuresPerEvent", &mut limits.max_features_per_event, count);
    fields.set("textBytes", &mut limits.max_text_bytes, |value| value.number(1..=MAX_TEXT_BYTES));
    Some(limits)
}
