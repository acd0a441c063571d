// SPDX-License-Identifier: BSD-3-Clause
//! Changes features through the control backend, and follows the changes that others make.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::task::spawn_blocking;
use velocity_features::{Change, FeatureSet, Length, Source};

use super::control::{Origin, Records};
use super::history::Present;
use super::{OperationError, to_json};
use crate::deadline::Deadline;
use crate::failure::{Failure, Miss};
use crate::namespace::{ACTIVATION_PATIENCE, Namespace};
use crate::task::joined;

/// How often a replica asks the control backend for the current version.
const FOLLOW_PERIOD: Duration = Duration::from_secs(1);

/// The conditions of [`Namespace::publish_features`].
#[derive(Clone, Debug, Default)]
pub struct ReplacementOptions {
    /// Go ahead only if the current version is one of these.
    pub if_version: Option<Vec<String>>,
    /// Only tell what would change. This works whatever the [`Origin`].
    pub dry_run: bool,
}

/// What a new set of features changed, or would change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The new set's version.
    pub version: String,
    /// The version before it.
    pub previous: String,
    /// Each feature that differs.
    pub changes: Vec<Change>,
}

impl Namespace {
    /// Replaces the features on every replica, all or nothing, in the name of `key`.
    ///
    /// This replica has them on return. The others have them about a second later.
    ///
    /// # Errors
    /// If they are invalid, a condition does not hold, or the change cannot be audited.
    pub async fn publish_features(
        &self,
        key: &str,
        source: &Source,
        options: &ReplacementOptions,
    ) -> Result<Replacement, OperationError> {
        let set = self.parse_new_features(source.clone()).await?;
        // Other replicas get this form, which spells out defaults and so may pass a limit.
        self.parse_features(Source::new("features", to_json(&*set)), None).await?;
        if self.control.origin != Origin::Control {
            let current = self.features();
            return match options.dry_run {
                true => options.compare(current.version(), &current, &set),
                false => Err(OperationError::ManagedByFile),
            };
        }
        let records = self.control.records()?;
        let _turn = self.control.changing.lock().await;
        loop {
            let present = records.present().await.map_err(OperationError::Unaudited)?;
            // Recorded features that this replica cannot serve must not bar their own repair.
            let current = match self.recorded_set(records, &present).await {
                Err(OperationError::InvalidFeatures(_) | OperationError::OtherSecret(_)) => {
                    self.features()
                }
                recorded => recorded?,
            };
            let previous = present.version().unwrap_or(current.version());
            let replacement = options.compare(previous, &current, &set)?;
            if options.dry_run {
                return Ok(replacement);
            }
            if record(records, &present, &set, Some(key)).await? {
                self.adopt(set).await;
                return Ok(replacement);
            }
        }
    }

    /// Any version that a replica has recorded, as a feature file.
    ///
    /// # Errors
    /// If the control backend fails, or has the version only under another secret.
    pub async fn recorded_features(&self, version: &str) -> Result<Option<Value>, OperationError> {
        match self.control.records() {
            Ok(records) => records.recall(version).await,
            Err(_) => Ok(None),
        }
    }

    /// Keeps the features in step with their origin, for as long as the engine runs.
    pub(crate) async fn track_origin(&self) {
        match &self.control.origin {
            Origin::File(path) => self.watch(path).await,
            Origin::Control if self.control.records().is_ok() => self.follow().await,
            Origin::Control | Origin::Program => self.note_consulted(),
        }
    }

    /// Waits until the control backend has been asked about the features, or patience has run out.
    pub(crate) async fn consulted(&self, since: Deadline) {
        let consulted = self.control.consulted.wait();
        let _ = tokio::time::timeout_at(since.or(ACTIVATION_PATIENCE), consulted).await;
    }

    pub(super) fn note_consulted(&self) {
        // Only the first time matters.
        let _ = self.control.consulted.set(());
    }

    /// Whether the last try to load the features from their [`Origin`] failed. The log says why.
    pub fn is_reload_failing(&self) -> bool {
        self.control.complaint.lock().is_some()
    }

    /// Logs a failure once, and not at every try.
    pub(super) fn note_reload(&self, tried: Result<(), impl ToString>) {
        let complaint = tried.err().map(|error| error.to_string());
        let last = std::mem::replace(&mut *self.control.complaint.lock(), complaint.clone());
        if let Some(reason) = complaint.filter(|reason| last.as_ref() != Some(reason)) {
            tracing::error!(namespace = self.name(), reason, "cannot load features");
        }
    }

