// SPDX-License-Identifier: BSD-3-Clause
//! `record` and `query`, and what all the client commands share.

use std::process::Command;

use velocity_test_stores::{Port, RedisServer};

use crate::harness::{ADMIN_KEY, Run, Setup};

#[test]
fn record_and_query_print_tables_for_people_and_json_for_scripts() {
    let server = Setup::memory().patient().start();
    let record = "record card:1 ip=a=b --value -250 --idempotency-key k --deadline-ms 60000";
    let first = server.run(record).expect(0);
    assert!(first.has_row("card.sum 1h -250 applied, partial"), "{first:?}");
    assert!(first.out.find("1h") < first.out.find("1d"), "{first:?}");
    assert!(server.run(record).expect(0).has_row("card.count 1h 1 duplicate"));
    assert!(server.run("query ip:a=b").expect(0).has_row("ip.count 1h 1"));
    assert!(server.run("query user:1").expect(0).has_row("No feature matches"));

    let reply = server.run("query card:1 --features card.count --windows 1d --json").expect(0);
    let windows = &reply.json()["features"]["card.count"]["windows"];
    assert_eq!((&windows["1d"]["value"], windows.get("1h")), (&"1".into(), None));
}

#[test]
fn the_exit_code_tells_what_went_wrong() {
    let mut redis = RedisServer::start();
    let server = Setup::redis(redis.port()).patient().with_memory_beside().start();
    let closed = Port::reserve();
    redis.stop();
    for (arguments, code, words) in [
        ("record card:1 --key wrong", 1, "UNAUTHENTICATED"),
        ("record card:1 --namespace other", 1, "FORBIDDEN"),
        ("record card:1 --value 1.5", 1, "cents"),
        ("record card:1 ip", 2, "NAME=VALUE"),
        ("record card:1 ip=a ip=b", 2, "twice"),
        ("record card:1 --namespace ../x", 2, "a-z"),
        ("record card:1 --key=", 2, "VELOCITY_KEY"),
        ("record card:1 --url localhost:8080", 2, "http://"),
        ("record card:1 --deadline-ms 60000", 3, "values are missing for card.count"),
        ("query ip:1 --deadline-ms 60000", 4, "UNAVAILABLE"),
        (&format!("query ip:1 --url http://127.0.0.1:{}", closed.number()), 4, "cannot connect"),
    ] {
        let run = server.run(arguments).expect(code);
        assert!(run.err.contains(words), "{arguments}: {run:?}");
    }
    assert_eq!(server.run("query card --json").expect(1).json()["field"], "subject");
    assert!(server.run("query ip:1").expect(4).has_row("ip.count - - backend 'hot'"));
    assert!(!server.run("record --help").expect(0).out.contains(ADMIN_KEY));
}

#[test]
fn shells_get_their_completions() {
    for shell in ["bash", "zsh", "fish"] {
        let run =
            Run::of(Command::new(env!("CARGO_BIN_EXE_velocity")).args(["completions", shell]));
        assert!(run.expect(0).out.contains("idempotency-key"), "{shell}");
    }
}
