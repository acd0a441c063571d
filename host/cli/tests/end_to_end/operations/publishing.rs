// SPDX-License-Identifier: BSD-3-Clause
//! Features that are replaced through the API.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::{Value, json};
use velocity_test_stores::{LinkMode, Proxy, RedisServer, wait_until};

use super::{counter, feature, file, payment};
use crate::harness::Setup;

#[test]
fn a_dry_run_tells_what_the_change_then_does() {
    let server = Setup::memory().with_memory_beside().managed().start();
    let mut admin = server.admin();
    let first = admin.publish(&["same", "wider", "other", "moved", "gone"].map(counter));
    admin.record(&payment("1", "a", 5));
    let next = file(&[
        counter("same"),
        feature("wider", json!({"windows": ["60m", "1d"]})),
        feature("other", json!({"where": {"outcome": "declined"}})),
        feature("moved", json!({"backend": "ram"})),
        counter("new"),
    ]);
    let dry = admin.put_features("?dryRun=true", &[], &next).json;
    assert_eq!(dry["startsAfresh"], json!(["other", "moved", "new"]));
    let changes = dry["changes"].as_array().unwrap().iter();
    let row = |one: &Value| json!([one["change"], one["freshWindows"], one["droppedWindows"]]);
    let expected = json!([
        ["CHANGED", ["1d"], []],
        ["RESTARTED", ["1h"], ["1h"]],
        ["MOVED", ["1h"], ["1h"]],
        ["ADDED", ["1h"], []],
        ["REMOVED", [], ["1h"]],
    ]);
    assert_eq!(Value::from_iter(changes.map(row)), expected);
    assert_eq!((admin.version(), admin.audited("").len()), (first.clone(), 1));

    let tag = format!("\"{first}\"");
    let made = admin.put_features("", &[("If-Match", &tag)], &next).json;
    assert_eq!([&made["version"], &made["changes"]], [&dry["version"], &dry["changes"]]);
    let asked = admin.ask("card:1");
    assert_eq!(["same", "other", "moved", "new"].map(|name| asked.value(name)), [1, 0, 0, 0]);
    assert_eq!(asked.window("wider", "60m")["value"], "1");
    assert_eq!(
        admin.audited("")[0]["details"],
        json!({"version": made["version"], "previous": first})
    );

    let stale = admin.put_features("", &[("If-Match", &tag)], &file(&[]));
    assert_eq!(stale.problem(), (412, "PRECONDITION_FAILED"));
    let bad = [feature("a", json!({"windows": "1x"})), feature("b", json!({"backend": "cold"}))];
    let invalid = admin.put_features("", &[], &file(&bad));
    assert_eq!(invalid.problem(), (422, "INVALID_FEATURES"));
    assert_eq!(invalid.json["errors"][1]["path"], "features[1].backend");
    assert_eq!(admin.put_features("", &[], "").problem(), (422, "INVALID_FEATURES"));
    assert_eq!(admin.version(), made["version"]);
}

#[test]
fn every_value_says_which_definition_and_version_it_comes_from() {
    let server = Setup::memory().managed().start();
    let mut admin = server.admin();
    let mut stamps = |windows: Value| {
        let version =
            admin.publish(&[counter("same"), feature("edited", json!({"windows": windows}))]);
        let [recorded, asked] = [admin.record(&payment("1", "a", 1)), admin.ask("card:1")];
        assert_eq!([&recorded.json["version"], &asked.json["version"]], [&version; 2]);
        ["same", "edited"].map(|name| {
            let definition = &recorded.json["features"][name]["definition"];
            assert_eq!(asked.json["features"][name]["definition"], *definition);
            definition.as_str().unwrap().to_owned()
        })
    };
    let (first, second) = (stamps(json!(["1h"])), stamps(json!(["1h", "1d"])));
    assert!(first[0] == second[0] && first[1] != second[1], "{first:?}, {second:?}");
    assert_eq!(stamps(json!(["1h"])), first);
}

#[test]
fn what_get_gives_can_be_put_back_but_not_over_a_file() {
    let (watching, managed) = (Setup::memory().start(), Setup::memory().managed().start());
    let (mut from, mut to) = (watching.admin(), managed.admin());
    let original = from.get("/v1/acme/features").json;
    for media in ["application/yaml", "application/json"] {
        let text = from.send("GET", "/v1/acme/features", &[("Accept", media)], b"").text;
        to.publish(&[]);
        assert_eq!(to.put_features("", &[], &text).status, 200);
        assert_eq!(to.get("/v1/acme/features").json, original);
    }
    assert_eq!(from.put_features("", &[], &file(&[])).problem(), (409, "MANAGED_BY_FILE"));
    let dry = from.put_features("?dryRun=true", &[], &file(&[]));
    assert_eq!(dry.json["changes"].as_array().unwrap().len(), 5);
}

