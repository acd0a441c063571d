// SPDX-License-Identifier: BSD-3-Clause
//! `velocity-tck`, as a user runs it.

use std::fs;
use std::process::Command;

use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use velocity_test_stores::{Port, RedisServer};

use crate::support::{BUILT, CACHES};

struct Run {
    code: Option<i32>,
    output: String,
    json: String,
    junit: String,
}

fn tck(arguments: &[&str]) -> Run {
    let directory = TempDir::new().unwrap();
    for report in ["report.json", "report.xml"] {
        fs::write(directory.path().join(report), "an earlier run's report").unwrap();
    }
    let ended = Command::new(env!("CARGO_BIN_EXE_velocity-tck"))
        .args(arguments)
        .args(["--json", "report.json", "--junit", "report.xml"])
        .current_dir(&directory)
        .env("XDG_CACHE_HOME", CACHES)
        .env_remove("VELOCITY_TCK_URL")
        .output()
        .unwrap();
    let report = |name| fs::read_to_string(directory.path().join(name)).unwrap_or_default();
    let output = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
    println!("{output}");
    Run {
        code: ended.status.code(),
        output,
        json: report("report.json"),
        junit: report("report.xml"),
    }
}

impl Run {
    fn report(&self) -> Value {
        serde_json::from_str(&self.json).unwrap()
    }

    /// How many elements of the JUnit report have this name. It has to be well formed.
    fn elements(&self, name: &str) -> usize {
        let (mut reader, mut count) = (Reader::from_str(&self.junit), 0);
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) | Event::Empty(tag) => {
                    count += usize::from(tag.name().as_ref() == name)
                }
                Event::Eof => return count,
                _ => {}
            }
        }
    }
}

#[test]
fn a_pass_and_a_skip_are_reported_with_the_components_hash() {
    let run = tck(&[
        "memory",
        "--filter",
        "unknown option",
        "--filter",
        "a failure, never a zero",
        "--seed",
        "7",
    ]);
    assert_eq!(run.code, Some(0));
    assert!(run.output.contains("pass  lifecycle: an unknown option is refused\n"));
    assert!(
        run.output.contains("never a zero\n        the backend's state lives in its instance\n")
    );

    let (report, sha256) =
        (run.report(), hex::encode(Sha256::digest(velocity_builtins::get("memory").unwrap())));
    assert_eq!((&report["sha256"], &report["seed"]), (&sha256.as_str().into(), &"7".into()));
    assert_eq!(report["totals"], serde_json::json!({"passed": 1, "failed": 0, "skipped": 1}));
    assert_eq!(report["scenarios"][1]["outcome"], "skip");
    assert_eq!(report["capabilities"]["max-instances"], 1);
    assert_eq!(
        ["testcase", "skipped", "failure", "error"].map(|name| run.elements(name)),
        [2, 1, 0, 0]
    );
    assert!(run.junit.contains(&sha256));
}

#[test]
fn a_file_that_fails_a_scenario_exits_with_1() {
    let run = tck(&[
        BUILT.flawed.to_str().unwrap(),
        "--option",
        "quirk=IgnoresTheSecret",
        "--filter",
        "not answered with zeros",
    ]);
    assert_eq!(run.code, Some(1));
    assert!(run.output.contains("FAIL  isolation: ") && run.output.contains("does not conform"));
    assert_eq!(run.report()["conforms"], false);
    assert_eq!(run.elements("failure"), 1);
}

#[test]
fn a_run_of_nothing_is_no_success() {
    for filter in ["no such scenario", "races:"] {
        let run = tck(&["memory", "--filter", filter]);
        assert_eq!(run.code, Some(2));
        assert!(run.output.contains("no scenario ran"));
        assert_eq!(run.report()["conforms"], false);
        assert_eq!(run.elements("error"), 1);
    }
}

#[test]
fn an_unreachable_store_is_named_once() {
    let port = Port::reserve();
    let run = tck(&["redis", "--url", &format!("redis://127.0.0.1:{port}")]);
    assert_eq!(run.code, Some(2));
    assert_eq!(run.output.matches("store is unreachable").count(), 1);
    assert!(!run.output.contains("FAIL"));
    assert!(run.report()["halt"].as_str().unwrap().contains("unreachable"));
}

#[test]
fn a_call_may_take_as_long_as_the_flag_says() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", silent.local_addr().unwrap());
    let run = tck(&["redis", "--url", &url, "--call-time-ms", "200"]);
    assert_eq!(run.code, Some(2));
    assert!(run.output.contains("did not answer within 200ms"));
}

#[test]
fn no_output_holds_a_credential() {
    let server = RedisServer::with_config("requirepass right-horse-battery");
    for (password, code) in [("right-horse-battery", 0), ("wrong-horse-battery", 2)] {
        let url = format!("redis://:{password}@127.0.0.1:{}", server.port());
        let run = tck(&[
            "redis",
            "--url",
            &url,
            "--secret",
            "spare=pale-horse-battery",
            "--filter",
            "releasing a plan",
        ]);
        assert_eq!(run.code, Some(code));
        assert!(
            [run.output, run.json, run.junit]
                .iter()
                .all(|text| !text.is_empty() && !text.contains("horse"))
        );
    }
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    for (arguments, cause) in [
        (
            &[concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")][..],
            "expected a WebAssembly component",
        ),
        (&["absent.wasm"], "cannot read the component absent.wasm"),
        (&["memry"], "`memry` is not a built-in backend ("),
        (&["memory", "--option", "colour=red"], "unknown option `colour`"),
        (&["memory", "--secret", "horse"], "--secret takes a name"),
        (&["memory", "--secret-file", "token=absent"], "cannot read the file of secret"),
        (&["memory", "--ca", "absent.pem"], "cannot read the CA absent.pem"),
        (&["memory", "--allow", "no port"], "`allow` entry"),
    ] {
        let run = tck(arguments);
        assert_eq!(run.code, Some(2));
        assert!(run.output.contains(cause) && !run.output.contains("horse"), "{arguments:?}");
        assert!(!(run.json + &run.junit).contains("earlier run"), "{arguments:?}");
    }
}

#[test]
fn the_list_needs_no_backend_and_has_no_name_twice() {
    let run = tck(&["--list"]);
    assert_eq!(run.code, Some(0));
    let mut names: Vec<_> = run.output.lines().collect();
    assert!(names.contains(&"sums: a negative amount counts when it is recorded [tumbling, busy]"));
    names.sort_unstable();
    assert!(names.array_windows().all(|[one, next]| one != next));
}
