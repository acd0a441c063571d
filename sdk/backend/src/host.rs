// SPDX-License-Identifier: BSD-3-Clause
//! The host's log, secrets and clock.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Instant, bindings};

pub use bindings::log::Level;

/// Writes a line to the server's log. The host caps the volume and removes the backend's secrets.
pub fn log(level: Level, message: &str) {
    bindings::log::write(level, message);
}

/// The current value of a secret that the backend's configuration names. Ask at each login, so
/// that credentials can rotate.
pub fn secret(name: &str) -> Option<String> {
    bindings::secrets::get(name)
}

/// The time on the server that runs this instance, for a backend whose store has no clock.
pub fn local_clock() -> Instant {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or(0, |elapsed| elapsed.as_millis() as Instant)
}
