// SPDX-License-Identifier: BSD-3-Clause
//! What Velocity's backends on AWS share.
//!
//! A [`Client`] signs requests, sends many at once through the sandbox's HTTP, and retries them
//! within the time that one call of the backend has. The [`ledger`] counts through it, on any store
//! that has conditional writes.

pub mod ledger;

mod client;
mod credentials;
mod endpoint;
mod failure;
mod time;
mod transport;

use velocity_backend_sdk::{Error, Result, Settings};

pub use client::{Client, Service};
pub use endpoint::escape;
pub use failure::{Complaint, Failure};
pub use time::Backoff;
pub use transport::{Request, Response};

/// A number that nobody else draws.
pub fn random() -> u64 {
    wasip2::random::random::get_random_u64()
}

/// Takes an option that must be given, and that names a region, a table or a bucket.
pub fn required_name(
    settings: &mut Settings,
    option: &'static str,
    example: &str,
) -> Result<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let cause = match settings.option::<String>(option)? {
        Some(name) if !name.is_empty() && name.bytes().all(is_allowed) => return Ok(name),
        Some(_) => "takes only letters, digits, `-`, `_` and `.`",
        None => "is required",
    };
    Err(Error::misconfigured(format!("option `{option}` {cause}, as in `{option}: {example}`")))
}
