// SPDX-License-Identifier: BSD-3-Clause
//! What an operator can set, with the defaults.

use std::num::NonZeroUsize;
use std::time::Duration;

use velocity_features::Length;

/// How large one namespace's events may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most events in one batch.
    pub max_batch_events: usize,
    /// The most dimensions of one event.
    pub max_dimensions: usize,
    /// The longest subject, idempotency key, dimension name or dimension value.
    pub max_text_bytes: usize,
    /// The most features that one event may match or name.
    pub max_features_per_event: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_batch_events: 1_000,
            max_dimensions: 64,
            max_text_bytes: 4 << 10,
            max_features_per_event: 256,
        }
    }
}

/// Everything about a namespace but its features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamespaceSettings {
    /// How large its events may be.
    pub limits: Limits,
    /// The only lengths that windows may have in features that it is given from now on.
    pub allowed_windows: Option<Vec<Length>>,
    /// How long an idempotency key is remembered.
    pub idempotency_retention: Duration,
    /// How long the key of an imported event is remembered.
    pub import_idempotency_retention: Duration,
    /// How long a caller who sets no deadline waits, unless a backend declares a longer time.
    pub default_deadline: Duration,
}

impl Default for NamespaceSettings {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            allowed_windows: None,
            idempotency_retention: Duration::from_secs(600),
            import_idempotency_retention: Duration::from_secs(7 * 86_400),
            default_deadline: Duration::from_secs(1),
        }
    }
}

/// The size of one backend's pool and queue. A touch is one feature of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolSettings {
    /// Overrides the number of instances that the backend suggests, up to the most that it allows.
    pub instances: Option<NonZeroUsize>,
    /// The most touches in one call. A single event with more goes alone.
    pub max_call_touches: usize,
    /// How many of one namespace's requests may wait, for reads and for writes each.
    pub max_waiting_requests: usize,
    /// How many touches those requests may hold.
    pub max_waiting_touches: usize,
}

impl Default for PoolSettings {
    fn default() -> Self {
        Self {
            instances: None,
            max_call_touches: 1_024,
            max_waiting_requests: 1_024,
            max_waiting_touches: 131_072,
        }
    }
}
