// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's counting engine, as an embeddable library.
//!
//! An [`Engine`] matches each [`Event`] to its namespace's features, hashes what is personal, and
//! queues the result for the [`Backend`]s. It knows nothing of HTTP or of any store.
//!
//! ```no_run
//! # use std::sync::Arc;
//! # async fn example(memory: velocity_sandbox::Component) -> Result<(), Box<dyn std::error::Error>> {
//! use velocity_engine::{Backend, Deadline, Engine, Event, PoolSettings, Secret};
//! use velocity_features::{FeatureSet, Source};
//! use velocity_sandbox::Settings;
//!
//! let settings = Arc::new(Settings::builder("ram").build()?);
//! let ram = Backend::open(memory, settings, PoolSettings::default()).await?;
//! let builder = Engine::builder(Secret::new(&std::env::var("VELOCITY_SECRET")?)?).backend(ram);
//!
//! let yaml = "features: [{name: card.count, subject: card, aggregation: count, windows: [1m]}]";
//! let features = FeatureSet::parse(&Source::new("features", yaml), &builder.backends())?;
//! let engine = builder.namespace("acme", features, Default::default()).start().await?;
//!
//! let acme = engine.namespace("acme").expect("it was just added");
//! let answer = acme.record(&Event::new("card:1234"), Deadline::default()).await?;
//! println!("{:?}", answer.value("card.count", "1m"));
//! # Ok(()) }
//! ```

mod amount;
mod answer;
mod backend;
mod deadline;
mod definitions;
mod engine;
mod event;
mod failure;
mod hashing;
mod matching;
mod namespace;
mod operations;
mod outcome;
mod packing;
mod readiness;
mod rejection;
mod sealing;
mod settings;
mod skip;
#[doc(hidden)]
pub mod stages;
mod task;
#[cfg(test)]
mod tests;

pub use amount::{Amount, AmountError};
pub use answer::Answer;
pub use backend::{Backend, Decision, Store};
pub use deadline::Deadline;
pub use engine::{Engine, EngineBuilder, StartError, is_namespace_name};
pub use event::{Dimensions, Event, Names};
pub use failure::{Failure, FailureCode, Miss};
pub use hashing::{Secret, SecretTooShort};
pub use matching::Mode;
pub use namespace::{Namespace, UnknownBackend};
pub use operations::{
    Action, AuditEntry, AuditFilter, AuditOutcome, AuditPage, Bucket, BucketContent, Erased,
    Erasure, Export, ExportLine, Import, ImportOptions, ImportTally, OperationError, Origin,
    PATIENCE_BEFORE_LOSS, PurgeScope, Replacement, ReplacementOptions, SeedOptions, SeedTally,
    Seeding, Unmovable, is_cut_within_line, read_watched,
};
pub use outcome::{FeatureAnswer, Outcome, Values, WindowFailure, WindowValue};
pub use readiness::{Cause, Readiness, Trouble};
pub use rejection::Rejection;
pub use settings::{Limits, NamespaceSettings, PoolSettings};
pub use skip::SkipReason;
#[doc(hidden)]
pub use task::joined;
