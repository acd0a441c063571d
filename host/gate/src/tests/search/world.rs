// SPDX-License-Identifier: BSD-3-Clause
//! A store, its clock, and what the clients have seen.
//!
//! The history's clock counts admissions, twice each, so that orders which admit the same sessions
//! meet in one state.

use super::flaws::Flaw;
use crate::rules::{
    self, Action, Base, Begin, Callbacks, Command, Kind, Outcome, Policy, Recorded, Refusal,
    Request, Resolution, Session, State, Step, Time,
};
use crate::tests::component;
use crate::tests::desk::{Desk, request, session_id};
use crate::tests::history::{History, Span};

pub(super) const COMPONENT: &str = "part";
/// A lease lasts one tick, and a renewal two.
const TICK_MS: Time = 1_000;
const LAST_TICK_MS: Time = 2 * TICK_MS;
const ACTIONS: [Action; 6] = [
    Action::Renew { lease_seconds: 2 },
    Action::Complete,
    Action::Abort,
    Action::Uncertain,
    Action::Resolve(Resolution::AcceptWrite),
    Action::Resolve(Resolution::RestorePrevious),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Move {
    Tick,
    ClockStepsBack,
    Ask(Request),
    /// The clock ticks between the decision and its commit.
    AskSlowly(Request),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    desk: Desk,
    pub(super) history: History,
    /// For each span, what its client was told, until it knows that the session is over.
    leases: Vec<Option<Lease>>,
    /// The first reply to a request with the key.
    first_reply: Option<Recorded>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Lease {
    expires_at: Time,
    /// The client has stopped work, even if the clock then steps back.
    has_run_out: bool,
}

impl World {
    pub(super) fn new(policy: Policy) -> Self {
        let mut desk = Desk::default();
        desk.submit(&request(Command::Create(policy), false));
        Self { desk, history: History::default(), leases: Vec::new(), first_reply: None }
    }

    pub(super) fn has(&self, kind: Kind, state: State) -> bool {
        self.history.spans.iter().any(|span| (span.kind, span.state) == (kind, state))
    }

    pub(super) fn moves(&self, max_sessions: usize, has_key: bool, moves: &mut Vec<Move>) {
        let can_tick = self.desk.store_time < LAST_TICK_MS;
        moves.extend(can_tick.then_some(Move::Tick));
        moves.extend((self.desk.store_time > 0).then_some(Move::ClockStepsBack));
        for command in self.commands(max_sessions) {
            if has_key && !matches!(command, Command::Observe | Command::Called { .. }) {
                moves.push(Move::Ask(request(command.clone(), true)));
            }
            moves.extend(can_tick.then(|| Move::AskSlowly(request(command.clone(), false))));
            moves.push(Move::Ask(request(command, false)));
        }
    }

    fn commands(&self, max_sessions: usize) -> Vec<Command> {
        let resource = self.desk.resource.as_ref().unwrap();
        let mut commands = vec![Command::Observe];
        let admitted = self.history.spans.len();
        if admitted < max_sessions {
            let (right, wrong) = (Base::Stated(resource.active_version), Base::Stated(Some(0)));
            let others = [Kind::Read, Kind::Snapshot, Kind::Recovery];
            let begins = [(Kind::Write, right), (Kind::Write, wrong)].into_iter();
            commands.extend(begins.chain(others.map(|kind| (kind, Base::Unstated))).map(
                |(kind, base)| {
                    let begin = Begin { kind, owner: String::new(), lease_seconds: 1, base };
                    Command::Begin { id: session_id(admitted as u64), begin, max_reads: 2 }
                },
            ));
        }
        for (number, span) in (0..).zip(&self.history.spans) {
            let (id, token) = (session_id(number), span.token);
            commands.extend(ACTIONS.map(|action| Command::Act { id, token, action }));
            if span.kind == Kind::Snapshot && resource.policy.components().next().is_some() {
                commands.push(Command::Register { id, token, component: component(COMPONENT, 1) });
            }
            if span.kind == Kind::Snapshot && !resource.policy.participants().is_empty() {
                let results = [Callbacks::Answered, Callbacks::Failed(String::new())];
                commands.extend(results.map(|callbacks| Command::Called { id, callbacks }));
            }
        }
        commands
    }

    pub(super) fn after(&self, next: Move, flaw: Option<Flaw>) -> Option<Self> {
        let (request, delay) = match next {
            Move::Tick => return Some(self.at(self.desk.store_time + TICK_MS)),
            Move::ClockStepsBack => return Some(self.at(self.desk.store_time - TICK_MS)),
            Move::Ask(request) => (request, 0),
            Move::AskSlowly(request) => (request, TICK_MS),
        };
        let (facts, decided_at) = (self.desk.facts(&request), self.desk.store_time);
        let step = match flaw {
            Some(flaw) => flaw.decide(facts, &request, decided_at),
            None => rules::decide(facts, &request, decided_at),
        };
        let before = step.change.as_ref().and_then(|change| change.before);
        let is_late = before.is_some_and(|before| decided_at + delay >= before);
        // A reply that commits nothing was true when it was decided, however slowly it travels.
        if is_late || (step.change.is_none() && delay > 0) {
            return None;
        }
        if step.change.is_none() && step.reply.is_err() && request.fingerprint.is_none() {
            return None;
        }
        let mut world = self.at(decided_at + delay);
        world.witness(&request, &step);
        world.desk.commit(&step);
        world.take_stock();
        (world != *self).then_some(world)
    }

    fn at(&self, store_time: Time) -> Self {
        let mut world = self.clone();
        world.desk.store_time = store_time;
        for lease in world.leases.iter_mut().flatten() {
            lease.has_run_out |= lease.expires_at <= store_time;
        }
        world
    }

    /// Notes what the reply tells its client.
    fn witness(&mut self, request: &Request, step: &Step) {
        if let Some(fingerprint) = request.fingerprint {
            if let Some(first) = &self.first_reply {
                let conflict = Err(Refusal::IdempotencyConflict);
                let due = if first.fingerprint == fingerprint { &first.reply } else { &conflict };
                self.history.replay_differed |= step.reply != *due || step.change.is_some();
                return;
            }
            self.first_reply = Some(Recorded { fingerprint, reply: step.reply.clone() });
        }
        match (&request.command, &step.reply) {
            (Command::Begin { .. }, Ok(Outcome::Session(session))) => self.admit(session),
            (Command::Act { id, action, .. }, Ok(Outcome::Session(session))) => {
                let span = &self.history.spans[id.number()];
                let is_repeat = !matches!(action, Action::Renew { .. })
                    && (span.state, span.resolution) == fate(session);
                if !is_repeat {
                    self.accept(id.number());
                }
                if let Some(lease) = &mut self.leases[id.number()] {
                    lease.expires_at = session.expires_at;
                }
            }
            (Command::Register { id, .. }, Ok(_)) => {
                let published = self.desk.archive.iter().find(|session| session.id == *id);
                if published.is_none_or(|session| session.components.is_empty()) {
                    self.accept(id.number());
                }
            }
            _ => {}
        }
    }

    fn admit(&mut self, session: &Session) {
        let Session { kind, token, version, expires_at, .. } = *session;
        let now = 2 * self.leases.len() as u64;
        self.leases.push(Some(Lease { expires_at, has_run_out: false }));
        self.history.spans.push(Span {
            kind,
            token,
            version,
            asked: now,
            granted: now,
            held_until: now,
            state: State::Open,
            resolution: None,
            acted_after_ending: false,
        });
        for (span, lease) in self.history.spans.iter_mut().zip(&self.leases) {
            if lease.is_some_and(|lease| !lease.has_run_out) {
                span.held_until = now + 1;
            }
        }
    }

    /// The gate has taken an action of this session for valid.
    fn accept(&mut self, number: usize) {
        let now = self.desk.store_time.max(self.desk.resource.as_ref().unwrap().now);
        let (admitted, span) = (self.leases.len() as u64, &mut self.history.spans[number]);
        span.acted_after_ending |= self.leases[number].is_none_or(|lease| lease.expires_at <= now);
        span.held_until = 2 * admitted - 1;
    }

    /// Notes endings, and drops the times that no rule reads again, which would only split states.
    fn take_stock(&mut self) {
        for session in &mut self.desk.archive {
            let span = &mut self.history.spans[session.id.number()];
            (span.state, span.resolution) = fate(session);
            // A client that was expired too soon would not know, and would work on.
            let lease = &mut self.leases[session.id.number()];
            lease.take_if(|lease| span.state != State::Expired || lease.has_run_out);
            (session.started_at, session.expires_at) = (0, 0);
            session.ending.as_mut().unwrap().at = 0;
        }
        self.desk.manifests.values_mut().for_each(|manifest| manifest.published_at = 0);
        let open = &mut self.desk.resource.as_mut().unwrap().sessions;
        open.iter_mut().for_each(|session| session.started_at = 0);
    }
}

fn fate(session: &Session) -> (State, Option<Resolution>) {
    (session.state(), session.ending.and_then(|ending| ending.resolution))
}

impl rules::SessionId {
    fn number(self) -> usize {
        u128::from_be_bytes(self.0) as usize
    }
}
