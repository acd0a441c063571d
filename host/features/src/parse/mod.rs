// SPDX-License-Identifier: BSD-3-Clause
//! Reads a feature file. Each check runs as soon as the fields that it needs are sound, so one
//! mistake neither hides another nor causes one.

mod backend;
mod selection;
mod windows;

use std::collections::{BTreeMap, HashMap};

use velocity_document::{Fields, Value, all};
use velocity_sandbox::contract::Aggregation;
use velocity_sandbox::{Capabilities, WindowType};

use self::backend::Backend;
use crate::feature::Feature;
use crate::identity;
use crate::keyword::Keyword;
use crate::length::Length;

const MAX_FEATURES: usize = 2_000;
const FIELDS: &[&str] = &[
    "name",
    "subject",
    "from",
    "per",
    "where",
    "aggregation",
    "dimension",
    "windowType",
    "windows",
    "bucket",
    "timezone",
    "distinctThreshold",
    "backend",
];

/// Each backend by name, with what it declares if it has opened.
type Known<'a> = BTreeMap<&'a str, Option<&'a Capabilities>>;

pub(crate) fn features(
    root: &Value,
    backends: &Known,
    allowed_windows: Option<&[Length]>,
) -> Option<Vec<Feature>> {
    root.require(root.is_mapping(), "a feature file begins with 'features:', and a list below it")?;
    // The API's JSON names its version. That follows from the features, so it is passed over.
    let file = root.fields(&["features", "version"])?;
    let list = file.required("features")?;
    let entries = at_most(MAX_FEATURES, "features", list, list.list()?)?;
    let mut lines_by_name = HashMap::new();
    all(entries.iter().map(|entry| {
        let fields = entry.fields(FIELDS)?;
        let name = fields.required("name").and_then(|name| unique_name(name, &mut lines_by_name));
        feature(name, &fields, backends, allowed_windows)
    }))
}

fn unique_name(value: &Value, lines_by_name: &mut HashMap<String, usize>) -> Option<String> {
    let name = selection::name(value)?;
    match lines_by_name.insert(name.clone(), value.site().line) {
        None => Some(name),
        Some(line) => value.reject(format!(
            "the feature on line {line} is also named {}; rename one, or give one all the windows",
            value.quoted()
        )),
    }
}

fn feature(
    name: Option<String>,
    fields: &Fields,
    backends: &Known,
    allowed_windows: Option<&[Length]>,
) -> Option<Feature> {
    let subject = fields.required("subject").and_then(selection::subject_type);
    let from = fields.optional("from", selection::name);
    let per = fields.or("per", Vec::new(), selection::per);
    let filter = fields.or("where", BTreeMap::new(), selection::filter);
    let aggregation = fields.required("aggregation").and_then(Aggregation::read);
    let window_type = fields.or("windowType", WindowType::Sliding, WindowType::read);
    let dimension = dimension(fields, aggregation);
    let distinct_threshold = distinct_threshold(fields, aggregation, window_type);
    let backend_name = backend::name(fields, backends);
    let backend = backend_name.as_deref().and_then(|name| Backend::new(name, backends));
    let timing = windows::read(fields, window_type, backend, allowed_windows);

    let (aggregation, window_type) = (aggregation?, window_type?);
    backend?.check_kind(fields.at("aggregation"), window_type, aggregation)?;
    let has_sketches = (window_type, aggregation) == (WindowType::Tumbling, Aggregation::Distinct);
    let exact_limit = if has_sketches { backend?.exact_limit(distinct_threshold?) } else { 0 };
    let timing = timing?;
    let mut feature = Feature {
        name: name?,
        subject: subject?,
        from: from?,
        per: per?,
        filter: filter?,
        aggregation,
        dimension: dimension?,
        window_type,
        windows: timing.windows,
        bucket: timing.bucket,
        timezone: timing.zone,
        distinct_threshold: distinct_threshold?,
        backend: backend_name?,
        exact_limit,
        definition: String::new(),
        series_id: [0; 16],
    };
    feature.definition = identity::definition(&feature);
    feature.series_id = identity::series_id(&feature);
    Some(feature)
}

fn dimension(fields: &Fields, aggregation: Option<Aggregation>) -> Option<Option<String>> {
    let dimension = fields.optional("dimension", selection::name)?;
    let at = fields.at("dimension");
    match (aggregation?, &dimension) {
        (Aggregation::Distinct, None) => {
            at.reject("a distinct feature needs 'dimension', which names what it counts")
        }
        (Aggregation::Count | Aggregation::Sum, Some(_)) => at.reject(
            "only a distinct feature has a dimension; remove it, or use 'per' for a value for each",
        ),
        _ => Some(dimension),
    }
}

fn distinct_threshold(
    fields: &Fields,
    aggregation: Option<Aggregation>,
    window_type: Option<WindowType>,
) -> Option<Option<u64>> {
    fields.optional("distinctThreshold", |value| {
        let threshold = value.number(0..=u64::MAX);
        value.require(
            aggregation? == Aggregation::Distinct,
            "only a distinct feature has a threshold; remove it",
        )?;
        value.require(
            window_type? == WindowType::Tumbling,
            "a sliding window is always exact, since a sketch cannot forget members; \
             remove the threshold, or set 'windowType: tumbling'",
        )?;
        threshold
    })
}

fn at_most<T>(limit: usize, what: &str, value: &Value, items: Vec<T>) -> Option<Vec<T>> {
    let message = format!("{} {what} are more than the limit of {limit}", items.len());
    value.require(items.len() <= limit, message).map(|()| items)
}
