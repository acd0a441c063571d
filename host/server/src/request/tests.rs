// SPDX-License-Identifier: BSD-3-Clause
//! Bodies, good and bad.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use velocity_engine::Limits;

use super::{parse_batch, parse_event, text_of};
use crate::problem::Problem;
use crate::reply::Json;

fn rendered(problem: &Problem) -> Value {
    let mut json = Json::default();
    problem.write(&mut json);
    serde_json::from_slice(&json.into_bytes()).unwrap()
}

fn refusal(body: &[u8]) -> Option<Value> {
    parse_event(&text_of(body), &Limits::default()).err().as_ref().map(rendered)
}

#[test]
fn scalars_keep_their_text_and_integers_their_value() {
    let body = "\u{feff} { \"subj\\u0065ct\": \"card:\\u0000*\", \"value\": -9007199254740993000001 , \"only\": null,
        \"timestamp\": 1e999, \"dimensions\": {\"a\": 1.50, \"b\": true, \"c\": null, \"d\": 1E400}}\r\n";
    let text = text_of(body.as_bytes());
    let event = parse_event(&text, &Limits::default()).unwrap();
    assert_eq!(event.subject, "card:\0*");
    assert_eq!(event.value.map(i128::from), Some(-9_007_199_254_740_993_000_001));
    assert!(event.only.is_none());
    assert_eq!(
        Vec::from_iter(event.dimensions.iter().map(|(_, value)| value)),
        ["1.50", "true", "", "1E400"]
    );
}

#[test]
fn each_mistake_names_its_field() {
    let cases: &[(&[u8], &str, &str)] = &[
        (b"", "body", "JSON object"),
        (b"[]", "body", "JSON object"),
        (br#"{"subject": "a:1"} x"#, "body", "line 1 column 20"),
        (br#"{"subject": "a:1",}"#, "body", "not valid JSON"),
        (b"{\"subject\": \"a:\n\"}", "body", "not valid JSON"),
        (b"{}", "subject", "required"),
        (br#"{"subject": null}"#, "subject", "required"),
        (br#"{"subject": 1}"#, "subject", "string"),
        (br#"{"subject": null, "subject": "a:1"}"#, "subject", "twice"),
        (br#"{"idempotency_key": "k"}"#, "idempotency_key", "'idempotencyKey'"),
        (br#"{"value": 149.5}"#, "value", "cents"),
        (br#"{"value": true}"#, "value", "integer"),
        (br#"{"value": 10000000000000000000000000000}"#, "value", "28 digits"),
        (br#"{"dimensions": ["ip"]}"#, "dimensions", "object"),
        (br#"{"dimensions": {"ip": {}}}"#, "dimensions.ip", "object"),
        (br#"{"dimensions": {"ip": "\ud800"}}"#, "dimensions.ip", "surrogate"),
        (b"{\"dimensions\": {\"ip\": \"caf\xe9\"}}", "dimensions.ip", "UTF-8"),
        (b"{\"subject\": \"a:\\\xff\"}", "subject", "UTF-8"),
        (b"{\"subject\": \"a:\\ud83d\xff\"}", "subject", "UTF-8"),
        (br#"{"features": "a"}"#, "features", "array"),
        (br#"{"windows": ["1m", 60]}"#, "windows[1]", "string"),
    ];
    for (body, field, words) in cases {
        let problem = refusal(body).unwrap_or_else(|| panic!("{} passed", body.escape_ascii()));
        assert_eq!((&problem["code"], &problem["field"]), (&json!("VALIDATION"), &json!(field)));
        assert!(problem["detail"].as_str().unwrap().contains(words), "{problem}");
    }
}

#[test]
fn deep_nesting_uses_no_stack() {
    let body = format!(r#"{{"timestamp": {}{}}}"#, "[".repeat(500_000), "]".repeat(500_000));
    assert_eq!(refusal(body.as_bytes()).unwrap()["field"], "timestamp");
}

#[test]
fn a_bad_entry_spoils_only_itself() {
    let body = b"{\"events\": [{\"subject\": \"a:\xff\"}, 7, {\"subject\": \"a:1\"}, {\"x\": 1, \"y\": []}]}";
    let text = text_of(body);
    let entries = parse_batch(&text, "events", &Limits::default()).unwrap();
    let fields = entries
        .iter()
        .map(|entry| entry.as_ref().err().map(|problem| rendered(problem)["field"].take()));
    assert_eq!(json!(Vec::from_iter(fields)), json!(["subject", "entry", null, "x"]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_a_value(subject: String, name: String, value: String) {
        let body = json!({"subject": subject, "dimensions": {&name: value}}).to_string();
        let event = parse_event(&body, &Limits::default()).unwrap();
        assert_eq!(event.subject, subject);
        assert_eq!(event.dimensions[..], [(name.into(), value.into())]);
    }

    #[test]
    fn a_damaged_body_passes_only_if_it_is_still_json(at in 0..88usize, byte: u8) {
        let mut body = *br#"{"subject":"a:\u00e9\\","dimensions":{"k":"v\n"},"only":["f"],"timestamp":"t","value":12}"#;
        body[at] = byte;
        assert!(refusal(&body).is_some() || serde_json::from_slice::<Value>(&body).is_ok());
    }
}
