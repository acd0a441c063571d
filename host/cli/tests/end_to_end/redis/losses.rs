// SPDX-License-Identifier: BSD-3-Clause
//! Whatever may have lost writes turns values partial, and nothing else does.

use velocity_test_stores::{RedisServer, wait_until};

use super::{card, eventual_answer};
use crate::harness::{Server, Setup};

fn serve_one_event(redis: &RedisServer) -> Server {
    let server = Setup::redis(redis.port()).start();
    server.declare_history_complete();
    server.client().record(&card(1));
    assert_eq!(state(&server), (1, false));
    server
}

/// The count, and whether it is partial.
fn state(server: &Server) -> (i128, bool) {
    let reply = eventual_answer(server, &card(1));
    (reply.value("card.count"), reply.is_partial("card.count"))
}

#[test]
fn a_new_server_and_forgotten_scripts_lose_nothing() {
    let redis = RedisServer::start();
    drop(serve_one_event(&redis));
    let server = Setup::redis(redis.port()).start();
    redis.run::<()>(&["SCRIPT", "FLUSH"]);
    assert_eq!(state(&server), (1, false));
}

#[test]
fn a_flush() {
    let redis = RedisServer::start();
    let server = serve_one_event(&redis);
    redis.run::<()>(&["FLUSHALL"]);
    assert_eq!(state(&server), (0, true));
}

#[test]
fn a_restore_from_an_older_dump() {
    let mut redis = RedisServer::start();
    let server = serve_one_event(&redis);
    redis.run::<()>(&["SAVE"]);
    server.client().record(&card(1));
    redis.restart();
    assert_eq!(state(&server), (1, true));
}

#[test]
fn a_primary_that_is_demoted_and_promoted_with_its_sockets_open() {
    let (redis, other) = (RedisServer::start(), RedisServer::start());
    let server = serve_one_event(&redis);
    other.follow(&redis);
    other.run::<()>(&["REPLICAOF", "NO", "ONE"]);
    redis.follow(&other);
    assert_eq!(server.client().record(&card(1)).status_of("card.count"), "FAILED");

    redis.run::<()>(&["REPLICAOF", "NO", "ONE"]);
    wait_until("writes resume", || server.client().record(&card(1)).status == 200);
    assert_eq!(state(&server), (2, true));
}
