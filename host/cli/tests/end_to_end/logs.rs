// SPDX-License-Identifier: BSD-3-Clause
//! Logs are structured, and hold nothing that a caller or a configuration confides.

use serde_json::{Value, json};
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::{ADMIN_KEY, Setup};

const MARK: &str = "confidential";

#[test]
fn nothing_confided_reaches_the_log_at_any_level() {
    let redis = RedisServer::with_config("user app on >right ~* +@all");
    let mut setup = Setup::memory();
    let url = format!("redis://app:{MARK}@127.0.0.1:{}", redis.port());
    setup.config["backends"]["locked"] = json!({"component": "redis", "url": url});
    setup.features += "  - {name: card.locked, subject: card, aggregation: count, windows: [1h], backend: locked}";
    let server = setup.start_unready();
    wait_until("the password is refused", || server.log().contains("unhealthy"));

    let subject = format!("card:{MARK}");
    let bodies = [
        json!({"subject": subject, "dimensions": {"ip": MARK}, "idempotencyKey": MARK}),
        json!({"subject": subject, "value": MARK}),
        json!({"subject": subject}),
        json!({"events": [{"subject": MARK}], MARK: MARK}),
    ];
    for (method, path, operation) in server.openapi.operations() {
        let target = server.openapi.target(path, operation, "acme", Some(MARK));
        for body in &bodies {
            server.admin().send(&method, &target, &[], body.to_string().as_bytes());
        }
        server.admin().send(&method, &format!("{target}?{MARK}={MARK}"), &[], b"");
        server.client_with(MARK).send(&method, &target, &[], b"");
    }
    server.admin().get(&format!("/v1/{MARK}/features"));

    let log = server.log();
    for secret in [MARK, ADMIN_KEY, Setup::SECRET] {
        assert_eq!(log.lines().find(|line| line.contains(secret)), None);
    }
    let whole_lines = log.rsplit_once('\n').unwrap().0.lines();
    let entries: Vec<Value> = whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        entries.iter().any(|entry| entry["route"] == "/record" && entry["code"] == "VALIDATION")
    );
}