    async fn follow(&self) {
        loop {
            self.note_reload(self.catch_up().await);
            self.note_consulted();
            tokio::time::sleep(FOLLOW_PERIOD).await;
        }
    }

    async fn catch_up(&self) -> Result<(), OperationError> {
        let records = self.control.records()?;
        let _turn = self.control.changing.lock().await;
        loop {
            let present = records.present().await?;
            let set = self.recorded_set(records, &present).await?;
            // A control backend that is new, or has lost its data, learns this replica's features.
            let is_known = present.head.is_some() || set.features().is_empty();
            if is_known || record(records, &present, &set, None).await? {
                self.adopt(set).await;
                return Ok(());
            }
        }
    }

    /// The current version's set, or this replica's if none is recorded.
    async fn recorded_set(
        &self,
        records: &Records,
        present: &Present,
    ) -> Result<Arc<FeatureSet>, OperationError> {
        let own = self.features();
        let Some(version) = present.version().filter(|version| *version != own.version()) else {
            return Ok(own);
        };
        let file = records.recall(version).await?.ok_or_else(|| records.damaged(version))?;
        self.parse_features(Source::new(format!("version {version}"), to_json(&file)), None).await
    }

    /// Audits features that this replica has found by itself, unless another replica already has.
    pub(super) async fn record_own(&self, set: &FeatureSet) -> Result<(), OperationError> {
        let records = self.control.records()?;
        loop {
            let present = records.present().await.map_err(OperationError::Unaudited)?;
            if record(records, &present, set, None).await? {
                return Ok(());
            }
        }
    }

    /// What is recorded already is not held to the allowed windows, so that narrowing them cannot
    /// take a namespace out of service.
    pub(super) async fn parse_new_features(
        &self,
        source: Source,
    ) -> Result<Arc<FeatureSet>, OperationError> {
        self.parse_features(source, self.settings().allowed_windows.clone()).await
    }

    /// A large file takes long enough to hold up requests, so it is read off their threads.
    async fn parse_features(
        &self,
        source: Source,
        allowed_windows: Option<Vec<Length>>,
    ) -> Result<Arc<FeatureSet>, OperationError> {
        let backends = self.control.backends();
        let parse =
            move || FeatureSet::parse_within(&source, &backends, allowed_windows.as_deref());
        let parsed = joined(spawn_blocking(parse)).await;
        parsed.map(Arc::new).map_err(OperationError::InvalidFeatures)
    }

    pub(super) async fn adopt(&self, set: Arc<FeatureSet>) {
        let held = self.definitions.load_full();
        if held.is_awaited || held.set.version() != set.version() {
            let (namespace, version) = (self.name(), set.version().to_owned());
            match self.replace_features(Arc::unwrap_or_clone(set)).await {
                Ok(()) => tracing::info!(namespace, version, "loaded features"),
                Err(error) => tracing::error!(namespace, version, %error, "cannot load features"),
            }
        }
    }
}

/// Tells whether `set` is the current version now, with a copy that opens under this secret.
async fn record(
    records: &Records,
    present: &Present,
    set: &FeatureSet,
    key: Option<&str>,
) -> Result<bool, OperationError> {
    if present.version() == Some(set.version()) {
        if !matches!(records.recall(set.version()).await, Ok(Some(_))) {
            records.keep(set, present.now_ms).await.map_err(OperationError::Unaudited)?;
        }
        return Ok(true);
    }
    records.advance(present, set, key).await.map_err(|miss| match miss {
        Miss::Failed(failure) => OperationError::Unaudited(failure),
        Miss::Unknown(Failure { code, detail }) => {
            let detail = format!("{detail}, so the change may have been made").into();
            Failure { code, detail }.into()
        }
    })
}

impl ReplacementOptions {
    fn compare(
        &self,
        previous: &str,
        current: &FeatureSet,
        next: &FeatureSet,
    ) -> Result<Replacement, OperationError> {
        let previous = previous.to_owned();
        if self.if_version.as_ref().is_some_and(|versions| !versions.contains(&previous)) {
            return Err(OperationError::OtherVersion(previous));
        }
        let version = next.version().to_owned();
        Ok(Replacement { version, previous, changes: next.changes_from(current) })
    }
}
