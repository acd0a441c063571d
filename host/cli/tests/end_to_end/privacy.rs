// SPDX-License-Identifier: BSD-3-Clause
//! Personal data reaches neither the store nor the log, and hashes need their secret.

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::{KEY, Setup};

#[test]
fn neither_redis_nor_the_log_holds_anything_raw() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).start();
    let mut client = server.client();
    let [card, ip, merchant, key] = ["4111-personal", "203.0.113.7", "corner-shop", "payment-8151"];
    let mut event = json!({
        "subject": format!("card:{card}"),
        "dimensions": {"ip": ip, "merchant": merchant, "outcome": "declined"},
        "value": 5,
        "idempotencyKey": key,
    });
    let keys_before = redis.run::<u64>(&["DBSIZE"]);
    assert_eq!(client.record(&event).status_of("card.declines"), "APPLIED");
    assert!(redis.run::<u64>(&["DBSIZE"]) > keys_before);
    event["value"] = json!(6);
    assert_eq!(client.record(&event).status, 409);
    event["value"] = json!(card);
    assert_eq!(client.record(&event).status, 400);

    // "declined" is also in a `where`, and Redis keeps the history of the definitions.
    assert_eq!(server.admin().get("/v1/acme/audit").json["entries"][0]["action"], "features");
    let (dump, log) = (redis.dump(), server.log());
    for raw in [card, ip, merchant, key, "declined", Setup::SECRET, KEY] {
        assert!(!dump.windows(raw.len()).any(|bytes| bytes == raw.as_bytes()), "Redis holds {raw}");
        assert!(!log.contains(raw), "the log holds {raw}");
    }
}

#[test]
fn another_secret_refuses_to_serve_but_only_where_there_is_data() {
    let redis = RedisServer::start();
    let event = json!({"subject": "card:1"});
    let mut setup = Setup::redis(redis.port());
    let right = setup.start();
    right.client().record(&event);

    setup.config["secret"] = json!("another-secret-of-thirty-two-characters");
    let wrong = setup.start_unready();
    wait_until("the mismatch is found", || {
        wrong.client().get("/readyz").text.contains("another secret")
    });
    assert_eq!(wrong.client().get("/readyz").problem(), (503, "UNAVAILABLE"));
    for target in ["/v1/acme/record", "/v1/acme/query"] {
        let reply = wrong.client().post(target, &event);
        assert_eq!(reply.problem(), (503, "UNAVAILABLE"));
        assert!(reply.text.contains("another secret") && !reply.text.contains("windows"));
    }

    setup.config["namespaces"]["ghost"] = json!({"features": "features.yaml"});
    let mixed = setup.start_unready();
    wait_until("the new namespace is served", || {
        mixed.client().get("/readyz").json["status"] == "DEGRADED"
    });
    assert_eq!(mixed.client().post("/v1/ghost/record", &event).value("card.count"), 1);
    assert_eq!(mixed.client().record(&event).problem(), (503, "UNAVAILABLE"));
    assert_eq!(right.client().count("card:1"), 1);
}
