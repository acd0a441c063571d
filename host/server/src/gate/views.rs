// SPDX-License-Identifier: BSD-3-Clause
//! What the gate's replies show. Only [`grant`] shows a token.

use serde_json::{Value, json};
use velocity_gate::{
    Component, Holder, Kind, Listing, Policy, Resource, Session, Snapshot, Time, Version,
};

use crate::reply::timestamp;

pub(super) fn time(time: Time) -> Value {
    String::from_utf8_lossy(&timestamp::format(time)).into()
}

pub(super) fn version(version: Option<Version>) -> Value {
    version.map(|version| version.to_string()).into()
}

pub(super) fn listing(listing: &Listing) -> Value {
    let resources = listing.resources.iter().map(|(name, state)| resource(name, state));
    json!({"resources": Value::from_iter(resources), "next": listing.next})
}

pub(super) fn resource(name: &str, resource: &Resource) -> Value {
    let sessions = resource.open_sessions().map(|open| {
        let can_begin =
            |kind: &Kind| *kind != Kind::Snapshot || resource.policy.snapshots.is_some();
        let blocked = Kind::ALL.into_iter().filter(|kind| resource.policy.blocks(open.kind, *kind));
        let mut view = session(open);
        view["blocks"] = json!(Vec::from_iter(blocked.filter(can_begin)));
        view
    });
    json!({
        "name": name,
        "policy": policy(&resource.policy),
        "activeVersion": version(resource.active_version),
        "recoveryRequired": resource.uncertain_version.is_some(),
        "uncertainVersion": version(resource.uncertain_version),
        "latestSnapshot": version(resource.latest_snapshot),
        "snapshotRequired": resource.awaited_snapshot().is_some(),
        "sessions": Value::from_iter(sessions),
        "asOf": time(resource.now),
    })
}

fn policy(policy: &Policy) -> Value {
    let Some(snapshots) = &policy.snapshots else { return json!({"snapshots": false}) };
    json!({
        "snapshots": true,
        "missingSnapshot": snapshots.missing,
        "writerDuringSnapshot": snapshots.writer,
        "components": snapshots.components,
        "participants": snapshots.participants,
    })
}

pub(super) fn holder(holder: &Holder) -> Value {
    json!({
        "sessionId": holder.id.to_string(),
        "kind": holder.kind,
        "owner": holder.owner,
        "expiresAt": time(holder.expires_at),
    })
}

pub(super) fn session(session: &Session) -> Value {
    let mut view = holder(&session.holder());
    view["state"] = json!(session.state());
    view["version"] = version(Some(session.version));
    view["startedAt"] = time(session.started_at);
    if let Some(ending) = session.ending {
        view["endedAt"] = time(ending.at);
        if let Some(resolution) = ending.resolution {
            view["resolution"] = json!(resolution);
        }
    }
    if session.kind == Kind::Snapshot {
        view["components"] = session.components.iter().map(component).collect();
    }
    view
}

pub(super) fn grant(granted: &Session) -> Value {
    let mut view = session(granted);
    view["fencingToken"] = granted.token.to_string().into();
    view
}

pub(super) fn component(Component { identity, .. }: &Component) -> Value {
    json!({
        "name": identity.name,
        "length": identity.length.to_string(),
        "sha256": hex::encode(identity.sha256),
        "contentType": identity.media_type.name(),
        "contentEncoding": identity.encoding,
    })
}

pub(super) fn snapshot(Snapshot { manifest, resource }: &Snapshot) -> Value {
    json!({
        "version": version(Some(manifest.version)),
        "activeVersion": version(resource.active_version),
        "stale": Some(manifest.version) < resource.active_version,
        "recoveryRequired": resource.uncertain_version.is_some(),
        "publishedAt": time(manifest.published_at),
        "components": Value::from_iter(manifest.components.iter().map(component)),
    })
}
