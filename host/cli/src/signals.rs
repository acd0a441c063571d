// SPDX-License-Identifier: BSD-3-Clause
//! The operator's request to stop.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

use crate::exit::Exit;

/// Ends at the first SIGTERM or SIGINT. Both are caught from this call on, before it is polled.
///
/// A SIGINT after that ends the process. A further SIGTERM does not, since supervisors that signal
/// a whole group, and wrappers that pass signals on, can deliver one request twice.
pub(crate) fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        let name = tokio::select! {
            _ = terminate.recv() => "SIGTERM",
            _ = interrupt.recv() => "SIGINT",
        };
        tracing::info!(signal = name, "draining");
        tokio::spawn(async move {
            interrupt.recv().await;
            tracing::warn!("interrupted before every request was answered");
            std::process::exit(Exit::Failed as i32);
        });
    })
}
