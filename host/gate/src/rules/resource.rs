// SPDX-License-Identifier: BSD-3-Clause
//! A resource's state, whose size does not depend on its history.

use serde::{Deserialize, Serialize};

use super::{
    Ending, Kind, MissingSnapshot, Policy, Refusal, Resolution, Session, SessionId, State, Time,
    Token, Version,
};

/// Data whose writers and readers the gate keeps apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    /// What it was created with.
    pub policy: Policy,
    /// The time of the last decision. It never goes back, though the store's clock may.
    pub now: Time,
    /// What the data holds while no write is open or uncertain.
    pub active_version: Option<Version>,
    /// The write that awaits a recovery.
    pub uncertain_version: Option<Version>,
    /// The highest version that has a snapshot.
    pub latest_snapshot: Option<Version>,
    pub(crate) last_version: Version,
    pub(crate) last_token: Token,
    /// The open sessions, and ended ones that wait to be archived, oldest first.
    pub(crate) sessions: Vec<Session>,
}

impl Resource {
    pub(super) fn new(policy: Policy, now: Time) -> Self {
        Self {
            policy,
            now,
            active_version: None,
            uncertain_version: None,
            latest_snapshot: None,
            last_version: 0,
            last_token: 0,
            sessions: Vec::new(),
        }
    }

    /// Oldest first.
    pub fn open_sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().filter(|session| session.is_open())
    }

    /// The version whose lack of a snapshot holds up the next write.
    pub fn awaited_snapshot(&self) -> Option<Version> {
        let is_required =
            self.policy.snapshots.as_ref()?.missing == MissingSnapshot::RequireCurrent;
        self.active_version.filter(|active| is_required && self.latest_snapshot != Some(*active))
    }

    pub(crate) fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }

    /// When the next lease runs out.
    pub(crate) fn first_deadline(&self) -> Option<Time> {
        self.open_sessions().map(|session| session.expires_at).min()
    }

    pub(super) fn deadline_after(&self, lease_seconds: u32) -> Time {
        self.now + Time::from(lease_seconds) * 1_000
    }

    /// Refuses if a session of this kind is open.
    pub(super) fn require_none(&self, kind: Kind) -> Result<(), Refusal> {
        let open = self.open_sessions().find(|session| session.kind == kind);
        open.map_or(Ok(()), |session| Err(Refusal::Blocked(session.holder())))
    }

    pub(super) fn expire(&mut self) {
        let now = self.now;
        self.end_all(State::Expired, |session| session.expires_at <= now);
    }

    pub(super) fn end_all(&mut self, state: State, is_due: impl Fn(&Session) -> bool) {
        let due: Vec<_> = self.open_sessions().filter(|each| is_due(each)).cloned().collect();
        for session in due {
            self.end(session, state, None);
        }
    }

    /// Ends an open session. Every effect of an ending is here.
    pub(super) fn end(
        &mut self,
        mut session: Session,
        state: State,
        resolution: Option<Resolution>,
    ) -> Session {
        let version = Some(session.version);
        match (session.kind, state) {
            (Kind::Write, State::Completed) => self.active_version = version,
            (Kind::Write, State::Uncertain | State::Expired) => self.uncertain_version = version,
            (Kind::Snapshot, State::Completed) => self.latest_snapshot = version,
            (Kind::Snapshot, _) => session.components.clear(),
            (Kind::Recovery, State::Completed) => {
                self.uncertain_version = None;
                if resolution == Some(Resolution::AcceptWrite) {
                    self.active_version = version;
                }
            }
            _ => {}
        }
        session.ending = Some(Ending { state, at: self.now.min(session.expires_at), resolution });
        self.update(session)
    }

    pub(super) fn update(&mut self, session: Session) -> Session {
        let kept = self.sessions.iter_mut().find(|kept| kept.id == session.id);
        kept.expect("only open sessions change, and those are in the state").clone_from(&session);
        session
    }
}
