// SPDX-License-Identifier: BSD-3-Clause
//! One resource's records as plain values, for running the rules with no store.

use std::collections::BTreeMap;

use crate::rules::{
    self, Command, Facts, Manifest, Recorded, Request, Resource, Session, SessionId, Step, Time,
    Version,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Desk {
    pub(super) store_time: Time,
    pub(super) resource: Option<Resource>,
    /// By token.
    pub(super) archive: Vec<Session>,
    pub(super) manifests: BTreeMap<Version, Manifest>,
    /// There is one idempotency key.
    pub(super) recorded: Option<Recorded>,
}

pub(super) fn session_id(number: u64) -> SessionId {
    SessionId(u128::from(number).to_be_bytes())
}

pub(super) fn request(command: Command, has_key: bool) -> Request {
    Request { fingerprint: has_key.then(|| command.fingerprint()), command }
}

impl Desk {
    pub(super) fn facts(&self, request: &Request) -> Facts {
        let id = request.command.session();
        Facts {
            resource: self.resource.clone(),
            archived: self.archive.iter().find(|session| Some(session.id) == id).cloned(),
            recorded: request.fingerprint.and_then(|_| self.recorded.clone()),
        }
    }

    pub(super) fn commit(&mut self, step: &Step) {
        if let Some(change) = &step.change {
            self.resource = Some(change.resource.clone());
            self.archive.extend_from_slice(&change.archived);
            self.archive.sort_by_key(|session| session.token);
            self.manifests.extend(change.manifest().map(|manifest| (manifest.version, manifest)));
        }
        if step.record.is_some() {
            self.recorded.clone_from(&step.record);
        }
    }

    pub(super) fn submit(&mut self, request: &Request) -> Step {
        let step = rules::decide(self.facts(request), request, self.store_time);
        self.commit(&step);
        step
    }
}
