//! What callers can learn about the API, the backends and the definitions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use http::header::{ACCEPT, ETAG, IF_NONE_MATCH, VARY};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use serde_json::{Value, json};
use velocity_document::quoted;
use velocity_engine::Engine;
use velocity_features::FeatureSet;

use super::Call;
use crate::problem::{Code, Problem};
use crate::reply::{self, Json, Response};
use crate::request;

static OPEN_API: LazyLock<Value> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../openapi.yaml")).expect("a test reads the same file")
});

pub(crate) fn open_api() -> Response {
    Json::of(&*OPEN_API).into_response()
}

pub(crate) fn capabilities(engine: &Engine) -> Response {
    let backends = engine.backends();
    let listed =
        backends.iter().map(|(name, declared)| (name, BTreeMap::from_iter(declared.iter())));
    Json::of(&json!({"backends": BTreeMap::from_iter(listed)})).into_response()
}

pub(crate) fn features(call: &Call<'_>) -> Result<Response, Problem> {
    let set = match request::parameter(&call.head.uri, "version") {
        None => call.namespace.features(),
        Some(version) => call.namespace.features_at(&version).ok_or_else(|| {
            let detail = format!("this replica has not held version {}", quoted(&version));
            Problem::new(Code::UnknownVersion, detail).at("version")
        })?,
    };
    let headers = &call.head.headers;
    let tag = format!("\"{}\"", set.version());
    let mut response = if items(headers, IF_NONE_MATCH)
        .any(|held| held.trim_start_matches("W/") == tag || held == "*")
    {
        let mut response = Response::default();
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        response
    } else if quality(headers, "yaml") > quality(headers, "json") {
        reply::ok("application/yaml", to_yaml(&set).into_bytes())
    } else {
        Json::of(&json!({"version": set.version(), "features": set.features()})).into_response()
    };
    response.headers_mut().insert(ETAG, tag.try_into().expect("a version is hexadecimal"));
    response.headers_mut().insert(VARY, HeaderValue::from_static("Accept"));
    Ok(response)
}

fn to_yaml(set: &FeatureSet) -> String {
    serde_saphyr::to_string(set).expect("a feature set has only text for keys")
}

/// The entries of a header that holds a list.
fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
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
    use std::collections::BTreeSet;

    use super::*;
    use crate::routes::{NAMESPACED, PUBLIC};

    #[test]
    fn the_document_lists_exactly_the_routes_with_their_roles() {
        let mut documented = BTreeSet::new();
        for (path, item) in OPEN_API["paths"].as_object().unwrap() {
            for (method, operation) in item.as_object().unwrap() {
                let role = operation["x-role"].as_str();
                documented.insert((method.to_uppercase(), path.clone(), role));
            }
        }
        let public =
            PUBLIC.iter().map(|route| (route.method.to_string(), route.path.to_owned(), None));
        let namespaced = NAMESPACED.iter().map(|route| {
            let path = format!("/v1/{{namespace}}{}", route.path);
            (route.method.to_string(), path, Some(route.handler.0.name()))
        });
        assert_eq!(documented, public.chain(namespaced).collect());
    }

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
