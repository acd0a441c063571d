// SPDX-License-Identifier: BSD-3-Clause
//! Decisions meet a store that is shared, slow or silent.

use futures_util::future::join_all;

use super::rig::{Mishap, Rig, call, keyed};
use super::*;
use crate::Action::{Abort, Complete};
use crate::{Call, Error, Refusal, State};

#[tokio::test]
async fn most_changes_take_one_round_trip_however_long_the_history() {
    let (_rig, gate) = Rig::at_version_one(Policy::default()).await;
    let mut costs = Vec::new();
    for base in 1..=100 {
        let before = gate.faults().calls;
        gate.run(write(Some(base)), Complete).await;
        costs.push(gate.faults().calls - before);
    }
    assert!(costs.iter().all(|calls| (2..=4).contains(calls)), "{costs:?}");
    assert!(costs[50..].contains(&2), "{costs:?}");
}

#[tokio::test]
async fn what_one_server_remembers_never_overrules_another() {
    let (rig, first) = Rig::at_version_one(Policy::default()).await;
    let second = rig.gate();
    let read = second.open(plain(Kind::Read)).await;
    let refused = first.begin(call(), write(Some(1))).await.unwrap().reply;
    assert!(matches!(refused, Err(Refusal::Blocked(holder)) if holder.id == read.id));
    first.end(&read, Complete).await.unwrap();
    assert_eq!(second.open(write(Some(1))).await.token, 3);
}

#[tokio::test]
async fn of_racing_writers_one_is_admitted() {
    let (rig, _) = Rig::at_version_one(Policy::default()).await;
    let gates: Vec<_> = (0..8).map(|_| rig.gate()).collect();
    let answers = join_all(gates.iter().map(|gate| gate.begin(call(), write(Some(1))))).await;
    assert_eq!(answers.into_iter().filter_map(|answer| answer.unwrap().reply.ok()).count(), 1);
}

#[tokio::test]
async fn a_commit_with_no_answer_is_made_once() {
    for mishap in [Mishap::RequestLost, Mishap::AnswerLost] {
        for call in [call(), keyed("once")] {
            let (_rig, gate) = Rig::at_version_one(Policy::default()).await;
            gate.faults().next_commit = Some(mishap);
            let answer = gate.begin(call, plain(Kind::Read)).await.unwrap();
            assert!(!answer.is_replay, "{mishap:?}");
            let resource = gate.resource(call).await.unwrap();
            assert_eq!(resource.sessions, [answer.reply.unwrap()], "{mishap:?}");
        }
    }
}

#[tokio::test]
async fn a_commit_in_doubt_says_so_and_its_key_finds_it() {
    let (rig, _) = Rig::at_version_one(Policy::default()).await;
    let dying = rig.gate();
    dying.faults().dies_after = Some(2);
    assert!(matches!(dying.begin(keyed("k"), write(Some(1))).await, Err(Error::InDoubt(_))));
    let again = rig.gate().begin(keyed("k"), write(Some(1))).await.unwrap();
    assert_eq!((again.is_replay, again.reply.unwrap().version), (true, 2));
}

#[tokio::test]
async fn a_commit_that_is_delayed_past_a_lease_does_nothing_under_it() {
    let (_rig, gate) = Rig::at_version_one(Policy::default()).await;
    let past_the_lease = Some(Mishap::DelayedMs(i64::from(LEASE_SECONDS + 1) * 1_000));
    gate.faults().next_commit = past_the_lease;
    let session = gate.open(write(Some(1))).await;
    assert_eq!(gate.session(call(), session.id).await.unwrap().state(), State::Open);

    gate.faults().next_commit = past_the_lease;
    let late = gate.end(&session, Complete).await;
    assert_eq!(late, Err(Refusal::SessionEnded(State::Expired).into()));
    assert_eq!(gate.resource(call()).await.unwrap().active_version, Some(1));
}

#[tokio::test]
async fn an_expiry_is_committed_before_it_is_reported() {
    let (rig, gate) = Rig::at_version_one(Policy::default()).await;
    let session = gate.open(write(Some(1))).await;
    rig.pass(LEASE_SECONDS + 1);
    assert_eq!(gate.resource(call()).await.unwrap().uncertain_version, Some(2));
    rig.world.lock().skew_ms = 0;
    assert_eq!(gate.end(&session, Abort).await, Err(Refusal::SessionEnded(State::Expired).into()));
}

#[tokio::test]
async fn old_sessions_are_forgotten_but_tokens_never_start_over() {
    let (rig, gate) = Rig::at_version_one(Policy::default()).await;
    let old = gate.run(plain(Kind::Read), Complete).await;
    rig.pass(365 * 24 * 3_600);
    assert_eq!(gate.end(&old, Complete).await, Err(Refusal::SessionNotFound.into()));
    assert_eq!(rig.gate().open(plain(Kind::Read)).await.token, old.token + 1);
}

#[tokio::test]
async fn a_store_that_can_lose_writes_is_refused() {
    let rig = Rig::new().await;
    let gate = rig.gate_with(|parts| parts.settings.allows_volatile_store = false);
    assert!(matches!(gate.create(call(), Policy::default()).await, Err(Error::NotOffered(_))));
    assert!(matches!(gate.list(None, call().deadline).await, Err(Error::NotOffered(_))));
}

#[tokio::test]
async fn resources_are_listed_in_pages_without_those_half_created() {
    let rig = Rig::new().await;
    let (gate, dying) = (rig.gate(), rig.gate());
    dying.faults().dies_after = Some(2);
    dying.create(call(), Policy::default()).await.unwrap_err();
    let names: Vec<_> = (0..120).map(|number| format!("r{number:03}")).collect();
    for resource in &names {
        gate.create(Call { resource, ..call() }, Policy::default()).await.unwrap();
    }
    let first = gate.list(None, call().deadline).await.unwrap();
    let second = gate.list(first.next.as_deref(), call().deadline).await.unwrap();
    assert_eq!(second.next, None);
    let listed = first.resources.into_iter().chain(second.resources).map(|(name, _)| name);
    assert_eq!(listed.collect::<Vec<_>>(), names);
}

#[tokio::test]
async fn a_late_reading_of_the_clock_shortens_no_lease() {
    for delay_ms in [50, 300] {
        let (rig, gate) = Rig::at_version_one(Policy::default()).await;
        gate.faults().next_read_delay = Some(std::time::Duration::from_millis(delay_ms));
        gate.resource(call()).await.unwrap();
        let asked_at = rig.gate().resource(call()).await.unwrap().now;
        let started_at = gate.open(write(Some(1))).await.started_at;
        // Both the reading and its age are cut to whole milliseconds.
        assert!(started_at + 2 >= asked_at, "{started_at} is before {asked_at}");
    }
}
