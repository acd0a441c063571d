// SPDX-License-Identifier: BSD-3-Clause
//! The `records` interface, rule by rule.

mod commits;
mod faults;
mod races;
mod random;
mod scans;
mod time;

use crate::suite::Suite;

/// What a module of these scenarios is written in.
mod prelude {
    pub(super) use velocity_sandbox::contract::records::Condition::{Absent, Any, Revision};
    pub(super) use velocity_sandbox::contract::records::Verdict::{Committed, Conflict, Late};
    pub(super) use velocity_sandbox::contract::records::{Commit, Item, Span, Verdict as Decision};

    pub(super) use crate::harness::Trial;
    pub(super) use crate::harness::partition::{
        Partition, delete, item, put, put_item, put_until, when,
    };
    pub(super) use crate::suite::{Need, Suite};
    pub(super) use crate::verdict::{Called, Verdict, check};

    /// Keys that sort as their numbers do.
    pub(super) fn numbered(number: usize) -> String {
        format!("k{number:04}")
    }
}

pub(super) fn register(suite: &mut Suite) {
    for register in [
        commits::register,
        scans::register,
        time::register,
        random::register,
        races::register,
        faults::register,
    ] {
        register(suite);
    }
}
