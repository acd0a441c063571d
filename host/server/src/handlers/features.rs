// SPDX-License-Identifier: BSD-3-Clause
//! Reads and replaces a namespace's definitions.

use http::header::{ACCEPT, VARY};
use http::{HeaderMap, HeaderValue};
use hyper::body::Incoming;
use serde::Serialize;
use serde_json::json;
use velocity_document::{Source, quoted};
use velocity_engine::{Replacement, ReplacementOptions};

use super::Call;
use super::conditions::{expected_versions, items, not_modified, tagged};
use crate::problem::{Code, Problem};
use crate::reply::{self, Json, Response};
use crate::request;

pub(crate) async fn features(call: &Call<'_>) -> Result<Response, Problem> {
    let (namespace, headers) = (call.namespace, &call.head.headers);
    let Some(version) = request::parameter(&call.head.uri, "version") else {
        let set = namespace.loaded_features()?;
        return Ok(show(headers, set.version(), set.features()));
    };
    if let Some(set) = namespace.features_at(&version) {
        return Ok(show(headers, set.version(), set.features()));
    }
    match namespace.recorded_features(&version).await? {
        Some(file) => Ok(show(headers, &version, &file["features"])),
        None => {
            let detail = format!("this namespace has never had version {}", quoted(&version));
            Err(Problem::new(Code::UnknownVersion, detail).at("version"))
        }
    }
}

fn show(headers: &HeaderMap, version: &str, features: impl Serialize) -> Response {
    #[derive(Serialize)]
    struct File<Features> {
        features: Features,
    }
    let mut response = if let Some(unchanged) = not_modified(headers, version) {
        unchanged
    } else if quality(headers, "yaml") > quality(headers, "json") {
        let yaml = serde_saphyr::to_string(&File { features });
        reply::ok("application/yaml", yaml.expect("features have only text for keys").into_bytes())
    } else {
        Json::of(&json!({"version": version, "features": features})).into_response()
    };
    response.headers_mut().insert(VARY, HeaderValue::from_static("Accept"));
    tagged(response, version)
}

pub(crate) async fn replace_features(call: &Call<'_>, body: Incoming) -> Result<Response, Problem> {
    let options = ReplacementOptions {
        if_version: expected_versions(&call.head.headers),
        dry_run: request::flag(&call.head.uri, "dryRun")?,
    };
    let source = Source::new("body", call.read_unhurried(body).await?);
    let Replacement { version, previous, changes } =
        call.namespace.publish_features(call.key_name, &source, &options).await?;

    let afresh = changes.iter().filter(|change| change.starts_afresh());
    let reply = json!({
        "version": version,
        "previous": previous,
        "dryRun": options.dry_run,
        "startsAfresh": Vec::from_iter(afresh.map(|change| &change.feature)),
        "changes": changes,
    });
    Ok(tagged(Json::of(&reply).into_response(), if options.dry_run { &previous } else { &version }))
}

/// The highest `q` that `Accept` gives to a type with this ending, such as `text/x-yaml`.
fn quality(headers: &HeaderMap, format: &str) -> f32 {
    let qualities = items(headers, ACCEPT).filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let is_format = parts.next()?.to_ascii_lowercase().ends_with(format);
        is_format
            .then(|| parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0))
    });
    qualities.fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaml_is_chosen_only_when_it_is_preferred() {
        for (accept, is_yaml) in [
            ("*/*", false),
            ("application/yaml", true),
            ("text/x-YAML; charset=utf-8, */*", true),
            ("application/yaml, application/json", false),
            ("application/json;q=0.5, application/yaml", true),
            ("application/yaml;q=0", false),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]);
            assert_eq!(quality(&headers, "yaml") > quality(&headers, "json"), is_yaml, "{accept}");
        }
    }
}
