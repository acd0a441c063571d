// SPDX-License-Identifier: BSD-3-Clause
//! `backend new` and `backend inspect`, used as a backend's author would use them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::harness::{Run, Setup};

#[track_caller]
fn backend(directory: &TempDir, arguments: &[&str], expected_code: i32) -> String {
    velocity(directory, &[&["backend"], arguments].concat(), expected_code)
}

/// Runs the command to its end, and gives all that it printed.
#[track_caller]
fn velocity(directory: &TempDir, arguments: &[&str], expected_code: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_velocity"));
    command.args(arguments).current_dir(directory);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    let Run { out, err, .. } = Run::of(&mut command).expect(expected_code);
    out + &err
}

#[test]
fn a_new_backend_builds_outside_the_checkout_and_serves() {
    let directory = TempDir::new().unwrap();
    let advice = backend(&directory, &["new", "my-store"], 0);
    let project = directory.path().join("my-store");

    // This workspace's versions are on disk already, and a debug build is the quickest.
    let lock = concat!(env!("CARGO_MANIFEST_DIR"), "/../../Cargo.lock");
    fs::copy(lock, project.join("Cargo.lock")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-backend");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--target", "wasm32-wasip2"]).current_dir(&project);
    cargo.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("RUSTFLAGS", "-D warnings");
    let built = cargo.output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let file = "velocity_backend_my_store.wasm";
    assert!(advice.contains(&format!("velocity-tck target/wasm32-wasip2/release/{file}\n")));
    let component = target.join("wasm32-wasip2/debug").join(file);
    let facts = backend(&directory, &["inspect", component.to_str().unwrap()], 0);
    assert!(facts.contains(&hex::encode(Sha256::digest(fs::read(&component).unwrap()))));
    assert!(facts.contains("velocity:backend/counters@1.") && !facts.contains("/records@"));

    // The two edits that the guide asks for.
    velocity(&directory, &["init"], 0);
    let config = directory.path().join("velocity.yaml");
    let initial = fs::read_to_string(&config).unwrap();
    let named =
        initial.replace("{component: memory}", &json!({"component": component}).to_string());
    assert_ne!(named, initial);
    fs::write(&config, named.replace("control: main\n", "")).unwrap();
    velocity(&directory, &["check"], 0);

    let mut setup = Setup::on(json!({"component": component}));
    setup.config.as_object_mut().unwrap().remove("control");
    let server = setup.start();
    let mut client = server.client();
    for count in ["1", "2"] {
        let reply = client.record(&json!({"subject": "card:1", "value": "5"}));
        assert_eq!(reply.json["features"]["card.count"]["windows"]["1h"]["value"], count);
    }
}

#[test]
fn new_refuses_a_bad_name_and_overwrites_nothing() {
    let directory = TempDir::new().unwrap();
    for name in ["", "My Store", "../up", "a\"b", &"x".repeat(41)] {
        assert!(backend(&directory, &["new", name], 2).contains("such as my-store"));
    }
    assert!(backend(&directory, &["new", "sdk"], 2).contains("the SDK's own crate"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);

    backend(&directory, &["new", "mine"], 0);
    let source = directory.path().join("mine/src/lib.rs");
    fs::write(&source, "a day's work").unwrap();
    assert!(backend(&directory, &["new", "mine"], 1).contains("mine already exists"));
    assert_eq!(fs::read_to_string(source).unwrap(), "a day's work");
}

#[test]
fn inspect_shows_capabilities_once_the_backend_has_its_settings() {
    let directory = TempDir::new().unwrap();
    let bare = backend(&directory, &["inspect", "redis"], 0);
    assert!(bare.contains("velocity:backend/tcp@") && bare.contains("add --url"), "{bare}");

    let store = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", store.local_addr().unwrap());
    let facts = backend(&directory, &["inspect", "redis", "--url", &url], 0);
    assert!(facts.lines().any(|line| line.split_whitespace().eq(["store-clock", "1"])), "{facts}");
    store.set_nonblocking(true).unwrap();
    assert!(store.accept().is_err(), "the store was contacted");

    let refusal = backend(&directory, &["inspect", "memory", "--option", "colour=red"], 1);
    assert!(refusal.contains("unknown option `colour`"));
}

#[test]
fn what_is_no_backend_is_refused_with_what_was_expected() {
    let directory = TempDir::new().unwrap();
    let mut of_other_contract = velocity_builtins::get("memory").unwrap().to_vec();
    let name = b"velocity:backend/lifecycle@1";
    for start in 0..of_other_contract.len() {
        if of_other_contract[start..].starts_with(name) {
            of_other_contract[start + name.len() - 1] = b'2';
        }
    }
    for (bytes, expected) in [
        (&b"<html>"[..], "expected a WebAssembly component (a .wasm file)"),
        (b"\0asm\x01\0\0\0", "this is a core module; build it for wasm32-wasip2"),
        (b"\0asm\x0d\0\x01\0", "expected a component that exports velocity:backend/lifecycle@1."),
        (&of_other_contract, "expected a component built for velocity:backend@1."),
    ] {
        fs::write(directory.path().join("mine.wasm"), bytes).unwrap();
        let refusal = backend(&directory, &["inspect", "mine.wasm"], 1);
        assert!(refusal.contains(expected), "{refusal}");
    }
    let missing = backend(&directory, &["inspect", "absent.wasm"], 1);
    assert!(missing.contains("cannot read the component absent.wasm"));
}
