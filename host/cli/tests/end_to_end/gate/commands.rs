// SPDX-License-Identifier: BSD-3-Clause
//! `velocity gate`, and the example that is made of it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::Signal;
use velocity_test_stores::{Process, wait_until};

use super::*;
use crate::harness::Run;

/// Runs until it is stopped, in a grandchild that holds the pipe to the test open.
const ENDLESS: &str = "touch started; sleep 600; true";

fn gate(server: &Server, words: &str, script: Option<&str>) -> Command {
    let mut command = server.command(&["gate"]);
    command.args(words.split(' ')).args(script.into_iter().flat_map(|it| ["--", "sh", "-c", it]));
    command
}

#[track_caller]
fn exits(code: i32, mut command: Command) -> (String, String) {
    let Run { out, err, .. } = Run::of(&mut command).expect(code);
    (out, err)
}

/// Gives the command, and a check that waits until nothing that it started is left.
fn start_endless(server: &Server, words: &str) -> (Process, impl FnOnce() + use<>) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let process = Process::spawn(gate(server, words, Some(ENDLESS)).stdout(writer));
    wait_until("the command has started", || fs::remove_file(server.path("started")).is_ok());
    let drain = std::thread::spawn(move || std::io::copy(&mut reader, &mut std::io::sink()));
    (process, move || wait_until("the command is gone", || drain.is_finished()))
}

fn exit_code(process: &mut Process) -> Option<i32> {
    wait_until("the gate command has ended", || !process.is_running());
    process.exit_status().code()
}

#[test]
fn a_command_runs_under_a_session_and_its_failure_needs_a_recovery() {
    let (_postgres, server) = start();
    let run = |code, words, script| exits(code, gate(&server, words, script));
    let echo = Some("echo $VELOCITY_RESOURCE $VELOCITY_VERSION $VELOCITY_FENCING_TOKEN");
    run(0, "create catalogue", None);
    assert_eq!(run(0, "write catalogue", echo).0, "catalogue 1 1\n");
    assert_eq!(run(0, "read catalogue", echo).0, "catalogue 1 2\n");
    assert!(run(1, "write catalogue --base-version none", echo).1.contains("BASE_MISMATCH"));
    run(1, "write catalogue -- ./no-such-program", None);
    run(9, "read catalogue", Some("exit 9"));
    assert!(run(0, "status catalogue", None).0.contains("No session is open"));

    assert!(run(7, "write catalogue", Some("exit 7")).1.contains("version 3 of catalogue needs"));
    assert!(run(0, "list", None).0.contains("a recovery from version 3"));
    assert!(run(1, "read catalogue", echo).1.contains("RECOVERY_REQUIRED"));
    run(5, "recover catalogue accept-write", Some("exit 5"));
    run(0, "recover catalogue restore-previous", None);
    assert_eq!(run(0, "read catalogue", Some("echo $VELOCITY_VERSION")).0, "1\n");
}

#[test]
fn a_lease_is_renewed_and_its_command_never_outlives_it() {
    let (mut postgres, server) = start();
    let client = &mut server.admin();
    client.create_at_version_one(json!({}));
    let open = |client: &mut Client| client.get(RESOURCE).json["sessions"][0].take();

    let (mut read, is_gone) = start_endless(&server, "read catalogue --lease 8s --owner report");
    let (status, _) = exits(0, gate(&server, "status catalogue", None));
    assert!(status.lines().any(|row| row.contains("report") && row.contains("WRITE")), "{status}");
    let mut waiting = Process::spawn(&mut gate(&server, "write catalogue --wait 5m", Some("true")));
    let mut session = open(client);
    wait_until("the lease is renewed", || open(client)["expiresAt"] != session["expiresAt"]);
    session["fencingToken"] = "2".into();
    assert_eq!(client.act(&session, "abort", "").status, 200);
    assert_eq!((exit_code(&mut read), exit_code(&mut waiting)), (Some(1), Some(0)));
    is_gone();

    let (mut write, is_gone) = start_endless(&server, "write catalogue");
    write.signal(Signal::TERM);
    assert_eq!(exit_code(&mut write), Some(1));
    is_gone();
    assert_eq!(client.get(RESOURCE).json["uncertainVersion"], "3");
    exits(0, gate(&server, "recover catalogue accept-write", None));

    let (killed, is_gone) = start_endless(&server, "read catalogue");
    killed.signal(Signal::KILL);
    is_gone();

    let (_cut_off, is_gone) = start_endless(&server, "read catalogue --lease 4s");
    postgres.kill();
    is_gone();
}

#[test]
fn files_are_published_only_for_a_known_version_and_pulled_back() {
    let (postgres, server) = start();
    let run = |code, words, script| exits(code, gate(&server, words, script));
    run(0, "create catalogue --component a.json --component b", None);
    run(0, "write catalogue", Some("echo 1 > a.json; echo 2 > other"));
    assert!(run(2, "snapshot push catalogue a.json", None).1.contains("--base-version"));
    let incomplete = run(1, "snapshot push catalogue a.json --base-version 1", None);
    assert!(incomplete.1.contains("COMPONENTS_MISSING"));
    run(0, "snapshot push catalogue a.json b=other --base-version 1", None);
    run(0, "write catalogue", Some("true"));

    assert!(run(1, "snapshot show catalogue", None).1.contains("CURRENT_SNAPSHOT_UNAVAILABLE"));
    let (shown, _) = run(0, "snapshot pull catalogue copy --version latest", None);
    assert!(shown.contains("stale") && shown.contains("application/json"), "{shown}");
    let pulled =
        || ["copy/a.json", "copy/b"].map(|it| fs::read_to_string(server.path(it)).unwrap());
    assert_eq!(pulled(), ["1\n", "2\n"]);

    run(0, "snapshot push catalogue a.json b=other", Some("echo 3 > a.json; echo 44 > other"));
    postgres.sql("update velocity.chunks set bytes = 'bad' where length(bytes) = 3");
    run(4, "snapshot pull catalogue copy", None);
    assert_eq!(pulled(), ["1\n", "2\n"]);
}

#[test]
fn the_catalogue_example_prints_what_its_page_shows() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/catalogue");
    let (_postgres, server) = start();
    let velocity = server.command(&[]);
    let programs = Path::new(velocity.get_program()).parent().unwrap().display();
    let mut script = Command::new(example.join("publish.sh"));
    script.envs(velocity.get_envs().filter_map(|(name, value)| Some((name, value?))));
    script.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    script.stdin(Stdio::null());
    let (printed, _) = exits(0, script);
    let page = fs::read_to_string(example.join("README.md")).unwrap();
    assert!(page.contains(&format!("```text\n{printed}```")), "{printed}");
}
