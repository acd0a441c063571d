// SPDX-License-Identifier: BSD-3-Clause
//! PgBouncer in transaction mode.

use std::net::{Ipv4Addr, TcpStream};
use std::process::Stdio;

use crate::postgres_tools::Home;
use crate::{Port, Postgres, Process, wait_until};

/// A pooler in front of a [`Postgres`]. Each transaction gets the connection that has rested the
/// longest, wiped of all session state, so nothing that relies on a session can work by luck.
#[derive(Debug)]
pub struct PgBouncer {
    _process: Process,
    port: Port,
    _home: Home,
}

impl PgBouncer {
    /// Starts a pooler for the server's database `velocity`.
    pub fn before(server: &Postgres) -> Self {
        let (port, home, server_port) = (Port::reserve(), Home::new(), server.port());
        home.write("users", format!("\"velocity\" \"{}\"\n", Postgres::PASSWORD));
        let config = format!(
            "[databases]\nvelocity = host=127.0.0.1 port={server_port}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users\nlogfile = log\n\
             pool_mode = transaction\ndefault_pool_size = 3\n\
             server_round_robin = 1\nserver_reset_query_always = 1\n"
        );
        home.write("pgbouncer.ini", config);
        let path = std::env::var("PATH").unwrap_or_default();
        let mut command = home.command("pgbouncer");
        command.arg("pgbouncer.ini").env("PATH", format!("{path}:/usr/sbin"));
        let mut process = Process::spawn(command.stderr(Stdio::null()));
        wait_until("PgBouncer listens", || {
            assert!(process.is_running(), "PgBouncer exited: {}", home.read("log"));
            TcpStream::connect((Ipv4Addr::LOCALHOST, port.number())).is_ok()
        });
        Self { _process: process, port, _home: home }
    }

    /// As [`Postgres::url`], through the pooler.
    pub fn url(&self) -> String {
        Postgres::url_at(self.port.number())
    }
}
