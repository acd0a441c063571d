// SPDX-License-Identifier: BSD-3-Clause
//! Who may begin. Each list of checks is in the order in which refusals are given.

use super::{Base, Begin, Callbacks, Kind, Refusal, Resource, Session, SessionId, State, Version};

impl Resource {
    pub(super) fn admit(
        &mut self,
        id: SessionId,
        begin: &Begin,
        max_reads: usize,
    ) -> Result<Session, Refusal> {
        let version = match begin.kind {
            Kind::Write => self.admit_write(begin.base),
            Kind::Read => self.admit_read(max_reads),
            Kind::Snapshot => self.admit_snapshot(begin.base),
            Kind::Recovery => self.admit_recovery(),
        }?;
        self.last_token += 1;
        let has_callbacks = begin.kind == Kind::Snapshot && !self.policy.participants().is_empty();
        let session = Session {
            id,
            kind: begin.kind,
            owner: begin.owner.clone(),
            token: self.last_token,
            version,
            started_at: self.now,
            expires_at: self.deadline_after(begin.lease_seconds),
            ending: None,
            callbacks: has_callbacks.then_some(Callbacks::Pending),
            components: Vec::new(),
        };
        self.sessions.push(session.clone());
        Ok(session)
    }

    fn admit_write(&mut self, base: Base) -> Result<Version, Refusal> {
        self.require_certainty()?;
        self.require_none(Kind::Write)?;
        self.require_none(Kind::Read)?;
        self.require_base(base)?;
        if let Some(version) = self.awaited_snapshot() {
            return Err(Refusal::SnapshotRequired(version));
        }
        if self.policy.blocks(Kind::Snapshot, Kind::Write) {
            self.require_none(Kind::Snapshot)?;
        }
        self.end_all(State::Invalidated, |session| session.kind == Kind::Snapshot);
        self.last_version += 1;
        Ok(self.last_version)
    }

    fn admit_read(&self, max_reads: usize) -> Result<Version, Refusal> {
        let version = self.readable_version()?;
        if self.open_sessions().filter(|session| session.kind == Kind::Read).count() >= max_reads {
            return Err(Refusal::TooManyReads(max_reads));
        }
        Ok(version)
    }

    fn admit_snapshot(&self, base: Base) -> Result<Version, Refusal> {
        self.require_snapshots()?;
        let version = self.readable_version()?;
        self.require_base(base)?;
        if self.latest_snapshot == Some(version) {
            return Err(Refusal::SnapshotExists(version));
        }
        self.require_none(Kind::Snapshot)?;
        Ok(version)
    }

    fn admit_recovery(&self) -> Result<Version, Refusal> {
        let version = self.uncertain_version.ok_or(Refusal::RecoveryNotRequired)?;
        self.require_none(Kind::Recovery)?;
        Ok(version)
    }

    fn readable_version(&self) -> Result<Version, Refusal> {
        self.require_certainty()?;
        let version = self.active_version.ok_or(Refusal::NoActiveVersion)?;
        self.require_none(Kind::Write)?;
        Ok(version)
    }

    pub(super) fn require_snapshots(&self) -> Result<(), Refusal> {
        self.policy.snapshots.as_ref().map(drop).ok_or(Refusal::SnapshotsDisabled)
    }

    fn require_certainty(&self) -> Result<(), Refusal> {
        self.uncertain_version.map_or(Ok(()), |version| Err(Refusal::RecoveryRequired(version)))
    }

    fn require_base(&self, base: Base) -> Result<(), Refusal> {
        match base {
            Base::Stated(base) if base != self.active_version => {
                Err(Refusal::BaseMismatch(self.active_version))
            }
            _ => Ok(()),
        }
    }
}
