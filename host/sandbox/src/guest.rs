// SPDX-License-Identifier: BSD-3-Clause
//! A running component, and what the host keeps for it.

use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::WasiCtx;
use wasmtime_wasi_http::WasiHttpCtx;

use crate::cage::Cage;
use crate::component::Compiled;
use crate::exports::Exports;
use crate::imports::http::HttpClient;
use crate::imports::wasi;
use crate::limiter::Limiter;
use crate::net::Dialer;
use crate::{Fault, Hooks, Settings};

pub(crate) struct Guest {
    pub(crate) cage: Cage,
    pub(crate) exports: Exports,
}

impl Guest {
    pub(crate) async fn instantiate(
        compiled: &Compiled,
        settings: &Arc<Settings>,
        hooks: &Hooks,
    ) -> Result<Self, Fault> {
        let mut cage =
            Cage::new(compiled.linked.engine(), compiled.ticker.clone(), settings, hooks);
        let (store, watchdog) = cage.enter();
        // Instantiating runs the component's start functions, which can spin like any other.
        let start = async {
            let instance = compiled.linked.instantiate_async(&mut *store).await?;
            compiled.indices.bind(store, &instance)
        };
        let ended = watchdog.watch(start).await;
        Ok(Self { exports: cage.judge(ended)?, cage })
    }
}

/// What the imports work on. Dropping it closes every connection.
pub(crate) struct GuestState {
    pub(crate) settings: Arc<Settings>,
    pub(crate) limiter: Limiter,
    pub(crate) resources: ResourceTable,
    pub(crate) dialer: Dialer,
    pub(crate) wasi: WasiCtx,
    pub(crate) http: WasiHttpCtx,
    pub(crate) http_client: HttpClient,
}

impl GuestState {
    pub(crate) fn new(settings: &Arc<Settings>, hooks: &Hooks) -> Self {
        let mut resources = ResourceTable::new();
        resources.set_max_capacity(settings.limits().resources);
        let dialer = Dialer::new(settings.clone(), hooks.links.clone());
        Self {
            settings: settings.clone(),
            limiter: Limiter::new(settings.limits()),
            resources,
            wasi: wasi::context(settings, hooks.clock_skew_ms),
            http: WasiHttpCtx::new(),
            http_client: HttpClient::new(dialer.clone()),
            dialer,
        }
    }
}
