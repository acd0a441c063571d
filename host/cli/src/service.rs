// SPDX-License-Identifier: BSD-3-Clause
//! An engine and its server, from binding the address to draining.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use velocity_engine::Engine;
use velocity_server::{ApiKeys, Gates, Server, serve_metrics};

use crate::reload::Reloads;
use crate::setup::Setup;
use crate::{runtime, signals};

/// Room for the clients of a whole fleet to connect at once. The system may lower it.
const BACKLOG: u32 = 4_096;
/// Beyond the clients' connections: for the backends' own, and for the backlog during a drain.
const SPARE_FILES: u64 = 16_384;

/// Serves until SIGTERM or SIGINT, then drains. `announce` gets the bound address once requests
/// will be answered, which does not wait for a store that is down.
pub(crate) async fn run(
    setup: Setup,
    announce: impl FnOnce(SocketAddr) -> io::Result<()>,
) -> anyhow::Result<()> {
    let stop_requested = signals::stop_requested()?;
    // Binding comes first, so that a server that cannot listen changes nothing in a store.
    let bind = |address| listen(address).with_context(|| format!("cannot listen on {address}"));
    let listener = bind(setup.listen)?;
    let metrics_listener = setup.metrics.map(bind).transpose()?;
    allow_open_files(setup.http.max_connections as u64);

    let mut engine = Engine::builder(setup.secret);
    for mut backend in setup.backends {
        if setup.gate.snapshots.as_deref() == Some(backend.name()) {
            backend.run_on(runtime::for_payloads()?);
        }
        engine = engine.backend(backend);
    }
    if let Some(control) = setup.control {
        engine = engine.control(control);
    }
    for namespace in setup.namespaces {
        engine = engine.origin(&namespace.name, namespace.origin);
        engine = engine.namespace(namespace.name, namespace.features, namespace.settings);
    }
    let engine = Arc::new(engine.start().await?);
    let keys = Arc::new(ApiKeys::new(setup.keys));
    let gates = Gates::start(&engine, &setup.gate);
    let mut server = Server::new(engine, keys.clone(), setup.http).with_gates(gates);

    let mut registry = Registry::with_prefix("velocity");
    registry.register("build", "The build", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    server.register_metrics(&mut registry);
    let mut reloads = Reloads::new(&mut registry);
    if let Some(file) = setup.file {
        reloads.keys(file, keys);
    }
    if let Some(certificate) = setup.certificate {
        server = server.with_tls(certificate.tls.clone());
        reloads.certificate(certificate);
    }
    if let Some(listener) = metrics_listener {
        tracing::info!(metrics = %listener.local_addr()?, "serving metrics");
        tokio::spawn(serve_metrics(listener, registry));
    }

    announce(listener.local_addr()?)?;
    server.serve(listener, stop_requested).await;
    tracing::info!("stopped");
    Ok(())
}

/// Under the usual soft limit of 1,024, clients could take the files that backends need.
fn allow_open_files(connections: u64) {
    let mut limit = getrlimit(Resource::Nofile);
    let Some(current) = limit.current else { return };
    let wanted = (connections + SPARE_FILES).min(limit.maximum.unwrap_or(u64::MAX)).max(current);
    limit.current = Some(wanted);
    let allowed = setrlimit(Resource::Nofile, limit).map_or(current, |()| wanted);
    if allowed <= connections {
        tracing::warn!(allowed, "the limit on open files is below `http.connections`");
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
