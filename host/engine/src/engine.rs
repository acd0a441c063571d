// SPDX-License-Identifier: BSD-3-Clause
//! Puts backends and namespaces together, and runs their tasks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use tokio::task::JoinSet;
use velocity_features::{Backends, FeatureSet};
use velocity_sandbox::Interface;

use crate::backend::{Backend, Pool, Store};
use crate::deadline::Deadline;
use crate::hashing::Secret;
use crate::namespace::{Namespace, UnknownBackend};
use crate::operations::{Control, Origin};
use crate::readiness::Readiness;
use crate::settings::NamespaceSettings;

/// Short, because timers stand still while a machine is suspended and calendars do not.
const PLAN_AGE_CHECK_PERIOD: Duration = Duration::from_secs(60);
const MAX_NAMESPACE_CHARS: usize = 64;

/// Why an engine cannot start. A store that is down is no such reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    /// Backends build their keys from the name, so the contract restricts it.
    #[error("namespace {0:?} must be 1 to {MAX_NAMESPACE_CHARS} characters of a-z, 0-9, - and _")]
    NamespaceName(String),
    /// The control backend was not added, or cannot do the job.
    #[error("the control backend '{0}' is not a backend that keeps records")]
    Control(String),
    /// A feature has no backend.
    #[error(transparent)]
    UnknownBackend(#[from] UnknownBackend),
}

/// Collects an [`Engine`]'s parts. A later part replaces an earlier one of the same name.
pub struct EngineBuilder {
    secret: Secret,
    backends: BTreeMap<String, Backend>,
    control: Option<String>,
    namespaces: BTreeMap<String, (FeatureSet, NamespaceSettings)>,
    origins: BTreeMap<String, Origin>,
}

impl EngineBuilder {
    /// Adds a backend, under the name in its settings.
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backends.insert(backend.name().to_owned(), backend);
        self
    }

    /// Names the backend that keeps feature history, the audit log and gate state.
    #[must_use]
    pub fn control(mut self, backend: impl Into<String>) -> Self {
        self.control = Some(backend.into());
        self
    }

    /// What the backends declare, which is what feature files are checked against.
    pub fn backends(&self) -> Backends {
        let backends = self.backends.iter();
        backends.map(|(name, backend)| (name.clone(), backend.capabilities().clone())).collect()
    }

    /// Adds a namespace.
    #[must_use]
    pub fn namespace(
        mut self,
        name: impl Into<String>,
        features: FeatureSet,
        settings: NamespaceSettings,
    ) -> Self {
        self.namespaces.insert(name.into(), (features, settings));
        self
    }

    /// Says where a namespace's features come from once the engine runs.
    #[must_use]
    pub fn origin(mut self, namespace: impl Into<String>, origin: Origin) -> Self {
        self.origins.insert(namespace.into(), origin);
        self
    }

    /// Starts the pools on the current Tokio runtime, and activates the features in each store.
    ///
    /// It waits at most two seconds for stores that do not answer. Those come into service by
    /// themselves later, and [`Engine::readiness`] lists them until then.
    ///
    /// # Errors
    /// If a namespace's name is invalid, or a feature's backend or the control backend was not
    /// added.
    pub async fn start(self) -> Result<Engine, StartError> {
        if let Some(name) = self.namespaces.keys().find(|name| !is_namespace_name(name)) {
            return Err(StartError::NamespaceName(name.clone()));
        }
        if let Some(name) = &self.control
            && !self.backends.get(name).is_some_and(|backend| backend.has(Interface::Records))
        {
            return Err(StartError::Control(name.clone()));
        }
        let mut tasks = JoinSet::new();
        let backends = self.backends.into_values();
        let pools: Vec<_> =
            backends.map(|backend| backend.start(self.namespaces.len(), &mut tasks)).collect();
        let counting: Arc<[_]> =
            pools.iter().filter(|pool| pool.has(Interface::Counters)).cloned().collect();

        let mut namespaces = HashMap::default();
        for (tenant, (name, (features, settings))) in self.namespaces.into_iter().enumerate() {
            let store = pools.iter().find(|pool| Some(pool.name()) == self.control.as_deref());
            let store = store.map(|pool| Store::new(pool.clone(), tenant));
            let origin = self.origins.get(&name).cloned().unwrap_or_default();
            let namespace = Namespace::new(
                name.clone(),
                tenant,
                features,
                settings,
                &self.secret,
                counting.clone(),
                Control::new(&name, &self.secret, origin, store, pools.clone()),
            )?;
            namespaces.insert(name, namespace);
        }
        let namespaces = Arc::new(namespaces);
        for pool in &pools {
            tasks.spawn(pool.clone().maintain());
        }
        tasks.spawn(renew_plans(namespaces.clone()));
        for name in namespaces.keys() {
            let (namespaces, name) = (namespaces.clone(), name.clone());
            tasks.spawn(async move { namespaces[&name].track_origin().await });
        }

        let started = Deadline::default();
        for namespace in namespaces.values() {
            namespace.consulted(started).await;
            namespace.activated(started).await;
        }
        Ok(Engine { namespaces, pools, control: self.control, _tasks: tasks })
    }
}

