// SPDX-License-Identifier: BSD-3-Clause
//! Certifies the built-in backends on their real stores, and proves that the kit can fail.
//!
//! To certify another backend, add a module like `redis`.

mod aws;
mod beyond_the_kit;
mod command_line;
mod examples;
mod flawed;
mod memory;
mod postgres;
mod redis;
mod redis_format;
mod sample;
mod support;
