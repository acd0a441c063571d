// SPDX-License-Identifier: BSD-3-Clause
//! One tenant: its definitions, and the way of its events from matching to answers.

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures_util::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};
use velocity_features::{Feature, FeatureSet};

use crate::answer::Answer;
use crate::backend::{Parcel, Pool, Receipt};
use crate::deadline::Deadline;
use crate::definitions::Definitions;
use crate::event::Event;
use crate::failure::{Failure, FailureCode};
use crate::hashing::{Hasher, Secret};
use crate::matching::{Mode, Selection};
use crate::operations::Control;
use crate::packing::{Packer, Parcels, send_all};
use crate::readiness::{Cause, Readiness, Trouble};
use crate::rejection::Rejection;
use crate::settings::NamespaceSettings;

const MAX_REMEMBERED_VERSIONS: usize = 64;

/// How long loading definitions waits for stores that do not answer.
pub(crate) const ACTIVATION_PATIENCE: Duration = Duration::from_secs(2);

/// Plans list calendar boundaries for some weeks ahead, so they are rebuilt well before then.
const PLAN_LIFETIME_MS: u64 = 24 * 3_600 * 1_000;

/// A feature names a backend that the engine lacks, or one that keeps no counters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("feature '{feature}' is on '{backend}', which is not a backend that counts")]
pub struct UnknownBackend {
    feature: String,
    backend: String,
}

impl UnknownBackend {
    pub(crate) fn of(feature: &Feature) -> Self {
        Self { feature: feature.name.clone(), backend: feature.backend.clone() }
    }
}

/// A tenant, whose features, hashes and queues are its own.
pub struct Namespace {
    name: String,
    /// Its number in every backend's queue.
    pub(crate) tenant: usize,
    settings: NamespaceSettings,
    pub(crate) hasher: Hasher,
    pub(crate) pools: Arc<[Arc<Pool>]>,
    pub(crate) control: Control,
    pub(crate) definitions: ArcSwap<Definitions>,
    /// Oldest first. Its lock also keeps replacements of the definitions apart.
    versions: Mutex<VecDeque<Arc<FeatureSet>>>,
}

