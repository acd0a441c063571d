// SPDX-License-Identifier: BSD-3-Clause
//! Every order of requests, expiries, slow commits and clock steps, within bounds, run through the
//! real rules.

mod flaws;
mod world;

use stateright::{Checker, Model, Property};

use self::flaws::Flaw;
use self::world::{Move, World};
use super::history::{self, INVARIANTS, Invariant};
use super::{blocking, invalidating, requiring};
use crate::rules::{Kind, Policy, State};

struct Search {
    policy: Policy,
    max_sessions: usize,
    has_key: bool,
    /// A rule to break, and the one invariant to watch.
    flaw: Option<(Flaw, Invariant)>,
}

impl Search {
    fn broken(&self, world: &World) -> bool {
        let watched =
            self.flaw.as_ref().map_or(&INVARIANTS[..], |flaw| std::slice::from_ref(&flaw.1));
        watched.iter().any(|(_, holds)| !holds(&world.history))
    }

    fn assert_sound(self) {
        let description = format!("{:?}, {} sessions", self.policy, self.max_sessions);
        let checker = self.checker().spawn_dfs().join();
        if let Some(path) = checker.discovery(SOUND) {
            let history = &path.last_state().history;
            let broken = INVARIANTS.iter().filter(|(_, holds)| !holds(history));
            let broken: Vec<_> = broken.map(|(name, _)| name).collect();
            panic!("{description}: {broken:?} fails after {:#?}", path.into_actions());
        }
        checker.assert_properties();
        println!("{description}: {} states", checker.unique_state_count());
    }
}

const SOUND: &str = "the invariants hold";

impl Model for Search {
    type State = World;
    type Action = Move;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(self.policy.clone())]
    }

    fn actions(&self, world: &World, moves: &mut Vec<Move>) {
        world.moves(self.max_sessions, self.has_key, moves);
    }

    fn next_state(&self, world: &World, next: Move) -> Option<World> {
        world.after(next, self.flaw.map(|(flaw, _)| flaw))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let mut properties =
            vec![Property::always(SOUND, |search: &Self, world| !search.broken(world))];
        if self.flaw.is_none() {
            // Rules that refused everything would be sound too.
            properties.push(Property::sometimes(
                "a lost write is recovered",
                |_, world: &World| {
                    world.has(Kind::Write, State::Expired)
                        && world.has(Kind::Recovery, State::Completed)
                },
            ));
            properties.push(Property::sometimes(
                "a snapshot is published",
                |search: &Self, world: &World| {
                    search.policy.snapshots.is_none() || world.has(Kind::Snapshot, State::Completed)
                },
            ));
        }
        properties
    }
}

/// With or without snapshots, under each valid pair of rules for them.
fn plain_policies() -> [Policy; 4] {
    [Policy::default(), blocking(), requiring(), invalidating()]
}

/// Each of those with a required component, a participant, or both.
fn elaborate_policies() -> impl Iterator<Item = Policy> {
    let plain = plain_policies().into_iter().filter_map(|policy| policy.snapshots);
    plain.flat_map(|plain| {
        [(true, false), (false, true), (true, true)].map(|(has_component, has_participant)| {
            let mut snapshots = plain.clone();
            snapshots.components.extend(has_component.then(|| world::COMPONENT.to_owned()));
            snapshots.participants.extend(has_participant.then(|| "participant".to_owned()));
            Policy { snapshots: Some(snapshots) }
        })
    })
}

#[test]
fn every_history_of_four_sessions_is_sound() {
    for policy in plain_policies() {
        Search { policy, max_sessions: 4, has_key: false, flaw: None }.assert_sound();
    }
}

#[test]
fn every_history_of_three_sessions_is_sound_with_components_and_participants() {
    for policy in elaborate_policies() {
        Search { policy, max_sessions: 3, has_key: false, flaw: None }.assert_sound();
    }
}

#[test]
fn every_history_of_two_sessions_is_sound_with_any_request_replayed() {
    for policy in plain_policies().into_iter().chain(elaborate_policies()) {
        Search { policy, max_sessions: 2, has_key: true, flaw: None }.assert_sound();
    }
}

#[test]
fn each_broken_rule_is_found() {
    for (flaw, invariant) in [
        (Flaw::WriterOverlooks(Kind::Write), history::WRITES_ARE_ALONE),
        (Flaw::WriterOverlooks(Kind::Read), history::WRITES_ARE_ALONE),
        (Flaw::WriterOverlooks(Kind::Snapshot), history::WRITES_ARE_ALONE),
        (Flaw::UncertaintyIsIgnored, history::WRITES_ARE_ALONE),
        (Flaw::UncertaintyIsIgnored, history::VERSIONS_ARE_TRUE),
        (Flaw::GapsAreFilled, history::NUMBERS_RISE),
        (Flaw::TokensStartOver, history::NUMBERS_RISE),
        (Flaw::EndedSessionsRevive, history::ENDED_SESSIONS_REST),
        (Flaw::CommitsMayBeLate, history::ENDED_SESSIONS_REST),
        (Flaw::RepliesAreForgotten, history::REPLAYS_ARE_IDLE),
    ] {
        let has_key = flaw == Flaw::RepliesAreForgotten;
        let search = Search {
            policy: invalidating(),
            max_sessions: 3,
            has_key,
            flaw: Some((flaw, invariant)),
        };
        let found = search.checker().spawn_bfs().join().discovery(SOUND);
        assert!(found.is_some(), "{flaw:?} never breaks '{}'", invariant.0);
    }
}
