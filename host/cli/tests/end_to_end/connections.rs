// SPDX-License-Identifier: BSD-3-Clause
//! Slow clients, and too many clients.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{ADMIN_KEY, Setup};

const EVENT: &[u8] = br#"{"subject": "card:1"}"#;

#[test]
fn slow_headers_are_cut_off_which_frees_their_place() {
    let mut setup = Setup::memory();
    setup.config["http"] = json!({"headerTimeout": "2s", "idleTimeout": "2s", "connections": 1});
    let server = setup.start();

    let started = Instant::now();
    let mut slow = server.client();
    slow.write(b"POST /v1/acme/record HTTP/1.1\r\nHost: te");
    let mut next = server.client();
    assert_eq!(next.get("/healthz").status, 200);
    assert!(started.elapsed() >= Duration::from_secs(2), "there was room for a second connection");
    slow.expect_close();

    next.write(b"GET /healthz HTTP/1.1\r\nHost: te");
    next.expect_close();
}

#[test]
fn a_slow_body_ends_at_the_deadline_and_writes_nothing() {
    let server = Setup::memory().start();
    let mut client = server.client();
    client.write_head(
        "POST",
        "/v1/acme/record",
        &[("X-Deadline-Ms", "100"), ("Content-Length", "100")],
    );
    client.write(EVENT);
    assert_eq!(client.read().problem(), (504, "DEADLINE_EXCEEDED"));
    client.expect_close();
    assert_eq!(server.client().count("card:1"), 0);
}

#[test]
fn an_upload_that_pauses_is_cut_off() {
    let mut setup = Setup::memory();
    setup.config["http"] = json!({"uploadTimeout": "200ms"});
    let server = setup.start();
    let mut client = server.admin();
    client.write_head("POST", "/v1/acme/import", &[("Content-Length", "100")]);
    client.write(b"{");
    assert_eq!(client.read().problem(), (504, "DEADLINE_EXCEEDED"));
    client.expect_close();
}

#[test]
fn a_stream_is_refused_to_a_client_that_could_not_tell_if_it_was_cut() {
    let server = Setup::memory().start();
    let mut client = server.client();
    client.write(
        format!("GET /v1/acme/export HTTP/1.0\r\nX-API-Key: {ADMIN_KEY}\r\n\r\n").as_bytes(),
    );
    let reply = client.read();
    assert_eq!(reply.problem(), (400, "VALIDATION"));
    assert!(reply.text.contains("HTTP/1.1"));
}
