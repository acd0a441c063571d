// SPDX-License-Identifier: BSD-3-Clause
//! Example features, and a `curl` line that records an event for any features.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use serde_json::{Value, json};
use velocity_features::{Aggregation, Feature};

pub(crate) const NAMESPACE: &str = "acme";
pub(crate) const FEATURES: &str = include_str!("../templates/acme.yaml");

/// One line for a POSIX shell.
pub(crate) fn curl_line(address: SocketAddr, key: &str, features: &[Feature]) -> String {
    let url = shell_word(&format!("http://{address}/v1/{NAMESPACE}/record"));
    let event = shell_word(&event(features).to_string());
    let headers = format!("-H 'X-API-Key: {key}' -H 'Content-Type: application/json'");
    format!(r"curl -sS -w '\n' {url} {headers} -d {event}")
}

/// An event that the first feature counts, as do the others of its subject type that agree with it.
fn event(features: &[Feature]) -> Value {
    let subject_type = features.first().map_or("card", |first| &first.subject);
    let mut dimensions = BTreeMap::new();
    let mut has_value = false;
    for feature in features.iter().filter(|feature| feature.subject == subject_type) {
        for (name, values) in &feature.filter {
            dimensions.entry(name).or_insert(values.first().map_or("", String::as_str));
        }
        for name in feature.from.iter().chain(&feature.per).chain(&feature.dimension) {
            dimensions.entry(name).or_insert(if name == "ip" { "203.0.113.7" } else { "example" });
        }
        has_value |= feature.aggregation == Aggregation::Sum;
    }
    let mut event = json!({ "subject": format!("{subject_type}:1234") });
    if !dimensions.is_empty() {
        event["dimensions"] = json!(dimensions);
    }
    if has_value {
        event["value"] = json!("14950");
    }
    event
}

/// The text as one word of a POSIX shell.
pub(crate) fn shell_word(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/:._-".contains(&byte)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
