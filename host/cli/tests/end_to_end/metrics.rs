// SPDX-License-Identifier: BSD-3-Clause
//! What Prometheus is told.

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::Setup;

#[test]
fn requests_results_and_fan_out_are_counted() {
    let server = Setup::memory().start();
    let mut client = server.client();
    let event = json!({"subject": "card:1", "dimensions": {"ip": "a"}, "idempotencyKey": "k"});
    client.record(&event);
    client.post("/v1/acme/record/batch", &json!({"events": [event, {"subject": "user:1"}]}));
    client.record(&json!({}));
    server.client_with("no-such-key").record(&event);
    assert_eq!(client.get("/metrics").status, 404);

    let metrics = server.metrics();
    let record = r#"namespace="acme",method="POST",route="/record""#;
    for (series, expected) in [
        (&*format!(r#"requests_total{{{record},code="OK"}}"#), 1),
        (&format!(r#"requests_total{{{record},code="VALIDATION"}}"#), 1),
        (&format!("request_duration_seconds_count{{{record}}}"), 2),
        (r#"refusals_total{code="UNAUTHENTICATED"}"#, 1),
        (r#"fan_out_count{namespace="acme"}"#, 3),
        (r#"fan_out_sum{namespace="acme"}"#, 10),
        (r#"fan_out_bucket{le="4.0",namespace="acme"}"#, 1),
        (r#"fan_out_bucket{le="8.0",namespace="acme"}"#, 3),
        (r#"fan_out_count{namespace="beta"}"#, 0),
        (r#"results_total{namespace="acme",status="APPLIED"}"#, 3),
        (r#"results_total{namespace="acme",status="DUPLICATE"}"#, 3),
        (r#"results_total{namespace="acme",status="SKIPPED"}"#, 4),
    ] {
        assert_eq!(metrics.value(series), f64::from(expected), "{series}");
    }
    let manual = include_str!("../../../../docs/operations.md");
    for series in metrics.0.keys() {
        let name = series.split('{').next().unwrap();
        let of_histogram = |suffix| name.strip_suffix(suffix);
        let name = ["_bucket", "_sum", "_count"].into_iter().find_map(of_histogram).unwrap_or(name);
        assert!(manual.contains(&format!("| `{name}` |")), "{name} is not documented");
    }
    drop(client);
    wait_until("no connection is counted", || server.metrics().value("connections") == 0.0);
}

#[test]
fn nothing_that_a_caller_sends_becomes_a_label() {
    let server = Setup::memory().start();
    let send = |text: &str| {
        let event = json!({"subject": format!("{text}:1"), "features": [text]});
        for target in [format!("/v1/{text}/record"), format!("/v1/acme/{text}"), format!("/{text}")]
        {
            server.admin().post(&target, &event);
        }
        server.client().record(&event);
        server.client().record(&json!({text: 1}));
        server.metrics().0.into_keys().collect::<Vec<_>>()
    };
    assert_eq!(send("first"), send("second"));
}

#[test]
fn a_dead_backend_shows_until_it_is_back() {
    let mut redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().start();
    let up = |backend| {
        server.metrics().value(&format!(r#"backend_up{{namespace="acme",backend="{backend}"}}"#))
    };
    redis.stop();
    wait_until("it is shown as down", || up("hot") == 0.0);
    assert_eq!(up("ram"), 1.0);
    server.client().record(&json!({"subject": "card:1", "only": ["card.count", "card.local"]}));
    let failures = r#"backend_failures_total{namespace="acme",backend="hot",code="UNAVAILABLE"}"#;
    assert!(server.metrics().value(failures) >= 1.0);
    redis.restart();
    wait_until("it is shown as up", || up("hot") == 1.0);
}
