// SPDX-License-Identifier: BSD-3-Clause
//! What operators do to a namespace. Each operation is in the audit log before it has any effect.

mod audit;
mod control;
mod export;
mod history;
mod import;
mod purge;
mod reload;
mod seed;
mod seed_guard;
mod seed_lines;
mod seed_targets;
mod stride;
mod transfer;
mod watch;

use jiff::Timestamp;
use velocity_document::{Mistakes, quoted};

pub use audit::{Action, AuditEntry, AuditFilter, AuditOutcome, AuditPage};
pub(crate) use control::Control;
pub use control::Origin;
pub use export::Export;
pub use import::{Import, ImportOptions, ImportTally};
pub use purge::{Erased, Erasure, PurgeScope};
pub use reload::{Replacement, ReplacementOptions};
pub use seed::{SeedOptions, SeedTally, Seeding};
pub use seed_lines::{Bucket, BucketContent};
pub use transfer::{ExportLine, Unmovable};
pub use watch::{PATIENCE_BEFORE_LOSS, is_cut_within_line, read_watched};

use crate::failure::{Failure, Miss};
use crate::rejection::Rejection;

/// Why an operation did not begin, or did not reach its end. It never holds personal data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OperationError {
    /// What was asked for is malformed.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// What was asked for, or sent, does not fit the namespace.
    #[error("{} {rule}", quoted(field))]
    Unfit {
        /// The option or field at fault.
        field: &'static str,
        /// What is wrong, which reads on from the field's name.
        rule: String,
    },
    /// The engine has no control backend.
    #[error("this needs the audit log; set `control` to a backend that keeps records")]
    NoControl,
    /// The audit log did not take the entry, so nothing was done.
    #[error("refused, since the audit log cannot be written: {0}")]
    Unaudited(Failure),
    /// A backend failed along the way.
    #[error(transparent)]
    Backend(#[from] Failure),
    /// The definitions are invalid.
    #[error("the features are invalid, so nothing was changed:\n{0}")]
    InvalidFeatures(Mistakes),
    /// The namespace's [`Origin`] is not [`Origin::Control`].
    #[error("this namespace takes its features from a file; change that file")]
    ManagedByFile,
    /// The control backend has this version of the definitions, but this engine cannot read it.
    #[error(
        "version {0} of the features was recorded under another secret; give this replica that \
         secret or, if it was changed on purpose, put the features again"
    )]
    OtherSecret(String),
    /// The definitions are not those that the caller expected.
    #[error("the features are at version {0} now, so nothing was changed")]
    OtherVersion(String),
}

impl OperationError {
    fn unfit(field: &'static str, rule: impl Into<String>) -> Self {
        Self::Unfit { field, rule: rule.into() }
    }
}

impl From<Miss> for OperationError {
    fn from(miss: Miss) -> Self {
        Self::Backend(miss.into())
    }
}

fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

/// RFC 3339 with milliseconds, so that such texts sort by time.
fn time_text(instant_ms: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(instant_ms).unwrap_or(Timestamp::MAX))
}

fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("these types have only text for keys")
}
