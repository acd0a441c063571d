// SPDX-License-Identifier: BSD-3-Clause
//! Erasure.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use velocity_test_stores::{RedisServer, wait_until};

use super::{counter, feature, payment};
use crate::harness::Setup;

#[test]
fn a_subject_goes_from_every_backend_with_its_keys_and_leaves_the_others() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().start();
    let mut admin = server.admin();
    let mut event = payment("1", "a", 5);
    event["idempotencyKey"] = json!("k");
    admin.record(&event);
    admin.record(&payment("2", "a", 5));
    admin.post("/v1/beta/record", &event);

    let purged = admin.purge(json!({"subject": "card:1"})).json;
    assert_eq!(purged["verified"], true);
    for backend in ["hot", "ram"] {
        assert_ne!(purged["backends"][backend]["erased"], 0, "{purged}");
    }
    let asked = admin.post("/v1/acme/query", &event);
    for name in ["card.count", "card.sum", "card.ips", "card.local"] {
        assert_eq!(asked.value(name), 0, "{name}");
    }
    assert_eq!(asked.window("card.declines", "30d")["value"], "0");
    assert_eq!((admin.count("card:2"), asked.value("ip.count")), (1, 2));
    assert_eq!(admin.post("/v1/beta/query", &event).value("card.count"), 1);
    assert_eq!(admin.record(&event).status_of("card.count"), "APPLIED");

    assert_eq!(admin.purge(json!({"all": true})).status, 200);
    let asked = admin.post("/v1/acme/query", &payment("2", "a", 5));
    assert_eq!(["card.count", "ip.count", "card.local"].map(|name| asked.value(name)), [0; 3]);
    assert_eq!(admin.post("/v1/beta/query", &event).value("card.count"), 1);
    assert_eq!(admin.audited("action=purge").len(), 2);
}

#[test]
fn removed_and_redefined_features_are_erased_too() {
    Setup::on_each_backend(|setup| {
        let server = setup.managed().start();
        let mut admin = server.admin();
        let ips =
            feature("ips", json!({"aggregation": "distinct", "dimension": "ip", "windows": "30d"}));
        let first = [counter("kept"), counter("removed"), counter("redefined"), ips];
        admin.publish(&first);
        for card in ["whole", "named", "spared"] {
            admin.record(&payment(card, "a", 1));
        }
        admin.publish(&[counter("kept"), feature("redefined", json!({"aggregation": "sum"}))]);

        let before = Timestamp::now();
        let purged = admin.purge(json!({"subject": "card:whole"})).json;
        let expiry: Timestamp = purged["hashesExpireBy"].as_str().unwrap().parse().unwrap();
        let month = SignedDuration::from_hours(30 * 24);
        let earliest = before + month - SignedDuration::from_millis(1);
        assert!((earliest..=Timestamp::now() + month).contains(&expiry), "{purged}");
        let named = json!({"subject": "card:named", "features": ["removed", "redefined"]});
        assert_eq!(admin.purge(named).status, 200);

        admin.publish(&first);
        for (card, expected) in [("whole", [0, 0, 0]), ("named", [1, 0, 0]), ("spared", [1, 1, 1])]
        {
            let asked = admin.ask(&format!("card:{card}"));
            assert_eq!(["kept", "removed", "redefined"].map(|name| asked.value(name)), expected);
        }
    });
}

#[test]
fn a_doubtful_request_erases_nothing() {
    let server = Setup::memory().start();
    let mut admin = server.admin();
    admin.record(&payment("1", "a", 1));
    assert_eq!(admin.upload("purge", "").problem(), (400, "VALIDATION"));
    for body in [
        json!({}),
        Value::Null,
        json!({"all": false}),
        json!({"all": "true"}),
        json!({"subject": null}),
        json!({"subject": "card"}),
        json!({"subject": "card:1", "all": true}),
        json!({"subject": "card:1", "features": []}),
        json!({"subject": "card:1", "feature": ["card.sum"]}),
        json!({"all": true, "features": ["card.sum"]}),
    ] {
        assert_eq!(admin.purge(body.clone()).problem(), (400, "VALIDATION"), "{body}");
    }
    let misspelt = json!({"subject": "card:1", "features": ["card.count", "card.summ"]});
    assert_eq!(admin.purge(misspelt).problem(), (422, "UNKNOWN_FEATURE"));
    assert_eq!(admin.purge(json!({"subject": "card:*"})).json["backends"]["hot"]["erased"], 0);
    assert_eq!(admin.count("card:1"), 1);
}

#[test]
fn erasure_is_not_claimed_for_a_store_that_is_down_or_under_another_secret() {
    let mut redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port()).with_memory_beside();
    setup.config["control"] = json!("ram");
    let server = setup.start();
    let mut admin = server.admin();
    admin.record(&payment("1", "a", 1));

    setup.config["secret"] = json!("another-secret-of-thirty-two-characters");
    let stranger = setup.start_unready();
    wait_until("the mismatch is found", || {
        stranger.client().get("/readyz").text.contains("secret")
    });
    let refused = stranger.admin().purge(json!({"subject": "card:1"}));
    assert_eq!(refused.problem(), (503, "UNAVAILABLE"));

    redis.stop();
    assert_eq!(admin.purge(json!({"subject": "card:1"})).problem(), (503, "UNAVAILABLE"));
    assert_eq!(admin.audited("action=purge")[0]["outcome"], "FAILED");
    assert_eq!(admin.ask("card:1").value("card.local"), 0, "the other backend was purged");
}
