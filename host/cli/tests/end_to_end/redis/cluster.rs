// SPDX-License-Identifier: BSD-3-Clause
//! A cluster of three primaries.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};
use velocity_test_stores::{RedisCluster, wait_until};

use super::{card, eventual_answer};
use crate::harness::{Server, Setup};

const CARDS: usize = 6;

fn serve(cluster: &RedisCluster) -> Server {
    let mut setup = Setup::redis(cluster.nodes()[0].port());
    setup.config["backends"]["hot"]["allow"] = json!(cluster.endpoints());
    let server = setup.start();
    server.declare_history_complete();
    server
}

/// Touches a card and an address, which are in different slots.
fn payment(id: usize) -> Value {
    let (card, ip) = (format!("card:{}", id % CARDS), format!("ip-{}", id % 2));
    json!({"subject": card, "dimensions": {"ip": ip}, "value": 1, "idempotencyKey": id.to_string()})
}

/// Each node that holds keys of `acme`, with their slots.
fn slots_in_use(cluster: &RedisCluster) -> BTreeSet<(usize, u16)> {
    let mut slots = BTreeSet::new();
    for (index, node) in cluster.nodes().iter().enumerate() {
        for key in node.run::<Vec<String>>(&["KEYS", "velocity:1:*acme*"]) {
            slots.insert((index, node.run(&["CLUSTER", "KEYSLOT", &key])));
        }
    }
    slots
}

#[test]
fn resharding_under_load_loses_and_doubles_nothing() {
    let cluster = RedisCluster::start();
    let server = serve(&cluster);
    let (mut client, mut sent) = (server.client(), 0);
    let mut pay = || {
        wait_until("the payment is counted", || {
            let reply = client.record(&payment(sent));
            let is_counted = |name| ["APPLIED", "DUPLICATE"].contains(&reply.status_of(name));
            ["card.count", "card.sum", "card.ips", "ip.count"].into_iter().all(is_counted)
        });
        sent += 1;
    };
    // Enough for the addresses to outgrow their journals, and too few for the cards to.
    (0..60).for_each(|_| pay());

    let is_resharding = AtomicBool::new(true);
    thread::scope(|scope| {
        scope.spawn(|| {
            while is_resharding.load(Ordering::Relaxed) {
                pay();
            }
        });
        let moves = scope.spawn(|| {
            for (node, slot) in slots_in_use(&cluster) {
                let look = || _ = server.client().post("/v1/acme/query", &card(0));
                cluster.move_slot(slot, node, (node + 1) % 3, look);
            }
        });
        let moved = moves.join();
        is_resharding.store(false, Ordering::Relaxed);
        moved.unwrap();
    });

    for id in 0..CARDS {
        let query =
            json!({"subject": format!("card:{id}"), "dimensions": payment(id)["dimensions"]});
        let totals = server.client().post("/v1/acme/query", &query);
        let among = |kinds| (0..sent).filter(|other| other % kinds == id % kinds).count() as i128;
        let values =
            ["card.count", "card.sum", "card.ips", "ip.count"].map(|name| totals.value(name));
        assert_eq!(values, [among(CARDS), among(CARDS), 1, among(2)]);
        assert!(!totals.text.contains(r#""partial":true"#), "{}", totals.text);
    }
}

#[test]
fn a_lost_shard_fails_and_then_flags_only_its_own_subjects() {
    let mut cluster = RedisCluster::start();
    let server = serve(&cluster);
    let cards: Vec<_> = (0..40).map(card).collect();
    cards.iter().for_each(|card| assert_eq!(server.client().record(card).status, 200));
    let has_catalog = |node: &usize| {
        !cluster.nodes()[*node].run::<Vec<String>>(&["KEYS", "*{acme}:catalog"]).is_empty()
    };
    let lost = (1..3).find(|node| !has_catalog(node)).unwrap();

    cluster.nodes_mut()[lost].stop();
    let is_served = |card| server.client().post("/v1/acme/query", card).status == 200;
    let were_served: Vec<_> = cards.iter().map(is_served).collect();
    assert!(were_served.contains(&true) && were_served.contains(&false));

    cluster.nodes_mut()[lost].restart();
    for (card, was_served) in cards.iter().zip(were_served) {
        let reply = eventual_answer(&server, card);
        let expected = (i128::from(was_served), !was_served);
        assert_eq!((reply.value("card.count"), reply.is_partial("card.count")), expected);
    }
}

#[test]
fn a_node_that_is_not_granted_is_named_with_the_setting_that_grants_it() {
    let cluster = RedisCluster::start();
    let server = Setup::redis(cluster.nodes()[0].port()).start_unready();
    wait_until("the refusal says what to do", || {
        server.client().record(&card(1)).text.contains("allow")
    });
}
