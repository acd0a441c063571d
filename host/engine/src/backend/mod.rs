// SPDX-License-Identifier: BSD-3-Clause
//! A backend at work: a queue in front of a pool of instances, and the upkeep of its store.

mod gathering;
mod job;
mod lane;
mod maintenance;
mod pace;
mod pool;
mod queue;
#[cfg(test)]
mod queue_tests;
mod session;
mod store;
mod worker;

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::task::JoinSet;
use velocity_sandbox::{Capabilities, Component, Fault, Instance, Interface, Settings};

pub(crate) use job::{Delivery, Parcel, Plan};
pub(crate) use pool::{Pool, Receipt};
pub use store::{Decision, Store};

use crate::settings::PoolSettings;
use worker::Worker;

/// Bounds what a component's own suggestion can cost.
const MAX_SUGGESTED_INSTANCES: u64 = 256;

/// A component that has accepted its settings. It reaches its store only once an engine starts.
pub struct Backend {
    component: Component,
    settings: Arc<Settings>,
    pool_settings: PoolSettings,
    first_instance: Instance,
    capabilities: Capabilities,
    keeps_payloads: bool,
    runtime: Option<Handle>,
}

impl Backend {
    /// Opens one instance and asks what it can do. This does no I/O.
    ///
    /// # Errors
    /// If the component refuses the settings, or crashes.
    pub async fn open(
        component: Component,
        settings: Arc<Settings>,
        pool_settings: PoolSettings,
    ) -> Result<Self, Fault> {
        let mut first_instance = component.open(&settings).await?;
        let capabilities = first_instance.capabilities().await?;
        Ok(Self {
            component,
            settings,
            pool_settings,
            first_instance,
            capabilities,
            keeps_payloads: false,
            runtime: None,
        })
    }

    /// The name that features know it by.
    pub fn name(&self) -> &str {
        self.settings.name()
    }

    /// What it declares before its store has been reached.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Whether its component exports this interface.
    pub fn has(&self, interface: Interface) -> bool {
        self.component.has(interface)
    }

    /// Says that it keeps the gate's payloads, for which it may suggest another size of pool.
    pub fn keep_payloads(&mut self) {
        self.keeps_payloads = true;
    }

    /// Has its instances run on this runtime, and not on the one that starts the engine.
    pub fn run_on(&mut self, runtime: Handle) {
        self.runtime = Some(runtime);
    }

    /// Spawns a worker for each instance. All but the first open theirs when first needed.
    pub(crate) fn start(self, tenants: usize, tasks: &mut JoinSet<()>) -> Arc<Pool> {
        let instances = pool_size(&self.capabilities, &self.pool_settings, self.keeps_payloads);
        let pool = Arc::new(Pool::new(
            self.settings.name(),
            &self.component,
            self.capabilities,
            instances as usize,
            self.pool_settings,
            tenants,
        ));
        let runtime = self.runtime.unwrap_or_else(Handle::current);
        let mut instance = Some(self.first_instance);
        for _ in 0..instances {
            let worker = Worker::new(
                pool.clone(),
                self.component.clone(),
                self.settings.clone(),
                instance.take(),
            );
            tasks.spawn_on(worker.run(), &runtime);
        }
        pool
    }
}

fn pool_size(capabilities: &Capabilities, settings: &PoolSettings, keeps_payloads: bool) -> u64 {
    let for_payloads = capabilities.blob_instances().filter(|_| keeps_payloads);
    let suggested = for_payloads.unwrap_or(capabilities.instances()).min(MAX_SUGGESTED_INSTANCES);
    let wanted = settings.instances.map_or(suggested, |instances| instances.get() as u64);
    wanted.min(capabilities.max_instances().unwrap_or(wanted))
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use super::*;

    #[test]
    fn an_operator_overrides_the_pool_size_up_to_the_backends_most() {
        let capabilities = Capabilities::from_iter([("instances", 2), ("max-instances", 4)]);
        for (asked, expected) in [(0, 2), (1, 1), (3, 3), (9, 4)] {
            let settings =
                PoolSettings { instances: NonZeroUsize::new(asked), ..Default::default() };
            assert_eq!(pool_size(&capabilities, &settings, true), expected);
        }
    }

    #[test]
    fn the_suggestion_for_payloads_holds_only_where_they_are_kept() {
        let capabilities = Capabilities::from_iter([("instances", 1), ("blobs.instances", 8)]);
        let size = |keeps_payloads| pool_size(&capabilities, &Default::default(), keeps_payloads);
        assert_eq!([size(false), size(true)], [1, 8]);
    }
}
