// SPDX-License-Identifier: BSD-3-Clause
//! The audit log.

use std::thread;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use velocity_test_stores::{Postgres, RedisServer};

use super::{counter, file, lines, payment};
use crate::harness::{ADMIN_KEY, Setup};

fn column(entries: &[Value], name: &str) -> Value {
    entries.iter().map(|entry| entry[name].clone()).collect()
}

#[test]
fn every_action_is_kept_with_its_key_and_no_subject() {
    let postgres = Postgres::start();
    let mut setup = Setup::memory().managed();
    setup.config["backends"]["warm"] = json!({"component": "postgres", "url": postgres.url()});
    setup.config["control"] = json!("warm");
    let first = setup.start();
    let mut admin = first.admin();
    admin.publish(&[counter("card.count")]);
    admin.upload("import?importId=march", lines([payment("4111-personal", "a", 1)]));
    admin.upload("seed?completeSince=2020-01-01T00:00:00Z", "");
    admin.get("/v1/acme/export");
    let purged = admin.purge(json!({"subject": "card:4111-personal"})).json;
    admin.upload("import", "[{");
    drop(first);

    let second = setup.start();
    let mut admin = second.admin();
    let entries = admin.audited("");
    let actions = json!(["import", "purge", "export", "seed", "import", "features"]);
    assert_eq!(column(&entries, "action"), actions);
    assert_eq!(column(&entries, "id"), json!([6, 5, 4, 3, 2, 1]));
    assert_eq!(column(&entries[..2], "outcome"), json!(["FAILED", "SUCCEEDED"]));
    let key_name = &hex::encode(Sha256::digest(ADMIN_KEY))[..8];
    assert!(entries.iter().all(|entry| entry["key"] == key_name));
    assert_eq!(entries[4]["details"]["importId"], "march");
    assert_eq!(entries[4]["details"]["accepted"], 1);
    assert!(!json!(entries).to_string().contains("4111"));

    let hash = purged["subjectHash"].as_str().unwrap();
    assert_eq!(column(&admin.audited(&format!("subjectHash={hash}")), "id"), json!([5]));
    assert_eq!(column(&admin.audited("action=import"), "id"), json!([6, 2]));
    assert_eq!(admin.audited(&format!("key={key_name}")).len(), 6);
    assert_eq!(admin.audited("key=another").len(), 0);
    let at = entries[2]["at"].as_str().unwrap();
    let (since, until) =
        (admin.audited(&format!("since={at}")), admin.audited(&format!("until={at}")));
    assert!(since.len() >= 3 && !until.is_empty());
    assert_eq!([since, until].concat(), entries);
    for query in ["action=erase", "limit=0", "limit=1001", "since=today", "cursor=x"] {
        assert_eq!(admin.get(&format!("/v1/acme/audit?{query}")).problem(), (400, "VALIDATION"));
    }
}

#[test]
fn replicas_number_their_entries_without_gaps_and_pages_give_each_once() {
    let redis = RedisServer::start();
    let setup = Setup::redis(redis.port()).managed();
    let replicas = [setup.start(), setup.start()];
    thread::scope(|scope| {
        for replica in replicas.iter().cycle().take(4) {
            let mut admin = replica.admin();
            scope.spawn(move || {
                for _ in 0..6 {
                    assert_eq!(admin.upload("import", "").status, 200);
                }
            });
        }
    });
    let (mut admin, mut ids, mut query) = (replicas[0].admin(), Vec::new(), String::new());
    loop {
        let page = admin.get(&format!("/v1/acme/audit?limit=5{query}")).json;
        ids.extend(page["entries"].as_array().unwrap().iter().map(|entry| entry["id"].clone()));
        let Some(next) = page["next"].as_str() else { break };
        query = format!("&cursor={next}");
    }
    assert_eq!(ids, Vec::from_iter((1..=24).rev()));
}

#[test]
fn what_cannot_be_audited_is_refused_and_has_no_effect() {
    let mut redis = RedisServer::start();
    let mut setup = Setup::memory().managed();
    setup.config["backends"]["log"] = json!({"component": "redis", "url": redis.url()});
    setup.config["control"] = json!("log");
    let server = setup.start();
    let mut admin = server.admin();
    let version = admin.publish(&[counter("card.count")]);
    admin.record(&payment("1", "a", 1));

    redis.stop();
    for reply in [
        admin.purge(json!({"subject": "card:1"})),
        admin.purge(json!({"all": true})),
        admin.upload("import", lines([payment("1", "a", 1)])),
        admin.upload("seed?completeSince=2020-01-01T00:00:00Z", ""),
        admin.get("/v1/acme/export"),
        admin.put_features("", &[], &file(&[])),
    ] {
        assert_eq!(reply.problem(), (503, "UNAVAILABLE"));
        assert!(reply.text.contains("audit log"), "{}", reply.text);
    }
    let asked = admin.ask("card:1");
    assert_eq!((asked.value("card.count"), &asked.json["version"]), (1, &json!(version)));
    assert_eq!(asked.window("card.count", "1h")["partial"], true);
}

#[test]
fn control_may_be_left_out_only_for_a_lone_backend_that_lasts() {
    let server = Setup::memory().start();
    for (mut setup, complaint) in [
        (Setup::redis(1), ""),
        (Setup::memory(), "add 'control: hot'"),
        (Setup::redis(1).with_memory_beside(), "hot, ram"),
    ] {
        setup.config["control"] = Value::Null;
        std::fs::write(server.path("other.yaml"), setup.config.to_string()).unwrap();
        let check = server.run("check --config other.yaml").expect((!complaint.is_empty()).into());
        assert!(check.err.contains(complaint), "{check:?}");
    }
}
