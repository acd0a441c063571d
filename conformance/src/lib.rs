// SPDX-License-Identifier: BSD-3-Clause
//! Certifies a Velocity backend component against the contract in `wit/`.
//!
//! The kit loads the component in the production sandbox, reads its capabilities, and runs every
//! scenario that applies. `velocity-tck` is this library with a command line.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use std::ops::ControlFlow;
//! use velocity_sandbox::{Sandbox, Settings};
//! use velocity_tck::{Candidate, Options, certify};
//!
//! let component = Sandbox::new(None)?.load_file("mine.wasm".as_ref())?;
//! let candidate = Candidate::new(component, Settings::builder("mine").url("mine://127.0.0.1:4000"))?;
//! let report = certify(&candidate, &Options::default(), |_| ControlFlow::Continue(())).await;
//! assert!(report.conforms(), "{report}");
//! # Ok(()) }
//! ```

mod candidate;
mod certify;
mod events;
mod harness;
mod model;
mod random;
mod report;
mod scenarios;
mod suite;
mod verdict;

pub use candidate::Candidate;
pub use certify::{Options, certify};
pub use report::{Halt, Outcome, Report, ScenarioResult, Totals};
