// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's side of each comparison. Every run checks its results, so one that loses events fails.

pub(crate) mod bulk;
pub(crate) mod counting;
pub(crate) mod gate;
pub(crate) mod latency;
pub(crate) mod library;
pub(crate) mod pressure;
