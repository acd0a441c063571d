// SPDX-License-Identifier: BSD-3-Clause
//! Callbacks, and what their failures do to a session.

use std::time::Duration;

use super::rig::{Line, Rig, call, keyed};
use super::*;
use crate::{Action, Error, Gate, Refusal, State};

const GATHERING: [&str; 4] =
    ["prices quiesce", "products quiesce", "prices capture", "products capture"];

async fn rig() -> (Rig, Gate<Line>) {
    let mut policy = invalidating();
    policy.snapshots.as_mut().unwrap().participants = vec!["prices".into(), "products".into()];
    Rig::at_version_one(policy).await
}

/// The callbacks since the last look, once there are this many.
async fn heard(rig: &Rig, count: usize) -> Vec<String> {
    let enough = async {
        while rig.world.lock().callbacks.len() < count {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), enough).await.expect("a callback is missing");
    std::mem::take(&mut rig.world.lock().callbacks)
}

#[tokio::test]
async fn participants_quiesce_then_capture_once_and_resume_after_publication() {
    let (rig, gate) = rig().await;
    let first = gate.begin(keyed("k"), plain(Kind::Snapshot)).await.unwrap().reply;
    assert_eq!(gate.begin(keyed("k"), plain(Kind::Snapshot)).await.unwrap().reply, first);
    assert_eq!(heard(&rig, 4).await, GATHERING);
    let session = first.unwrap();
    let renewed = gate.end(&session, Action::Renew { lease_seconds: 60 }).await;
    assert_eq!(renewed, Err(Refusal::NotRenewable.into()));
    gate.end(&session, Action::Complete).await.unwrap();
    assert_eq!(heard(&rig, 2).await, ["prices resume", "products resume"]);
}

#[tokio::test]
async fn a_writer_or_an_expiry_aborts_the_participants() {
    let (rig, gate) = rig().await;
    gate.open(plain(Kind::Snapshot)).await;
    gate.run(write(Some(1)), Action::Abort).await;
    assert_eq!(heard(&rig, 6).await[4..], ["prices abort", "products abort"]);
    gate.open(plain(Kind::Snapshot)).await;
    rig.pass(LEASE_SECONDS + 1);
    gate.resource(call()).await.unwrap();
    assert_eq!(heard(&rig, 6).await[4..], ["prices abort", "products abort"]);
}

#[tokio::test]
async fn a_failed_callback_aborts_the_session_and_a_replay_says_so_again() {
    let (rig, gate) = rig().await;
    rig.world.lock().failing_callback = Some("products quiesce");
    let cause = "asked to quiesce, participant 'products' said no".to_owned();
    for is_replay in [false, true] {
        let answer = gate.begin(keyed("k"), plain(Kind::Snapshot)).await.unwrap();
        assert_eq!(answer.reply, Err(Refusal::ParticipantFailed(cause.clone())));
        assert_eq!(answer.is_replay, is_replay);
    }
    let expected = ["prices quiesce", "products quiesce", "prices abort", "products abort"];
    assert_eq!(heard(&rig, 4).await, expected);
    assert_eq!(gate.resource(call()).await.unwrap().open_sessions().count(), 0);
}

#[tokio::test]
async fn a_silent_participant_is_given_up_on() {
    let (rig, _) = rig().await;
    let gate = rig.gate_with(|parts| parts.settings.callback_timeout = Duration::from_millis(10));
    rig.world.lock().held_callback = Some(("prices capture", Default::default()));
    let refusal = gate.begin(call(), plain(Kind::Snapshot)).await.unwrap().reply.unwrap_err();
    assert!(refusal.to_string().contains("'prices' did not answer in 10ms"), "{refusal}");
}

#[tokio::test]
async fn a_replay_makes_the_callbacks_that_a_dead_server_did_not() {
    let (rig, gate) = rig().await;
    let dying = rig.gate();
    dying.faults().dies_after = Some(3);
    let cut_off = dying.begin(keyed("k"), plain(Kind::Snapshot)).await;
    assert!(matches!(cut_off, Err(Error::InDoubt(_))), "{cut_off:?}");
    assert!(heard(&rig, 0).await.is_empty());
    let answer = gate.begin(keyed("k"), plain(Kind::Snapshot)).await.unwrap();
    assert_eq!((answer.is_replay, answer.reply.unwrap().state()), (true, State::Open));
    assert_eq!(heard(&rig, 4).await, GATHERING);
}

#[tokio::test]
async fn a_policy_names_only_configured_participants() {
    let gate = Rig::new().await.gate();
    for name in ["stranger", "http://127.0.0.1/"] {
        let policy = with_snapshots(|policy| policy.participants = vec![name.to_owned()]);
        let refused = gate.create(call(), policy).await;
        assert!(matches!(refused, Err(Error::Invalid { field: "participants", .. })), "{name}");
    }
}

#[tokio::test]
async fn during_callbacks_nothing_is_published_and_an_ending_stops_them() {
    let (rig, gate) = rig().await;
    let answer = std::sync::Arc::new(tokio::sync::Notify::new());
    rig.world.lock().held_callback = Some(("prices quiesce", answer.clone()));
    let (begun, ()) = tokio::join!(gate.begin(call(), plain(Kind::Snapshot)), async {
        heard(&rig, 1).await;
        let session = gate.resource(call()).await.unwrap().sessions.remove(0);
        assert_eq!(gate.end(&session, Action::Complete).await, Err(Refusal::CapturePending.into()));
        gate.open(write(Some(1))).await;
        answer.notify_one();
    });
    assert_eq!(begun.unwrap().reply, Err(Refusal::SessionEnded(State::Invalidated)));
    assert_eq!(heard(&rig, 4).await, ["prices abort", "products abort"].repeat(2));
}
