// SPDX-License-Identifier: BSD-3-Clause
//! An export, seeded into another backend.

use serde_json::{Value, json};
use velocity_test_stores::{Postgres, RedisServer};

use super::{counter, feature, lines, payment};
use crate::harness::{Client, Setup};

const COMPLETE: &str = "seed?completeSince=2020-01-01T00:00:00Z";

fn fill(admin: &mut Client) {
    let events =
        (0..600).map(|n| payment(&format!("c{}", n % 7), &format!("ip-{}", n % 300), n - 50));
    assert_eq!(admin.upload("import", lines(events)).tally(["accepted"]), [600]);
    admin.upload(COMPLETE, "");
}

/// Each window's value and whether it is partial, for each card.
fn state(admin: &mut Client) -> Vec<(String, Value, Value)> {
    let mut all = Vec::new();
    for card in 0..7 {
        let asked = admin.post("/v1/acme/query", &payment(&format!("c{card}"), "ip-0", 0));
        for (name, feature) in asked.json["features"].as_object().unwrap() {
            let windows = feature["windows"].as_object().unwrap().values();
            all.extend(
                windows.map(|one| (name.clone(), one["value"].clone(), one["partial"].clone())),
            );
        }
    }
    all
}

#[test]
fn counts_sums_distincts_and_marks_move_through_each_backend_and_only_once() {
    let (redis, postgres) = (RedisServer::start(), Postgres::start());
    let warm = Setup::postgres(postgres.port());
    let servers =
        [Setup::memory(), Setup::redis(redis.port()), warm, Setup::memory()].map(|one| one.start());
    fill(&mut servers[0].admin());
    let expected = state(&mut servers[0].admin());
    assert!(expected.iter().all(|(_, value, partial)| value != "0" && *partial == false));

    for [from, to] in servers.array_windows() {
        let export = from.admin().get("/v1/acme/export");
        assert!(export.is_whole && !export.text.contains("ip-0") && !export.text.contains("card:"));
        for _ in 0..2 {
            let seeded = to.admin().upload("seed", &export.text);
            assert_eq!(seeded.tally(["rejected", "expired"]), [0, 0]);
            assert_eq!(state(&mut to.admin()), expected);
        }
    }
}

#[test]
fn an_export_that_does_not_fit_is_refused() {
    let (source, target) = (Setup::memory().start(), Setup::memory().start());
    fill(&mut source.admin());
    let before = state(&mut source.admin());
    let export = source.admin().get("/v1/acme/export").text;

    let into_itself = source.admin().upload("seed", &export);
    assert!(
        into_itself.status == 400 && into_itself.text.contains("double"),
        "{}",
        into_itself.text
    );
    assert_eq!(state(&mut source.admin()), before);

    let other_namespace = target.admin().send("POST", "/v1/beta/seed", &[], export.as_bytes());
    assert!(other_namespace.status == 400 && other_namespace.text.contains("fingerprint"));
    assert_eq!(other_namespace.tally(["accepted"]), [0]);

    let all: Vec<_> = export.split_inclusive('\n').collect();
    let last = all.len() - 1;
    for (dropped, cause) in [(0, "first line"), (last - 1, "arrived whole"), (last, "cut short")] {
        let seeded =
            target.admin().upload("seed", [&all[..dropped], &all[dropped + 1..]].concat().concat());
        assert!(seeded.status == 400 && seeded.text.contains(cause), "{}", seeded.text);
        assert!(state(&mut target.admin()).iter().all(|(_, _, partial)| *partial == true));
    }

    // It has the source's backend name and marks, and counts of its own, yet it is not the source.
    let mut admin = target.admin();
    admin.purge(json!({"all": true}));
    admin.upload(COMPLETE, "");
    admin.record(&payment("c0", "a", 1));
    assert_eq!(admin.upload("seed", &export).status, 200);
    assert_eq!(admin.count("card:c0"), 87);
}

#[test]
fn an_export_is_added_to_its_own_backend_only_where_that_doubles_nothing() {
    let server = Setup::memory().start();
    let mut admin = server.admin();
    let start = jiff::Timestamp::now().to_string();
    let bucket =
        json!({"feature": "card.count", "subject": "card:1", "start": start, "value": 100});
    admin.upload("seed", lines([bucket]));
    admin.record(&json!({"subject": "card:1"}));
    let export = admin.get("/v1/acme/export").text;
    let mut seed = |route| (admin.upload(route, &export).status, server.client().count("card:1"));
    assert_eq!(seed("seed"), (400, 101));

    server.admin().purge(json!({"all": true}));
    server.client().record(&json!({"subject": "card:1"}));
    assert_eq!(seed("seed"), (400, 1));
    assert_eq!(seed("seed?addToRecorded=true"), (200, 102));

    server.admin().purge(json!({"all": true}));
    assert_eq!([seed("seed"), seed("seed")], [(200, 101); 2]);
}

