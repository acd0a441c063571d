// SPDX-License-Identifier: BSD-3-Clause
//! Uploads, downloads and the clean-up, with crashes and damage.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::rig::{Line, Rig, call};
use super::*;
use crate::Action::{Abort, Complete};
use crate::{Error, Gate, Offer, Refusal, Selector, Session, State, Storage, TransferMemory};

const CHUNK_BYTES: usize = 256 << 10;
const LATEST: Selector = Selector::Latest { reject_during_write: false };

fn content(length: usize, seed: u8) -> Bytes {
    let pattern: Vec<u8> = (0..251).map(|byte| byte ^ seed).collect();
    Bytes::from(pattern.repeat(length / 251 + 1)).slice(..length)
}

fn offer(session: &Session, name: &str, length: usize) -> Offer {
    Offer {
        resource: call().resource.to_owned(),
        idempotency_key: None,
        session: session.id,
        token: session.token,
        name: name.to_owned(),
        length: length as u64,
        sha256: None,
        media_type: MediaType::OctetStream,
        encoding: None,
    }
}

impl Gate<Line> {
    async fn send(&self, offer: Offer, bytes: &Bytes) -> Result<Component, Error> {
        let frames: Vec<_> = bytes.chunks(100_000).map(Bytes::copy_from_slice).collect();
        Ok(self.upload(offer, stream::iter(frames).map(Ok).boxed()).await?.reply?)
    }

    async fn publish(&self, components: &[(&str, Bytes)]) -> Result<Session, Error> {
        let session = self.begin(call(), plain(Kind::Snapshot)).await?.reply?;
        for (name, bytes) in components {
            self.send(offer(&session, name, bytes.len()), bytes).await?;
        }
        self.end(&session, Complete).await
    }

    /// What arrives, and the error that cut it short.
    async fn fetch(&self, version: Version, name: &str) -> (Vec<u8>, Result<(), Error>) {
        let mut arrived = Vec::new();
        let result = async {
            let mut download = self.download(self.component(call(), version, name).await?).await?;
            while let Some(chunk) = download.next().await {
                arrived.extend_from_slice(&chunk?);
            }
            Ok(())
        };
        let result = result.await;
        (arrived, result)
    }

    async fn assert_holds(&self, version: Version, components: &[(&str, Bytes)]) {
        for (name, bytes) in components {
            let (arrived, result) = self.fetch(version, name).await;
            assert!(result.is_ok() && arrived == *bytes, "{name} of {version}: {result:?}");
        }
    }
}

#[tokio::test]
async fn components_of_every_awkward_length_come_back() {
    let (_rig, gate) = Rig::at_version_one(blocking()).await;
    let lengths = [("empty", 0), ("one", 1), ("chunk", CHUNK_BYTES), ("many", 7 * CHUNK_BYTES + 1)];
    let components = lengths.map(|(name, length)| (name, content(length, 0)));
    gate.publish(&components).await.unwrap();
    gate.assert_holds(1, &components).await;
}

#[tokio::test]
async fn a_crash_after_any_step_leaves_the_earlier_snapshot_or_all_of_the_next() {
    let snapshot = |seed| [("a", content(CHUNK_BYTES + 9, seed)), ("b", content(9, seed))];
    let mut outcomes = Vec::new();
    for steps in 0.. {
        let (rig, survivor) = Rig::at_version_one(blocking()).await;
        survivor.publish(&snapshot(1)).await.unwrap();
        survivor.run(write(Some(1)), Complete).await;
        let dying = rig.gate();
        dying.faults().dies_after = Some(steps);
        let has_survived = dying.publish(&snapshot(2)).await.is_ok();

        let latest = survivor.snapshot(call(), LATEST).await.unwrap().manifest.version;
        if latest == 1 {
            assert_eq!(survivor.fetch(2, "a").await.1, Err(Refusal::SnapshotNotFound.into()));
        }
        rig.pass(LEASE_SECONDS + 1);
        survivor.clean_up().await.unwrap();
        assert_eq!(rig.world.lock().payloads.len() as u64, 2 * latest, "after {steps} steps");
        if latest == 1 {
            survivor.publish(&snapshot(2)).await.unwrap();
        }
        survivor.assert_holds(1, &snapshot(1)).await;
        survivor.assert_holds(2, &snapshot(2)).await;
        outcomes.push(latest);
        if has_survived {
            break;
        }
    }
    assert!(outcomes.len() > 15 && outcomes.ends_with(&[1, 2, 2]), "{outcomes:?}");
}

#[tokio::test]
async fn a_corrupt_or_missing_payload_never_arrives_whole() {
    let (rig, gate) = Rig::at_version_one(blocking()).await;
    let components = [("large", content(3 * CHUNK_BYTES, 0)), ("small", content(9, 0))];
    gate.publish(&components).await.unwrap();
    let fault = |text: &str| Err(Error::Inconsistent(format!("the payload of {text}")));

    rig.world.lock().is_corrupt = true;
    let (arrived, result) = gate.fetch(1, "large").await;
    assert_eq!((arrived.len(), result), (2 * CHUNK_BYTES, fault("'large' is corrupt")));
    assert_eq!(gate.fetch(1, "small").await, (vec![], fault("'small' is corrupt")));

    let payload = gate.component(call(), 1, "large").await.unwrap().payload.name;
    gate.payloads().unwrap().delete_payload(&payload).await.unwrap();
    assert_eq!(gate.fetch(1, "large").await, (vec![], fault("'large' is missing")));
}

