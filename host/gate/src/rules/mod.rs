// SPDX-License-Identifier: BSD-3-Clause
//! The gate's rules, as one pure function of what is stored, a request and the time.

mod acting;
mod admission;
mod component;
mod policy;
mod refusal;
mod request;
mod resource;
mod session;
mod stored;

pub use component::{Component, Identity, MediaType, Sha256};
pub(crate) use component::{MAX_COMPONENTS, PayloadRef};
pub use policy::{MissingSnapshot, Policy, Snapshots, WriterDuringSnapshot};
pub use refusal::{Holder, Refusal};
pub use request::{Action, Base, Begin, Resolution};
pub(crate) use request::{Command, Outcome, Recorded, Reply, Request};
pub use resource::Resource;
pub use session::{Callbacks, Ending, Kind, Session, SessionId, State};
pub use stored::{Manifest, Selector};

/// Milliseconds since 1970, on the store's clock.
pub type Time = i64;
/// Counts a resource's writes, from 1.
pub type Version = u64;
/// Counts a resource's sessions, from 1.
pub type Token = u64;

/// With the state, a reply and a manifest, this many sessions still fit into one commit.
const MAX_ARCHIVED_AT_ONCE: usize = 12;

/// All that a decision needs of a resource's records, as they were at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) resource: Option<Resource>,
    /// The session that the request names, if it has left the resource's state.
    pub(crate) archived: Option<Session>,
    /// What is recorded under the request's idempotency key.
    pub(crate) recorded: Option<Recorded>,
}

/// A decision. Its reply holds only once `change` and `record` have been committed together.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) reply: Reply,
    pub(crate) is_replay: bool,
    pub(crate) change: Option<Change>,
    pub(crate) record: Option<Recorded>,
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) resource: Resource,
    /// Ended sessions that move from the state to records of their own.
    pub(crate) archived: Vec<Session>,
    /// The snapshot sessions that this step ends.
    pub(crate) ended_snapshots: Vec<Session>,
    /// The first moment at which a lease that the decision took for valid has run out.
    pub(crate) before: Option<Time>,
}

impl Change {
    /// The snapshot that this step publishes.
    pub(crate) fn manifest(&self) -> Option<Manifest> {
        self.ended_snapshots.iter().find_map(Manifest::published_by)
    }
}

pub(crate) fn decide(facts: Facts, request: &Request, store_time: Time) -> Step {
    if let Some((fingerprint, recorded)) = request.fingerprint.zip(facts.recorded) {
        let is_replay = recorded.fingerprint == fingerprint;
        let reply = if is_replay { recorded.reply } else { Err(Refusal::IdempotencyConflict) };
        return Step { reply, is_replay, change: None, record: None };
    }
    let (reply, change) = match (facts.resource, &request.command) {
        (Some(resource), command) => advance(resource, facts.archived, command, store_time),
        (None, Command::Create(policy)) => {
            let resource = Resource::new(policy.clone(), store_time);
            let reply = Ok(Outcome::Created(resource.clone()));
            let (archived, ended_snapshots) = Default::default();
            (reply, Some(Change { resource, archived, ended_snapshots, before: None }))
        }
        (None, _) => (Err(Refusal::ResourceNotFound), None),
    };
    let record =
        request.fingerprint.map(|fingerprint| Recorded { fingerprint, reply: reply.clone() });
    Step { reply, is_replay: false, change, record }
}

fn advance(
    stored: Resource,
    archived: Option<Session>,
    command: &Command,
    store_time: Time,
) -> (Reply, Option<Change>) {
    let mut resource = stored.clone();
    resource.now = stored.now.max(store_time);
    resource.expire();
    let relied_on = resource.first_deadline();
    let reply = obey(&mut resource, archived, command);

    // Whatever else changes, some session changes with it.
    if resource.sessions == stored.sessions {
        return (reply, None);
    }
    let before = relied_on.into_iter().chain(resource.first_deadline()).min();
    let is_ended_snapshot = |each: &mut Session| each.kind == Kind::Snapshot && !each.is_open();
    let ended_snapshots: Vec<_> = resource.sessions.extract_if(.., is_ended_snapshot).collect();
    // Hundreds of reads can expire at once. Those that do not fit leave with later commits.
    let others = resource.sessions.extract_if(.., |each| !each.is_open());
    let archived =
        ended_snapshots.iter().cloned().chain(others).take(MAX_ARCHIVED_AT_ONCE).collect();
    (reply, Some(Change { resource, archived, ended_snapshots, before }))
}

fn obey(resource: &mut Resource, archived: Option<Session>, command: &Command) -> Reply {
    let named = command.session().and_then(|id| resource.session(id)).cloned().or(archived);
    match (command, named) {
        (Command::Create(policy), _) if *policy != resource.policy => Err(Refusal::PolicyConflict),
        (Command::Create(_) | Command::Observe, _) => Ok(Outcome::Resource(resource.clone())),
        (Command::Begin { id, begin, max_reads }, None) => {
            resource.admit(*id, begin, *max_reads).map(Outcome::Session)
        }
        // A begin finds its own session if it is decided again after a commit with no answer.
        (Command::Begin { .. } | Command::Find(_), Some(session)) => Ok(Outcome::Session(session)),
        (Command::Act { token, action, .. }, Some(session)) => {
            resource.act(session, *token, action).map(Outcome::Session)
        }
        (Command::Register { token, component, .. }, Some(session)) => {
            resource.register(session, *token, component).map(Outcome::Component)
        }
        (Command::Called { callbacks, .. }, Some(session)) => {
            resource.settle_callbacks(session, callbacks).map(Outcome::Session)
        }
        (_, None) => Err(Refusal::SessionNotFound),
    }
}
