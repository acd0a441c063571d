// SPDX-License-Identifier: BSD-3-Clause
//! The commands that manage a namespace.

use std::fs;
use std::io::{self, Write};
use std::process::Stdio;

use serde_json::json;
use velocity_test_stores::{RedisServer, wait_until};

use crate::harness::{Run, Server, Setup};

fn write(server: &Server, name: &str, text: &str) {
    fs::write(server.path(name), text).unwrap();
}

fn counts(windows: &str) -> String {
    format!(
        "features:\n  - {{name: card.count, subject: card, aggregation: count, windows: [{windows}]}}\n"
    )
}

#[test]
fn features_are_compared_replaced_and_read_back() {
    let mut setup = Setup::memory().patient();
    setup.config["namespaces"]["acme"] = json!({"allowedWindows": ["PT1H", "1d"]});
    let server = setup.start();
    let version = || server.run("features get --json").expect(0).json()["version"].clone();
    let empty = version();
    write(&server, "hour.yaml", &counts("60m"));

    assert!(server.run("features diff hour.yaml").expect(0).has_row("card.count added"));
    assert_eq!(version(), empty);
    let put = format!("features put hour.yaml --if-match {}", empty.as_str().unwrap());
    assert!(server.run(&put).expect(0).out.contains("has replaced"));
    assert!(server.run(&put).expect(1).err.contains("PRECONDITION_FAILED"));

    write(&server, "read.yaml", &server.run("features get").expect(0).out);
    assert!(server.run("features diff read.yaml").expect(0).has_row("Nothing differs"));

    let held = version();
    write(&server, "week.yaml", &counts("1d, 1w"));
    let refused = server.run("features put week.yaml").expect(1);
    assert!(
        refused.err.starts_with("week.yaml:2:73: features[0].windows[1]: '1w' is not among"),
        "{refused:?}"
    );
    assert_eq!(refused.err.lines().count(), 2, "{refused:?}");
    assert_eq!(version(), held);
}

#[test]
fn a_feature_file_is_held_to_the_allowed_windows_when_checked_and_when_reloaded() {
    let mut setup = Setup::memory().patient();
    setup.config["namespaces"]["acme"]["allowedWindows"] = json!(["1h"]);
    setup.features = counts("1h");
    let server = setup.start();
    write(&server, "features.yaml", &counts("1h, 1d"));
    wait_until("it is refused", || server.log().contains("'1d' is not among"));
    let windows = |namespace| {
        let reply = server.client().get(&format!("/v1/{namespace}/features"));
        reply.json["features"][0]["windows"].clone()
    };
    wait_until("the other namespace takes it", || windows("beta") == json!(["1h", "1d"]));
    assert_eq!(windows("acme"), json!(["1h"]));
    let metrics = server.metrics();
    let is_stale = |name| metrics.value(&format!(r#"features_stale{{namespace="{name}"}}"#));
    assert_eq!(["acme", "beta"].map(is_stale), [1.0, 0.0]);
    assert!(server.run("check").expect(1).err.contains("allowedWindows, which are 1h"));
}

#[test]
fn what_a_failed_command_leaves_declares_no_history_whole() {
    let server = Setup::memory().patient().start();
    write(&server, "empty", "");
    let seed = "seed empty --complete-since 2020-01-01T00:00:00Z";
    assert!(server.run(seed).expect(1).err.contains("empty stream"));
    let is_partial =
        || server.client().record(&json!({"subject": "card:1"})).is_partial("card.count");
    assert!(is_partial());
    server.run(&format!("{seed} --features card.count")).expect(0);
    assert!(!is_partial());
}

#[test]
fn an_import_is_safe_to_run_again_from_a_file_a_pipe_or_after_an_edit() {
    let server = Setup::memory().patient().start();
    let events = "{\"subject\": \"card:1\"}\n{\"subject\": \"card1\"}\n{\"subject\": \"card:1\"}\n";
    write(&server, "events", events);

    let first = server.run("import events").expect(3);
    assert!(
        first.has_row("2 2 'subject'") && first.has_row("2 accepted, 0 duplicates, 1 rejected"),
        "{first:?}"
    );
    let (reader, mut writer) = io::pipe().unwrap();
    let saved_elsewhere = format!("\u{feff}{events}\n").replace('\n', "\r\n");
    writer.write_all(saved_elsewhere.as_bytes()).unwrap();
    drop(writer);
    let piped = Run::of(server.command(&["import", "-", "--json"]).stdin(reader)).expect(3);
    assert_eq!(piped.json()["duplicates"], 2);

    let (_, advice) = first.err.lines().next().unwrap().split_once("pass ").unwrap();
    write(&server, "events", &events.replace("card1", "card:1"));
    assert!(server.run(&format!("import events {advice}")).expect(0).has_row("1 accepted, 2 dup"));
    assert_eq!(server.client().count("card:1"), 3);
    write(&server, "large", &events.repeat(200_000));
    assert!(server.run("import large --key wrong").expect(1).err.contains("UNAUTHENTICATED"));
    assert!(server.run("import absent").expect(1).err.contains("cannot read absent"));
}

#[test]
fn an_export_pipes_into_a_seed_and_a_failed_one_replaces_no_file() {
    let mut redis = RedisServer::start();
    let [from, to] = [Setup::redis(redis.port()).patient(), Setup::memory().patient()]
        .map(|setup| setup.start());
    from.client().record(&json!({"subject": "card:1", "value": 70}));

    let mut export =
        from.command(&["export"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    Run::of(to.command(&["seed", "-"]).stdin(export.stdout.take().unwrap())).expect(0);
    assert!(export.wait().unwrap().success());
    assert_eq!(
        to.client().post("/v1/acme/query", &json!({"subject": "card:1"})).value("card.sum"),
        70
    );

    assert!(from.run("export --output kept").expect(0).has_row("2 entries"));
    let kept = fs::read_to_string(from.path("kept")).unwrap();
    redis.stop();
    from.run("export --output kept").expect(4);
    assert_eq!(fs::read_to_string(from.path("kept")).unwrap(), kept);

    write(&to, "cut", kept.trim_end().rsplit_once('\n').unwrap().0);
    to.run("seed cut").expect(1);
}

#[test]
fn a_purge_erases_and_the_audit_lists_it_page_by_page() {
    let server = Setup::memory().patient().start();
    for subject in ["card:1", "card:2"] {
        server.client().record(&json!({"subject": subject}));
    }
    for careless in ["purge", "purge --all", "purge --yes", "purge card:1 --all --yes"] {
        server.run(careless).expect(2);
    }
    let counts = || ["card:1", "card:2"].map(|subject| server.client().count(subject));
    assert!(server.run("purge card:1").expect(0).has_row("Erasure is verified"));
    assert_eq!(counts(), [0, 1]);
    server.run("purge --all --yes").expect(0);
    assert_eq!(counts(), [0, 0]);

    let both = server.run("audit --action purge --json").expect(0).json();
    assert_eq!(both["entries"].as_array().unwrap().len(), 2);
    let newest = server.run("audit --action purge --limit 1").expect(0);
    let (_, advice) = newest.out.trim_end().split_once("pass ").unwrap();
    let older = server.run(&format!("audit --action purge --json {advice}")).expect(0);
    assert_eq!(older.json()["entries"], json!([both["entries"][1]]));
}
