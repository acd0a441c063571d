// SPDX-License-Identifier: BSD-3-Clause
//! What the commands that call a running server share.

mod call;
mod connect;
mod files;
mod options;
pub(crate) mod output;
mod reply;

pub(crate) use self::call::Call;
pub(crate) use self::files::{Input, Output};
pub(crate) use self::options::{Client, ClientOptions, is_loopback};
pub(crate) use self::reply::Problem;
