// SPDX-License-Identifier: BSD-3-Clause
//! The gate's limits, with their defaults.

use std::time::Duration;

/// What the gate allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The longest lease that one begin or renewal may ask for.
    pub max_lease: Duration,
    /// The most live reads of one resource, up to [`Self::MAX_READS`].
    pub max_reads: usize,
    /// The most participants of one resource, up to [`Self::MAX_PARTICIPANTS`].
    pub max_participants: usize,
    /// How long recorded replies and ended sessions are kept.
    pub retention: Duration,
    /// How long a participant has to answer one callback.
    pub callback_timeout: Duration,
    /// How long a transfer may wait for memory.
    pub memory_timeout: Duration,
    /// Whether a store may serve that has no clock or can lose writes. Tokens can then start over.
    pub allows_volatile_store: bool,
}

impl Settings {
    /// More would not be sure to fit into the one record that holds a resource's state.
    pub const MAX_READS: usize = 512;
    /// Callbacks are made one after another, while the client waits.
    pub const MAX_PARTICIPANTS: usize = 32;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_lease: Duration::from_secs(3_600),
            max_reads: 256,
            max_participants: 8,
            retention: Duration::from_secs(24 * 3_600),
            callback_timeout: Duration::from_secs(30),
            memory_timeout: Duration::from_secs(30),
            allows_volatile_store: false,
        }
    }
}
