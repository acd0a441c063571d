// SPDX-License-Identifier: BSD-3-Clause
//! What callers get back, on each backend.

use serde_json::{Value, json};

use crate::harness::{Client, PATIENT, Setup};

fn on_each_backend(test: impl Fn(Client)) {
    Setup::on_each_backend(|setup| {
        let server = setup.start();
        test(server.client());
    });
}

fn instant_ms(text: &Value) -> i64 {
    text.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

#[test]
fn a_record_returns_its_features_and_a_query_the_same_without_status() {
    on_each_backend(|mut client| {
        let dimensions = json!({"ip": "\0*", "merchant": 7, "outcome": "NO"});
        let event = json!({"subject": "card:a:b", "dimensions": dimensions, "value": "14950", "timestamp": "2001-01-01T00:00:00Z"});
        let reply = client.record(&event);
        let count = &reply.json["features"]["card.count"];
        assert_eq!(
            [&count["status"], &count["windowType"], &count["readYourWrite"]],
            ["APPLIED", "SLIDING", "ATOMIC"]
        );
        let hour = &count["windows"]["1h"];
        assert_eq!(
            [&hour["exact"], &hour["partial"], &hour["end"]],
            [&json!(true), &json!(true), &count["asOf"]]
        );
        assert_eq!(instant_ms(&hour["end"]) - instant_ms(&hour["start"]), 3_600_000);
        assert_eq!(reply.json["features"]["card.declines"]["windows"]["30d"]["value"], "1");

        let query = client.post("/v1/acme/query", &event);
        assert_eq!(query.json["version"], reply.json["version"]);
        assert_eq!(
            ["card.count", "card.sum", "card.ips", "ip.count"].map(|name| query.value(name)),
            [1, 14950, 1, 1]
        );
        assert!(!query.text.contains("status"));

        let skipped = client.record(&json!({"subject": "card:a:b", "dimensions": {"ip": null}}));
        assert_eq!((skipped.status_of("card.sum"), skipped.value("card.sum")), ("SKIPPED", 14950));
        assert_eq!(
            skipped.json["features"]["card.declines"]["reason"],
            "dimension 'merchant' is absent"
        );
        assert_eq!(client.record(&json!({"subject": "device:1"})).json["features"], json!({}));

        let queries =
            json!({"queries": [{"subject": "ip:\0*"}, {"subject": "card:1", "features": ["new"]}]});
        let results = client.post("/v1/acme/query/batch", &queries).json["results"].take();
        assert_eq!(results[0]["features"]["ip.count"]["windows"]["1h"]["value"], "1");
        assert_eq!(results[1]["problem"]["code"], "UNKNOWN_FEATURE");
    });
}

#[test]
fn integers_are_exact_at_any_size() {
    on_each_backend(|mut client| {
        let mut sum = 0;
        for amount in [9_007_199_254_740_992, 1, 10i128.pow(28) - 1, 10i128.pow(28) - 1, -3] {
            sum += amount;
            let body = format!("\u{feff}{{\"subject\": \"card:1\", \"value\": {amount}}}");
            assert_eq!(
                client
                    .send("POST", "/v1/acme/record", &[PATIENT], body.as_bytes())
                    .value("card.sum"),
                sum
            );
        }
    });
}

#[test]
fn an_unknown_feature_fails_alone() {
    on_each_backend(|mut client| {
        let reply = client.record(&json!({"subject": "card:1", "features": ["card.count", "a\"b"], "only": ["card.count", "a\"b"]}));
        assert_eq!(
            (reply.status, reply.value("card.count"), reply.status_of("a\"b")),
            (200, 1, "FAILED")
        );
        assert_eq!(reply.json["features"]["a\"b"]["failure"]["code"], "UNKNOWN_FEATURE");
    });
}

#[test]
fn a_key_in_the_header_or_the_body_counts_once_and_conflicts_with_other_content() {
    on_each_backend(|mut client| {
        let event =
            |value| json!({"subject": "card:1", "value": value, "idempotencyKey": "pay-81"});
        let body = br#"{"subject": "card:1", "value": "5"}"#;
        let first =
            client.send("POST", "/v1/acme/record", &[PATIENT, ("Idempotency-Key", "pay-81")], body);
        assert_eq!(first.status_of("card.sum"), "APPLIED");
        let repeat = client.record(&event(5));
        assert_eq!((repeat.status_of("card.sum"), repeat.value("card.sum")), ("DUPLICATE", 5));

        let conflict = client.record(&event(6));
        assert_eq!(
            (conflict.problem(), conflict.status_of("card.sum")),
            ((409, "IDEMPOTENCY_CONFLICT"), "FAILED")
        );
        let batch = client.post("/v1/acme/record/batch", &json!({"events": [event(6)]}));
        assert_eq!((batch.status, &batch.json["results"][0]), (200, &conflict.as_batch_entry()));
        assert_eq!(client.count("card:1"), 1);
    });
}

#[test]
fn a_window_past_its_cap_fails_while_the_event_is_applied() {
    let server = Setup::memory().start();
    let mut client = server.client();
    let capabilities = client.get("/v1/acme/capabilities").json;
    let cap = capabilities["backends"]["hot"]["sliding.distinct-cap"].as_u64().unwrap();
    let event = |ip: u64| json!({"subject": "card:1", "dimensions": {"ip": ip}, "only": ["card.ips"], "features": []});
    for events in Vec::from_iter((0..cap).map(event)).chunks(1_000) {
        client.post("/v1/acme/record/batch", &json!({"events": events}));
    }
    let reply = client.record(&json!({"subject": "card:1", "dimensions": {"ip": "one more"}}));
    assert_eq!((reply.status, reply.status_of("card.ips")), (200, "APPLIED"));
    let window = &reply.json["features"]["card.ips"]["windows"]["1h"];
    assert_eq!(window["failure"]["code"], "CARDINALITY_CAP_EXCEEDED");
    assert_eq!(
        (&window["failure"]["atLeast"], window.get("value")),
        (&json!((cap + 1).to_string()), None)
    );
}
