// SPDX-License-Identifier: BSD-3-Clause
//! Runs Velocity's backend components under grants and limits.
//!
//! A [`Sandbox`] loads a [`Component`]. Opening it with an operator's [`Settings`] gives an
//! [`Instance`], which has a method for each function of the [`contract`] and checks every reply.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use std::sync::Arc;
//! use velocity_sandbox::{Sandbox, Settings};
//!
//! let component = Sandbox::new(None)?.load_file("mine.wasm".as_ref())?;
//! let settings = Settings::builder("mine").allow("db.internal:4000").build()?;
//! let mut instance = component.open(&Arc::new(settings)).await?;
//! instance.check_health().await?;
//! # Ok(()) }
//! ```

mod alarm;
mod answer;
mod bindings;
mod cache;
mod cage;
mod capabilities;
mod component;
pub mod contract;
mod exports;
mod fault;
mod files;
mod guest;
mod hooks;
mod imports;
mod instance;
mod limiter;
mod limits;
mod net;
mod sandbox;
mod settings;
mod validate;
mod watchdog;

pub use answer::{Answer, Touched};
pub use capabilities::{Capabilities, Durability, ReadYourWrite, WindowType};
pub use component::{Component, LoadError};
pub use exports::Interface;
pub use fault::{Fault, InvalidCall, InvalidReply};
pub use hooks::{Hooks, LinkFault, Links, Traffic};
pub use instance::Instance;
pub use limits::{Limit, Limits};
pub use sandbox::{Sandbox, StartError};
pub use settings::{
    GrantError, Secret, Settings, SettingsBuilder, SettingsError, Trust, crypto_provider,
};
