// SPDX-License-Identifier: BSD-3-Clause
//! Child processes that end with their owner.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(60);

/// A child process, killed when this is dropped.
#[derive(Debug)]
pub struct Process(Child);

impl Process {
    /// Starts `command`.
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::null()).spawn().unwrap_or_else(|error| {
            let program = command.get_program().display();
            panic!("cannot start {program} ({error}); `make servers` installs what the tests need")
        });
        Self(child)
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Whether it has not exited.
    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().expect("the child's status").is_none()
    }

    /// Waits until it has exited.
    pub fn exit_status(&mut self) -> ExitStatus {
        wait_until("the process has exited", || !self.is_running());
        self.0.wait().expect("the child's status")
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).expect("a signal to our own child");
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `holds`, and panics with `what` after a minute.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
