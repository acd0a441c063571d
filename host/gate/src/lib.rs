// SPDX-License-Identifier: BSD-3-Clause
//! The Version Gate keeps the writers, live readers and snapshots of someone else's data apart.
//!
//! The rules are a pure state machine. A [`Gate`] commits its decisions to a backend's records,
//! streams snapshots to and from a backend's payloads, and calls [`Participants`]. It knows nothing
//! of HTTP or of any store. `docs/gate.md` describes the rules.

mod cleanup;
mod download;
mod error;
mod gate;
mod layout;
mod ledger;
mod participants;
mod recent;
mod rules;
mod settings;
mod storage;
#[cfg(test)]
mod tests;
mod transfer;
mod upload;
mod validation;

pub use download::Download;
pub use error::Error;
pub use gate::{Answer, Call, Creation, Gate, Listing, Parts, Snapshot};
pub use participants::{Callback, Participants, Phase};
pub use rules::{
    Action, Base, Begin, Callbacks, Component, Ending, Holder, Identity, Kind, Manifest, MediaType,
    MissingSnapshot, Policy, Refusal, Resolution, Resource, Selector, Session, SessionId, Sha256,
    Snapshots, State, Time, Token, Version, WriterDuringSnapshot,
};
pub use settings::Settings;
pub use storage::Storage;
pub use transfer::TransferMemory;
pub use upload::Offer;
pub use validation::{NAME_RULE, is_name};
