// SPDX-License-Identifier: BSD-3-Clause
//! The `namespaces` section.

use std::path::Path;

use velocity_document::{Source, Value, all};
use velocity_engine::{Limits, NamespaceSettings, Origin};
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
    pub(crate) origin: Origin,
}

pub(super) fn read(
    section: &Value,
    defaults: &NamespaceSettings,
    directory: &Path,
) -> Option<Vec<Namespace>> {
    let entries = section.entries()?;
    section.require(!entries.is_empty(), "name at least one namespace, such as 'acme: {}'")?;
    let read = |(name, value): &(&str, Value)| namespace(name, value, defaults.clone(), directory);
    Some(entries.iter().filter_map(read).collect())
}

fn namespace(
    name: &str,
    value: &Value,
    mut settings: NamespaceSettings,
    directory: &Path,
) -> Option<Namespace> {
    scalars::check_name(name, value);
    let fields = value.fields(&[
        "features",
        "idempotencyRetention",
        "importIdempotencyRetention",
        "defaultDeadline",
        "limits",
        "allowedWindows",
    ])?;
    let retention = |value: &Value| scalars::duration(value, MAX_IDEMPOTENCY_RETENTION);
    fields.set("idempotencyRetention", &mut settings.idempotency_retention, retention);
    fields.set("importIdempotencyRetention", &mut settings.import_idempotency_retention, retention);
    fields.set("defaultDeadline", &mut settings.default_deadline, scalars::deadline);
    fields.set("limits", &mut settings.limits, limits);
    settings.allowed_windows = fields.get("allowedWindows").and_then(windows);
    let file = fields.optional("features", |value| {
        let path = scalars::path(value, directory)?;
        Some((Source::open(&path).map_err(|error| value.report(error)).ok()?, path))
    })?;
    let (features, path) = file.unzip();
    let origin = path.map_or(Origin::Control, Origin::File);
    Some(Namespace { name: name.to_owned(), settings, features, origin })
}

fn windows(value: &Value) -> Option<Vec<Length>> {
    all(value.one_or_more()?.iter().map(Value::parse))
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