#[test]
fn replicas_follow_share_the_history_and_let_one_of_two_rivals_win() {
    let redis = RedisServer::start();
    let setup = Setup::redis(redis.port()).managed();
    let replicas = [setup.start(), setup.start()];
    let [mut one, mut other] = replicas.each_ref().map(|replica| replica.admin());
    // It takes several records.
    let values = Vec::from_iter((0..300).map(|n| format!("{n:01000}")));
    let large = feature("large", json!({"where": {"merchant": values}}));
    let first = one.publish(&[large]);
    let second = one.publish(&[counter("card.count")]);
    wait_until("the other replica follows", || other.version() == second);

    let tag = [("If-Match", second.as_str())];
    let statuses = thread::scope(|scope| {
        let rival = scope.spawn(|| one.put_features("", &tag, &file(&[counter("a")])).status);
        BTreeSet::from([
            other.put_features("", &tag, &file(&[counter("b")])).status,
            rival.join().unwrap(),
        ])
    });
    assert_eq!(statuses, [200, 412].into());
    wait_until("both agree", || one.version() == other.version());

    let late = setup.start();
    assert_eq!(late.admin().version(), one.version());
    let earlier = late.admin().get(&format!("/v1/acme/features?version={first}")).json;
    assert_eq!(earlier["features"][0]["where"]["merchant"], json!(values));

    let current = one.version();
    redis.run::<()>(&["FLUSHALL"]);
    wait_until("the store has learnt the features again", || !one.audited("").is_empty());
    assert_eq!(one.audited("")[0]["details"]["version"], current);
}

#[test]
fn a_replica_that_has_not_read_its_features_neither_counts_nothing_nor_retires_them() {
    let (counts, control) = (RedisServer::start(), RedisServer::start());
    let link = Proxy::to(control.port());
    let mut setup = Setup::redis(counts.port()).managed();
    let url = format!("redis://127.0.0.1:{}", link.port());
    setup.config["backends"]["log"] = json!({"component": "redis", "url": url});
    setup.config["control"] = json!("log");
    let first = setup.start();
    first.admin().publish(&[counter("card.count")]);
    first.admin().upload("seed?completeSince=2020-01-01T00:00:00Z", "");
    drop(first);

    link.set(LinkMode::DropReply);
    let second = setup.start_unready();
    let mut admin = second.admin();
    let batch = admin.post("/v1/acme/record/batch", &json!({"events": [payment("1", "a", 1)]}));
    for reply in [
        admin.record(&payment("1", "a", 1)),
        batch,
        admin.get("/v1/acme/features"),
        admin.get("/readyz"),
    ] {
        assert_eq!(reply.problem(), (503, "UNAVAILABLE"));
    }
    link.set(LinkMode::Open);
    second.wait_until_ready();
    let window = admin.record(&payment("1", "a", 1)).window("card.count", "1h").clone();
    assert_eq!([&window["value"], &window["partial"]], [&json!("1"), &json!(false)]);
}

#[test]
fn a_hundred_reloads_under_load_fail_no_request_and_mix_no_versions() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().managed().start();
    let set = |round: usize| {
        let marked = |name, backend| {
            feature(name, json!({"windows": ["1h", format!("{}s", round + 1)], "backend": backend}))
        };
        [
            marked("card.count", "hot"),
            marked("card.local", "ram"),
            counter(&format!("only-{round}")),
        ]
    };
    let mut admin = server.admin();
    let mut rounds = BTreeMap::from([(admin.publish(&set(0)), 0)]);
    let is_done = AtomicBool::new(false);
    let replies: Vec<_> = thread::scope(|scope| {
        let load = || {
            let mut client = server.client();
            let more =
                || (!is_done.load(Ordering::Relaxed)).then(|| client.record(&payment("1", "a", 1)));
            Vec::from_iter(std::iter::from_fn(more))
        };
        let callers = [(); 3].map(|()| scope.spawn(load));
        let puts =
            Vec::from_iter((1..=100).map(|round| admin.put_features("", &[], &file(&set(round)))));
        is_done.store(true, Ordering::Relaxed);
        rounds.extend(
            puts.iter().map(|put| put.json["version"].as_str().unwrap().to_owned()).zip(1..),
        );
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });

    let mut seen = BTreeSet::new();
    for reply in &replies {
        let round =
            rounds[reply.json["version"].as_str().unwrap_or_else(|| panic!("{}", reply.text))];
        seen.insert(round);
        assert_eq!(reply.json["features"].as_object().unwrap().len(), 3);
        assert_eq!(reply.status_of(&format!("only-{round}")), "APPLIED");
        for name in ["card.count", "card.local"] {
            assert!(
                reply.window(name, &format!("{}s", round + 1))["value"].is_string(),
                "{}",
                reply.text
            );
        }
    }
    assert!(seen.len() > 10, "the load met only {} versions", seen.len());
    let asked = admin.ask("card:1");
    assert_eq!([asked.value("card.count"), asked.value("card.local")], [replies.len() as i128; 2]);
}

#[test]
fn after_a_change_of_secret_the_features_are_put_again() {
    let redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port()).managed();
    let declines = [feature("declines", json!({"where": {"outcome": "declined"}}))];
    let old = setup.start();
    let earlier = old.admin().publish(&[counter("earlier")]);
    let version = old.admin().publish(&declines);
    old.admin().record(&payment("1", "a", 5));
    drop(old);

    setup.config["secret"] = json!("another-secret-of-thirty-two-characters");
    let new = setup.start_unready();
    let mut admin = new.admin();
    wait_until("the log names the cause", || new.log().contains("recorded under another secret"));
    assert_eq!(admin.record(&payment("1", "a", 5)).problem(), (503, "UNAVAILABLE"));

    assert_eq!(admin.publish(&declines), version);
    assert_eq!(admin.purge(json!({"all": true})).status, 200);
    wait_until("it serves", || admin.get("/readyz").status == 200);
    assert_eq!(setup.start().admin().record(&payment("1", "a", 5)).value("declines"), 1);
    let unreadable = admin.get(&format!("/v1/acme/features?version={earlier}"));
    assert_eq!(unreadable.problem(), (503, "UNAVAILABLE"));
    assert!(unreadable.text.contains("another secret"));
}
