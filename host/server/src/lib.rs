// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's HTTP API, as `openapi.yaml` describes it.
//!
//! A [`Server`] puts an [`Engine`](velocity_engine::Engine) on a listener, behind an
//! [`Authenticator`] such as [`ApiKeys`].

mod api;
mod auth;
mod connection;
mod gate;
mod handlers;
mod metrics;
mod problem;
mod reference;
mod reply;
mod request;
mod routes;
mod server;
mod settings;
#[doc(hidden)]
pub mod stages;
mod tls;

pub use auth::{ApiKey, ApiKeys, Authenticator, Principal, Role};
pub use gate::{GateSettings, Gates, Participant};
pub use metrics::serve_metrics;
pub use server::Server;
pub use settings::ServerSettings;
pub use tls::{Tls, TlsError};
