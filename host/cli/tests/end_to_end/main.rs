// SPDX-License-Identifier: BSD-3-Clause
//! The real `velocity` binary, over HTTP, on real stores.
//!
//! Every reply that any test gets is also checked against the server's OpenAPI document.

mod access;
mod admin_clients;
mod bad_input;
mod campaign;
mod clients;
mod commands;
mod concurrency;
mod connections;
mod counting;
mod discovery;
mod draining;
mod fan_out;
mod gate;
mod harness;
mod logs;
mod metrics;
mod operations;
mod outages;
mod overload;
mod plugins;
mod privacy;
mod redis;
mod reloading;
