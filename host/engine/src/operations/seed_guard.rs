// SPDX-License-Identifier: BSD-3-Clause
//! Keeps an export from being added to the very counts that it was made of.
//!
//! That could happen on the backend that it came from, and on one whose counts were copied to that
//! backend before. So the control backend notes each copy of a feature between two backends.

use velocity_sandbox::contract::records::Condition;

use super::control::{Partition, Records, put};
use super::seed_targets::Target;
use super::{OperationError, to_json};
use crate::failure::Failure;

/// For an export that this deployment made.
pub(super) struct Guard {
    pub(super) records: Records,
    /// The numbers of the export's and the seed's entries in the audit log.
    pub(super) export_id: u64,
    pub(super) seed_id: u64,
    /// The operator says that what the backends hold came after the export.
    pub(super) add_to_recorded: bool,
}

/// What is known of a target, once its first entries have been let in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Unrelated,
    MayHoldExport,
}

impl Guard {
    /// Fails if the target's pending entries might be counted there already.
    pub(super) async fn admit(&self, target: &mut Target) -> Result<(), OperationError> {
        let Some(exported) = target.exported.as_ref().filter(|_| !target.pending.is_empty()) else {
            return Ok(());
        };
        let (from, to) = (exported.backend.as_str(), target.feature.backend.as_str());
        let series_id = target.feature.series_id;
        let (forth, back) =
            (|| copy_key(series_id, [from, to]), || copy_key(series_id, [to, from]));
        let standing = match target.standing {
            Some(standing) => standing,
            None if self.add_to_recorded => Standing::Unrelated,
            None if from == to || self.copied(&back()).await?.is_some() => Standing::MayHoldExport,
            None => Standing::Unrelated,
        };
        if standing == Standing::MayHoldExport {
            // Once this export has been let in, seeded values may be its own, which it replaces.
            let was_let_in =
                target.standing.is_some() || self.copied(&forth()).await? == Some(self.export_id);
            if target.holds_any(|reading| !(was_let_in && reading.seeded)).await? {
                let rule = format!(
                    "may be counted in backend '{to}' already, which has values of '{}' for its \
                     subjects, so seeding it could double them; if all of those came after the \
                     export, pass addToRecorded=true",
                    target.feature.name
                );
                return Err(OperationError::unfit("export", rule));
            }
        }
        if target.standing.is_none() {
            let note = put(forth(), to_json(&self.export_id), self.seed_id, Condition::Any);
            let noted = self.records.commit(Partition::Control, vec![note], Records::deadline());
            noted.await.map_err(Failure::from)?;
        }
        target.standing = Some(standing);
        Ok(())
    }

    /// The last export that went this way.
    async fn copied(&self, key: &str) -> Result<Option<u64>, Failure> {
        let (note, _) = self.records.get(key, Records::deadline()).await?;
        note.map(|note| self.records.decode(&note)).transpose()
    }
}

fn copy_key(series_id: [u8; 16], way: [&str; 2]) -> String {
    format!("copied/{}", blake3::hash(&to_json(&(series_id, way))))
}
