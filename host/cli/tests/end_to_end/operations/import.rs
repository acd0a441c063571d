// SPDX-License-Identifier: BSD-3-Clause
//! Streaming imports.

use serde_json::{Value, json};
use velocity_test_stores::{RedisServer, wait_until};

use super::{lines, payment};
use crate::harness::Setup;

const TALLY: [&str; 3] = ["accepted", "duplicates", "rejected"];

#[test]
fn each_format_as_people_save_it_counts_the_same_events() {
    let server = Setup::memory().start();
    let mut admin = server.admin();
    let events = [
        json!({"subject": "card:1", "dimensions": {"ip": "007"}, "value": "5", "idempotencyKey": "1"}),
        json!({"subject": "card:1", "dimensions": {"ip": "7"}, "value": "-2"}),
    ];
    let clean = lines(events.clone());
    assert_eq!(admin.upload("import?importId=a", &clean).tally(TALLY), [2, 0, 0]);
    // An event that was read in any other way would be new, or a conflict.
    for file in [
        format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n\r\n")),
        clean.replace("\"5\"", "5").replace("\"7\"", "7").replace("\"1\"", "1"),
        serde_json::to_string_pretty(&events).unwrap(),
        json!({"events": events}).to_string(),
        "- {subject: 'card:1', dimensions: {ip: 007}, value: 5, idempotencyKey: 1}\n\n\
         - subject: card:1\n  dimensions:\n    ip: 7\n    device:\n  value: -2"
            .to_owned(),
    ] {
        assert_eq!(admin.upload("import?importId=a", &file).tally(TALLY), [0, 2, 0], "{file}");
    }
    let asked = admin.ask("card:1");
    assert_eq!(["card.count", "card.sum", "card.ips"].map(|name| asked.value(name)), [2, 3, 2]);
    assert_eq!(admin.upload("import?importId=b", &clean).tally(TALLY), [1, 1, 0]);
}

#[test]
fn rejects_have_their_positions_and_spoil_nothing_else() {
    let server = Setup::memory().start();
    let mut admin = server.admin();
    let file = r#"{"subject": "card:1", "idempotencyKey": "k"}

{"subject": "card:1", "idempotencyKey": "k", "value": 1}
{"subject": "card:1"
{"subject": "card:1", "value": 1.5}
{"subject": "card:1", "timestamp": "2020-01-01T00:00:00Z"}
{"subject": "card:1", "only": ["card.cuont"]}
{"subject": "user:1"}
{"subject": "card:1"}"#;
    let imported = admin.upload("import", file);
    let expected =
        [(2, "IDEMPOTENCY_CONFLICT"), (3, "entry"), (4, "value"), (5, "timestamp"), (6, "only")];
    assert_eq!(imported.rejects(), expected);
    assert_eq!(imported.json["rejects"][0]["line"], 3);
    assert!(imported.json["rejects"][3]["detail"].as_str().unwrap().contains("seed"));
    assert_eq!(imported.tally(["accepted", "rejected", "unmatched"]), [3, 5, 1]);
    assert_eq!(admin.count("card:1"), 2);

    let dated = file.lines().nth(5).unwrap();
    assert_eq!(admin.upload("import?countAsNow=true", dated).tally(TALLY), [1, 0, 0]);
    let all_wrong = admin.upload("import", "{}\n".repeat(1_500));
    assert_eq!((all_wrong.tally(TALLY), all_wrong.rejects().len()), ([0, 0, 1_500], 1_000));

    let broken = admin.upload("import", r#"[{"subject": "card:1"}, {"subject": "#);
    assert_eq!((broken.problem(), broken.tally(TALLY)), ((400, "VALIDATION"), [1, 0, 0]));
    assert_eq!(admin.count("card:1"), 4);
}

#[test]
fn an_import_counts_as_it_arrives_and_is_completed_by_a_rerun() {
    let redis = RedisServer::start();
    let server = Setup::redis(redis.port()).with_memory_beside().start();
    let file = lines((0..1_500).map(|n| payment("1", &format!("ip-{}", n % 10), 2)));
    let mut interrupted = server.admin();
    let length = file.len().to_string();
    interrupted.write_head("POST", "/v1/acme/import?importId=a", &[("Content-Length", &length)]);
    interrupted.write(&file.as_bytes()[..file.len() / 2]);
    let mut admin = server.admin();
    wait_until("some events have been counted", || admin.count("card:1") > 0);
    drop(interrupted);
    wait_until("the import has failed", || {
        admin.audited("action=import")[0]["outcome"] == "FAILED"
    });

    assert_eq!(admin.upload("import?importId=a", &file).tally(TALLY), [750, 750, 0]);
    let asked = admin.ask("card:1");
    let values = ["card.count", "card.local", "card.sum", "card.ips"].map(|name| asked.value(name));
    assert_eq!(values, [1_500, 1_500, 3_000, 10]);
}

#[test]
fn an_outage_stops_an_import_and_a_rerun_counts_only_what_was_missed() {
    let mut redis = RedisServer::start();
    let mut setup = Setup::redis(redis.port()).with_memory_beside();
    setup.config["control"] = json!("ram");
    let server = setup.start();
    let mut admin = server.admin();
    let file = lines([(); 3].map(|()| payment("1", "a", 1)));
    redis.stop();
    let stopped = admin.upload("import?importId=a", &file);
    assert_eq!((stopped.problem(), stopped.tally(TALLY)), ((503, "UNAVAILABLE"), [0; 3]));

    redis.restart();
    wait_until("the store is back", || {
        admin.ask("card:1").window("card.count", "1h") != &Value::Null
    });
    assert_eq!(admin.upload("import?importId=a", &file).tally(TALLY), [3, 0, 0]);
    let asked = admin.ask("card:1");
    assert_eq!([asked.value("card.count"), asked.value("card.local")], [3, 3]);
}
