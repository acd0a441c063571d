// SPDX-License-Identifier: BSD-3-Clause
//! Runs the user's command, so that nothing of it outlives the lease.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout_at;

use super::lease::Lease;
use super::text;

/// Leads the command's process group, and kills it when its input closes. That happens however
/// this process ends, even by SIGKILL.
const WARDEN: &str = "trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0";

/// A command that is running, with all that it starts.
pub(super) struct Job {
    command: Child,
    warden: Child,
    group: Pid,
}

#[derive(Debug, thiserror::Error)]
#[error("the command failed ({0})")]
struct Failed(ExitStatus);

impl Job {
    /// If this fails, the command has done nothing.
    pub(super) fn start(command: &[OsString], lease: &Lease) -> anyhow::Result<Self> {
        let (program, arguments) = command.split_first().context("no command is given")?;
        ensure!(lease.is_safe(), "the lease was nearly over when it came; give a longer --lease");
        // Ctrl-Z would stop the renewals but not the command. Once caught, it stays without effect.
        drop(signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?);
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN]).process_group(0);
        warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warden = warden.spawn().context("cannot run /bin/sh")?;
        let group = warden.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let group = group.context("a process that has just started has an id")?;

        let mut command = Command::new(program);
        command.args(arguments).process_group(group.as_raw_nonzero().get()).envs([
            ("VELOCITY_RESOURCE", lease.resource.name),
            ("VELOCITY_VERSION", text(&lease.grant, "version")),
            ("VELOCITY_FENCING_TOKEN", text(&lease.grant, "fencingToken")),
            ("VELOCITY_SESSION_ID", text(&lease.grant, "sessionId")),
        ]);
        // Outside the terminal's foreground group, reading from it would freeze the command.
        if io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        let command = command.spawn().with_context(|| format!("cannot run {program:?}"))?;
        Ok(Self { command, warden, group })
    }

    /// Returns once the command has ended or been stopped, and the rest of its group with it.
    pub(super) async fn finish(mut self, lease: &Lease<'_>) -> anyhow::Result<()> {
        let status = lease.hold(async { Ok(self.command.wait().await?) }).await;
        if status.is_err() {
            kill_process_group(self.group, Signal::TERM)?;
            drop(timeout_at(lease.last_moment(), self.command.wait()).await);
        }
        // The warden has not been waited for, so the group's id is still this group's.
        kill_process_group(self.group, Signal::KILL)?;
        // The command itself may have left the group.
        if self.command.try_wait()?.is_none() {
            self.command.kill().await?;
        }
        self.warden.wait().await?;
        match status? {
            status if status.success() => Ok(()),
            status => Err(Failed(status).into()),
        }
    }
}

/// Passes on the status of a command that failed, as a shell would.
pub(super) fn exit_as_failed_command(error: &anyhow::Error) {
    if let Some(Failed(status)) = error.downcast_ref() {
        eprintln!("error: {error:#}");
        std::process::exit(status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1));
    }
}
