// SPDX-License-Identifier: BSD-3-Clause
//! Features that come from a watched file.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use velocity_test_stores::{RedisServer, wait_until};

use super::{counter, feature, file, payment};
use crate::harness::{Server, Setup};

/// A feature file with a feature on each line.
fn yaml(names: &[&str]) -> String {
    names
        .iter()
        .fold("features:\n".to_owned(), |text, name| text + &format!("- {}\n", counter(name)))
}

fn with_features(setup: Setup, features: String) -> Setup {
    Setup { features, ..setup }
}

fn names(server: &Server) -> Vec<Value> {
    let features = server.client().get("/v1/acme/features").json["features"].take();
    features.as_array().unwrap().iter().map(|feature| feature["name"].clone()).collect()
}

#[test]
fn a_file_is_reloaded_however_it_is_replaced() {
    let server = with_features(Setup::memory(), yaml(&["a"])).start();
    server.client().record(&payment("1", "a", 1));
    let (path, all) = (server.path("features.yaml"), ["a", "b", "c", "d", "e"]);
    let expect = |count| wait_until("the file is loaded", || names(&server) == all[..count]);

    fs::write(&path, yaml(&all[..2])).unwrap();
    expect(2);
    fs::write(server.path("new"), yaml(&all[..3])).unwrap();
    fs::rename(server.path("new"), &path).unwrap();
    expect(3);

    // Kubernetes links the file into `..data`, and swaps that link.
    fs::remove_file(&path).unwrap();
    symlink("..data/features.yaml", &path).unwrap();
    for count in [4, 5] {
        let directory = server.path(&format!("..{count}"));
        fs::create_dir(&directory).unwrap();
        fs::write(directory.join("features.yaml"), yaml(&all[..count])).unwrap();
        symlink(&directory, server.path("..data_tmp")).unwrap();
        fs::rename(server.path("..data_tmp"), server.path("..data")).unwrap();
        expect(count);
    }
    let mut admin = server.admin();
    assert_eq!(admin.ask("card:1").value("a"), 1);
    let entries = admin.audited("action=features");
    assert_eq!((entries.len(), &entries[0]["key"]), (5, &Value::Null));
}

#[test]
fn a_file_that_is_empty_gone_invalid_or_half_written_takes_no_feature_away() {
    let last = "- name: b\n  subject: card\n  aggregation: count\n  windows: 1h30m\n";
    let whole = yaml(&["a"]) + last;
    let setup = with_features(Setup::memory(), whole.clone());
    let server = setup.start();
    let is_failing = || server.metrics().value(r#"features_stale{namespace="acme"}"#) == 1.0;
    let (path, mut admin) = (server.path("features.yaml"), server.admin());
    let version = admin.version();
    for (content, complaint) in [
        (Some(""), "the document is empty"),
        (None, "No such file"),
        (Some(&whole[..30]), "not valid YAML"),
        (whole.strip_suffix("30m\n"), "cut off within a line"),
    ] {
        content.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
        wait_until(complaint, || server.log().contains(complaint));
        assert_eq!((admin.version(), is_failing()), (version.clone(), true));
    }

    // Cut between two features, it is a valid file, which must first stay as it is for a while.
    fs::write(&path, yaml(&["a"])).unwrap();
    let written = std::time::Instant::now();
    wait_until("the removal is loaded", || names(&server) == ["a"]);
    assert!(written.elapsed().as_secs() >= 4 && !is_failing());
}

#[test]
fn replicas_on_different_versions_keep_each_others_windows_fed() {
    let redis = RedisServer::start();
    let setup = |features: &[Value]| with_features(Setup::redis(redis.port()), file(features));
    let newer = [feature("card.count", json!({"windows": ["1h", "1d"]})), counter("added")];
    let (old, new) =
        (setup(&[feature("card.count", json!({"windows": "1ms"}))]).start(), setup(&newer).start());
    let (mut on_old, mut on_new) = (old.admin(), new.admin());
    let mut event = payment("1", "a", 1);
    event["features"] = json!(["card.count", "added"]);
    for round in 1..=5 {
        let reply = on_old.record(&event);
        assert_eq!(reply.status_of("card.count"), "APPLIED");
        assert_eq!(reply.json["features"]["added"]["failure"]["code"], "UNKNOWN_FEATURE");
        let reply = on_new.record(&event);
        assert_eq!([reply.value("card.count"), reply.value("added")], [2 * round, round]);
    }
    let (old_version, new_version) = (on_old.version(), on_new.version());
    assert_eq!(on_new.get(&format!("/v1/acme/features?version={old_version}")).status, 200);

    fs::write(old.path("features.yaml"), file(&newer)).unwrap();
    wait_until("the old replica has caught up", || on_old.version() == new_version);
    assert_eq!(on_old.count("card:1"), 10);
    assert_eq!(on_old.audited("action=features").len(), 2, "one entry for each version");
}
