// SPDX-License-Identifier: BSD-3-Clause
//! Writes history directly: buckets that an operator computed, or the lines of an export.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use velocity_sandbox::Interface;
use velocity_sandbox::contract::{Content, Entry};

use super::audit::{Action, Audited};
use super::seed_guard::Guard;
use super::seed_lines::{Bucket, check};
use super::seed_targets::Target;
use super::stride::Stride;
use super::transfer::{ExportLine, FORMAT, Line, Series, Unmovable};
use super::{OperationError, now_ms, time_text};
use crate::definitions::Definitions;
use crate::namespace::Namespace;
use crate::rejection::Rejection;

/// How far a store's clock may be from this host's.
const CLOCK_TOLERANCE_MS: i64 = 60_000;
const MAX_LISTED_UNMOVABLE: usize = 2_000;

/// Where a seed writes, and what it declares.
#[derive(Clone, Debug, Default)]
pub struct SeedOptions {
    /// Write to this backend, and not to each feature's own.
    pub backend: Option<String>,
    /// Declares that history is whole from this time, once the seed has ended without a gap.
    pub complete_since: Option<Timestamp>,
    /// The features of which that is declared. Otherwise, those that the input names, or all if
    /// the input is empty.
    pub features: Option<Vec<String>>,
    /// The input comes from a stream, which is also empty if its producer failed.
    pub is_streamed: bool,
    /// What the backends hold for an export's subjects came after the export.
    pub add_to_recorded: bool,
}

/// What became of a seed's input so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SeedTally {
    /// Buckets and entries that were stored, or had expired.
    pub accepted: u64,
    /// Those of the accepted that no window reaches any more.
    pub expired: u64,
    /// Lines that were unreadable or invalid.
    pub rejected: u64,
    /// What an export said that it does not carry.
    pub unmovable: Vec<Unmovable>,
    /// The features that got completeness marks, from an export or from `complete_since`.
    pub complete: Vec<String>,
}

/// A seed under way. Add lines, [`flush`](Self::flush) whenever it [`is_full`](Self::is_full),
/// [`conclude`](Self::conclude) after the last, and then [`finish`](Self::finish).
pub struct Seeding<'a> {
    namespace: &'a Namespace,
    definitions: Arc<Definitions>,
    options: SeedOptions,
    audited: Audited,
    tally: SeedTally,
    /// By the feature's index, for each that was named so far.
    targets: BTreeMap<usize, Result<Target, Rejection>>,
    stride: Stride,
    /// How many entries the export under way has had, if one is.
    exported_entries: Option<u64>,
    exported_at_ms: i64,
    guard: Option<Guard>,
    is_empty: bool,
    /// Whether a rejected line might have been meant for any feature.
    has_gap: bool,
}

impl Namespace {
    /// Begins a seed in the name of `key`.
    ///
    /// # Errors
    /// If an option is unfit, or the seed cannot be audited.
    pub async fn seed(
        &self,
        key: &str,
        options: SeedOptions,
    ) -> Result<Seeding<'_>, OperationError> {
        let definitions = self.loaded_definitions()?;
        options.backend.as_deref().map(|name| self.seedable_pool(name)).transpose()?;
        let since_ms = options.complete_since.map(Timestamp::as_millisecond);
        if since_ms.is_some_and(|since_ms| since_ms > now_ms()) {
            return Err(OperationError::unfit("completeSince", "lies in the future"));
        }
        if options.features.is_some() && since_ms.is_none() {
            return Err(OperationError::unfit("features", "applies only with 'completeSince'"));
        }
        let mut named = options.features.iter().flatten();
        if let Some(name) = named.find(|name| definitions.index_of(name).is_none()) {
            return Err(Rejection::unknown_feature("features", name).into());
        }
        let details = json!({
            "backend": options.backend,
            "completeSince": since_ms.map(time_text),
            "features": options.features,
            "addToRecorded": options.add_to_recorded,
        });
        Ok(Seeding {
            namespace: self,
            definitions,
            options,
            audited: self.audit(Action::Seed, key, details).await?,
            tally: SeedTally::default(),
            targets: BTreeMap::new(),
            stride: Stride::new(),
            exported_entries: None,
            exported_at_ms: 0,
            guard: None,
            is_empty: true,
            has_gap: false,
        })
    }
}

