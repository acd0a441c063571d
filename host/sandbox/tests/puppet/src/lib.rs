// SPDX-License-Identifier: BSD-3-Clause
//! A backend that does as the sandbox's tests say. It uses no SDK, which would keep it honest.
//!
//! `counters.purge` carries the commands: the namespace is the command, and the cursor is its output.

#![cfg(target_family = "wasm")]

mod commands;
mod contract;
mod http;
mod storage;
mod tcp;

#[allow(unsafe_code, unreachable_pub, reason = "generated")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "complete-backend" });

    use crate::contract::Puppet;
    export!(Puppet);
}

/// A command's output, or the text of its error.
type Outcome = Result<String, Box<dyn std::error::Error>>;
