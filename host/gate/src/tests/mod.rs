// SPDX-License-Identifier: BSD-3-Clause
mod committing;
mod desk;
mod history;
mod participants;
mod rig;
mod rules;
mod search;
mod transfers;

use crate::rules::{
    Base, Begin, Component, Identity, Kind, MediaType, MissingSnapshot, PayloadRef, Policy,
    Resolution, Snapshots, State, Version, WriterDuringSnapshot,
};

const LEASE_SECONDS: u32 = 30;

fn begin(kind: Kind, base: Base) -> Begin {
    Begin { kind, owner: "test".to_owned(), lease_seconds: LEASE_SECONDS, base }
}

fn write(base: Option<Version>) -> Begin {
    begin(Kind::Write, Base::Stated(base))
}

fn plain(kind: Kind) -> Begin {
    begin(kind, Base::Unstated)
}

fn with_snapshots(change: impl FnOnce(&mut Snapshots)) -> Policy {
    let mut snapshots = Snapshots::default();
    change(&mut snapshots);
    Policy { snapshots: Some(snapshots) }
}

fn blocking() -> Policy {
    with_snapshots(|_| ())
}

fn invalidating() -> Policy {
    with_snapshots(|snapshots| snapshots.writer = WriterDuringSnapshot::InvalidateSnapshot)
}

fn requiring() -> Policy {
    with_snapshots(|snapshots| snapshots.missing = MissingSnapshot::RequireCurrent)
}

fn component(name: &str, length: u64) -> Component {
    let (name, media_type) = (name.to_owned(), MediaType::Json);
    let identity = Identity { name, length, sha256: [0; 32], media_type, encoding: None };
    Component { identity, payload: PayloadRef::default() }
}
