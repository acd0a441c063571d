// SPDX-License-Identifier: BSD-3-Clause
//! What one instance may consume.

use std::fmt;
use std::time::Duration;

/// The caps on each instance of a backend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// All of the instance's linear memories together. Default: 1 GiB.
    pub memory_bytes: usize,
    /// All of its tables together. Default: 1,000,000.
    pub table_elements: usize,
    /// The core instances that make up the component, and its memories and tables. Default: 256.
    pub core_instances: usize,
    /// What it hands to the host at once, in a reply or in a call of an import. Default: 64 MiB.
    pub reply_bytes: usize,
    /// Its open connections, over `tcp` and `wasi:http` together. Default: 256.
    pub connections: usize,
    /// The handles that it holds, such as connections, streams and requests. Default: 1,024.
    pub resources: usize,
    /// What all of the backend's instances may log. Default: 16 KiB.
    pub log_bytes_per_second: usize,
    /// The length of one call, whether it computes or waits. Default: 5 seconds.
    pub call_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_bytes: 1 << 30,
            table_elements: 1_000_000,
            core_instances: 256,
            reply_bytes: 64 << 20,
            connections: 256,
            resources: 1024,
            log_bytes_per_second: 16 << 10,
            call_time: Duration::from_secs(5),
        }
    }
}

/// Which of the [`Limits`] ended an instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// [`Limits::memory_bytes`].
    Memory,
    /// [`Limits::table_elements`].
    Tables,
    /// [`Limits::core_instances`].
    CoreInstances,
    /// [`Limits::reply_bytes`].
    ReplySize,
    /// [`Limits::resources`].
    Resources,
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Memory => "memory",
            Self::Tables => "table elements",
            Self::CoreInstances => "core instances",
            Self::ReplySize => "reply size",
            Self::Resources => "open resources",
        })
    }
}
