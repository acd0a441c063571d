// SPDX-License-Identifier: BSD-3-Clause
//! Many callers, through two servers on one Redis.

use std::thread;

use serde_json::json;
use velocity_test_stores::RedisServer;

use crate::harness::{Client, Server, Setup};

const CLIENTS: usize = 40;

/// Runs the clients at once, half on each server, and gathers what they return.
fn storm<T: Send>(servers: &[Server; 2], work: impl Fn(usize, Client) -> Vec<T> + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let work = &work;
        let spawn = |number: usize| scope.spawn(move || work(number, servers[number % 2].client()));
        let clients: Vec<_> = (0..CLIENTS).map(spawn).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

fn two_servers(redis: &RedisServer) -> [Server; 2] {
    let mut setup = Setup::redis(redis.port());
    setup.config["backends"]["hot"]["limits"] = json!({"callTime": "60s"});
    [setup.start(), setup.start()]
}

#[test]
fn ten_thousand_concurrent_events_each_get_their_own_count() {
    let redis = RedisServer::start();
    let event = json!({"subject": "card:hot", "features": ["card.count"], "windows": ["1h"]});
    let mut counts = storm(&two_servers(&redis), |_, mut client| {
        (0..10_000 / CLIENTS).map(|_| client.record(&event).value("card.count")).collect()
    });
    counts.sort_unstable();
    assert!(counts.into_iter().eq(1..=10_000));
}

#[test]
fn a_storm_of_retries_counts_each_event_once() {
    const EVENTS: usize = 50;
    let redis = RedisServer::start();
    let servers = two_servers(&redis);
    let mut applied = storm(&servers, |number, mut client| {
        let is_applied = |&id: &usize| {
            let event = json!({"subject": "card:1", "dimensions": {"ip": "a"}, "value": id, "idempotencyKey": id.to_string()});
            if number.is_multiple_of(4) {
                // A first try that is given up on, with any outcome.
                client.send(
                    "POST",
                    "/v1/acme/record",
                    &[("X-Deadline-Ms", "1")],
                    event.to_string().as_bytes(),
                );
            }
            let reply = client.record(&event);
            assert!(
                ["APPLIED", "DUPLICATE"].contains(&reply.status_of("card.count")),
                "{}",
                reply.text
            );
            reply.status_of("card.count") == "APPLIED"
        };
        (0..EVENTS).map(|step| (step + number / 8) % EVENTS).filter(is_applied).collect()
    });
    applied.sort_unstable();
    assert!(applied.is_sorted_by(|a, b| a < b), "an event was applied twice: {applied:?}");

    let totals = servers[1]
        .client()
        .post("/v1/acme/query", &json!({"subject": "card:1", "dimensions": {"ip": "a"}}));
    let expected = [EVENTS, (0..EVENTS).sum(), EVENTS].map(|total| total as i128);
    assert_eq!(["card.count", "card.sum", "ip.count"].map(|name| totals.value(name)), expected);
}

#[test]
fn a_batch_of_several_calls_keeps_its_order_among_others() {
    let redis = RedisServer::start();
    storm(&two_servers(&redis), |number, mut client| {
        let events = if number == 0 { 1_000 } else { 10 };
        let event = json!({"subject": format!("card:{number}"), "dimensions": {"ip": "a"}, "value": 1, "features": ["card.count"]});
        let reply = client.post("/v1/acme/record/batch", &json!({"events": vec![event; events]}));
        for (count, result) in (1..=events).zip(0..) {
            let window = &reply.json["results"][result]["features"]["card.count"]["windows"]["1h"];
            assert_eq!(window["value"], count.to_string());
        }
        Vec::<()>::new()
    });
}
