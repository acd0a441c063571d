//! An engine and its server, from binding the address to draining.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};
use velocity_engine::Engine;
use velocity_server::{ApiKeys, Server};

use crate::setup::Setup;
use crate::signals;

/// Room for the clients of a whole fleet to connect at once. The system may lower it.
const BACKLOG: u32 = 4_096;

/// Serves until SIGTERM or SIGINT, then drains. `announce` gets the bound address once requests
/// will be answered, which does not wait for a store that is down.
pub(crate) async fn run(
    setup: Setup,
    announce: impl FnOnce(SocketAddr) -> io::Result<()>,
) -> anyhow::Result<()> {
    let stop_requested = signals::stop_requested()?;
    // Binding comes first, so that a server that cannot listen changes nothing in a store.
    let listener =
        listen(setup.listen).with_context(|| format!("cannot listen on {}", setup.listen))?;

    let mut engine = Engine::builder(setup.secret);
    for backend in setup.backends {
        engine = engine.backend(backend);
    }
    if let Some(control) = setup.control {
        engine = engine.control(control);
    }
    for namespace in setup.namespaces {
        engine = engine.namespace(namespace.name, namespace.features, namespace.settings);
    }
    let engine = Arc::new(engine.start().await?);
    let server = Server::new(engine, Arc::new(ApiKeys::new(setup.keys)), setup.http);

    announce(listener.local_addr()?)?;
    server.serve(listener, stop_requested).await;
    tracing::info!("stopped");
    Ok(())
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
