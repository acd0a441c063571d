// SPDX-License-Identifier: BSD-3-Clause
//! A primary and a replica, watched by a Sentinel.

use std::collections::HashMap;

use crate::{RedisServer, wait_until};

/// Two Redis servers, of which the first starts as the primary, and one Sentinel.
#[derive(Debug)]
pub struct RedisSentinel {
    /// The servers that hold the data.
    pub servers: [RedisServer; 2],
    sentinel: RedisServer,
}

impl RedisSentinel {
    /// The name under which the Sentinel knows the primary.
    pub const SERVICE: &str = "counts";

    /// Starts all three, and waits until a failover is possible.
    pub fn start() -> Self {
        let servers = [RedisServer::start(), RedisServer::start()];
        servers[1].follow(&servers[0]);
        let (service, port) = (Self::SERVICE, servers[0].port());
        let config = format!(
            "sentinel monitor {service} 127.0.0.1 {port} 1\n\
             sentinel down-after-milliseconds {service} 2000\n\
             sentinel failover-timeout {service} 3000"
        );
        let sentinel = RedisServer::launch(&config, &["--sentinel"]);
        let group = Self { servers, sentinel };
        group.wait_for_replica();
        group
    }

    /// The Sentinel's URL.
    pub fn url(&self) -> String {
        self.sentinel.url()
    }

    /// `127.0.0.1:PORT` for both servers, as a backend's `allow` takes it.
    pub fn endpoints(&self) -> Vec<String> {
        self.servers.iter().map(|server| format!("127.0.0.1:{}", server.port())).collect()
    }

    /// The index of the server that the Sentinel names as the primary.
    pub fn primary(&self) -> usize {
        let (_, port): (String, u16) =
            self.sentinel.run(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", Self::SERVICE]);
        usize::from(port == self.servers[1].port())
    }

    /// Has the Sentinel promote the replica while the primary still runs.
    pub fn fail_over(&self) {
        let former = self.primary();
        self.sentinel.run::<()>(&["SENTINEL", "FAILOVER", Self::SERVICE]);
        wait_until("the replica is promoted", || self.primary() != former);
    }

    /// Makes a former primary the replica, sooner than the Sentinel would, and waits until another
    /// failover is possible.
    pub fn rejoin(&self, former: usize) {
        // Clients that ask the Sentinel once a second may write to it until then.
        std::thread::sleep(std::time::Duration::from_millis(1200));
        self.servers[former].follow(&self.servers[1 - former]);
        self.wait_for_replica();
    }

    fn wait_for_replica(&self) {
        wait_until("the Sentinel knows the replica", || {
            let replicas: Vec<HashMap<String, String>> =
                self.sentinel.run(&["SENTINEL", "REPLICAS", Self::SERVICE]);
            replicas.iter().any(|one| one["flags"] == "slave" && one["master-link-status"] == "ok")
        });
    }
}
