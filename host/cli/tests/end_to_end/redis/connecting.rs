// SPDX-License-Identifier: BSD-3-Clause
//! Users, passwords, database numbers and TLS.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use velocity_test_stores::{Certificates, Port, RedisServer, wait_until};

use super::card;
use crate::harness::Setup;

fn setup(backend: Value) -> Setup {
    let mut setup = Setup::redis(0);
    setup.config["backends"]["hot"] = backend;
    setup.config["backends"]["hot"]["component"] = json!("redis");
    setup
}

fn assert_refused(backend: Value, cause: &str) {
    let server = setup(backend).start_unready();
    wait_until("the refusal names its cause", || {
        let reply = server.client().record(&card(1));
        assert_eq!(reply.status_of("card.count"), "FAILED");
        reply.text.contains(cause)
    });
}

/// The rule that the manual gives, for the user `velocity`.
fn documented_acl_rule() -> &'static str {
    let page = include_str!("../../../../../docs/backends/redis.md");
    page.lines().find_map(|line| line.strip_prefix("ACL SETUSER ")).unwrap()
}

#[test]
fn a_user_with_the_documented_rights_counts_in_its_own_database() {
    let redis = RedisServer::with_config(&format!("user {}", documented_acl_rule()));
    redis.run::<()>(&["ACL", "SETUSER", "velocity", "resetpass", ">p@ss/word"]);
    let url = |password| format!("redis://velocity:{password}@127.0.0.1:{}/5", redis.port());
    let server = setup(json!({"url": url("p%40ss%2Fword")})).start();
    let event = json!({"subject": "card:1", "dimensions": {"ip": "a"}, "value": 1});
    let batch = server.client().post("/v1/acme/record/batch", &json!({"events": vec![event; 500]}));
    assert_eq!((batch.status, server.client().count("card:1")), (200, 500));
    assert_eq!(server.admin().post("/v1/acme/purge", &card(1)).status, 200);
    assert_eq!(server.client().count("card:1"), 0);
    assert!(redis.info::<String>("db5").is_some() && redis.info::<String>("db0").is_none());
    assert_eq!(redis.run::<Vec<String>>(&["ACL", "LOG"]), [""; 0]);
    assert!(!server.log().contains("p@ss") && !server.log().contains("p%40ss"));

    assert_refused(json!({"url": url("wrong")}), "WRONGPASS");
}

#[test]
fn a_password_rotates_in_its_file() {
    let redis = RedisServer::with_config("user velocity on >first ~* +@all");
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, "first\n").unwrap();
    let url = format!("redis://velocity@127.0.0.1:{}", redis.port());
    let server = setup(json!({"url": url, "secrets": {"password": {"file": file.path()}}})).start();
    server.client().record(&card(1));

    fs::write(&file, "second\n").unwrap();
    redis.run::<()>(&["ACL", "SETUSER", "velocity", "resetpass", ">second"]);
    assert!(redis.run::<u32>(&["CLIENT", "KILL", "USER", "velocity"]) > 0);
    assert_eq!(super::eventual_answer(&server, &card(1)).value("card.count"), 1);
}

#[test]
fn tls_verifies_the_authority_and_the_name() {
    let (certificates, port) = (Certificates::for_host("localhost"), Port::reserve());
    let (certificate, key) = (certificates.certificate(), certificates.key());
    let _redis = RedisServer::with_config(&format!(
        "tls-port {port}\ntls-auth-clients no\ntls-cert-file {certificate:?}\ntls-key-file {key:?}"
    ));
    let backend = |host, trusted: &Certificates| json!({"url": format!("rediss://{host}:{port}"), "caFile": trusted.authority()});
    let server = setup(backend("localhost", &certificates)).start();
    assert_eq!(server.client().record(&card(1)).value("card.count"), 1);

    assert_refused(backend("localhost", &Certificates::for_host("localhost")), "certificate");
    assert_refused(backend("127.0.0.1", &certificates), "not valid for name");
}