impl Seeding<'_> {
    /// Adds a bucket to the next batch.
    ///
    /// # Errors
    /// If it is rejected. The seed goes on.
    pub fn add_bucket(&mut self, bucket: Bucket<'_>) -> Result<(), Rejection> {
        let (namespace, name) = (self.namespace, bucket.feature.clone());
        // A name that is unknown may be the misspelling of any other.
        self.has_gap |= self.definitions.index_of(&name).is_none();
        self.add(&name, 0, |target| {
            bucket.entry(&target.feature, &namespace.hasher, &namespace.settings().limits)
        })
    }

    /// Takes a line of an export. The inner error rejects only the line.
    ///
    /// # Errors
    /// If the export was made under another secret or namespace, or is not whole.
    pub async fn add_exported(
        &mut self,
        line: ExportLine,
    ) -> Result<Result<(), Rejection>, OperationError> {
        self.is_empty = false;
        let unfit = |rule: &str| Err(OperationError::unfit("export", rule));
        match (line.0, &mut self.exported_entries) {
            (Line::Export { .. }, Some(_)) => return Err(cut_short()),
            (Line::Export { format, .. }, None) if format != FORMAT => {
                return unfit("is of a newer format; upgrade this server");
            }
            (Line::Export { fingerprint, audit_id, at, .. }, entries @ None) => {
                if fingerprint.0 != self.namespace.hasher.fingerprint() {
                    return unfit(
                        "has another fingerprint: it was made under another secret or namespace, \
                         so its hashes match no subject here",
                    );
                }
                *entries = Some(0);
                let records = self.namespace.control.records()?;
                self.exported_at_ms = at.parse().map_or(0, Timestamp::as_millisecond);
                self.guard = records.find_entry(audit_id, &at).await?.map(|_| Guard {
                    records: records.clone(),
                    export_id: audit_id,
                    seed_id: self.audited.id,
                    add_to_recorded: self.options.add_to_recorded,
                });
            }
            (_, None) => return unfit("lacks its first line, which holds the fingerprint"),
            (Line::Series(series), Some(_)) => self.introduce(series),
            (Line::Entry(entry), Some(entries)) => {
                *entries += 1;
                let name = entry.feature.clone();
                return Ok(self.add(&name, CLOCK_TOLERANCE_MS, |target| match target.exported {
                    Some(_) => entry.entry(&target.feature),
                    None => Err(Rejection::invalid("feature", "counts something else here")),
                }));
            }
            (Line::Unmovable(unmovable), Some(_)) => {
                if let Ok(target) = self.target(&unmovable.feature) {
                    target.has_gap = true;
                }
                if self.tally.unmovable.len() < MAX_LISTED_UNMOVABLE {
                    self.tally.unmovable.push(unmovable);
                }
            }
            (Line::End { entries, .. }, Some(seen)) if entries != *seen => {
                return unfit(&format!("had {entries} entries, of which {seen} arrived whole"));
            }
            (Line::End { .. }, Some(_)) => self.end_export().await?,
        }
        Ok(Ok(()))
    }

    /// Counts a line that is neither a bucket nor part of an export as rejected.
    pub fn note_unreadable(&mut self) {
        (self.is_empty, self.has_gap) = (false, true);
        self.tally.rejected += 1;
    }

    fn introduce(&mut self, series: Series) {
        if let Ok(target) = self.target(&series.feature) {
            target.exported = Some(series).filter(|series| series.id.0 == target.series().id);
            target.has_gap |= target.exported.is_none();
            target.standing = None;
        }
    }

    async fn end_export(&mut self) -> Result<(), OperationError> {
        self.flush().await?;
        self.exported_entries = None;
        for target in self.targets.values_mut().flatten() {
            let marks = target.exported.take().into_iter().flat_map(|series| series.complete_since);
            let covered =
                marks.map(|(shape, at)| (shape, at.0.as_millisecond()..self.exported_at_ms));
            target.exported_marks.extend(covered);
        }
        Ok(())
    }

    fn add(
        &mut self,
        feature: &str,
        future_tolerance_ms: i64,
        entry: impl FnOnce(&Target) -> Result<Entry, Rejection>,
    ) -> Result<(), Rejection> {
        self.is_empty = false;
        let stored_items = self.target(feature).and_then(|target| {
            let had_gap = std::mem::replace(&mut target.has_gap, true);
            let (entry, now_ms) = (entry(target)?, now_ms());
            let has_expired = entry.at < now_ms - target.feature.span_ms() - CLOCK_TOLERANCE_MS;
            check(&entry, target.series(), now_ms + future_tolerance_ms, has_expired)?;
            target.has_gap = had_gap;
            let items =
                if let Content::Members(members) = &entry.content { members.len() } else { 1 };
            target.pending.extend((!has_expired).then_some(entry));
            Ok((!has_expired).then_some(items))
        });
        match stored_items {
            Ok(Some(items)) => self.stride.add(items),
            Ok(None) => {
                self.tally.accepted += 1;
                self.tally.expired += 1;
            }
            Err(_) => self.tally.rejected += 1,
        }
        stored_items.map(drop)
    }

    fn target(&mut self, name: &str) -> Result<&mut Target, Rejection> {
        let index = self.definitions.index_of(name);
        let index = index.ok_or_else(|| Rejection::unknown_feature("feature", name))?;
        let (namespace, feature) = (self.namespace, self.definitions.feature(index));
        let backend = self.options.backend.as_ref().unwrap_or(&feature.backend);
        let target = self.targets.entry(index).or_insert_with(|| {
            let mut pools = namespace.pools.iter().filter(|pool| pool.has(Interface::Seeding));
            let pool = pools.find(|pool| pool.name() == backend).ok_or_else(|| {
                Rejection::invalid("feature", "lives on a backend that cannot be seeded")
            })?;
            let mut definition = json!(feature);
            definition["backend"] = json!(backend);
            let feature = namespace.parse_feature(&definition).map_err(|_| {
                Rejection::invalid("feature", "is more than the requested backend can serve")
            })?;
            let plan = namespace.plan_of(pool, std::slice::from_ref(&feature));
            Ok(Target::new(feature, pool.clone(), namespace.tenant, plan))
        });
        target.as_mut().map_err(|rejection| rejection.clone())
    }

    /// Whether the batch should be flushed before another line is added.
    pub fn is_full(&self) -> bool {
        self.stride.is_full()
    }

    /// Stores the batch.
    ///
    /// # Errors
    /// If a backend fails, or may hold the export's counts already. It is safe to seed again.
    pub async fn flush(&mut self) -> Result<(), OperationError> {
        for target in self.targets.values_mut().flatten() {
            if let Some(guard) = &self.guard {
                guard.admit(target).await?;
            }
            self.tally.accepted += target.flush().await?;
        }
        self.stride.begin_batch(self.namespace).await;
        Ok(())
    }

    /// Stores the last batch, and then moves the marks of each feature whose history has no gap.
    ///
    /// # Errors
    /// As for [`Self::flush`], or if an export lacks its end.
    pub async fn conclude(&mut self) -> Result<(), OperationError> {
        self.flush().await?;
        if self.exported_entries.is_some() {
            return Err(cut_short());
        }
        let options = &self.options;
        if self.is_empty
            && options.is_streamed
            && options.complete_since.is_some()
            && options.features.is_none()
        {
            let rule = "came with an empty stream, as from a command that failed; \
                        to declare history whole without any input, name the 'features'";
            return Err(OperationError::unfit("completeSince", rule));
        }
        let (set, named) = (self.definitions.set.clone(), take(&mut self.options.features));
        let since_ms = self.options.complete_since.map(Timestamp::as_millisecond);
        for (index, feature) in set.features().iter().enumerate() {
            // Only the backend that a feature lives on keeps its marks.
            let is_here = self.options.backend.as_ref().is_none_or(|one| *one == feature.backend);
            let is_seeded = self.targets.contains_key(&index);
            let is_claimed = since_ms.is_some()
                && named
                    .as_ref()
                    .map_or(is_seeded || self.is_empty, |all| all.contains(&feature.name));
            if is_here
                && !self.has_gap
                && (is_seeded || is_claimed)
                && let Ok(target) = self.target(&feature.name)
                && !target.has_gap
                && target.backdate(since_ms.filter(|_| is_claimed)).await?
            {
                self.tally.complete.push(feature.name.clone());
            }
        }
        Ok(())
    }

    /// Closes the audit entry, with the reason if the seed stopped early.
    pub async fn finish(mut self, failure: Option<String>) -> SeedTally {
        let SeedTally { accepted, rejected, .. } = self.tally;
        self.audited.finish(json!({"accepted": accepted, "rejected": rejected}), failure).await;
        self.tally
    }
}

fn cut_short() -> OperationError {
    OperationError::unfit("export", "is cut short: it lacks its last line, which begins {\"end\"")
}
