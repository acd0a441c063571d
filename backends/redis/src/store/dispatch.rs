// SPDX-License-Identifier: BSD-3-Clause
//! Sends requests to the nodes that hold their keys, in one round trip when all is well.
//!
//! A request is sent again only after a refusal, which means that it did nothing.

use std::borrow::Cow;
use std::time::Duration;

use redis::{Cmd, FromRedisValue, ServerError, Value};
use velocity_backend_sdk::{Error, Result};

use super::address::Endpoint;
use super::link::{convert, error_of};
use super::{NodeId, Store};
use crate::keys;
use crate::scripts::Script;

/// With the pauses below, a request waits about 0.4 s for a slot to finish moving. The rest of its
/// batch waits too, so it cannot be much longer.
const ROUNDS: u64 = 20;

/// A redirect, a missing script, an unwitnessed slot and the like are each settled by one round.
const ROUNDS_WITHOUT_PAUSE: u64 = 4;
const PAUSE_STEP: Duration = Duration::from_millis(3);

pub(crate) trait Request {
    /// A key that decides the node.
    fn key(&self) -> String;

    fn command(&self, target: &Target<'_>) -> Cow<'_, Cmd>;
}

/// Where a request is about to go.
pub(crate) struct Target<'a> {
    pub lineage: &'a str,
    /// On a cluster.
    pub slot: Option<u16>,
    /// The slot is known to be moving between nodes.
    pub is_moving: bool,
}

/// A request whose command is the same everywhere.
pub(crate) struct Keyed {
    pub key: String,
    pub command: Cmd,
}

#[derive(Debug, Clone)]
pub(crate) enum Failure {
    /// Redis or a script turned the request down before it did anything.
    Refused(ServerError),
    /// The request never left.
    Unsent(Error),
    /// The request may have done some or all of its work.
    Uncertain(Error),
}

#[derive(Clone, Copy, Default)]
struct Attempt {
    request: usize,
    is_moving: bool,
    /// The node that an `ASK` named.
    asking: Option<NodeId>,
}

/// What a round's refusals call for before the next.
#[derive(Default)]
struct Remedies {
    load_scripts: Vec<NodeId>,
    review: Vec<NodeId>,
    reconnect: Vec<NodeId>,
}

impl Store {
    pub(crate) fn run<T: FromRedisValue>(&mut self, request: Keyed) -> Result<T> {
        self.run_each(&[request]).map(|mut replies| replies.remove(0))
    }

    /// Runs requests together, and fails if any does.
    pub(crate) fn run_each<T: FromRedisValue>(&mut self, requests: &[Keyed]) -> Result<Vec<T>> {
        self.run_all(requests).into_iter().map(|reply| convert(reply?)).collect()
    }

    /// Runs requests together. Those for one key run in order, unless one is refused.
    pub(crate) fn run_all(&mut self, requests: &[impl Request]) -> Vec<Result<Value, Failure>> {
        let mut replies = vec![Ok(Value::Nil); requests.len()];
        let first = |request| Attempt { request, ..Attempt::default() };
        let mut attempts: Vec<_> = (0..requests.len()).map(first).collect();
        for round in 0..ROUNDS {
            if round >= ROUNDS_WITHOUT_PAUSE {
                std::thread::sleep(PAUSE_STEP * (round + 1 - ROUNDS_WITHOUT_PAUSE) as u32);
            }
            if let Err(error) = self.refresh_topology() {
                attempts
                    .iter()
                    .for_each(|one| replies[one.request] = Err(Failure::Unsent(error.clone())));
                break;
            }
            let mut remedies = Remedies::default();
            for (attempt, node) in self.send(requests, std::mem::take(&mut attempts), &mut replies)
            {
                let reply = self.receive(node, attempt);
                if let Err(Failure::Refused(refusal)) = &reply {
                    attempts.extend(self.follow_up(attempt, node, refusal, &mut remedies));
                }
                replies[attempt.request] = reply;
            }
            if let Err(error) = self.remedy(remedies) {
                attempts
                    .drain(..)
                    .for_each(|one| replies[one.request] = Err(Failure::Unsent(error.clone())));
            }
            if attempts.is_empty() {
                break;
            }
        }
        replies
    }

