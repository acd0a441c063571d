// SPDX-License-Identifier: BSD-3-Clause
//! A `velocity serve` process with its defaults, and the store that it counts in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use velocity_test_stores::{Port, Process};

use crate::client::{self, API_KEY, Connection};
use crate::figures::Figures;
use crate::meters;
use crate::store::Store;
use crate::traffic::Traffic;
use crate::workload::Workload;

/// The binary that is measured.
pub(crate) static VELOCITY: OnceLock<PathBuf> = OnceLock::new();
/// The component that it counts with, if not the built-in one.
pub(crate) static COMPONENT: OnceLock<PathBuf> = OnceLock::new();

const QUERIES_PER_BATCH: usize = 1000;

/// Its namespaces, `acme` and `beta`, have the workload's features.
pub(crate) struct Deployment {
    pub server: Process,
    pub port: u16,
    pub store: Store,
    pub directory: TempDir,
    pub start_up: Duration,
    workload: Workload,
    _port: Port,
}

impl Deployment {
    pub(crate) fn start(store: Store, workload: Workload) -> Result<Self> {
        Self::start_with(store, workload, |_| ())
    }

    pub(crate) fn start_with(
        store: Store,
        workload: Workload,
        adjust: impl FnOnce(&mut Value),
    ) -> Result<Self> {
        let (port, directory) = (Port::reserve(), TempDir::new()?);
        let namespace = json!({"features": "features.yaml"});
        let mut config = json!({
            "listen": format!("127.0.0.1:{port}"),
            "secret": "a secret for the benchmark, and for nothing else",
            "keys": [{
                "name": "bench",
                "sha256": hex::encode(Sha256::digest(API_KEY)),
                "namespaces": ["acme", "beta"],
                "roles": ["record", "query", "gate", "admin"],
            }],
            "backends": {"store": store.backend()},
            "control": "store",
            "namespaces": {"acme": namespace, "beta": namespace},
        });
        // S3 keeps no records.
        if matches!(store, Store::S3(_)) {
            config["backends"]["ram"] = Store::Memory.backend();
            config["control"] = json!("ram");
        }
        if let Some(component) = COMPONENT.get() {
            config["backends"]["store"]["component"] = json!(component);
        }
        adjust(&mut config);
        fs::write(directory.path().join("features.yaml"), workload.features())?;
        fs::write(directory.path().join("velocity.yaml"), config.to_string())?;

        let log = directory.path().join("log");
        let mut command = velocity(&directory, "serve --config velocity.yaml");
        let started = Instant::now();
        let mut server = Process::spawn(command.stderr(fs::File::create(&log)?));
        while ask(port.number(), &client::request("GET", "/readyz", "")).is_err() {
            let is_hopeful = server.is_running() && started.elapsed() < Duration::from_secs(60);
            ensure!(is_hopeful, "the server is not ready: {}", fs::read_to_string(&log)?);
            std::thread::sleep(Duration::from_millis(2));
        }
        let start_up = started.elapsed();
        Ok(Self { server, port: port.number(), store, directory, start_up, workload, _port: port })
    }

    /// Runs a client command on `acme`, in the deployment's directory, and times it.
    pub(crate) fn run(&self, arguments: &str) -> Result<Duration> {
        let mut command = velocity(&self.directory, arguments);
        command.env("VELOCITY_URL", format!("http://127.0.0.1:{}", self.port));
        command.env("VELOCITY_KEY", API_KEY).env("VELOCITY_NAMESPACE", "acme");
        let started = Instant::now();
        crate::peers::output_of(&mut command)?;
        Ok(started.elapsed())
    }

    /// Meters `work`, which handles `events` and says how long that took.
    pub(crate) fn measure(
        &self,
        events: usize,
        work: impl FnOnce() -> Result<Duration>,
    ) -> Result<Figures> {
        meters::measure(Some(self.server.id()), &self.store, || Ok((events, work()?)))
    }

    /// Fails unless each card of `acme` has exactly the events of these runs.
    pub(crate) fn check_counts(&self, runs: &[Traffic]) -> Result<()> {
        let mut sent = vec![0_u64; runs[0].cards];
        runs.iter().flat_map(|run| run.cards()).for_each(|card| sent[card] += 1);
        let sent = Vec::from_iter(sent.into_iter().enumerate());
        for cards in sent.chunks(QUERIES_PER_BATCH) {
            let query = |&(card, _): &(usize, u64)| json!({"subject": runs[0].subject(card), "features": ["card.count"]});
            let body = json!({"queries": Vec::from_iter(cards.iter().map(query))}).to_string();
            let reply = ask(self.port, &client::request("POST", "/v1/acme/query/batch", &body))?;
            for (index, (card, sent)) in cards.iter().enumerate() {
                let windows = &reply["results"][index]["features"]["card.count"]["windows"];
                let counted = &windows[self.workload.checked_window()]["value"];
                ensure!(
                    *counted == json!(sent.to_string()),
                    "card {card} has {counted} of {sent} events"
                );
            }
        }
        Ok(())
    }
}

/// One request, on a connection of its own.
pub(crate) fn ask(port: u16, request: &[u8]) -> Result<Value> {
    client::block_on(async { Connection::open(port).await?.json(request).await })
}

fn velocity(directory: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(VELOCITY.get().expect("it is set first of all"));
    command.args(arguments.split(' ')).current_dir(directory.path()).stdout(Stdio::null());
    command
}
