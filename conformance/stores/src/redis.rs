// SPDX-License-Identifier: BSD-3-Clause
//! One `redis-server`.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;

use redis::{Client, Connection, FromRedisValue, InfoDict};
use rustix::process::Signal;
use tempfile::TempDir;

use crate::{Port, Process, wait_until};

/// A Redis server that keeps nothing on disk, unless its configuration says so.
#[derive(Debug)]
pub struct RedisServer {
    process: Option<Process>,
    mode: &'static [&'static str],
    port: Port,
    directory: TempDir,
}

impl RedisServer {
    /// Starts a server with the default configuration.
    pub fn start() -> Self {
        Self::with_config("")
    }

    /// Starts a server with more lines of `redis.conf`.
    pub fn with_config(lines: &str) -> Self {
        Self::launch(&format!("save \"\"\nrdbcompression no\n{lines}"), &[])
    }

    pub(crate) fn launch(lines: &str, mode: &'static [&'static str]) -> Self {
        let (port, directory) = (Port::reserve(), TempDir::new().expect("a temporary directory"));
        let config = format!("bind 127.0.0.1\nport {port}\nlogfile redis.log\n{lines}\n");
        fs::write(directory.path().join("redis.conf"), config).expect("a configuration file");
        let mut server = Self { process: None, mode, port, directory };
        server.restart();
        server
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `redis://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// The process id of the running server.
    pub fn process_id(&self) -> u32 {
        self.running().id()
    }

    /// A new connection, as the default user.
    pub fn connect(&self) -> Connection {
        Client::open(self.url()).and_then(|client| client.get_connection()).expect("a connection")
    }

    /// Runs one command, which must succeed.
    pub fn run<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let reply = redis::cmd(words[0]).arg(&words[1..]).query(&mut self.connect());
        reply.unwrap_or_else(|error| panic!("{words:?} failed: {error}"))
    }

    /// One field of `INFO`.
    pub fn info<T: FromRedisValue>(&self, field: &str) -> Option<T> {
        self.run::<InfoDict>(&["INFO", "everything"]).get(field)
    }

    /// Everything that the server holds, as an uncompressed RDB file.
    pub fn dump(&self) -> Vec<u8> {
        self.run::<()>(&["SAVE"]);
        fs::read(self.directory.path().join("dump.rdb")).expect("the dump")
    }

    /// A line for each key, with its `DUMP`, both in hex.
    pub fn save_keys(&self) -> String {
        let mut connection = self.connect();
        let line = |key: Vec<u8>| {
            let value: Vec<u8> =
                redis::cmd("DUMP").arg(&key).query(&mut connection).expect("a dump");
            format!("{} {}\n", hex::encode(key), hex::encode(value))
        };
        self.run::<Vec<Vec<u8>>>(&["KEYS", "*"]).into_iter().map(line).collect()
    }

    /// Stores what [`RedisServer::save_keys`] gave, with no expiry.
    pub fn restore_keys(&self, lines: &str) {
        let mut restore = redis::pipe();
        for (key, value) in lines.lines().filter_map(|line| line.split_once(' ')) {
            let [key, value] = [key, value].map(|text| hex::decode(text).expect("hex"));
            restore.cmd("RESTORE").arg(key).arg(0).arg(value);
        }
        restore.exec(&mut self.connect()).expect("restored keys");
    }

    /// Kills the server, as a crash would.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Kills the server if it is running, and starts it on the same port and directory.
    pub fn restart(&mut self) {
        self.stop();
        let mut command = Command::new("redis-server");
        command.arg("./redis.conf").args(self.mode).current_dir(self.directory.path());
        let mut process = Process::spawn(&mut command);
        wait_until("Redis listens", || {
            let log = || fs::read_to_string(self.directory.path().join("redis.log"));
            assert!(process.is_running(), "Redis exited: {}", log().unwrap_or_default());
            TcpStream::connect((Ipv4Addr::LOCALHOST, self.port())).is_ok()
        });
        self.process = Some(process);
    }

    /// Suspends the server: its sockets stay open and nothing is answered.
    pub fn freeze(&self) {
        self.running().signal(Signal::STOP);
    }

    /// Undoes [`RedisServer::freeze`].
    pub fn thaw(&self) {
        self.running().signal(Signal::CONT);
    }

    /// Makes this server a replica of `primary`, and waits until it is in step.
    pub fn follow(&self, primary: &RedisServer) {
        primary.run::<()>(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"]);
        self.run::<()>(&["REPLICAOF", "127.0.0.1", &primary.port.to_string()]);
        wait_until("the replica is in step", || {
            self.info::<String>("master_link_status").is_some_and(|status| status == "up")
        });
    }

    fn running(&self) -> &Process {
        self.process.as_ref().expect("a running server")
    }
}