#[test]
fn an_old_export_leaves_the_time_since_then_partial() {
    let (source, target) = (Setup::memory().start(), Setup::memory().start());
    fill(&mut source.admin());
    let export = source.admin().get("/v1/acme/export").text;
    let first: Value = serde_json::from_str(export.lines().next().unwrap()).unwrap();
    let old =
        export.replacen(first["export"]["at"].as_str().unwrap(), "2021-01-01T00:00:00.000Z", 1);
    assert_eq!(target.admin().upload("seed", old).json["complete"], json!([]));
    assert!(
        state(&mut target.admin())
            .iter()
            .all(|(_, value, partial)| value != "0" && *partial == true)
    );
}

#[test]
fn what_cannot_move_is_reported_and_stays_partial() {
    let sketched = feature(
        "sketched",
        json!({"aggregation": "distinct", "dimension": "ip", "windowType": "tumbling",
               "windows": "30d", "bucket": "1d", "distinctThreshold": 3}),
    );
    let [source, target] = [(); 2].map(|()| Setup::memory().managed().start());
    let (mut from, mut to) = (source.admin(), target.admin());
    from.publish(&[counter("fits"), counter("lacking"), counter("other"), sketched.clone()]);
    to.publish(&[counter("fits"), feature("other", json!({"aggregation": "sum"})), sketched]);
    fill(&mut from);

    let seeded = to.upload("seed", from.get("/v1/acme/export").text);
    assert_eq!(seeded.json["unmovable"][0]["feature"], "sketched", "{}", seeded.text);
    assert_eq!(seeded.json["complete"], json!(["fits"]));
    for name in ["lacking", "counts something else"] {
        assert!(seeded.json["rejects"].to_string().contains(name), "{name}");
    }
    let asked = to.ask("card:c0");
    assert_eq!([asked.value("fits"), asked.value("other")], [86, 0]);
    assert_eq!(asked.window("sketched", "30d")["partial"], true);
}

#[test]
fn a_feature_changes_its_backend_under_traffic_and_its_history_follows() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().managed().start();
    let mut admin = server.admin();
    admin.publish(&[feature("moves", json!({"backend": "ram"})), counter("stays")]);
    fill(&mut admin);
    admin.publish(&[feature("moves", json!({"windows": ["1h", "1d"]})), counter("stays")]);
    assert_eq!(admin.record(&payment("c0", "a", 1)).value("moves"), 1);

    let export = admin.get("/v1/acme/export?backend=ram").text;
    assert!(!export.contains("stays"));
    let seeded = admin.upload(&format!("{COMPLETE}&backend=hot"), export);
    assert_eq!(seeded.json["complete"], json!(["moves"]), "{}", seeded.text);
    let asked = admin.ask("card:c0");
    assert_eq!([asked.value("moves"), asked.value("stays")], [87, 87]);
    assert_eq!(asked.window("moves", "1h")["partial"], false);

    admin.publish(&[feature("moves", json!({"backend": "ram"})), counter("stays")]);
    let export = admin.get("/v1/acme/export?backend=hot").text;
    assert!(admin.upload("seed?backend=ram", export).text.contains("could double"));
    assert_eq!(admin.ask("card:c0").value("moves"), 86);
}

#[test]
fn an_export_that_fails_halfway_says_why_and_is_not_whole() {
    let mut redis = RedisServer::start();
    let mut setup = Setup::memory();
    setup.config["backends"]["warm"] = json!({"component": "redis", "url": redis.url()});
    setup.features += &format!("  - {}\n", feature("far", json!({"backend": "warm"})));
    let server = setup.start();
    server.client().record(&payment("1", "a", 1));
    redis.stop();

    let export = server.admin().get("/v1/acme/export");
    let last: Value = serde_json::from_str(export.text.lines().last().unwrap()).unwrap();
    assert_eq!((export.is_whole, &last["problem"]["code"]), (false, &json!("UNAVAILABLE")));
    assert_eq!(server.admin().audited("action=export")[0]["outcome"], "FAILED");
}
