// SPDX-License-Identifier: BSD-3-Clause
//! A program that stands in for one of AWS's services.

use std::fs::{self, File};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, iter};

use tempfile::TempDir;

use super::{AWS_OPTIONS, Message, call};
use crate::{Port, Process, wait_until};

/// What differs between emulators.
pub trait Service {
    /// The emulator's executable.
    const PROGRAM: &str;
    /// The service, as signatures name it.
    const SIGNING_NAME: &str;
    /// What a backend needs besides [`AWS_OPTIONS`].
    const OPTIONS: &[(&str, &str)];

    /// Has the program listen on this port of 127.0.0.1.
    fn configure(command: &mut Command, port: u16);

    /// A request that succeeds once the program is ready.
    fn probe() -> Message;
}

/// One server, in a directory of its own.
#[derive(Debug)]
pub struct Emulator<S> {
    process: Option<Process>,
    port: Port,
    directory: TempDir,
    service: PhantomData<S>,
}

impl<S: Service> Emulator<S> {
    pub(super) fn launch() -> Self {
        let (port, directory) = (Port::reserve(), TempDir::new().expect("a temporary directory"));
        let mut server = Self { process: None, port, directory, service: PhantomData };
        server.restart();
        server
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The `options` of a backend on this server.
    pub fn options(&self) -> Vec<(&'static str, &'static str)> {
        [&AWS_OPTIONS, S::OPTIONS].concat()
    }

    /// Kills the server, as a crash would.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Kills the server if it is running, and starts it on the same port and directory.
    pub fn restart(&mut self) {
        self.stop();
        let (mut command, log) = (program(S::PROGRAM), self.directory.path().join("log"));
        S::configure(&mut command, self.port());
        command.current_dir(self.directory.path()).stdout(Stdio::null());
        let mut process = Process::spawn(command.stderr(File::create(&log).expect("a log file")));
        wait_until(&format!("{} answers", S::PROGRAM), || {
            let log = || fs::read_to_string(&log).unwrap_or_default();
            assert!(process.is_running(), "{} exited: {}", S::PROGRAM, log());
            call(S::SIGNING_NAME, self.port(), S::probe()).is_some_and(|one| one.status() == 200)
        });
        self.process = Some(process);
    }

    /// Signs and sends a request, which must be answered.
    pub(super) fn send(&self, request: Message) -> Message {
        let reply = call(S::SIGNING_NAME, self.port(), request);
        reply.unwrap_or_else(|| panic!("no reply from {}", S::PROGRAM))
    }
}

/// A program on the PATH, or one that `.ci/install-servers` has put into the user's cache.
fn program(name: &str) -> Command {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).expect("a home directory");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path =
        env::split_paths(&inherited).chain(iter::once(cache.join("velocity/test-servers/bin")));
    let mut command = Command::new(name);
    command.env("PATH", env::join_paths(path).expect("a valid PATH"));
    command
}
