//! Runs `velocity serve` with its defaults, loads it, and checks that every event was counted.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use velocity_test_stores::{Port, Process, RedisServer, wait_until};

use crate::client::{self, API_KEY, Connection};
use crate::load;
use crate::measurement::{Measurement, Meters};
use crate::traffic::Traffic;

const NAMESPACE: &str = "acme";
const QUERIES_PER_BATCH: usize = 1000;

/// A run on tumbling windows starts only with this long left in the bucket that it is checked by.
const LONGEST_RUN_S: u64 = 20;

#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub workload: Workload,
    pub store: Store,
    pub traffic: Traffic,
    /// Sent before the clock starts.
    pub earlier_events: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Workload {
    features: &'static str,
    /// The window of `card.count` that must hold every event afterwards.
    checked_window: &'static str,
    /// That window's length, if it tumbles.
    bucket_s: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Store {
    Memory,
    Redis,
}

impl Workload {
    pub(crate) const FRAUD: Self = Self {
        features: include_str!("../workloads/fraud.yaml"),
        checked_window: "1h",
        bucket_s: None,
    };
    pub(crate) const LIMIT: Self = Self {
        features: include_str!("../workloads/limit.yaml"),
        checked_window: "1m",
        bucket_s: Some(60),
    };

    fn wait_for_room_in_bucket(&self) -> Result<()> {
        let now_s = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
        let left_s = self.bucket_s.map(|bucket_s| bucket_s - now_s % bucket_s);
        std::thread::sleep(Duration::from_secs(
            left_s.filter(|&left_s| left_s < LONGEST_RUN_S).unwrap_or(0),
        ));
        Ok(())
    }
}

pub(crate) fn measure(velocity: &Path, run: &Run) -> Result<Measurement> {
    let redis = matches!(run.store, Store::Redis).then(RedisServer::start);
    let backend = match &redis {
        Some(redis) => json!({"component": "redis", "url": redis.url()}),
        None => json!({"component": "memory"}),
    };
    let (port, directory) = (Port::reserve(), TempDir::new()?);
    let server = start(velocity, directory.path(), port.number(), &backend, run.workload.features)?;

    let earlier = Traffic { events: run.earlier_events, ..run.traffic }.requests(NAMESPACE);
    let timed = run.traffic.requests(NAMESPACE);
    run.workload.wait_for_room_in_bucket()?;
    load::send(port.number(), earlier.texts)?;
    let meters = Meters { server_process: Some(server.id()), redis: redis.as_ref() };
    let measurement =
        meters.measure(run.traffic.events, || load::send(port.number(), timed.texts))?;

    let sent =
        earlier.events_by_card.iter().zip(&timed.events_by_card).map(|(one, other)| one + other);
    client::block_on(check_counts(
        port.number(),
        run.workload.checked_window,
        sent.enumerate().collect(),
    ))?;
    Ok(measurement)
}

fn start(
    velocity: &Path,
    directory: &Path,
    port: u16,
    backend: &Value,
    features: &str,
) -> Result<Process> {
    let config = json!({
        "listen": format!("127.0.0.1:{port}"),
        "secret": "a secret for the benchmark, and for nothing else",
        "keys": [{
            "name": "bench",
            "sha256": hex::encode(Sha256::digest(API_KEY)),
            "namespaces": [NAMESPACE],
            "roles": ["record", "query"],
        }],
        "backends": {"store": backend},
        "control": "store",
        "namespaces": {NAMESPACE: {"features": "features.yaml"}},
    });
    fs::write(directory.join("features.yaml"), features)?;
    fs::write(directory.join("velocity.yaml"), config.to_string())?;
    let mut command = Command::new(velocity);
    command.args(["serve", "--config", "velocity.yaml"]).current_dir(directory);
    let log = directory.join("log");
    let mut server = Process::spawn(command.stdout(Stdio::null()).stderr(fs::File::create(&log)?));
    wait_until("the server is ready", || {
        assert!(server.is_running(), "{}", fs::read_to_string(&log).unwrap_or_default());
        let probe = b"GET /readyz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n";
        client::block_on(async { Connection::open(port).await?.exchange(probe).await.map(drop) })
            .is_ok()
    });
    Ok(server)
}

async fn check_counts(port: u16, window: &str, sent_by_card: Vec<(usize, u64)>) -> Result<()> {
    let mut connection = Connection::open(port).await?;
    for cards in sent_by_card.chunks(QUERIES_PER_BATCH) {
        let query = |(card, _): &(usize, u64)| json!({"subject": format!("card:{card}"), "features": ["card.count"]});
        let body = json!({"queries": cards.iter().map(query).collect::<Vec<_>>()}).to_string();
        let reply = connection
            .exchange(&client::post(&format!("/v1/{NAMESPACE}/query/batch"), &body))
            .await?;
        let reply: Value = serde_json::from_slice(reply)?;
        for (index, (card, sent)) in cards.iter().enumerate() {
            let counted =
                &reply["results"][index]["features"]["card.count"]["windows"][window]["value"];
            ensure!(
                *counted == json!(sent.to_string()),
                "card {card} has {counted} of {sent} events"
            );
        }
    }
    Ok(())
}
