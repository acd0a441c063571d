//! Slow clients, and too many clients.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::Setup;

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
