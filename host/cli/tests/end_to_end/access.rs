//! Keys, roles and namespaces.

use serde_json::json;
use velocity_test_stores::RedisServer;

use crate::harness::{ADMIN_KEY, KEY, ROLES, Setup, key_with};

#[test]
fn every_route_refuses_a_missing_key_a_wrong_role_and_another_namespace() {
    let server = Setup::memory().start();
    let mut guarded = 0;
    for (method, path, operation) in server.openapi.operations() {
        let ask = |key: Option<&str>, namespace| {
            let mut client = server.client();
            client.key = key.map(Into::into);
            let body: &[u8] = if method == "GET" { b"" } else { br#"{"subject": "card:1"}"# };
            client.send(&method, &path.replace("{namespace}", namespace), &[], body)
        };
        if operation["security"] == json!([]) {
            assert!(!path.starts_with("/v1"), "{path} is public");
            assert_eq!(ask(None, "").status, 200, "{path}");
            continue;
        }
        guarded += 1;
        let role = operation["x-role"].as_str().unwrap();
        for key in [None, Some("no-such-key")] {
            let reply = ask(key, "acme");
            assert_eq!(reply.problem(), (401, "UNAUTHENTICATED"), "{path}");
            assert_eq!(reply.headers["www-authenticate"], "Bearer");
        }
        let is_allowed = |held: &str| held == role || (held, role) == ("gate", "gate-read");
        for other in ROLES.into_iter().filter(|other| !is_allowed(other)) {
            assert_eq!(ask(Some(&key_with(other)), "acme").problem(), (403, "FORBIDDEN"), "{path}");
        }
        for outside in ["beta", "ghost", "ACME", ""] {
            assert_eq!(ask(Some(&key_with(role)), outside).problem(), (403, "FORBIDDEN"), "{path}");
        }
        assert_eq!(ask(Some(ADMIN_KEY), "ghost").problem(), (404, "UNKNOWN_NAMESPACE"), "{path}");
        for held in ROLES.into_iter().filter(|held| is_allowed(held)) {
            let reply = ask(Some(&key_with(held)), "acme");
            assert!(![401, 403].contains(&reply.status), "{path}");
            assert!(reply.status != 404 || reply.problem().1 == "SESSION_NOT_FOUND", "{path}");
        }
    }
    assert!(guarded >= 6);
    assert_eq!(server.client().count("card:1"), 1, "only the one allowed record counted");
}

#[test]
fn a_bearer_token_is_a_key() {
    let server = Setup::memory().start();
    let mut client = server.client();
    client.key = None;
    let bearer = format!("Bearer {KEY}");
    assert_eq!(
        client.send("GET", "/v1/acme/features", &[("Authorization", &bearer)], b"").status,
        200
    );
}

#[test]
fn namespaces_share_neither_values_nor_idempotency_keys() {
    let redis = RedisServer::start();
    for setup in [Setup::memory(), Setup::redis(redis.port())] {
        let server = setup.start();
        let mut client = server.client();
        let event = |value| json!({"subject": "card:1", "dimensions": {"ip": "a"}, "value": value, "idempotencyKey": "k"});
        client.record(&event(5));
        let beta = client.post("/v1/beta/record", &event(7));
        assert_eq!(beta.status_of("card.count"), "APPLIED");
        assert_eq!(["card.count", "card.sum", "ip.count"].map(|name| beta.value(name)), [1, 7, 1]);
        assert_eq!(client.post("/v1/acme/query", &event(0)).value("card.sum"), 5);
    }
}
