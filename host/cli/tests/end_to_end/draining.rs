// SPDX-License-Identifier: BSD-3-Clause
//! The end of a server.

use std::net::TcpStream;

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::{Client, PATIENT, Server, Setup};

const EVENT: &[u8] = br#"{"subject": "card:1"}"#;

/// A record that the server has begun, and whose body it waits for.
fn under_way(server: &Server) -> Client {
    let mut client = server.client();
    let length = EVENT.len().to_string();
    let headers = [PATIENT, ("Expect", "100-continue"), ("Content-Length", &length)];
    client.write_head("POST", "/v1/acme/record", &headers);
    assert_eq!(client.read().status, 100);
    client
}

#[test]
fn a_drain_answers_what_has_begun_and_waits_for_nothing_else() {
    let mut server = Setup::memory().start();
    let (mut idle, mut busy) = (server.client(), under_way(&server));
    idle.get("/healthz");

    server.ask_to_stop();
    idle.expect_close();
    wait_until("the server no longer listens", || TcpStream::connect(server.address).is_err());
    busy.write(EVENT);
    assert_eq!(busy.read().value("card.count"), 1);
    drop(busy);
    server.wait_until_stopped();
    assert!(server.log().contains("stopped"));
}

#[test]
fn a_drain_answers_connections_that_still_wait_in_the_backlog() {
    let redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port());
    setup.config["http"] = json!({"connections": 1});
    let mut server = setup.start();
    let mut clients = vec![under_way(&server)];
    let length = EVENT.len().to_string();
    for _ in 1..50 {
        let mut waiting = server.client();
        waiting.write_head("POST", "/v1/acme/record", &[PATIENT, ("Content-Length", &length)]);
        waiting.write(EVENT);
        clients.push(waiting);
    }

    server.ask_to_stop();
    let mut first = clients.remove(0);
    let mut replies: Vec<_> = clients.into_iter().map(|mut client| client.read()).collect();
    first.write(EVENT);
    replies.push(first.read());
    drop(first);
    assert!(replies.iter().all(|reply| reply.headers["connection"] == "close"));
    let mut counts: Vec<_> = replies.iter().map(|reply| reply.value("card.count")).collect();
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=50));
    server.wait_until_stopped();
}

#[test]
fn during_the_drain_delay_a_server_is_not_ready_but_still_serves() {
    let mut setup = Setup::memory();
    setup.config["http"] = json!({"drainDelay": "1h"});
    let server = setup.start();
    server.ask_to_stop();
    wait_until("it is not ready", || server.client().get("/readyz").text.contains("is stopping"));
    assert_eq!(server.client().get("/readyz").status, 503);
    assert_eq!(server.client().get("/healthz").status, 200);
    assert_eq!(server.client().record(&json!({"subject": "card:1"})).value("card.count"), 1);
}
