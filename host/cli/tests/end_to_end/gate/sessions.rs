// SPDX-License-Identifier: BSD-3-Clause
//! Writes, live reads and recoveries, as they look on the wire.

use velocity_test_stores::{RedisServer, wait_until};

use super::*;

#[test]
fn sessions_keep_each_other_out_and_say_who_is_in_the_way() {
    let (_postgres, server) = start();
    let client = &mut server.admin();
    assert_eq!(client.get(RESOURCE).problem(), (404, "RESOURCE_NOT_FOUND"));
    assert_eq!([(); 2].map(|()| client.create(json!({})).status), [201, 200]);
    assert_eq!(client.create(json!({"snapshots": true})).problem(), (409, "POLICY_CONFLICT"));
    assert_eq!(client.try_begin("reads", json!({})).problem(), (409, "NO_ACTIVE_VERSION"));

    let write = client.begin("writes");
    assert_eq!((text(&write, "version"), text(&write, "fencingToken")), ("1", "1"));
    let stale = json!({"sessionId": write["sessionId"], "fencingToken": "0"});
    assert_eq!(client.act(&stale, "complete", "").problem(), (412, "STALE_FENCING_TOKEN"));
    let renewed = client.act(&write, "renew", r#"{"leaseSeconds": 3600}"#).json;
    assert!(text(&renewed, "expiresAt") > text(&write, "expiresAt"));
    client.complete(&write);
    let ended = client.act(&write, "abort", "");
    assert_eq!(
        (ended.problem(), text(&ended.json, "state")),
        ((409, "SESSION_ENDED"), "COMPLETED")
    );

    let read = client.begin("reads");
    let refused = client.try_begin("writes", json!({"baseVersion": "1"}));
    assert_eq!(refused.problem(), (409, "READ_ACTIVE"));
    assert_eq!(refused.json["blockedBy"]["sessionId"], read["sessionId"]);
    assert_eq!(client.get(RESOURCE).json["sessions"][0]["blocks"], json!(["WRITE"]));
    for path in [RESOURCE, &path_of(&read, ""), "/v1/acme/gate/resources/"] {
        let shown = client.get(path).text;
        assert!(shown.contains(text(&read, "sessionId")) && !shown.contains("Token"), "{shown}");
    }
    assert_eq!(client.get("/v1/beta/gate/resources").json["resources"], json!([]));
    client.complete(&read);
    let refused = client.try_begin("writes", json!({"baseVersion": null}));
    assert_eq!(refused.problem(), (409, "BASE_MISMATCH"));
    assert_eq!(refused.json["activeVersion"], "1");
}

#[test]
fn an_expired_write_is_recovered_and_replies_and_tokens_outlive_restarts_and_purges() {
    let (mut postgres, server) = start();
    let client = &mut server.admin();
    client.create_at_version_one(json!({}));
    let begin = |client: &mut Client, owner: &str| {
        let body = json!({"owner": owner, "leaseSeconds": 1, "baseVersion": "1"}).to_string();
        let path = format!("{RESOURCE}/writes");
        client.send("POST", &path, &[("Idempotency-Key", "k")], body.as_bytes())
    };
    let first = begin(client, "etl");
    assert!(!first.headers.contains_key("idempotent-replayed"));
    wait_until("the lease has run out", || client.get(RESOURCE).json["recoveryRequired"] == true);

    drop(server);
    postgres.kill();
    postgres.restart();
    let server = setup(&postgres).start();
    let client = &mut server.admin();
    assert_eq!(client.post("/v1/acme/purge", &json!({"all": true})).status, 200);
    let again = begin(client, "etl");
    assert_eq!((again.status, &again.json), (201, &first.json));
    assert_eq!(again.headers["idempotent-replayed"], "true");
    assert_eq!(begin(client, "other").problem(), (409, "IDEMPOTENCY_CONFLICT"));
    assert_eq!(client.act(&first.json, "complete", "").json["state"], "EXPIRED");
    assert_eq!(client.try_begin("reads", json!({})).problem(), (409, "RECOVERY_REQUIRED"));

    let recovery = client.begin("recoveries");
    assert_eq!(recovery["fencingToken"], "3");
    assert_eq!(client.act(&recovery, "resolve", r#"{"resolution": "ACCEPT_WRITE"}"#).status, 200);
    assert_eq!(client.begin("reads")["version"], "2");
}

#[test]
fn a_malformed_request_names_its_field_and_changes_nothing() {
    let (_postgres, server) = start();
    let client = &mut server.admin();
    let contradictory = json!({
        "snapshots": true,
        "missingSnapshot": "REQUIRE_CURRENT",
        "writerDuringSnapshot": "INVALIDATE_SNAPSHOT",
    });
    for (policy, field) in [
        (contradictory, "writerDuringSnapshot"),
        (json!({"snapshot": true}), "snapshot"),
        (json!({"components": ["a"]}), "components"),
        (json!({"snapshots": true, "components": ["a/b"]}), "components"),
        (json!({"snapshots": true, "missingSnapshot": "SOMETIMES"}), "missingSnapshot"),
        (json!({"snapshots": true, "participants": ["http://127.0.0.1/"]}), "participants"),
    ] {
        let reply = client.create(policy);
        assert_eq!((reply.problem(), text(&reply.json, "field")), ((400, "VALIDATION"), field));
    }
    assert_eq!(client.create(json!({})).status, 201);
    for (body, field) in [
        (json!({"owner": "a", "leaseSeconds": 1}), "baseVersion"),
        (json!({"owner": "a", "leaseSeconds": 1, "baseVersion": "x"}), "baseVersion"),
        (json!({"owner": "a", "leaseSeconds": 0, "baseVersion": null}), "leaseSeconds"),
        (json!({"owner": "a", "leaseSeconds": 3601, "baseVersion": null}), "leaseSeconds"),
        (json!({"owner": "a\n", "leaseSeconds": 1, "baseVersion": null}), "owner"),
    ] {
        let reply = client.post(&format!("{RESOURCE}/writes"), &body);
        assert_eq!((reply.problem(), text(&reply.json, "field")), ((400, "VALIDATION"), field));
    }
    let write = client.begin("writes");
    assert_eq!(write["fencingToken"], "1");
    let tokenless = client.send("POST", &path_of(&write, "/complete"), &[], b"");
    assert_eq!(tokenless.json["field"], "X-Fencing-Token");
}

#[test]
fn a_server_whose_store_can_lose_writes_offers_no_gate() {
    let redis = RedisServer::start();
    for setup in [Setup::memory(), Setup::redis(redis.port())] {
        let server = setup.start();
        let reply = server.admin().send("PUT", RESOURCE, &[PATIENT], b"{}");
        assert_eq!(reply.problem(), (501, "NOT_OFFERED"));
    }
}
