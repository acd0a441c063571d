// SPDX-License-Identifier: BSD-3-Clause
//! A wasmtime store with every limit applied, and the reasons for which it ends a call.

use std::sync::Arc;

use wasmtime::{Engine, Store, UpdateDeadline};

use crate::guest::GuestState;
use crate::watchdog::{Ticker, Watchdog};
use crate::{Fault, Hooks, Limit, Settings};

/// wasmtime has no public types for these errors. The tests of each limit pin the wording.
const LIMIT_MESSAGES: [(&str, Limit); 4] = [
    ("fuel allocated for hostcalls has been exhausted", Limit::ReplySize),
    ("store handle limit exceeded", Limit::Resources),
    ("resource table has no free keys", Limit::Resources),
    ("resource limit exceeded", Limit::CoreInstances),
];

pub(crate) struct Cage {
    store: Store<GuestState>,
    watchdog: Watchdog,
}

impl Cage {
    pub(crate) fn new(
        engine: &Engine,
        ticker: Arc<Ticker>,
        settings: &Arc<Settings>,
        hooks: &Hooks,
    ) -> Self {
        let limits = settings.limits();
        let mut store = Store::new(engine, GuestState::new(settings, hooks));
        store.limiter(|state| &mut state.limiter);
        store.set_hostcall_fuel(limits.reply_bytes);
        store.set_max_component_handles(limits.resources);
        // Unlike a plain wake-up, tokio's own yield lets it poll sockets and timers first.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        Self { store, watchdog: Watchdog::new(ticker, limits.call_time) }
    }

    /// Readies the store for one call, which the watchdog must watch.
    pub(crate) fn enter(&mut self) -> (&mut Store<GuestState>, &mut Watchdog) {
        self.store.set_epoch_deadline(1);
        self.store.data_mut().limiter.refused = None;
        (&mut self.store, &mut self.watchdog)
    }

    /// Names the reason for which a watched call did not return.
    pub(crate) fn judge<T>(&self, ended: Option<wasmtime::Result<T>>) -> Result<T, Fault> {
        let state = self.store.data();
        let ended = ended.ok_or(Fault::Timeout(state.settings.limits().call_time))?;
        ended.map_err(|error| {
            let cause = error.root_cause().to_string();
            let named = LIMIT_MESSAGES.iter().find(|(message, _)| cause.contains(message));
            match named.map(|(_, limit)| *limit).or(state.limiter.refused) {
                Some(limit) => Fault::Limit(limit),
                None => Fault::Trap(state.settings.printable(&cause)),
            }
        })
    }
}