#[tokio::test]
async fn a_bad_upload_stores_nothing() {
    let (rig, gate) = Rig::at_version_one(blocking()).await;
    let session = gate.open(plain(Kind::Snapshot)).await;
    let bytes = content(2 * CHUNK_BYTES, 0);
    let good = offer(&session, "a", bytes.len());
    let error_of = async |offer| gate.send(offer, &bytes).await.unwrap_err();

    let wrong_checksum = error_of(Offer { sha256: Some([0; 32]), ..good.clone() }).await;
    assert!(matches!(wrong_checksum, Error::ChecksumMismatch(_)));
    for length in [good.length - 1, good.length + 1] {
        let wrong_length = error_of(Offer { length, ..good.clone() }).await;
        assert!(matches!(wrong_length, Error::Invalid { field: "body", .. }));
    }
    let hostile = error_of(Offer { name: "../a".to_owned(), ..good.clone() }).await;
    assert!(matches!(hostile, Error::Invalid { field: "component", .. }));
    let stale = error_of(Offer { token: 1, ..good.clone() }).await;
    assert_eq!(stale, Refusal::StaleFencingToken.into());
    assert!(matches!(
        error_of(Offer { length: u64::MAX, ..good.clone() }).await,
        Error::TooLarge(_)
    ));
    let stalling = stream::iter([Ok(bytes.slice(1..)), Err(Error::Stalled)]);
    assert_eq!(gate.upload(good, stalling.boxed()).await, Err(Error::Stalled));

    assert!(rig.world.lock().payloads.is_empty());
    assert_eq!(gate.session(call(), session.id).await.unwrap().components, []);
}

#[tokio::test]
async fn a_repeated_upload_is_stored_once() {
    let (rig, gate) = Rig::at_version_one(blocking()).await;
    let session = gate.open(plain(Kind::Snapshot)).await;
    let (same, bytes) = (offer(&session, "a", 9), content(9, 0));
    let keyed = Offer { idempotency_key: Some("k".to_owned()), ..same.clone() };
    let (first, racing) =
        tokio::join!(gate.send(keyed.clone(), &bytes), gate.send(same.clone(), &bytes));
    assert!(first.is_ok() && first == racing);
    assert_eq!(gate.send(same.clone(), &bytes).await, first);
    let other_bytes = gate.send(same.clone(), &content(9, 1)).await;
    assert_eq!(other_bytes, Err(Refusal::SnapshotConflict.into()));
    assert_eq!(rig.world.lock().payloads.len(), 1);

    gate.end(&session, Abort).await.unwrap();
    assert_eq!(gate.send(same, &bytes).await, Err(Refusal::SessionEnded(State::Aborted).into()));
    assert_eq!(gate.send(keyed, &bytes).await, first);
}

#[tokio::test]
async fn the_clean_up_spares_open_sessions_and_ends_by_forgetting() {
    let (rig, gate) = Rig::at_version_one(blocking()).await;
    let session = gate.open(plain(Kind::Snapshot)).await;
    gate.send(offer(&session, "a", 9), &content(9, 0)).await.unwrap();
    gate.clean_up().await.unwrap();
    assert_eq!(rig.world.lock().payloads.len(), 1);

    gate.end(&session, Abort).await.unwrap();
    let retried = [("a", content(9, 1))];
    gate.publish(&retried).await.unwrap();
    rig.pass(3_600);
    gate.clean_up().await.unwrap();
    assert_eq!(rig.world.lock().payloads.len(), 1);
    gate.assert_holds(1, &retried).await;
    gate.faults().calls = 0;
    gate.clean_up().await.unwrap();
    assert_eq!(gate.faults().calls, 1, "only an empty page of notes is read");
}

#[tokio::test]
async fn an_upload_whose_session_ends_midway_is_told_so() {
    let (rig, gate) = Rig::at_version_one(invalidating()).await;
    let session = gate.open(plain(Kind::Snapshot)).await;
    let other = rig.gate();
    let late_body = stream::once(async move {
        other.open(write(Some(1))).await;
        other.clean_up().await?;
        Ok(content(9, 0))
    });
    let answer = gate.upload(offer(&session, "a", 9), late_body.boxed()).await;
    assert_eq!(answer, Err(Refusal::SessionEnded(State::Invalidated).into()));
}

#[tokio::test]
async fn one_gate_cannot_take_all_the_memory_for_transfers() {
    let (rig, gate) = Rig::at_version_one(blocking()).await;
    let small = [("small", content(9, 0))];
    gate.publish(&[("large", content(8 * CHUNK_BYTES, 0)), small[0].clone()]).await.unwrap();
    let memory = TransferMemory::new(8 * CHUNK_BYTES as u64);
    let [slow, other] = [(); 2].map(|()| {
        rig.gate_with(|parts| {
            parts.memory = memory.clone();
            parts.settings.memory_timeout = Duration::from_millis(10);
        })
    });
    let _unread = slow.download(slow.component(call(), 1, "large").await.unwrap()).await.unwrap();
    assert_eq!(slow.fetch(1, "small").await.1, Err(Error::Busy));
    assert_eq!(other.fetch(1, "large").await.1, Err(Error::Busy));
    other.assert_holds(1, &small).await;
}
