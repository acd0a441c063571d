// SPDX-License-Identifier: BSD-3-Clause
//! The Version Gate over HTTP.

mod callbacks;
mod handlers;
mod problems;
mod transfers;
mod views;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::task::JoinSet;
use velocity_engine::Engine;
use velocity_gate::{Gate, Kind, Parts, Settings, TransferMemory};

use self::callbacks::Callbacks;
pub use self::callbacks::Participant;

/// How a server offers the gate.
#[derive(Clone)]
pub struct GateSettings {
    /// What resources and sessions may do.
    pub limits: Settings,
    /// The backend that keeps payloads.
    pub snapshots: Option<String>,
    /// Whom resources may name.
    pub participants: Vec<Participant>,
    /// The memory that all uploads and downloads share.
    pub transfer_bytes: u64,
}

/// Each namespace's gate. Dropping it ends their clean-up.
#[derive(Default)]
pub struct Gates {
    by_namespace: HashMap<String, Offered>,
    _clean_ups: JoinSet<()>,
}

struct Offered {
    gate: Gate,
    default_deadline: Duration,
}

/// What a route under `/gate` does.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    List,
    Create,
    Status,
    Begin(Kind),
    Session,
    Renew,
    Complete,
    Abort,
    Uncertain,
    Resolve,
    Upload,
    Snapshot,
    Download,
}

impl Default for GateSettings {
    fn default() -> Self {
        Self {
            limits: Settings::default(),
            snapshots: None,
            participants: Vec::new(),
            transfer_bytes: TransferMemory::DEFAULT_BYTES,
        }
    }
}

impl Gates {
    /// Opens a gate for each namespace on the engine's control backend, if it has one.
    pub fn start(engine: &Engine, settings: &GateSettings) -> Self {
        let memory = TransferMemory::new(settings.transfer_bytes);
        let (mut by_namespace, mut clean_ups) = (HashMap::default(), JoinSet::new());
        for namespace in engine.namespaces() {
            let name = namespace.name();
            let Some(control) = engine.control(name) else { continue };
            let declared_deadline = control.capabilities().deadline().unwrap_or_default();
            let gate = Gate::new(Parts {
                namespace: name.to_owned(),
                control,
                snapshots: settings.snapshots.as_ref().and_then(|each| engine.store(name, each)),
                participants: Arc::new(Callbacks::new(name, &settings.participants)),
                memory: memory.clone(),
                settings: settings.limits,
            });
            clean_ups.spawn(gate.clone().keep_clean());
            let default_deadline = namespace.settings().default_deadline.max(declared_deadline);
            by_namespace.insert(name.to_owned(), Offered { gate, default_deadline });
        }
        Self { by_namespace, _clean_ups: clean_ups }
    }
}

impl Operation {
    /// The query parameters that it takes.
    pub(crate) fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::List => &["after"],
            Self::Snapshot => &["duringWrite"],
            _ => &[],
        }
    }
}
