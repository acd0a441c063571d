// SPDX-License-Identifier: BSD-3-Clause
//! The contract, rule by rule.
//!
//! In these scenarios an event adds 1 to a count, a sum and a distinct count alike, and an
//! expectation lists one value for each window and holds for every aggregation.

mod blobs;
mod calendars;
mod clock;
mod completeness;
mod cost;
mod counting;
mod definitions;
mod distinct;
mod export;
mod faults;
mod growth;
mod idempotency;
mod isolation;
mod lifecycle;
mod limits;
mod purge;
mod races;
mod records;
mod seeding;
mod sums;
mod windows;

use crate::random;
use crate::suite::Suite;

/// What a module of scenarios is written in.
mod prelude {
    pub(super) use velocity_sandbox::WindowType::{Sliding, Tumbling};
    pub(super) use velocity_sandbox::contract::Aggregation::{Distinct, Sum};
    pub(super) use velocity_sandbox::contract::Status::{Applied, Conflict, Duplicate, Unchanged};
    pub(super) use velocity_sandbox::contract::{ErrorKind, Precision, Status};

    pub(super) use crate::events::{Event, Name};
    pub(super) use crate::harness::{Cells, Definitions, Trial, failure_of};
    pub(super) use crate::suite::{Need, Suite};
    pub(super) use crate::verdict::{Called, Stop, Verdict, check, require};
}

pub(crate) fn suite() -> Suite {
    let mut suite = Suite::default();
    for register in [
        lifecycle::register,
        limits::register,
        counting::register,
        windows::register,
        calendars::register,
        clock::register,
        sums::register,
        distinct::register,
        idempotency::register,
        isolation::register,
        completeness::register,
        definitions::register,
        purge::register,
        seeding::register,
        export::register,
        growth::register,
        races::register,
        faults::register,
        cost::register,
        random::register,
        records::register,
        blobs::register,
    ] {
        register(&mut suite);
    }
    suite
}
