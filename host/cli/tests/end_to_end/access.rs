// SPDX-License-Identifier: BSD-3-Clause
//! Keys, roles and namespaces.

use serde_json::{Value, json};

use crate::harness::{ADMIN_KEY, KEY, ROLES, Setup, key_with};

fn is_allowed(held: &str, operation: &Value) -> bool {
    operation["x-role"] == held || (held == "gate" && operation["x-role"] == "gate-read")
}

#[test]
fn every_route_refuses_a_missing_key_a_wrong_role_and_another_namespace() {
    let server = Setup::memory().start();
    let ask = |(method, path, operation): &(String, &str, &Value), key: Option<&str>, namespace| {
        let mut client = server.client();
        client.key = key.map(Into::into);
        // It would count as an event, and erase as a purge.
        let body: &[u8] = if method == "GET" { b"" } else { br#"{"subject": "card:1"}"# };
        client.send(method, &server.openapi.target(path, operation, namespace, None), &[], body)
    };
    let (public, guarded): (Vec<_>, Vec<_>) =
        server.openapi.operations().partition(|(.., operation)| operation["security"] == json!([]));
    let public_paths: Vec<_> = public.iter().map(|(_, path, _)| *path).collect();
    assert_eq!(public_paths, ["/docs", "/healthz", "/openapi.json", "/readyz"]);
    assert!(public.iter().all(|route| ask(route, None, "").status == 200));
    assert!(guarded.len() >= 12);

    for _ in 0..2 {
        server.client().record(&json!({"subject": "card:1"}));
    }
    for route @ (_, path, operation) in &guarded {
        for key in [None, Some("no-such-key")] {
            let reply = ask(route, key, "acme");
            assert_eq!(reply.problem(), (401, "UNAUTHENTICATED"), "{path}");
            assert_eq!(reply.headers["www-authenticate"], "Bearer");
        }
        let forbidden = |held, namespace| {
            let reply = ask(route, Some(&key_with(held)), namespace);
            assert_eq!(reply.problem(), (403, "FORBIDDEN"), "{path} as {held} in {namespace}");
        };
        for held in ROLES {
            if !is_allowed(held, operation) {
                forbidden(held, "acme");
                continue;
            }
            ["beta", "ghost", "ACME", ""].into_iter().for_each(|outside| forbidden(held, outside));
        }
        let reply = ask(route, Some(ADMIN_KEY), "ghost");
        assert_eq!(reply.problem(), (404, "UNKNOWN_NAMESPACE"), "{path}");
    }
    assert_eq!(server.client().count("card:1"), 2, "a refused request took effect");

    for route @ (_, path, operation) in &guarded {
        for held in ROLES.into_iter().filter(|held| is_allowed(held, operation)) {
            let reply = ask(route, Some(&key_with(held)), "acme");
            let refusals = ["UNAUTHENTICATED", "FORBIDDEN", "NOT_FOUND", "METHOD_NOT_ALLOWED"];
            assert!(!refusals.contains(&reply.problem().1), "{path} as {held}: {}", reply.text);
        }
    }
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
    Setup::on_each_backend(|setup| {
        let server = setup.start();
        let mut client = server.client();
        let event = |value| json!({"subject": "card:1", "dimensions": {"ip": "a"}, "value": value, "idempotencyKey": "k"});
        client.record(&event(5));
        let beta = client.post("/v1/beta/record", &event(7));
        assert_eq!(beta.status_of("card.count"), "APPLIED");
        assert_eq!(["card.count", "card.sum", "ip.count"].map(|name| beta.value(name)), [1, 7, 1]);
        assert_eq!(client.post("/v1/acme/query", &event(0)).value("card.sum"), 5);
    });
}
