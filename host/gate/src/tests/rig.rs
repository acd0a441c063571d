// SPDX-License-Identifier: BSD-3-Clause
//! Gates on the real memory backend, each behind a switchboard that can fail in a chosen way.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::Instant;
use velocity_engine::{Backend, Decision, Engine, Failure, FailureCode, Miss, Secret, Store};
use velocity_features::FeatureSet;
use velocity_sandbox::contract::records::{Commit, Found, Lookup, Page, Span};
use velocity_sandbox::contract::{Payload, Upload};
use velocity_sandbox::{Capabilities, Sandbox};

use crate::*;

static MEMORY: LazyLock<velocity_sandbox::Component> = LazyLock::new(|| {
    let sandbox = Sandbox::new(Sandbox::default_cache_directory().as_deref()).unwrap();
    sandbox.load(velocity_builtins::get("memory").unwrap()).unwrap()
});

/// A store, which any number of gates share.
pub(super) struct Rig {
    engine: Engine,
    pub(super) world: Arc<Mutex<World>>,
}

#[derive(Default)]
pub(super) struct World {
    /// Added to the store's clock.
    pub(super) skew_ms: Time,
    /// The payloads that have been begun, and not erased.
    pub(super) payloads: BTreeSet<String>,
    /// Whether reads of a payload's first chunk get a wrong byte.
    pub(super) is_corrupt: bool,
    /// Each callback, as `participant phase`.
    pub(super) callbacks: Vec<String>,
    pub(super) failing_callback: Option<&'static str>,
    /// Is not answered until it is notified.
    pub(super) held_callback: Option<(&'static str, Arc<tokio::sync::Notify>)>,
}

/// One gate's way to the store.
#[derive(Clone)]
pub(super) struct Line {
    store: Store,
    world: Arc<Mutex<World>>,
    pub(super) faults: Arc<Mutex<Faults>>,
}

#[derive(Default)]
pub(super) struct Faults {
    pub(super) calls: usize,
    /// When this many calls have reached the store, the last one's answer is lost and no more do.
    pub(super) dies_after: Option<usize>,
    pub(super) next_commit: Option<Mishap>,
    /// How long the answer to the next read travels.
    pub(super) next_read_delay: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Mishap {
    RequestLost,
    AnswerLost,
    DelayedMs(Time),
}

pub(super) fn call() -> Call<'static> {
    let deadline = Instant::now() + Duration::from_secs(60);
    Call { resource: "catalogue", idempotency_key: None, deadline }
}

pub(super) fn keyed(key: &'static str) -> Call<'static> {
    Call { idempotency_key: Some(key), ..call() }
}

impl Rig {
    pub(super) async fn new() -> Self {
        let settings = Arc::new(velocity_sandbox::Settings::builder("ram").build().unwrap());
        let ram = Backend::open(MEMORY.clone(), settings, Default::default()).await.unwrap();
        let engine = Engine::builder(Secret::new(&"s".repeat(32)).unwrap()).backend(ram);
        let engine = engine.namespace("acme", FeatureSet::default(), Default::default());
        Self { engine: engine.start().await.unwrap(), world: Arc::default() }
    }

    /// A store whose resource has this policy and a first version, with a gate.
    pub(super) async fn at_version_one(policy: Policy) -> (Self, Gate<Line>) {
        let rig = Self::new().await;
        let gate = rig.gate();
        gate.create(call(), policy).await.unwrap().reply.unwrap();
        gate.run(super::write(None), Action::Complete).await;
        (rig, gate)
    }

    pub(super) fn gate(&self) -> Gate<Line> {
        self.gate_with(|_| ())
    }

    pub(super) fn gate_with(&self, change: impl FnOnce(&mut Parts<Line>)) -> Gate<Line> {
        let store = self.engine.store("acme", "ram").unwrap();
        let line = Line { store, world: self.world.clone(), faults: Arc::default() };
        let mut parts = Parts {
            namespace: "acme".to_owned(),
            control: line.clone(),
            snapshots: Some(line.clone()),
            participants: Arc::new(line),
            memory: TransferMemory::new(TransferMemory::DEFAULT_BYTES),
            settings: Settings { allows_volatile_store: true, ..Settings::default() },
        };
        change(&mut parts);
        Gate::new(parts)
    }

    pub(super) fn pass(&self, seconds: u32) {
        self.world.lock().skew_ms += Time::from(seconds) * 1_000;
    }
}

impl Gate<Line> {
    pub(super) fn faults(&self) -> parking_lot::MutexGuard<'_, Faults> {
        self.0.ledger.store.faults.lock()
    }

    pub(super) async fn open(&self, begin: Begin) -> Session {
        self.begin(call(), begin).await.unwrap().reply.unwrap()
    }

    pub(super) async fn end(&self, session: &Session, action: Action) -> Result<Session, Error> {
        Ok(self.act(call(), session.id, session.token, action).await?.reply?)
    }

    pub(super) async fn run(&self, begin: Begin, ending: Action) -> Session {
        self.end(&self.open(begin).await, ending).await.unwrap()
    }
}

fn outage() -> Failure {
    Failure { code: FailureCode::Unavailable, detail: "the line is dead".into() }
}

impl Line {
    async fn carry<T>(&self, call: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let (number, last) = {
            let mut faults = self.faults.lock();
            faults.calls += 1;
            (faults.calls, faults.dies_after.unwrap_or(usize::MAX))
        };
        let answer = if number <= last { call.await } else { Err(outage()) };
        if number < last { answer } else { Err(outage()) }
    }
}

impl Storage for Line {
    fn capabilities(&self) -> Capabilities {
        self.store.capabilities()
    }

