// SPDX-License-Identifier: BSD-3-Clause
//! The Version Gate, on PostgreSQL.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{latency, pressure};
use crate::client::{self, Connection};
use crate::deployment::Deployment;
use crate::figures::{DOWNLOAD, Figures, PEAK_MEMORY};
use crate::load::{self, CONNECTIONS};
use crate::meters::memory_mb;
use crate::store::Store;
use crate::workload::Workload;

pub(crate) const RESOURCES: usize = 1_000;
const MIB: usize = 1 << 20;

/// An event is a write, begun and completed. Each connection has its own resources.
pub(crate) fn writes(per_resource: usize) -> Result<Figures> {
    let deployment = Deployment::start(Store::postgres(), Workload::Limit)?;
    let create = |resource| client::request("PUT", &path_of(resource), "{}");
    load::send(deployment.port, &Vec::from_iter((0..RESOURCES).map(create)))?;
    deployment.measure(RESOURCES * per_resource, || {
        load::on_connections(deployment.port, CONNECTIONS, async |number, connection| {
            for base in 0..per_resource {
                for resource in (number..RESOURCES).step_by(CONNECTIONS) {
                    write(connection, resource, base).await?;
                }
            }
            Ok(())
        })
    })
}

/// Uploads a component of so many MiB, publishes it and downloads it.
pub(crate) fn transfer(payloads: Option<Store>, mib: usize) -> Result<Figures> {
    let deployment = start_with_snapshots(Store::postgres(), payloads.as_ref())?;
    up_and_down(&deployment, mib)
}

/// The same with S3, beside live counting in the same server and the same PostgreSQL.
pub(crate) fn transfer_beside_counting(mib: usize) -> Result<Figures> {
    let payloads = Store::s3();
    let deployment = start_with_snapshots(Store::postgres(), Some(&payloads))?;
    let transfer = || up_and_down(&deployment, mib);
    latency::at_share_of_top_rate(&deployment, "beta", pressure::LIVE_SHARE, transfer)
}

fn start_with_snapshots(store: Store, payloads: Option<&Store>) -> Result<Deployment> {
    Deployment::start_with(store, Workload::Limit, |config| {
        config["snapshots"] = json!("store");
        if let Some(payloads) = payloads {
            config["backends"]["payloads"] = payloads.backend();
            config["snapshots"] = json!("payloads");
        }
    })
}

fn up_and_down(deployment: &Deployment, mib: usize) -> Result<Figures> {
    let figures = client::block_on(async {
        let (on, resource) = (&mut Connection::open(deployment.port).await?, path_of(0));
        on.exchange(&client::request("PUT", &resource, r#"{"snapshots":true}"#)).await?;
        write(on, 0, 0).await?;
        let lease = json!({"owner": "bench", "leaseSeconds": 600});
        let session = Session::begin(on, 0, "snapshots", &lease).await?;
        let path = format!("{}/components/data", session.path);
        let upload = upload(on, &path, &session.fencing, mib).await?;
        session.complete(on).await?;
        let path = format!("{resource}/snapshots/1/components/data");
        Ok(download(on, &path, mib).await?.and(upload))
    })?;
    Ok(figures.with(PEAK_MEMORY, memory_mb(deployment.server.id(), "VmHWM")?))
}

/// Sends so many MiB that do not compress.
pub(crate) async fn upload(
    on: &mut Connection,
    path: &str,
    headers: &str,
    mib: usize,
) -> Result<Figures> {
    let mut noise = vec![0; MIB];
    rand::fill(&mut noise[..]);
    let headers = format!("{headers}Content-Type: application/octet-stream\r\n");
    let started = Instant::now();
    on.write(client::head("PUT", path, &headers, mib * MIB).as_bytes()).await?;
    for _ in 1..mib {
        on.write(&noise).await?;
    }
    on.exchange(&noise).await?;
    Ok(transfer_rate("upload, MB a second", mib, started))
}

pub(crate) async fn download(on: &mut Connection, path: &str, mib: usize) -> Result<Figures> {
    let started = Instant::now();
    let length = on.download(&client::request("GET", path, "")).await?;
    ensure!(length == mib * MIB, "the download has {length} bytes");
    Ok(transfer_rate(DOWNLOAD, mib, started))
}

fn transfer_rate(figure: &'static str, mib: usize, started: Instant) -> Figures {
    Figures::default().with(figure, (mib * MIB) as f64 / 1e6 / started.elapsed().as_secs_f64())
}

/// It is refused unless the write before it was kept.
async fn write(connection: &mut Connection, resource: usize, base: usize) -> Result<()> {
    let base = (base > 0).then(|| base.to_string());
    let lease = json!({"owner": "bench", "leaseSeconds": 30, "baseVersion": base});
    Session::begin(connection, resource, "writes", &lease).await?.complete(connection).await
}

fn path_of(resource: usize) -> String {
    format!("/v1/acme/gate/resources/r{resource}")
}

struct Session {
    path: String,
    /// The header that carries its token.
    fencing: String,
}

impl Session {
    async fn begin(
        on: &mut Connection,
        resource: usize,
        kind: &str,
        lease: &Value,
    ) -> Result<Self> {
        let resource = path_of(resource);
        let request = client::request("POST", &format!("{resource}/{kind}"), &lease.to_string());
        let granted = on.json(&request).await?;
        let field = |name: &str| granted[name].as_str().context("a lease lacks a field");
        Ok(Self {
            path: format!("{resource}/sessions/{}", field("sessionId")?),
            fencing: format!("X-Fencing-Token: {}\r\n", field("fencingToken")?),
        })
    }

    async fn complete(self, on: &mut Connection) -> Result<()> {
        let head = client::head("POST", &format!("{}/complete", self.path), &self.fencing, 0);
        on.exchange(head.as_bytes()).await.map(drop)
    }
}
