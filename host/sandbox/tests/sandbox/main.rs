// SPDX-License-Identifier: BSD-3-Clause
//! Proves that the sandbox holds, with a real component that misbehaves on command.

mod frozen;
mod isolation;
mod limits;
mod link_faults;
mod loading;
mod logging;
mod network;
mod puppet;
mod replies;
mod servers;
mod tls;
