// SPDX-License-Identifier: BSD-3-Clause
//! One PostgreSQL server.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use crate::postgres_tools::{Home, output_of, program};
use crate::{Certificates, Port, Process, wait_until};

/// The tests' own superuser needs no password. Everybody else logs in with SCRAM.
const ACCESS: &str = "host all postgres 127.0.0.1/32 trust
host replication postgres 127.0.0.1/32 trust
host all all 127.0.0.1/32 scram-sha-256
";

/// A PostgreSQL server with the default, durable settings. Its database `velocity` belongs to the
/// user `velocity`, who has no other privilege.
#[derive(Debug)]
pub struct Postgres {
    process: Option<Process>,
    port: Port,
    home: Home,
}

impl Postgres {
    /// The password of the user `velocity`.
    pub const PASSWORD: &str = "test-password";

    /// Starts a server with the default configuration.
    pub fn start() -> Self {
        Self::with_config("")
    }

    /// Starts a server with more lines of `postgresql.conf`.
    pub fn with_config(lines: &str) -> Self {
        Self::create(Home::new(), lines)
    }

    /// Starts a server that offers TLS.
    pub fn with_tls(certificates: &Certificates) -> Self {
        let home = Home::new();
        home.write("server.pem", fs::read(certificates.certificate()).expect("the certificate"));
        home.write("server.key", fs::read(certificates.key()).expect("the key"));
        let lines = "ssl = on\nssl_cert_file = '../server.pem'\nssl_key_file = '../server.key'";
        Self::create(home, lines)
    }

    /// Starts a standby from a backup of this server. It follows nobody, so it lacks all that is
    /// written from now on.
    pub fn backup(&self) -> Self {
        let home = Home::new();
        let mut backup = home.command(program("pg_basebackup"));
        backup.args(["--pgdata=data", "--checkpoint=fast", "--no-sync", "--no-manifest"]);
        output_of(backup.args(["--dbname", &self.superuser_url("postgres")]));
        home.write("data/standby.signal", "");
        Self::launch(home)
    }

    /// Makes a standby the primary.
    pub fn promote(&self) {
        assert_eq!(self.sql("select pg_promote()"), "t");
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `postgres://velocity:PASSWORD@127.0.0.1:PORT/velocity`.
    pub fn url(&self) -> String {
        Self::url_at(self.port())
    }

    /// The same, through a proxy or a pooler on another port.
    pub fn url_at(port: u16) -> String {
        format!("postgres://velocity:{}@127.0.0.1:{port}/velocity", Self::PASSWORD)
    }

    /// The process id of the running postmaster.
    pub fn process_id(&self) -> u32 {
        self.process.as_ref().expect("a running server").id()
    }

    /// Runs SQL, which must succeed, as the superuser in the database `velocity`. Gives a line for
    /// each row, with `|` between columns.
    pub fn sql(&self, statements: &str) -> String {
        self.sql_in("velocity", statements)
    }

    /// One of PostgreSQL's programs, such as `pgbench` or `pg_dump`.
    pub fn program(name: &str) -> PathBuf {
        program(name)
    }

    /// The database `velocity` as `pg_dump` writes it with these options, less the comments and the
    /// commands for `psql`, which differ from one dump to the next.
    pub fn dump(&self, options: &[&str]) -> String {
        let mut pg_dump = Command::new(program("pg_dump"));
        let dump = output_of(pg_dump.args(options).arg(self.superuser_url("velocity")));
        let is_noise = |line: &&str| {
            ["\n", "--", "\\restrict", "\\unrestrict"].iter().any(|start| line.starts_with(start))
        };
        dump.split_inclusive('\n').filter(|line| !is_noise(line)).collect()
    }

    /// All that the server has logged, across restarts.
    pub fn log(&self) -> String {
        self.home.read("log")
    }

    /// Shuts the server down cleanly, ending its sessions.
    pub fn stop(&mut self) {
        self.end_with(Signal::INT);
    }

    /// Ends the server as a crash would: nothing is flushed, and the next start runs recovery.
    pub fn kill(&mut self) {
        // After SIGKILL its children would live on for a while, and hold its shared memory.
        self.end_with(Signal::QUIT);
    }

    /// Kills the server if it is running, and starts it on the same port and directory.
    pub fn restart(&mut self) {
        self.kill();
        let log = File::options().create(true).append(true).open(self.home.path().join("log"));
        let mut command = self.home.command(program("postgres"));
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        let mut process = Process::spawn(command.stderr(log.expect("the log")));
        wait_until("PostgreSQL accepts connections", || {
            assert!(process.is_running(), "PostgreSQL exited: {}", self.log());
            let status = self.home.read("data/postmaster.pid");
            let mut lines = status.lines().map(str::trim);
            lines.next() == Some(&process.id().to_string()) && lines.any(|line| line == "ready")
        });
        self.process = Some(process);
    }

    fn create(home: Home, lines: &str) -> Self {
        let mut initdb = home.command(program("initdb"));
        initdb.args(["--pgdata=data", "--username=postgres", "--auth=trust", "--no-sync"]);
        output_of(initdb.args(["--encoding=UTF8", "--no-locale"]));
        home.write("data/pg_hba.conf", ACCESS);
        let defaults = home.read("data/postgresql.conf");
        home.write("data/postgresql.conf", format!("{defaults}\n{lines}\n"));
        let server = Self::launch(home);
        let password = Self::PASSWORD;
        let setup = format!(
            "create user velocity password '{password}'; create database velocity owner velocity;"
        );
        server.sql_in("postgres", &setup);
        server
    }

    fn launch(home: Home) -> Self {
        let mut server = Self { process: None, port: Port::reserve(), home };
        server.restart();
        server
    }

    fn sql_in(&self, database: &str, statements: &str) -> String {
        let script = tempfile::NamedTempFile::new().expect("a temporary file");
        fs::write(&script, statements).expect("the script");
        let mut psql = Command::new(program("psql"));
        psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"]);
        psql.args(["--set=ON_ERROR_STOP=1", "--file"]).arg(script.path());
        output_of(psql.arg(self.superuser_url(database))).trim_end().to_owned()
    }

    fn superuser_url(&self, database: &str) -> String {
        format!("postgres://postgres@127.0.0.1:{}/{database}?sslmode=disable", self.port)
    }

    fn end_with(&mut self, signal: Signal) {
        if let Some(mut process) = self.process.take()
            && process.is_running()
        {
            process.signal(signal);
            process.exit_status();
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.kill();
    }
}
