// SPDX-License-Identifier: BSD-3-Clause
//! What the server allows its clients, with the defaults.

use std::time::Duration;

/// The limits that hold for every namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerSettings {
    /// The largest request body.
    pub max_body_bytes: usize,
    /// The most that one namespace's large bodies hold at once. Further ones are `OVERLOADED`.
    pub max_namespace_bytes: usize,
    /// The most open connections. Further ones wait in the listener's backlog.
    pub max_connections: usize,
    /// The longest deadline that a caller gets, whatever it asks for.
    pub max_deadline: Duration,
    /// How long a new connection has to send its first request's headers.
    pub header_timeout: Duration,
    /// How long a connection has, after a reply is ready, to take it and send the next headers.
    pub idle_timeout: Duration,
    /// How long a streamed request body may pause.
    pub upload_timeout: Duration,
    /// How long the server goes on accepting connections, while not ready, before it drains.
    pub drain_delay: Duration,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            max_body_bytes: 4 << 20,
            max_namespace_bytes: 32 << 20,
            max_connections: 10_000,
            max_deadline: Duration::from_secs(60),
            header_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(75),
            upload_timeout: Duration::from_secs(30),
            drain_delay: Duration::ZERO,
        }
    }
}
