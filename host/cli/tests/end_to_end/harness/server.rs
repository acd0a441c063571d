// SPDX-License-Identifier: BSD-3-Clause
//! A `velocity serve` process, with its files in a temporary directory.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Once};

use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use velocity_test_stores::{Postgres, Process, RedisServer, wait_until};

use super::metrics::Metrics;
use super::openapi::OpenApi;
use super::{ADMIN_KEY, Client, KEY, ROLES, Run, key_with};

const FEATURES: &str = "
features:
  - {name: card.count, subject: card, aggregation: count, windows: [1h, 1d], backend: hot}
  - {name: card.sum, subject: card, aggregation: sum, windows: [1h], backend: hot}
  - {name: card.ips, subject: card, aggregation: distinct, dimension: ip, windows: [1h], backend: hot}
  - {name: ip.count, subject: ip, from: ip, aggregation: count, windows: [1h], backend: hot}
  - name: card.declines
    subject: card
    per: [merchant]
    where: {outcome: [declined, 'NO']}
    aggregation: count
    windowType: tumbling
    windows: [30d]
    bucket: 1d
    timezone: Europe/Berlin
    backend: hot
";

/// What a server is started with. `acme` and `beta` have the same features, on the backend `hot`.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) config: Value,
    pub(crate) features: String,
}

impl Setup {
    pub(crate) const SECRET: &str = "a-secret-of-at-least-thirty-two-characters";

    pub(crate) fn memory() -> Self {
        Self::on(json!({"component": "memory"}))
    }

    pub(crate) fn redis(port: u16) -> Self {
        Self::on(json!({"component": "redis", "url": format!("redis://127.0.0.1:{port}")}))
    }

    pub(crate) fn postgres(port: u16) -> Self {
        Self::on(json!({"component": "postgres", "url": Postgres::url_at(port)}))
    }

    /// Runs a test on each built-in backend that has both window types.
    pub(crate) fn on_each_backend(test: impl Fn(Self)) {
        test(Self::memory());
        let redis = RedisServer::start();
        test(Self::redis(redis.port()));
        let postgres = Postgres::start();
        test(Self::postgres(postgres.port()));
    }

    pub(crate) fn on(backend: Value) -> Self {
        let mut keys = ROLES.map(|role| key_entry(&key_with(role), &["acme"], &[role])).to_vec();
        keys.push(key_entry(KEY, &["acme", "beta", "ghost"], &["record", "query"]));
        keys.push(key_entry(ADMIN_KEY, &["acme", "beta", "ghost"], &ROLES));
        let namespace = json!({"features": "features.yaml"});
        let config = json!({
            "listen": "127.0.0.1:0",
            "metrics": {"listen": "127.0.0.1:0"},
            "secret": Self::SECRET,
            "keys": keys,
            "backends": {"hot": backend},
            "control": "hot",
            "namespaces": {"acme": namespace, "beta": namespace},
        });
        Self { config, features: FEATURES.to_owned() }
    }

    /// For commands, which ask for no deadline of their own.
    pub(crate) fn patient(mut self) -> Self {
        self.config["defaultDeadline"] = json!("1m");
        self
    }

    /// Adds the backend `ram`, with the feature `card.local`.
    pub(crate) fn with_memory_beside(mut self) -> Self {
        self.config["backends"]["ram"] = json!({"component": "memory"});
        self.features += "  - {name: card.local, subject: card, aggregation: count, windows: [1h], backend: ram}\n";
        self
    }

    pub(crate) fn start(&self) -> Server {
        let server = self.start_unready();
        server.wait_until_ready();
        server
    }

    /// Returns once the server listens, whatever the state of its stores.
    pub(crate) fn start_unready(&self) -> Server {
        // Otherwise every test would compile the same components at once.
        static COMPILED: Once = Once::new();
        COMPILED.call_once(|| {
            let (mut check, _directory) = Self::redis(1).with_memory_beside().command("check");
            let output = check.output().unwrap();
            assert!(output.status.success(), "{output:?}");
        });

        let (mut command, directory) = self.command("serve");
        command.args(["--log-format", "json", "--log-level", "debug"]);
        let log = directory.path().join("log");
        let mut process = Process::spawn(command.stderr(File::create(&log).unwrap()));
        wait_until("the server listens", || {
            let log = fs::read_to_string(&log).unwrap();
            assert!(process.is_running(), "the server exited: {log}");
            logged_address(&log, "address").is_some()
        });
        let address = logged_address(&fs::read_to_string(&log).unwrap(), "address").unwrap();
        let document = match self.config.get("tls") {
            None => Client::connect(address, None).get("/openapi.json").json,
            Some(_) => Value::Null,
        };
        Server { process, directory, address, openapi: Arc::new(OpenApi(document)) }
    }

    fn command(&self, subcommand: &str) -> (Command, TempDir) {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("velocity.yaml"), self.config.to_string()).unwrap();
        fs::write(directory.path().join("features.yaml"), &self.features).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_velocity"));
        command.args([subcommand, "--config", "velocity.yaml"]).current_dir(directory.path());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        (command, directory)
    }
}

pub(crate) struct Server {
    process: Process,
    directory: TempDir,
    pub(crate) address: SocketAddr,
    pub(crate) openapi: Arc<OpenApi>,
}

impl Server {
    pub(crate) fn client(&self) -> Client {
        Client::connect(self.address, Some(self.openapi.clone()))
    }

    /// A client with every role.
    pub(crate) fn admin(&self) -> Client {
        self.client_with(ADMIN_KEY)
    }

    pub(crate) fn client_with(&self, key: &str) -> Client {
        let mut client = self.client();
        client.key = Some(key.to_owned());
        client
    }

    /// The `velocity` command, in the server's directory, as a client with every role in `acme`.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_velocity"));
        command.args(arguments).current_dir(self.directory.path());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.env("VELOCITY_URL", format!("http://{}", self.address));
        command.env("VELOCITY_KEY", ADMIN_KEY).env("VELOCITY_NAMESPACE", "acme");
        command
    }

    /// Runs [`Self::command`] to its end, with arguments that hold no spaces.
    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(&Vec::from_iter(arguments.split(' '))))
    }

    pub(crate) fn metrics(&self) -> Metrics {
        Metrics::scrape(logged_address(&self.log(), "metrics").unwrap())
    }

    /// A file in the server's directory, such as `velocity.yaml` or `features.yaml`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// From then on, a value of `acme` is partial only if its store may have lost writes.
    pub(crate) fn declare_history_complete(&self) {
        let seed = "/v1/acme/seed?completeSince=2020-01-01T00:00:00Z";
        assert_eq!(self.admin().send("POST", seed, &[], b"").status, 200);
    }

    pub(crate) fn wait_until_ready(&self) {
        wait_until("the server is ready", || {
            self.client().get("/readyz").json["status"] == "READY"
        });
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    pub(crate) fn ask_to_stop(&self) {
        self.process.signal(Signal::TERM);
    }

    pub(crate) fn wait_until_stopped(&mut self) {
        assert!(self.process.exit_status().success(), "{}", self.log());
    }
}

/// One of the configuration's `keys`.
pub(crate) fn key_entry(key: &str, namespaces: &[&str], roles: &[&str]) -> Value {
    let sha256 = hex::encode(Sha256::digest(key));
    json!({"name": sha256[..8], "sha256": sha256, "namespaces": namespaces, "roles": roles})
}

fn logged_address(log: &str, field: &str) -> Option<SocketAddr> {
    let mut entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    entries.find_map(|entry| entry[field].as_str()?.parse().ok())
}