    /// Sends what can be sent, and says where each went.
    fn send(
        &mut self,
        requests: &[impl Request],
        attempts: Vec<Attempt>,
        replies: &mut [Result<Value, Failure>],
    ) -> Vec<(Attempt, NodeId)> {
        // Each node is tried once a round, or a dead one would cost a timeout for each request.
        let mut reached: Vec<Option<Result<()>>> = vec![None; self.nodes.len()];
        let mut sent = Vec::with_capacity(attempts.len());
        for attempt in attempts {
            let request = &requests[attempt.request];
            let queued = self.topology.locate(|| request.key()).and_then(|(owner, slot)| {
                let id = attempt.asking.unwrap_or(owner);
                let node = &mut self.nodes[id];
                reached[id].get_or_insert_with(|| node.session(&self.address).map(drop)).clone()?;
                let session = node.open_session().expect("the node has just been reached");
                if attempt.asking.is_some() {
                    session.link.queue(&redis::cmd("ASKING"));
                }
                let target =
                    Target { lineage: &session.facts.lineage, slot, is_moving: attempt.is_moving };
                session.link.queue(&request.command(&target));
                Ok(id)
            });
            match queued {
                Ok(node) => sent.push((attempt, node)),
                Err(error) => {
                    self.discovered = None;
                    replies[attempt.request] = Err(Failure::Unsent(error));
                }
            }
        }
        for session in self.nodes.iter_mut().filter_map(|node| node.open_session()) {
            session.link.flush();
        }
        sent
    }

    fn receive(&mut self, node: NodeId, attempt: Attempt) -> Result<Value, Failure> {
        let link = &mut self.nodes[node].open_session().expect("a request went to the node").link;
        let asked = attempt.asking.map_or(Ok(Value::Okay), |_| link.receive());
        match asked.and_then(|_| link.receive()) {
            // A script that fails halfway is not rolled back.
            Ok(Value::ServerError(error))
                if error.details().is_some_and(|text| text.contains("user_script")) =>
            {
                Err(Failure::Uncertain(error_of(&error)))
            }
            Ok(Value::ServerError(refusal)) => Err(Failure::Refused(refusal)),
            Ok(value) => Ok(value),
            Err(error) => {
                self.discovered = None;
                Err(Failure::Uncertain(error))
            }
        }
    }

    /// The next attempt, if the refusal is one that another can get past.
    fn follow_up(
        &mut self,
        attempt: Attempt,
        node: NodeId,
        refusal: &ServerError,
        remedies: &mut Remedies,
    ) -> Option<Attempt> {
        let afresh = Attempt { request: attempt.request, ..Attempt::default() };
        let (remedy, next) = match refusal.code() {
            "NOSCRIPT" => (&mut remedies.load_scripts, attempt),
            "UNWITNESSED" => (&mut remedies.review, afresh),
            "READONLY" => (&mut remedies.reconnect, afresh),
            "MOVED" => {
                self.discovered = None;
                return Some(afresh);
            }
            // An `ASK` holds only for the command that got it, and that changes once a slot moves.
            "ASK" if attempt.is_moving => {
                let named: Endpoint = refusal.details()?.rsplit(' ').next()?.parse().ok()?;
                let asking = Some(self.node_at(named.seen_from(&self.nodes[node].endpoint)));
                return Some(Attempt { asking, ..attempt });
            }
            "ASK" | "TRYAGAIN" => return Some(Attempt { is_moving: true, ..afresh }),
            "MOVING" => return Some(afresh),
            _ => return None,
        };
        if !remedy.contains(&node) {
            remedy.push(node);
        }
        Some(next)
    }

    fn remedy(&mut self, remedies: Remedies) -> Result<()> {
        for node in remedies.reconnect {
            self.nodes[node].disconnect();
            self.discovered = None;
        }
        remedies
            .load_scripts
            .iter()
            .try_for_each(|&node| self.nodes[node].load_scripts(&self.address))?;
        remedies.review.iter().try_for_each(|&node| self.review_witnesses_of(node))
    }
}

impl Keyed {
    pub(crate) fn get(key: String) -> Self {
        Self { command: redis::cmd("GET").arg(&key).take(), key }
    }

    /// The start of a call to a script that works on one subject's children.
    pub(crate) fn on_subject(script: Script, head: String) -> Self {
        Self {
            command: script.call(2).arg(&head).arg(keys::absent_beside(&head)).take(),
            key: head,
        }
    }
}

impl Request for Keyed {
    fn key(&self) -> String {
        self.key.clone()
    }

    fn command(&self, _: &Target<'_>) -> Cow<'_, Cmd> {
        Cow::Borrowed(&self.command)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => error_of(&refusal),
            Failure::Unsent(error) | Failure::Uncertain(error) => error,
        }
    }
}
