// SPDX-License-Identifier: BSD-3-Clause
//! Accepts connections, cuts off those that stall, and drains them at the end.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};
use velocity_engine::Engine;

use crate::api::Api;
use crate::auth::Authenticator;
use crate::connection::Connection;
use crate::gate::Gates;
use crate::metrics::Collector;
use crate::settings::ServerSettings;
use crate::tls::Tls;

const PATROL_PERIOD: Duration = Duration::from_millis(250);
/// Without a pause, a process that is out of file descriptors would spin.
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);
/// Keeps clients that go on connecting from holding a drain up.
const MAX_BACKLOG: usize = 65_536;

/// The HTTP API of one engine.
pub struct Server {
    api: Arc<Api>,
    tls: Option<Arc<Tls>>,
    tasks: JoinSet<()>,
    connections: HashMap<Id, Connection>,
    open_connections: Gauge,
}

impl Server {
    /// A server that has no listener yet.
    pub fn new(
        engine: Arc<Engine>,
        authenticator: Arc<dyn Authenticator>,
        settings: ServerSettings,
    ) -> Self {
        let api = Arc::new(Api::new(engine, authenticator, settings));
        Self {
            api,
            tls: None,
            tasks: JoinSet::new(),
            connections: HashMap::default(),
            open_connections: Gauge::default(),
        }
    }

    /// Speaks only TLS.
    #[must_use]
    pub fn with_tls(self, tls: Arc<Tls>) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// Also offers the Version Gate.
    ///
    /// # Panics
    /// If its metrics have been registered already.
    #[must_use]
    pub fn with_gates(mut self, gates: Gates) -> Self {
        Arc::get_mut(&mut self.api).expect("gates come before metrics").gates = gates;
        self
    }

    /// Adds its metrics to a registry, for [`serve_metrics`](crate::serve_metrics).
    pub fn register_metrics(&self, registry: &mut Registry) {
        registry.register("connections", "Open connections", self.open_connections.clone());
        registry.register_collector(Box::new(Collector(self.api.clone())));
    }

    /// Serves until `shutdown` ends, and for the drain delay after that. It then stops listening,
    /// answers every request that it has accepted, and returns.
    pub async fn serve(mut self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let api = self.api.clone();
        let mut stop_listening = std::pin::pin!(async {
            shutdown.await;
            api.begin_to_stop();
            sleep(api.settings.drain_delay).await;
        });
        let mut patrol = interval(PATROL_PERIOD);
        patrol.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let has_room = self.connections.len() < api.settings.max_connections;
            tokio::select! {
                () = &mut stop_listening => break,
                stream = accept(&listener), if has_room => self.admit(stream),
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = patrol.tick() => self.cut_off_stalled(api.settings.idle_timeout),
            }
        }

        if let Err(error) = self.admit_backlog(listener) {
            tracing::warn!(%error, "cannot accept the last connections");
        }
        self.connections.values_mut().for_each(Connection::drain);
        while !self.connections.is_empty() {
            tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = patrol.tick() => self.cut_off_stalled(api.settings.header_timeout),
            }
        }
    }

    /// The system has accepted these connections already, and closing the listener would reset them.
    fn admit_backlog(&mut self, listener: TcpListener) -> io::Result<()> {
        // Unlike Tokio's listener, this one asks the system whether any wait.
        for stream in listener.into_std()?.incoming().take(MAX_BACKLOG) {
            let stream = match stream {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                stream => stream?,
            };
            stream.set_nonblocking(true)?;
            self.admit(TcpStream::from_std(stream)?);
        }
        Ok(())
    }

    fn admit(&mut self, stream: TcpStream) {
        let tls = self.tls.as_deref().map(Tls::acceptor);
        let connection = Connection::spawn(stream, tls, self.api.clone(), &mut self.tasks);
        self.connections.insert(connection.id(), connection);
        self.open_connections.inc();
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        self.connections.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        self.open_connections.dec();
    }

    /// One patrol for all connections costs requests nothing, unlike a timer for each one's headers.
    fn cut_off_stalled(&mut self, idle_timeout: Duration) {
        let now = Instant::now();
        for connection in self.connections.values_mut() {
            connection.cut_off_if_stalled(now, self.api.settings.header_timeout, idle_timeout);
        }
    }
}

pub(crate) async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) => tracing::warn!(%error, "cannot accept a connection"),
        }
        sleep(PAUSE_AFTER_ACCEPT_ERROR).await;
    }
}
