// SPDX-License-Identifier: BSD-3-Clause
//! Rules broken on purpose, by tampering with what the real ones see and decide.

use crate::rules::{self, Command, Facts, Kind, Request, Session, Step, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    /// It neither waits for an open session of this kind nor ends it.
    WriterOverlooks(Kind),
    UncertaintyIsIgnored,
    GapsAreFilled,
    TokensStartOver,
    EndedSessionsRevive,
    CommitsMayBeLate,
    RepliesAreForgotten,
}

impl Flaw {
    pub(super) fn decide(self, mut facts: Facts, request: &Request, store_time: Time) -> Step {
        let resource = facts.resource.as_mut().expect("the search begins with a resource");
        let is_write =
            matches!(&request.command, Command::Begin { begin, .. } if begin.kind == Kind::Write);
        let mut overlooked = Vec::new();
        match self {
            Self::WriterOverlooks(kind) if is_write => {
                overlooked.extend(resource.sessions.extract_if(.., |open| open.kind == kind));
            }
            Self::UncertaintyIsIgnored if is_write => resource.uncertain_version = None,
            Self::GapsAreFilled => resource.last_version = resource.active_version.unwrap_or(0),
            Self::TokensStartOver if resource.sessions.is_empty() => resource.last_token = 0,
            Self::EndedSessionsRevive => {
                let expires_at = store_time + 1_000;
                let revive = |ended| Session { ending: None, expires_at, ..ended };
                resource.sessions.extend(facts.archived.take().map(revive));
            }
            Self::RepliesAreForgotten => facts.recorded = None,
            _ => {}
        }
        let mut step = rules::decide(facts, request, store_time);
        if let Some(change) = &mut step.change {
            change.resource.sessions.append(&mut overlooked);
            change.before.take_if(|_| self == Self::CommitsMayBeLate);
        }
        step
    }
}
