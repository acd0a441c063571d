// SPDX-License-Identifier: BSD-3-Clause
//! The stores that a campaign runs on, and what can go wrong with each.

use std::thread;
use std::time::Duration;

use serde_json::json;
use velocity_test_stores::{LinkMode, Postgres, Proxy, RedisSentinel, RedisServer, wait_until};

use crate::harness::Setup;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    KillServer,
    CrashStore,
    CutLinks,
    /// For a moment, the store does its work and its replies are lost.
    BreakReplies(LinkMode),
    /// The replica is promoted while the primary still takes writes.
    SwitchOver,
}

pub(super) trait Arena {
    fn setup(&self) -> Setup;

    fn faults(&self) -> &'static [Fault];

    fn strike(&mut self, fault: Fault);
}

/// One store behind a proxy.
struct Single<Store> {
    store: Store,
    proxy: Proxy,
    setup: Setup,
    crash: fn(&mut Store),
}

pub(super) fn synced_redis() -> impl Arena {
    let store = RedisServer::with_config("appendonly yes\nappendfsync always");
    let proxy = Proxy::to(store.port());
    Single { setup: Setup::redis(proxy.port()), store, proxy, crash: RedisServer::restart }
}

pub(super) fn postgres() -> impl Arena {
    let store = Postgres::start();
    let proxy = Proxy::to(store.port());
    let setup = Setup::postgres(proxy.port());
    Single { setup, store, proxy, crash: Postgres::restart }
}

pub(super) fn redis_under_sentinel() -> impl Arena {
    RedisSentinel::start()
}

impl<Store> Arena for Single<Store> {
    fn setup(&self) -> Setup {
        self.setup.clone()
    }

    fn faults(&self) -> &'static [Fault] {
        &[
            Fault::CrashStore,
            Fault::CutLinks,
            Fault::BreakReplies(LinkMode::DropReply),
            Fault::BreakReplies(LinkMode::CutMidReply),
        ]
    }

    fn strike(&mut self, fault: Fault) {
        match fault {
            Fault::CrashStore => (self.crash)(&mut self.store),
            Fault::BreakReplies(mode) => {
                self.proxy.set(mode);
                thread::sleep(Duration::from_millis(100));
                self.proxy.set(LinkMode::Open);
            }
            _ => self.proxy.cut(),
        }
    }
}

impl Arena for RedisSentinel {
    fn setup(&self) -> Setup {
        let mut setup = Setup::redis(0);
        let backend = &mut setup.config["backends"]["hot"];
        backend["url"] = json!(self.url());
        backend["allow"] = json!(self.endpoints());
        backend["options"] = json!({"sentinelService": Self::SERVICE});
        setup
    }

    fn faults(&self) -> &'static [Fault] {
        &[Fault::CrashStore, Fault::SwitchOver]
    }

    fn strike(&mut self, fault: Fault) {
        let former = self.primary();
        if fault == Fault::CrashStore {
            self.servers[former].stop();
            wait_until("the replica is promoted", || self.primary() != former);
            self.servers[former].restart();
        } else {
            self.fail_over();
        }
        self.rejoin(former);
    }
}
