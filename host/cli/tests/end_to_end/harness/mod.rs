// SPDX-License-Identifier: BSD-3-Clause
//! Starts servers and talks to them.

mod attempt;
mod client;
mod metrics;
mod openapi;
mod run;
mod server;

pub(crate) use attempt::attempt;
pub(crate) use client::{Client, Reply};
pub(crate) use run::Run;
pub(crate) use server::{Server, Setup, key_entry};

/// Has every role that counting needs, in `acme`, `beta` and `ghost`, which is not configured.
pub(crate) const KEY: &str = "key-for-counting";

/// Has every role, in the same namespaces.
pub(crate) const ADMIN_KEY: &str = "key-for-everything";

pub(crate) const ROLES: [&str; 5] = ["record", "query", "gate", "gate-read", "admin"];

/// The key that has only this role, in `acme`.
pub(crate) fn key_with(role: &str) -> String {
    format!("key-with-{role}")
}

/// A deadline that no loaded machine reaches.
pub(crate) const PATIENT: (&str, &str) = ("X-Deadline-Ms", "60000");