/// Counts events for a fixed set of namespaces. Dropping it ends its tasks and instances.
pub struct Engine {
    namespaces: Arc<HashMap<String, Namespace>>,
    pools: Vec<Arc<Pool>>,
    control: Option<String>,
    _tasks: JoinSet<()>,
}

impl Engine {
    /// Begins an engine whose hashes derive from this secret.
    pub fn builder(secret: Secret) -> EngineBuilder {
        let (backends, namespaces, origins) = Default::default();
        EngineBuilder { secret, backends, control: None, namespaces, origins }
    }

    /// The namespace of this name.
    pub fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.get(name)
    }

    /// Every namespace, in no order.
    pub fn namespaces(&self) -> impl Iterator<Item = &Namespace> {
        self.namespaces.values()
    }

    /// A backend's records and payloads, reached through this namespace's queues.
    pub fn store(&self, namespace: &str, backend: &str) -> Option<Store> {
        let pool = self.pools.iter().find(|pool| pool.name() == backend)?;
        Some(Store::new(pool.clone(), self.namespace(namespace)?.tenant))
    }

    /// The control backend's [`Self::store`], if the engine has one.
    pub fn control(&self, namespace: &str) -> Option<Store> {
        self.store(namespace, self.control.as_ref()?)
    }

    /// What each backend declares now. It may grow once its store has been reached.
    pub fn backends(&self) -> Backends {
        self.pools.iter().map(|pool| (pool.name().to_owned(), pool.capabilities())).collect()
    }

    /// Each backend's name, with how many requests wait for one of its instances.
    pub fn waiting(&self) -> impl Iterator<Item = (&str, usize)> {
        self.pools.iter().map(|pool| (pool.name(), pool.waiting()))
    }

    /// What is in service, as of the last round of health checks.
    pub fn readiness(&self) -> Readiness {
        let mut readiness = Readiness::default();
        self.namespaces().for_each(|namespace| namespace.report(&mut readiness));
        readiness.troubles.sort_by(|a, b| {
            (&a.backend, a.cause, &a.namespace).cmp(&(&b.backend, b.cause, &b.namespace))
        });
        readiness
    }
}

/// Whether the name is 1 to 64 characters of `a-z`, `0-9`, `-` and `_`.
pub fn is_namespace_name(name: &str) -> bool {
    (1..=MAX_NAMESPACE_CHARS).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

async fn renew_plans(namespaces: Arc<HashMap<String, Namespace>>) {
    loop {
        tokio::time::sleep(PLAN_AGE_CHECK_PERIOD).await;
        for namespace in namespaces.values() {
            namespace.renew_plans(Timestamp::now());
            tokio::task::yield_now().await;
        }
    }
}
