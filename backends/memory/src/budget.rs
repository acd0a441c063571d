// SPDX-License-Identifier: BSD-3-Clause
//! How much memory the backend may fill.

use std::alloc::System;
use std::num::NonZeroU16;

use cap::Cap;
use velocity_backend_sdk::{Error, Result, Settings};

/// Half of the sandbox's default limit. The rest is for the allocator's own overhead and gaps, and
/// for calls in progress, since reaching the sandbox's limit would lose every count.
const DEFAULT_MIB: u16 = 512;

/// Only counts what is in use; it refuses nothing.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// The heap use at which writes stop.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    mib: u16,
}

impl Budget {
    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Self> {
        Ok(Self { mib: settings.option("budgetMiB")?.map_or(DEFAULT_MIB, NonZeroU16::get) })
    }

    pub(crate) fn check(self) -> Result<()> {
        if HEAP.allocated() >> 20 < usize::from(self.mib) {
            return Ok(());
        }
        Err(Error::full(format!(
            "the memory backend has filled its {} MiB, and takes writes again as data expires; \
             raise its option `budgetMiB`, with a sandbox memory limit of twice that",
            self.mib
        )))
    }
}
