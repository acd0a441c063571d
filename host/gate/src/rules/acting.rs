// SPDX-License-Identifier: BSD-3-Clause
//! What may be done with a session once it has begun.

use super::{
    Action, Callbacks, Component, Kind, MAX_COMPONENTS, Refusal, Resource, Session, State, Token,
};

impl Resource {
    pub(super) fn act(
        &mut self,
        session: Session,
        token: Token,
        action: &Action,
    ) -> Result<Session, Refusal> {
        session.require_token(token)?;
        let (state, resolution) = match (*action, session.kind) {
            (Action::Renew { lease_seconds }, _) => return self.renew(session, lease_seconds),
            (Action::Abort, _) => (State::Aborted, None),
            (Action::Complete, Kind::Write | Kind::Read | Kind::Snapshot) => {
                (State::Completed, None)
            }
            (Action::Uncertain, Kind::Write) => (State::Uncertain, None),
            (Action::Resolve(resolution), Kind::Recovery) => (State::Completed, Some(resolution)),
            (_, kind) => return session.require_open().and(Err(Refusal::InvalidTransition(kind))),
        };
        if session.ending.is_some_and(|was| (was.state, was.resolution) == (state, resolution)) {
            return Ok(session);
        }
        session.require_open()?;
        if (session.kind, state) == (Kind::Snapshot, State::Completed) {
            if session.callbacks == Some(Callbacks::Pending) {
                return Err(Refusal::CapturePending);
            }
            let missing: Vec<_> = self.missing_components(&session).cloned().collect();
            if !missing.is_empty() {
                return Err(Refusal::ComponentsMissing(missing));
            }
        }
        Ok(self.end(session, state, resolution))
    }

    fn renew(&mut self, mut session: Session, lease_seconds: u32) -> Result<Session, Refusal> {
        session.require_open()?;
        if session.callbacks.is_some() {
            return Err(Refusal::NotRenewable);
        }
        session.expires_at = session.expires_at.max(self.deadline_after(lease_seconds));
        Ok(self.update(session))
    }

    pub(super) fn register(
        &mut self,
        mut session: Session,
        token: Token,
        component: &Component,
    ) -> Result<Component, Refusal> {
        let name = &component.identity.name;
        match self.check_upload(&session, token, name)? {
            Some(earlier) if earlier.identity == component.identity => Ok(earlier.clone()),
            Some(_) => Err(Refusal::SnapshotConflict),
            None => {
                let place = session.components.partition_point(|each| each.identity.name < *name);
                session.components.insert(place, component.clone());
                self.update(session);
                Ok(component.clone())
            }
        }
    }

    /// All that can be said of an upload before its bytes are known: a refusal, the component that
    /// it must equal, or `None` if it would be new. Only the last can change its meaning later.
    pub(crate) fn check_upload<'a>(
        &self,
        session: &'a Session,
        token: Token,
        name: &str,
    ) -> Result<Option<&'a Component>, Refusal> {
        session.require_token(token)?;
        if session.kind != Kind::Snapshot {
            return session.require_open().and(Err(Refusal::InvalidTransition(session.kind)));
        }
        if let Some(earlier) = session.component(name) {
            return Ok(Some(earlier));
        }
        session.require_open()?;
        // Room is kept for what is required, so that the session can always still complete.
        let reserved = self.missing_components(session).filter(|missing| *missing != name).count();
        if session.components.len() + reserved >= MAX_COMPONENTS {
            return Err(Refusal::TooManyComponents);
        }
        Ok(None)
    }

    /// Notes how the callbacks went, unless that is settled, and gives what the begin answers.
    pub(super) fn settle_callbacks(
        &mut self,
        mut session: Session,
        callbacks: &Callbacks,
    ) -> Result<Session, Refusal> {
        if session.is_open() && session.callbacks == Some(Callbacks::Pending) {
            session.callbacks = Some(callbacks.clone());
            session = match callbacks {
                Callbacks::Failed(_) => self.end(session, State::Aborted, None),
                _ => self.update(session),
            };
        }
        match (&session.callbacks, session.state()) {
            (Some(Callbacks::Failed(cause)), _) => Err(Refusal::ParticipantFailed(cause.clone())),
            (Some(Callbacks::Answered), _) | (_, State::Open) => Ok(session),
            (_, state) => Err(Refusal::SessionEnded(state)),
        }
    }

    fn missing_components(&self, session: &Session) -> impl Iterator<Item = &String> {
        self.policy.components().filter(|name| session.component(name).is_none())
    }
}

impl Session {
    fn require_token(&self, token: Token) -> Result<(), Refusal> {
        if token == self.token { Ok(()) } else { Err(Refusal::StaleFencingToken) }
    }

    fn require_open(&self) -> Result<(), Refusal> {
        self.ending.map_or(Ok(()), |ending| Err(Refusal::SessionEnded(ending.state)))
    }

    fn component(&self, name: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.identity.name == name)
    }
}
