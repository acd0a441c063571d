//! Accepts connections, cuts off those that stall, and drains them at the end.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};
use velocity_engine::Engine;

use crate::api::Api;
use crate::auth::Authenticator;
use crate::connection::Connection;
use crate::settings::ServerSettings;

const PATROL_PERIOD: Duration = Duration::from_millis(250);
/// Without a pause, a process that is out of file descriptors would spin.
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

/// The HTTP API of one engine.
pub struct Server {
    api: Arc<Api>,
    tasks: JoinSet<()>,
    connections: HashMap<Id, Connection>,
}

impl Server {
    /// A server that has no listener yet.
    pub fn new(
        engine: Arc<Engine>,
        authenticator: Arc<dyn Authenticator>,
        settings: ServerSettings,
    ) -> Self {
        let api = Arc::new(Api::new(engine, authenticator, settings));
        Self { api, tasks: JoinSet::new(), connections: HashMap::default() }
    }

    /// Serves until `shutdown` ends. It then stops listening, answers every request that it has
    /// begun, and returns.
    pub async fn serve(mut self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let mut shutdown = std::pin::pin!(shutdown);
        let mut patrol = interval(PATROL_PERIOD);
        patrol.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let has_room = self.connections.len() < self.api.settings.max_connections;
            tokio::select! {
                () = &mut shutdown => break,
                accepted = listener.accept(), if has_room => match accepted {
                    Ok((stream, _)) => self.admit(stream),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        sleep(PAUSE_AFTER_ACCEPT_ERROR).await;
                    }
                },
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = patrol.tick() => self.cut_off_stalled(self.api.settings.idle_timeout),
            }
        }

        drop(listener);
        self.connections.values_mut().for_each(Connection::drain);
        while !self.connections.is_empty() {
            tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = patrol.tick() => self.cut_off_stalled(self.api.settings.header_timeout),
            }
        }
    }

    fn admit(&mut self, stream: TcpStream) {
        let connection = Connection::spawn(stream, self.api.clone(), &mut self.tasks);
        self.connections.insert(connection.id(), connection);
    }

    fn forget(&mut self, ended: Result<(Id, ()), JoinError>) {
        self.connections.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
    }

    /// One patrol for all connections costs requests nothing, unlike a timer for each one's headers.
    fn cut_off_stalled(&mut self, idle_timeout: Duration) {
        let now = Instant::now();
        for connection in self.connections.values_mut() {
            connection.cut_off_if_stalled(now, self.api.settings.header_timeout, idle_timeout);
        }
    }
}
