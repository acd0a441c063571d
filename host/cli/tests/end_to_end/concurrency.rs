// SPDX-License-Identifier: BSD-3-Clause
//! Many callers, through two servers on one store.

use std::thread;

use serde_json::json;
use velocity_test_stores::{Postgres, RedisServer};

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

fn two_servers(mut setup: Setup) -> [Server; 2] {
    setup.config["backends"]["hot"]["limits"] = json!({"callTime": "60s"});
    setup.config["backends"]["hot"]["options"] = json!({"timeoutMs": 50_000});
    [setup.start(), setup.start()]
}

#[test]
fn ten_thousand_concurrent_events_each_get_their_own_count() {
    let redis = RedisServer::start();
    let event = json!({"subject": "card:hot", "features": ["card.count"], "windows": ["1h"]});
    let mut counts = storm(&two_servers(Setup::redis(redis.port())), |_, mut client| {
        (0..10_000 / CLIENTS).map(|_| client.record(&event).value("card.count")).collect()
    });
    counts.sort_unstable();
    assert!(counts.into_iter().eq(1..=10_000));
}

#[test]
fn on_redis_every_aggregation_and_window_is_atomic() {
    let redis = RedisServer::start();
    assert_atomic(Setup::redis(redis.port()));
}

#[test]
fn on_postgres_every_aggregation_and_window_is_atomic() {
    let postgres = Postgres::start();
    assert_atomic(Setup::postgres(postgres.port()));
}

/// All twelve values of a reply show the same events, and no two replies show as many.
fn assert_atomic(setup: Setup) {
    const EVENTS: usize = 600;
    const CENTS: usize = 14_950;
    let features = "
features:
  - &count {name: count, subject: card, aggregation: count, windows: [2d, 30d]}
  - &sum {<<: *count, name: sum, aggregation: sum}
  - &ips {<<: *count, name: ips, aggregation: distinct, dimension: ip}
  - {<<: *count, name: daily-count, windowType: tumbling, bucket: 1d}
  - {<<: *sum, name: daily-sum, windowType: tumbling, bucket: 1d}
  - {<<: *ips, name: daily-ips, windowType: tumbling, bucket: 1d}
";
    let servers = two_servers(Setup { features: features.to_owned(), ..setup });
    let mut counts = storm(&servers, |number, mut client| {
        let record = |step| {
            let dimensions = json!({"ip": format!("{number}.{step}")});
            let event = json!({"subject": "card:1", "dimensions": dimensions, "value": CENTS});
            let reply = client.record(&event);
            let value = |feature: &str, window: &str| -> usize {
                let window = &reply.json["features"][feature]["windows"][window];
                assert_eq!(window["exact"], true, "{}", reply.text);
                window["value"].as_str().unwrap().parse().unwrap()
            };
            let count = value("count", "2d");
            for (feature, due) in [("count", count), ("sum", count * CENTS), ("ips", count)] {
                for feature in [feature, &format!("daily-{feature}")] {
                    let values = ["2d", "30d"].map(|window| value(feature, window));
                    assert_eq!(values, [due; 2], "{}", reply.text);
                }
            }
            count
        };
        (0..EVENTS / CLIENTS).map(record).collect()
    });
    counts.sort_unstable();
    assert!(counts.into_iter().eq(1..=EVENTS));
}

#[test]
fn on_redis_a_storm_of_retries_counts_each_event_once() {
    let redis = RedisServer::start();
    assert_retries_count_once(Setup::redis(redis.port()));
}

#[test]
fn on_postgres_a_storm_of_retries_counts_each_event_once() {
    let postgres = Postgres::start();
    assert_retries_count_once(Setup::postgres(postgres.port()));
}

fn assert_retries_count_once(setup: Setup) {
    const EVENTS: usize = 50;
    let servers = two_servers(setup);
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
    storm(&two_servers(Setup::redis(redis.port())), |number, mut client| {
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
