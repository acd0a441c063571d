// SPDX-License-Identifier: BSD-3-Clause
//! The `blobs` interface, rule by rule.

mod faults;
mod payloads;
mod races;

use crate::suite::Suite;

pub(super) fn register(suite: &mut Suite) {
    payloads::register(suite);
    races::register(suite);
    faults::register(suite);
}
