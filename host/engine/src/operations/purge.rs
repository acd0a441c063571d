// SPDX-License-Identifier: BSD-3-Clause
//! Erases a subject or a namespace on every backend, and proves that nothing is left.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;
use velocity_sandbox::contract::{Hash, Purged, Scope, SubjectScope};

use super::audit::Action;
use super::{OperationError, time_text};
use crate::backend::Pool;
use crate::event::{Event, Names};
use crate::failure::{Failure, FailureCode};
use crate::namespace::Namespace;
use crate::rejection::Rejection;

/// Events that arrive during one pass are found by the next, so it may take several to find none.
const MAX_PASSES: usize = 16;

/// What to erase. It has no `Debug`, so that personal data cannot reach a log by accident.
#[derive(Clone)]
pub enum PurgeScope<'a> {
    /// Every subject. Gate state, feature history and the audit log stay.
    Namespace,
    /// One subject, such as `card:1234`.
    Subject {
        /// Its type and its value.
        subject: &'a str,
        /// Only the features that have, or ever had, these names. Idempotency keys then stay.
        features: Option<&'a Names<'a>>,
    },
}

/// A purge after which a whole pass over each backend found nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Erasure {
    /// The id of its entry in the audit log.
    pub audit_id: u64,
    /// Stands for the subject in the audit log. It is not the hash that its data was kept under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_hash: Option<String>,
    /// By when the subject's hash will have expired where it is a dimension value of other
    /// subjects: in their distinct sets and `per` cells. In RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hashes_expire_by: Option<String>,
    /// By their names.
    pub backends: BTreeMap<String, Erased>,
}

/// What one backend erased.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Erased {
    /// Stored items, in the backend's own unit.
    pub erased: u64,
}

impl Namespace {
    /// Erases what was written before the call, in the name of `key`. Backends on which the
    /// namespace has no feature any more are purged too.
    ///
    /// # Errors
    /// If it cannot be audited, or a backend fails or is never found empty. The other backends
    /// are purged all the same, and it is safe to try again.
    pub async fn purge(&self, key: &str, scope: PurgeScope<'_>) -> Result<Erasure, OperationError> {
        let (scope, subject_hash, details) = match scope {
            PurgeScope::Namespace => (Scope::Namespace, None, json!({"all": true})),
            PurgeScope::Subject { subject, features } => {
                let event = Event { features: features.cloned(), ..Event::new(subject) };
                let subject = event.facts(&self.settings().limits)?.subject;
                let series = match features {
                    Some(names) => Some(self.series_ever_named(names).await?),
                    None => None,
                };
                let hash = format!("{:032x}", u128::from(self.hasher.audited(subject)));
                let details = json!({"subjectHash": hash, "features": features});
                let subject = self.hasher.subject(subject);
                (Scope::Subject(SubjectScope { subject, series }), Some(hash), details)
            }
        };
        let mut audited = self.audit(Action::Purge, key, details).await?;
        let erased = self.erase_everywhere(&scope).await;
        let results =
            erased.as_ref().map_or(json!({}), |(backends, _)| json!({"backends": backends}));
        audited.finish(results, erased.as_ref().err().map(ToString::to_string)).await;
        let (backends, expiry) = erased?;
        let hashes_expire_by = expiry.filter(|_| subject_hash.is_some()).map(time_text);
        Ok(Erasure { audit_id: audited.id, subject_hash, hashes_expire_by, backends })
    }

    async fn series_ever_named(&self, names: &Names<'_>) -> Result<Vec<Hash>, OperationError> {
        if names.is_empty() {
            let rule = "must not be empty; leave it out to purge every feature";
            return Err(Rejection::invalid("features", rule).into());
        }
        let (records, set) = (self.control.records()?, self.features());
        let mut all = Vec::new();
        for name in names {
            let past = records.past_series(name).await?;
            let current = set.features().iter().filter(|feature| feature.name == *name);
            let ids = past.iter().map(|series| series.id).chain(current.map(|one| one.series_id));
            let known_before = all.len();
            all.extend(ids.map(|id| Hash::from(u128::from_be_bytes(id))));
            if all.len() == known_before {
                return Err(Rejection::unknown_feature("features", name).into());
            }
        }
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }

    async fn erase_everywhere(
        &self,
        scope: &Scope,
    ) -> Result<(BTreeMap<String, Erased>, Option<i64>), OperationError> {
        let erasures = self.pools.iter().map(|pool| async move {
            Ok((pool.name().to_owned(), self.erase(pool, scope).await?))
        });
        let backends = join_all(erasures).await.into_iter().collect::<Result<_, Failure>>()?;
        let present = self.control.records()?.present().await?;
        Ok((backends, present.hashes_expire_by(&self.features())))
    }

    async fn erase(&self, pool: &Arc<Pool>, scope: &Scope) -> Result<Erased, Failure> {
        // Under another secret a subject has another hash, and nothing would be found under it.
        if let Scope::Subject(_) = scope {
            pool.admits(self.tenant)?;
        }
        let mut erased = 0;
        for _ in 0..MAX_PASSES {
            match self.pass(pool, scope).await? {
                0 => return Ok(Erased { erased }),
                more => erased += more,
            }
        }
        let predicate = format_args!(
            "had data in each of {MAX_PASSES} passes, so erasure is not verified; \
             stop the events that write it, and purge again"
        );
        Err(Failure::new(FailureCode::Unavailable, pool.name(), predicate))
    }

    /// One whole purge, slice by slice. Gives how much it erased.
    async fn pass(&self, pool: &Pool, scope: &Scope) -> Result<u64, Failure> {
        let (mut total, mut position) = (0, None::<Vec<u8>>);
        loop {
            let (name, scope) = (self.name().to_owned(), scope.clone());
            let slice = pool.in_background(move |session| {
                Box::pin(
                    async move { session.instance.purge(&name, &scope, position.as_deref()).await },
                )
            });
            let Purged { erased, cursor } = slice.await?;
            total += erased;
            if cursor.is_none() {
                return Ok(total);
            }
            position = cursor;
        }
    }
}