impl Namespace {
    pub(crate) fn new(
        name: String,
        tenant: usize,
        features: FeatureSet,
        settings: NamespaceSettings,
        secret: &Secret,
        pools: Arc<[Arc<Pool>]>,
        control: Control,
    ) -> Result<Self, UnknownBackend> {
        let hasher = secret.hasher(&name);
        let set = Arc::new(features);
        let mut definitions =
            Definitions::compile(&name, set.clone(), &pools, &hasher, Timestamp::now())?;
        definitions.is_awaited = control.features_backend().is_some();
        let (definitions, versions) =
            (ArcSwap::from_pointee(definitions), Mutex::new([set].into()));
        let namespace =
            Self { name, tenant, settings, hasher, pools, control, definitions, versions };
        namespace.announce_plans();
        Ok(namespace)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its limits and defaults.
    pub fn settings(&self) -> &NamespaceSettings {
        &self.settings
    }

    /// The current definitions.
    pub fn features(&self) -> Arc<FeatureSet> {
        self.definitions.load().set.clone()
    }

    /// The current definitions, unless they only stand in for those that are awaited.
    ///
    /// # Errors
    /// If the control backend has yet to say what they are.
    pub fn loaded_features(&self) -> Result<Arc<FeatureSet>, Rejection> {
        Ok(self.loaded_definitions()?.set.clone())
    }

    pub(crate) fn loaded_definitions(&self) -> Result<Arc<Definitions>, Rejection> {
        let definitions = self.definitions.load_full();
        if definitions.is_awaited { Err(Rejection::NotLoaded) } else { Ok(definitions) }
    }

    /// One of the last 64 versions that this engine has held.
    pub fn features_at(&self, version: &str) -> Option<Arc<FeatureSet>> {
        self.versions.lock().iter().find(|set| set.version() == version).cloned()
    }

    /// Swaps in other definitions, all at once, on this replica alone and with no audit entry.
    /// Requests under way end under the old ones.
    ///
    /// It returns once the stores have been told, or after two seconds if one does not answer.
    ///
    /// # Errors
    /// If the set was checked against other backends than this engine's. Nothing changes then.
    pub async fn replace_features(&self, features: FeatureSet) -> Result<(), UnknownBackend> {
        {
            let set = Arc::new(features);
            let mut versions = self.versions.lock();
            self.install(set.clone(), Timestamp::now())?;
            versions.retain(|held| held.version() != set.version());
            if versions.len() == MAX_REMEMBERED_VERSIONS {
                versions.pop_front();
            }
            versions.push_back(set);
        }
        self.activated(Deadline::default()).await;
        Ok(())
    }

    /// Counts an event, and reads its features just after.
    ///
    /// # Errors
    /// If the event is invalid. Trouble with a backend is part of the [`Answer`].
    pub async fn record(&self, event: &Event<'_>, deadline: Deadline) -> Result<Answer, Rejection> {
        self.answer(Mode::Record, event, deadline).await
    }

    /// Reads the features that an event would get, and counts nothing.
    ///
    /// # Errors
    /// As for [`Self::record`].
    pub async fn query(&self, event: &Event<'_>, deadline: Deadline) -> Result<Answer, Rejection> {
        self.answer(Mode::Query, event, deadline).await
    }

    /// Records or queries, as `mode` says.
    ///
    /// # Errors
    /// As for [`Self::record`].
    pub async fn answer(
        &self,
        mode: Mode,
        event: &Event<'_>,
        deadline: Deadline,
    ) -> Result<Answer, Rejection> {
        let definitions = self.loaded_definitions()?;
        let mut parcels = Parcels::new();
        let selection = self.pack(mode, event, &definitions, &mut parcels)?;
        let receipts = self.deliver(&definitions, parcels, deadline).await;
        let mut answer = Answer::pending(definitions, selection, event.idempotency_key.is_some());
        answer.settle(&receipts);
        Ok(answer)
    }

    /// Records or queries several events, in order and under one version of the definitions.
    /// Each has its own result.
    ///
    /// # Errors
    /// If there are more events than the namespace allows in a batch.
    pub async fn answer_batch<'a>(
        &self,
        mode: Mode,
        events: &[impl Borrow<Event<'a>>],
        deadline: Deadline,
    ) -> Result<Vec<Result<Answer, Rejection>>, Rejection> {
        let limit = self.settings.limits.max_batch_events;
        if events.len() > limit {
            return Err(Rejection::too_large("events", limit, "entries"));
        }
        let definitions = self.loaded_definitions()?;
        let mut parcels = Parcels::new();
        let mut answers = Vec::with_capacity(events.len());
        for event in events {
            let event = event.borrow();
            let has_key = event.idempotency_key.is_some();
            let selection = self.pack(mode, event, &definitions, &mut parcels);
            answers.push(
                selection.map(|selection| Answer::pending(definitions.clone(), selection, has_key)),
            );
        }
        let receipts = self.deliver(&definitions, parcels, deadline).await;
        answers.iter_mut().flatten().for_each(|answer| answer.settle(&receipts));
        Ok(answers)
    }

    pub(crate) fn pack(
        &self,
        mode: Mode,
        event: &Event<'_>,
        definitions: &Definitions,
        parcels: &mut Parcels,
    ) -> Result<Selection, Rejection> {
        let facts = event.facts(&self.settings.limits)?;
        let mut selection = Selection::of(event, &facts, mode, definitions, &self.settings.limits)?;
        let mut packer = Packer::new(definitions, &self.hasher, &facts);
        let keep_ms = self.settings.idempotency_retention.as_millis() as u64;
        let key = event.idempotency_key.as_ref().filter(|_| mode == Mode::Record);
        let claim = key.map(|key| packer.claim(key, keep_ms));
        packer.pack(&mut selection.matches, claim, parcels);
        Ok(selection)
    }

    /// Gives a receipt for each parcel, in their order.
    async fn deliver(
        &self,
        definitions: &Definitions,
        mut parcels: Parcels,
        deadline: Deadline,
    ) -> SmallVec<[Receipt; 1]> {
        if parcels.len() > 1 {
            let send = |parcel| self.send(definitions, parcel, deadline);
            return Box::pin(send_all(parcels, &send)).await;
        }
        match parcels.pop() {
            Some(parcel) => smallvec![self.send(definitions, parcel, deadline).await],
            None => SmallVec::new(),
        }
    }

    fn send(
        &self,
        definitions: &Definitions,
        parcel: Parcel,
        deadline: Deadline,
    ) -> impl Future<Output = Receipt> {
        let plan = definitions.plans[parcel.backend].clone();
        self.pools[parcel.backend].send(
            self.tenant,
            plan,
            parcel,
            deadline,
            self.settings.default_deadline,
        )
    }

    /// Rebuilds the plans if they are a day old, or if the clock has stepped that far.
    pub(crate) fn renew_plans(&self, now: Timestamp) {
        let _no_replacement = self.versions.lock();
        let current = self.definitions.load_full();
        let age_ms = now.as_millisecond().abs_diff(current.compiled_at.as_millisecond());
        if age_ms >= PLAN_LIFETIME_MS && !current.is_awaited {
            self.install(current.set.clone(), now)
                .expect("the set compiled before, for the same backends");
        }
    }

    fn install(&self, set: Arc<FeatureSet>, now: Timestamp) -> Result<(), UnknownBackend> {
        let definitions = Definitions::compile(&self.name, set, &self.pools, &self.hasher, now)?;
        self.definitions.store(Arc::new(definitions));
        self.announce_plans();
        Ok(())
    }

    /// Activating a stand-in would retire the real features, and so move their marks.
    fn announce_plans(&self) {
        let Ok(definitions) = self.loaded_definitions() else { return };
        for (pool, plan) in self.pools.iter().zip(&definitions.plans) {
            pool.set_current_plan(self.tenant, plan.clone());
        }
    }

    /// Waits until each store has been offered the current plan, or patience has run out.
    pub(crate) async fn activated(&self, since: Deadline) {
        let Ok(definitions) = self.loaded_definitions() else { return };
        let offered = join_all(definitions.plans.iter().map(|plan| plan.offered.wait()));
        // Maintenance goes on trying, and readiness tells how it fares.
        let _ = tokio::time::timeout_at(since.or(ACTIVATION_PATIENCE), offered).await;
    }

    pub(crate) fn report(&self, readiness: &mut Readiness) {
        if let (Some(backend), Err(_)) =
            (self.control.features_backend(), self.loaded_definitions())
        {
            return readiness.troubles.push(Trouble {
                namespace: self.name.clone(),
                backend: backend.to_owned(),
                cause: Cause::NotLoaded,
                failure: Failure::new(
                    FailureCode::Unavailable,
                    backend,
                    "has not given the features",
                ),
            });
        }
        for (pool, plan) in self.pools.iter().zip(&self.definitions.load().plans) {
            if plan.contract.series.is_empty() {
                continue;
            }
            match pool.trouble(self.tenant, &self.name) {
                Some(trouble) => readiness.troubles.push(trouble),
                None => readiness.serving += 1,
            }
        }
    }
}
