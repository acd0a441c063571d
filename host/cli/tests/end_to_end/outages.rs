// SPDX-License-Identifier: BSD-3-Clause
//! A store that fails gives typed failures on time, never 0, and service resumes by itself.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use velocity_test_stores::{LinkMode, Postgres, Proxy, RedisServer, wait_until};

use crate::harness::{Reply, Server, Setup};

const DEADLINE: Duration = Duration::from_millis(100);
const GRACE: Duration = Duration::from_millis(50);

fn event() -> Value {
    json!({"subject": "card:1"})
}

#[track_caller]
fn assert_typed_failure(reply: &Reply) {
    let outages = [(503, "UNAVAILABLE"), (504, "DEADLINE_EXCEEDED")];
    assert!(outages.contains(&reply.problem()), "{}", reply.text);
    assert!(
        reply.text.contains(r#""card.count":{"#) && !reply.text.contains("windows"),
        "{}",
        reply.text
    );
}

/// A loaded machine can make any one try late, so each route has several to be on time.
fn assert_fails_on_time(server: &Server) {
    let mut client = server.client();
    let deadline_ms = DEADLINE.as_millis().to_string();
    let event = json!({"subject": "card:during"});
    let batch = json!({"events": [event, {"subject": "no colon"}]});
    for (route, body) in [("record", &event), ("query", &event), ("record/batch", &batch)] {
        let is_on_time = |_| {
            let started = Instant::now();
            let headers = [("X-Deadline-Ms", &*deadline_ms)];
            let reply = client.send(
                "POST",
                &format!("/v1/acme/{route}"),
                &headers,
                body.to_string().as_bytes(),
            );
            assert_typed_failure(&reply);
            started.elapsed() <= DEADLINE + GRACE
        };
        assert!((0..30).any(is_on_time), "{route} is always late");
    }
}

fn recovered_count(server: &Server) -> i128 {
    wait_until("queries work", || server.client().post("/v1/acme/query", &event()).status == 200);
    server.wait_until_ready();
    server.client().count("card:1")
}

fn behind_proxy(port: u16, setup: fn(u16) -> Setup) -> (Proxy, Server) {
    let proxy = Proxy::to(port);
    let server = setup(proxy.port()).start();
    server.client().record(&event());
    (proxy, server)
}

#[test]
fn a_stopped_redis() {
    let mut redis = RedisServer::start();
    let server = Setup::redis(redis.port()).start();
    server.client().record(&event());
    redis.run::<()>(&["SAVE"]);
    redis.stop();
    assert_fails_on_time(&server);
    wait_until("the server is not ready", || server.client().get("/readyz").status == 503);
    assert_eq!(server.client().get("/healthz").status, 200);
    redis.restart();
    assert_eq!(recovered_count(&server), 1);
}

#[test]
fn a_frozen_redis() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).start();
    server.client().record(&event());
    redis.freeze();
    assert_fails_on_time(&server);
    redis.thaw();
    assert_eq!(recovered_count(&server), 1);
}

#[test]
fn redis_replies_that_are_cut_or_drip() {
    let redis = RedisServer::start();
    break_replies(behind_proxy(redis.port(), Setup::redis));
}

#[test]
fn postgres_replies_that_are_cut_or_drip() {
    let postgres = Postgres::start();
    break_replies(behind_proxy(postgres.port(), Setup::postgres));
}

fn break_replies((proxy, server): (Proxy, Server)) {
    for mode in [LinkMode::CutMidReply, LinkMode::Drip(Duration::from_millis(100))] {
        proxy.set(mode);
        assert_fails_on_time(&server);
        proxy.set(LinkMode::Open);
        assert_eq!(recovered_count(&server), 1);
    }
}

#[test]
fn a_write_whose_reply_is_lost_is_unknown_and_is_not_sent_again() {
    let redis = RedisServer::start();
    let (proxy, server) = behind_proxy(redis.port(), Setup::redis);
    // A health check may use up the connection first. The write is then never sent, and says so.
    wait_until("a write meets the fault", || {
        proxy.set(LinkMode::DropReply);
        let reply = server.client().record(&event());
        assert_typed_failure(&reply);
        proxy.set(LinkMode::Open);
        let is_unknown = reply.status_of("card.count") == "UNKNOWN";
        assert_eq!(recovered_count(&server), 1 + i128::from(is_unknown), "{}", reply.text);
        is_unknown
    });
}

#[test]
fn an_instance_that_runs_out_of_time_is_replaced_and_its_write_is_unknown() {
    let redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port());
    setup.config["backends"]["hot"]["instances"] = json!(1);
    setup.config["backends"]["hot"]["limits"] = json!({"callTime": "700ms"});
    let server = setup.start();
    wait_until("a write, not a health check, meets the fault", || {
        recovered_count(&server);
        redis.freeze();
        let reply = server.client().record(&json!({"subject": "card:2"}));
        redis.thaw();
        assert_typed_failure(&reply);
        reply.status_of("card.count") == "UNKNOWN" && reply.text.contains("did not answer within")
    });
    assert_eq!(recovered_count(&server), 0);
    assert_eq!(server.client().record(&event()).value("card.count"), 1);
}

#[test]
fn a_server_starts_while_its_store_is_down() {
    let mut redis = RedisServer::start();
    redis.stop();
    let server = Setup::redis(redis.port()).start_unready();
    wait_until("it says why", || {
        server
            .client()
            .get("/readyz")
            .text
            .contains("'hot' cannot serve 2 namespaces: its store is down")
    });
    assert_eq!(server.client().get("/readyz").problem(), (503, "UNAVAILABLE"));
    let reply = server.client().record(&event());
    assert_eq!((reply.problem(), reply.status_of("card.count")), ((503, "UNAVAILABLE"), "FAILED"));
    redis.restart();
    assert_eq!(recovered_count(&server), 0);
}

#[test]
fn a_dead_backend_leaves_a_live_one_in_service() {
    let mut redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().start();
    redis.stop();
    wait_until("it is noticed", || server.client().get("/readyz").json["status"] == "DEGRADED");

    let event = json!({"subject": "card:1", "idempotencyKey": "k", "features": ["card.local"]});
    let reply = server.client().record(&event);
    assert_eq!(
        (reply.status, reply.value("card.local"), reply.status_of("card.count")),
        (200, 1, "FAILED")
    );

    redis.restart();
    assert_eq!(recovered_count(&server), 0);
    let retry = server.client().record(&event);
    assert_eq!((retry.status_of("card.local"), server.client().count("card:1")), ("DUPLICATE", 1));
}

#[test]
fn a_full_redis_fails_writes_and_is_still_read() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).start();
    server.client().record(&event());
    redis.run::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    let reply = server.client().record(&event());
    assert_eq!((reply.problem(), reply.status_of("card.count")), ((503, "UNAVAILABLE"), "FAILED"));
    assert!(reply.text.contains("'hot' is full"), "{}", reply.text);
    assert_eq!(server.client().count("card:1"), 1);
}

#[test]
fn a_redis_that_would_evict_counters_is_not_used() {
    let redis = RedisServer::with_config("maxmemory 100mb\nmaxmemory-policy allkeys-lru");
    let server = Setup::redis(redis.port()).start_unready();
    wait_until("it says why", || server.client().get("/readyz").text.contains("misconfigured"));
    assert_typed_failure(&server.client().record(&event()));
    redis.run::<()>(&["CONFIG", "SET", "maxmemory-policy", "noeviction"]);
    assert_eq!(recovered_count(&server), 0);
}
