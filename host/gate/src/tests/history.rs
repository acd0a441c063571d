// SPDX-License-Identifier: BSD-3-Clause
//! What must hold of any history of one resource, as its clients saw it.
//!
//! The search judges every history of the rules by this, and the end-to-end race judges the one
//! that real servers made.

use super::{Kind, Resolution, State};

/// One session. Times are on any one clock that all clients share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub(super) kind: Kind,
    pub(super) token: u64,
    pub(super) version: u64,
    /// When its begin was first sent.
    pub(super) asked: u64,
    /// When its begin was answered.
    pub(super) granted: u64,
    /// Until when its client was certainly entitled to the data.
    pub(super) held_until: u64,
    pub(super) state: State,
    pub(super) resolution: Option<Resolution>,
    /// Whether a renewal, an upload or a second ending was accepted once it was over.
    pub(super) acted_after_ending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct History {
    /// Every session that was admitted, by token.
    pub(super) spans: Vec<Span>,
    /// Whether a repeated request with a key got another reply, or had an effect.
    pub(super) replay_differed: bool,
}

/// A name, and whether it holds.
pub(super) type Invariant = (&'static str, fn(&History) -> bool);

pub(super) const WRITES_ARE_ALONE: Invariant = ("no write overlaps another session", |history| {
    let counts = |span: &Span| span.kind != Kind::Snapshot || span.state == State::Completed;
    history.pairs().all(|(write, other)| {
        let overlaps = write.granted < other.held_until && other.granted < write.held_until;
        !(write.kind == Kind::Write && counts(other) && overlaps)
    })
});

pub(super) const NUMBERS_RISE: Invariant = ("versions and tokens only rise", |history| {
    history.pairs().all(|(one, other)| {
        let are_writes = one.kind == Kind::Write && other.kind == Kind::Write;
        one.token != other.token
            && (one.granted >= other.asked || one.token < other.token)
            && (!are_writes || (one.token < other.token) == (one.version < other.version))
    })
});

pub(super) const ENDED_SESSIONS_REST: Invariant = ("an ended session never acts", |history| {
    history.spans.iter().all(|span| !span.acted_after_ending)
});

pub(super) const REPLAYS_ARE_IDLE: Invariant =
    ("a replay changes nothing", |history| !history.replay_differed);

/// Follows the data through the endings of writes and recoveries.
pub(super) const VERSIONS_ARE_TRUE: Invariant = ("sessions get the data's version", |history| {
    let (mut active, mut uncertain, mut published) = (None, None, None);
    history.spans.iter().all(|span| {
        let version = Some(span.version);
        let is_true = match span.kind {
            Kind::Write => uncertain.is_none(),
            Kind::Read => uncertain.is_none() && version == active,
            Kind::Snapshot => uncertain.is_none() && version == active && version != published,
            Kind::Recovery => version == uncertain,
        };
        match (span.kind, span.state) {
            (Kind::Write, State::Completed) => active = version,
            (Kind::Write, State::Uncertain | State::Expired) => uncertain = version,
            (Kind::Snapshot, State::Completed) => published = version,
            (Kind::Recovery, State::Completed) => {
                let is_accepted = span.resolution == Some(Resolution::AcceptWrite);
                (active, uncertain) = (if is_accepted { version } else { active }, None);
            }
            _ => {}
        }
        is_true
    })
});

pub(super) const INVARIANTS: [Invariant; 5] =
    [WRITES_ARE_ALONE, NUMBERS_RISE, ENDED_SESSIONS_REST, REPLAYS_ARE_IDLE, VERSIONS_ARE_TRUE];

impl History {
    /// Each two different sessions, both ways round.
    fn pairs(&self) -> impl Iterator<Item = (&Span, &Span)> {
        let all =
            self.spans.iter().flat_map(|one| self.spans.iter().map(move |other| (one, other)));
        all.filter(|(one, other)| !std::ptr::eq(*one, *other))
    }
}
