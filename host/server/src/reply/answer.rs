// SPDX-License-Identifier: BSD-3-Clause
//! An engine's answer, as JSON.

use velocity_engine::{Answer, FeatureAnswer, Mode, Outcome, Values, WindowFailure, WindowValue};
use velocity_sandbox::ReadYourWrite;

use super::fragments::FeatureFragments;
use super::{FragmentCache, Json};
use crate::problem::Code;

/// Room for a usual answer, so that its buffer need not grow.
pub(crate) fn size_hint(answer: &Answer) -> usize {
    const BYTES_PER_FEATURE: usize = 576;
    (answer.matched() * BYTES_PER_FEATURE).max(64)
}

/// Writes the members `version` and `features`, with no braces around them, and shows each feature
/// to `observe`.
pub(crate) fn write_answer(
    json: &mut Json,
    answer: &Answer,
    mode: Mode,
    fragments: &FragmentCache,
    mut observe: impl FnMut(&FeatureAnswer<'_>),
) {
    let fragments = fragments.get(answer.feature_set());
    json.append(&fragments.opening);
    for feature in answer.features() {
        observe(&feature);
        write_feature(json, &feature, mode, &fragments.features[feature.index]);
    }
    for name in answer.unknown_features() {
        json.string(name).raw(if mode == Mode::Record { r#":{"status":"FAILED","# } else { ":{" });
        let detail = "this version of the definitions has no such feature";
        open_failure(json, Code::UnknownFeature.name(), detail).raw("}},");
    }
    json.close("}");
}

fn write_feature(
    json: &mut Json,
    feature: &FeatureAnswer<'_>,
    mode: Mode,
    fragments: &FeatureFragments,
) {
    json.append(&fragments.opening);
    if mode == Mode::Record {
        json.raw(match feature.outcome {
            Outcome::Applied(_) => r#""status":"APPLIED","#,
            Outcome::Duplicate(_) => r#""status":"DUPLICATE","#,
            Outcome::Skipped(..) => r#""status":"SKIPPED","#,
            Outcome::Failed(_) => r#""status":"FAILED","#,
            Outcome::Unknown(_) => r#""status":"UNKNOWN","#,
            Outcome::Read(_) => "",
        });
    }
    json.append(&fragments.definition);
    if let Outcome::Skipped(reason, _) = &feature.outcome {
        json.raw(r#","reason":"#).string(&reason.to_string());
    }
    if let Some(failure) = feature.outcome.failure() {
        open_failure(json.raw(","), Code::from(failure.code).name(), &failure.detail).raw("}");
    }
    if let Some(values) = feature.outcome.values() {
        write_values(json, values, fragments);
    }
    json.raw("},");
}

fn write_values(json: &mut Json, values: &Values<'_>, fragments: &FeatureFragments) {
    if values.key_ignored {
        json.raw(r#","idempotent":false"#);
    }
    json.raw(match values.read_your_write {
        ReadYourWrite::Atomic => r#","readYourWrite":"ATOMIC","asOf":""#,
        ReadYourWrite::Snapshot => r#","readYourWrite":"SNAPSHOT","asOf":""#,
        ReadYourWrite::BestEffort => r#","readYourWrite":"BEST_EFFORT","asOf":""#,
    });
    json.timestamp(values.as_of_ms).raw(r#"","windows":{"#);
    for window in values.windows() {
        write_window(json.append(&fragments.windows[window.index]), &window);
    }
    json.close("}");
}

fn write_window(json: &mut Json, window: &WindowValue) {
    match window.value {
        Ok(number) => json.raw(r#""value":""#).integer(number).raw("\""),
        Err(failure) => write_window_failure(json, failure),
    };
    if window.seeded {
        json.raw(r#","seeded":true"#);
    }
    json.raw(match (window.exact, window.partial) {
        (true, false) => r#","exact":true,"partial":false,"start":""#,
        (true, true) => r#","exact":true,"partial":true,"start":""#,
        (false, false) => r#","exact":false,"partial":false,"start":""#,
        (false, true) => r#","exact":false,"partial":true,"start":""#,
    });
    json.timestamp(window.start_ms).raw(r#"","end":""#).timestamp(window.end_ms).raw(r#""},"#);
}

#[cold]
fn write_window_failure(json: &mut Json, failure: WindowFailure) -> &mut Json {
    let detail = failure.to_string();
    match failure {
        WindowFailure::Overflow => open_failure(json, "OVERFLOW", &detail).raw("}"),
        WindowFailure::CardinalityCapExceeded { at_least } => {
            open_failure(json, "CARDINALITY_CAP_EXCEEDED", &detail);
            json.raw(r#","atLeast":""#).integer(at_least).raw(r#""}"#)
        }
    }
}

#[cold]
fn open_failure<'a>(json: &'a mut Json, code: &str, detail: &str) -> &'a mut Json {
    json.raw(r#""failure":{"code":"#).string(code).raw(r#","detail":"#).string(detail)
}
