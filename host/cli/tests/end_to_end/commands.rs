// SPDX-License-Identifier: BSD-3-Clause
//! `dev`, `init` and `check`, used as a newcomer would use them.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;
use tempfile::TempDir;
use velocity_test_stores::{Process, wait_until};

/// An empty directory in which to run `velocity`.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Standard output goes to the file `out`, and standard error to `err`.
    fn start(&self, arguments: &str) -> Process {
        let file = |name| File::create(self.0.path().join(name)).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_velocity"));
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        Process::spawn(command.stdout(file("out")).stderr(file("err")))
    }

    /// Runs to the end, and gives standard error.
    #[track_caller]
    fn run(&self, arguments: &str, expected_code: i32) -> String {
        let code = self.start(arguments).exit_status().code();
        assert_eq!(code, Some(expected_code), "{}", self.read("err"));
        self.read("err")
    }

    /// Waits for a line of the file that has `marker`, and gives what follows it.
    fn line_after(&self, name: &str, marker: &str) -> String {
        let find = || Some(self.read(name).split_once(marker)?.1.split_once('\n')?.0.to_owned());
        wait_until(&format!("'{marker}' is printed"), || find().is_some());
        find().unwrap()
    }
}

/// Pastes a line into a shell, and gives the features of the reply.
fn curl(arguments: &str) -> Value {
    let line = format!("curl --noproxy '*' {arguments}");
    let output = Command::new("sh").args(["-c", &line]).output().unwrap();
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    reply.get("features").unwrap_or_else(|| panic!("{output:?}")).clone()
}

#[test]
fn dev_prints_a_curl_line_that_counts() {
    let shell = Shell::new();
    let mut dev = shell.start("dev --listen 127.0.0.1:0");
    let features = curl(&shell.line_after("out", "\ncurl "));
    assert_eq!(features["card.count"]["windows"]["1m"]["value"], "1");
    assert_eq!(features["card.spend"]["windows"]["1d"]["value"], "14950");
    assert_eq!(features["card.ips"]["windows"]["1h"]["value"], "1");
    assert!(shell.read("out").contains("nothing is kept"));

    dev.signal(Signal::INT);
    assert!(dev.exit_status().success());
}

#[test]
fn dev_serves_a_production_file_and_prints_an_event_for_it() {
    let shell = Shell::new();
    shell.write(
        "mine.yaml",
        r#"features:
  - {name: a, subject: "o'shop", per: [till], where: {note: "it's $(id) \"x\""},
     aggregation: count, windows: [1h], backend: hot}
  - {name: b, subject: "o'shop", from: owner, aggregation: sum, windows: [1h], backend: warm}"#,
    );
    let _dev = shell.start("dev --features mine.yaml --listen localhost:0");
    let features = curl(&shell.line_after("out", "\ncurl "));
    assert_eq!([&features["a"]["status"], &features["b"]["status"]], ["APPLIED"; 2]);
}

#[test]
fn dev_says_why_it_cannot_start() {
    let shell = Shell::new();
    assert!(shell.run("dev --listen 0.0.0.0:0", 1).contains("only on loopback"));

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let message = shell.run(&format!("dev --listen {address}"), 1);
    assert!(message.contains(&format!("cannot listen on {address}")), "{message}");

    shell.write("empty.yaml", "");
    let message = shell.run("dev --features empty.yaml", 1);
    assert_eq!(message, "empty.yaml:1:1: the document is empty\n");
}

#[test]
fn what_init_writes_passes_the_check_and_serves_its_key() {
    let shell = Shell::new();
    shell.run("init site", 0);
    let key = shell.line_after("out", "API key: ");
    let config = shell.read("site/velocity.yaml");
    assert!(!config.contains(&key));
    let secret = fs::metadata(shell.0.path().join("site/velocity.secret")).unwrap();
    assert_eq!(secret.permissions().mode() & 0o777, 0o600);
    shell.run("check --config site/velocity.yaml", 0);

    shell.write("site/velocity.yaml", &config.replace(":8080", ":0"));
    let mut serve = shell.start("serve --config site/velocity.yaml");
    let address = shell.line_after("err", "listening address=");
    let event = r#"{"subject": "card:1"}"#;
    let features = curl(&format!("{address}/v1/acme/record -H 'X-API-Key: {key}' -d '{event}'"));
    assert_eq!(features["card.count"]["status"], "APPLIED");

    serve.signal(Signal::TERM);
    assert!(serve.exit_status().success());
}

#[test]
fn init_writes_nothing_if_any_of_its_files_exists() {
    let shell = Shell::new();
    shell.write("velocity.secret", "mine");
    assert!(shell.run("init", 1).contains("velocity.secret"));
    assert_eq!(shell.read("velocity.secret"), "mine");
    assert_eq!(shell.read("out"), "");
    assert!(!shell.0.path().join("velocity.yaml").exists());
}

#[test]
fn check_and_serve_list_the_mistakes_of_every_file() {
    let shell = Shell::new();
    shell.write(
        "acme.yaml",
        "features:\n- {name: a, subject: s, aggregation: count, windows: [1mo], backend: ram}",
    );
    shell.write(
        "velocity.yaml",
        "secret: short
backends:
  ram: {component: memory, options: {colour: red}}
  mine: {component: ./acme.yaml}
control: ram
namespaces:
  acme: {features: acme.yaml}",
    );
    for command in ["check", "serve"] {
        let message = shell.run(command, 1);
        let places: Vec<_> = message.lines().map(|line| line.split(' ').next().unwrap()).collect();
        let expected =
            ["acme.yaml:2:55:", "velocity.yaml:1:9:", "velocity.yaml:3:8:", "velocity.yaml:4:9:"];
        assert_eq!(places, expected, "{message}");
    }
}

#[test]
fn check_reaches_no_store() {
    let store = TcpListener::bind("127.0.0.1:0").unwrap();
    let shell = Shell::new();
    shell.run("init", 0);
    let redis = format!("{{component: redis, url: 'redis://{}'}}", store.local_addr().unwrap());
    shell.write(
        "velocity.yaml",
        &shell.read("velocity.yaml").replace("{component: memory}", &redis),
    );
    assert_eq!(shell.run("check", 0), "");

    store.set_nonblocking(true).unwrap();
    assert!(store.accept().is_err());
}
