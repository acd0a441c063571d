// SPDX-License-Identifier: BSD-3-Clause
//! Reads what a caller sent. Each mistake becomes a problem that names its field.

mod body;
mod bulk;
mod event;
pub(crate) mod gate;
mod head;
mod json;
mod purge;
mod room;
mod seed;
#[cfg(test)]
mod tests;
mod upload;

pub(crate) use body::read_body;
pub(crate) use bulk::{Entries, Place};
pub(crate) use event::{parse_batch, parse_event, parse_imported};
pub(crate) use head::{
    Header, IDEMPOTENCY_KEY, check_parameters, deadline, flag, header, parameter, parsed, time,
};
pub(crate) use json::text_of;
pub(crate) use purge::PurgeRequest;
pub(crate) use room::{Room, Share};
pub(crate) use seed::{SeedLine, parse_seed_line};
pub(crate) use upload::Upload;