    async fn get(&self, lookup: Lookup, deadline: Instant) -> Result<Found, Failure> {
        let mut found = self.carry(self.store.get(lookup, deadline)).await?;
        let delay = self.faults.lock().next_read_delay.take();
        if let Some(delay) = delay {
            tokio::time::sleep(delay).await;
        }
        found.now += self.world.lock().skew_ms;
        found.items.retain(|item| item.expires_at.is_none_or(|expiry| found.now < expiry));
        Ok(found)
    }

    async fn commit(&self, mut commit: Commit, deadline: Instant) -> Result<Decision, Miss> {
        let mishap = self.faults.lock().next_commit.take();
        match mishap {
            Some(Mishap::RequestLost) => return Err(Miss::Unknown(outage())),
            Some(Mishap::DelayedMs(delay)) => self.world.lock().skew_ms += delay,
            _ => {}
        }
        commit.before = commit.before.map(|before| before - self.world.lock().skew_ms);
        let decision = self.carry(async { Ok(self.store.commit(commit, deadline).await?) }).await;
        match mishap {
            Some(Mishap::AnswerLost) => Err(Miss::Unknown(outage())),
            _ => decision.map_err(Miss::Unknown),
        }
    }

    async fn scan(&self, span: Span) -> Result<Page, Failure> {
        self.carry(self.store.scan(span)).await
    }

    async fn begin_upload(&self, name: String, length: u64) -> Result<Upload, Failure> {
        let begun = self.carry(async {
            self.world.lock().payloads.insert(name.clone());
            self.store.begin_upload(name, length).await
        });
        begun.await
    }

    async fn write_chunk(&self, to: Upload, index: u32, chunk: Vec<u8>) -> Result<String, Failure> {
        self.carry(self.store.write_chunk(to, index, chunk)).await
    }

    async fn finish_upload(&self, upload: Upload, chunks: Vec<String>) -> Result<Payload, Failure> {
        self.carry(self.store.finish_upload(upload, chunks)).await
    }

    async fn read_payload(
        &self,
        payload: Payload,
        offset: u64,
        length: u32,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let mut read = self.carry(self.store.read_payload(payload, offset, length)).await?;
        if let Some(bytes) = read.as_mut().filter(|_| offset == 0 && self.world.lock().is_corrupt) {
            bytes[0] ^= 1;
        }
        Ok(read)
    }

    async fn delete_payload(&self, name: &str) -> Result<(), Failure> {
        let erased = self.carry(async {
            self.world.lock().payloads.remove(name);
            self.store.delete_payload(name).await
        });
        erased.await
    }
}

impl Participants for Line {
    fn has(&self, name: &str) -> bool {
        ["prices", "products"].contains(&name)
    }

    fn call(&self, name: &str, callback: &Callback) -> BoxFuture<'static, Result<(), String>> {
        let (mut world, heard) = (self.world.lock(), format!("{name} {}", callback.phase.name()));
        world.callbacks.push(heard.clone());
        if let Some((_, answer)) = world.held_callback.clone().filter(|held| held.0 == heard) {
            return Box::pin(async move {
                answer.notified().await;
                Ok(())
            });
        }
        let fails = world.failing_callback == Some(&heard);
        Box::pin(std::future::ready(if fails { Err("said no".to_owned()) } else { Ok(()) }))
    }
}
