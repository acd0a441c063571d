// SPDX-License-Identifier: BSD-3-Clause
//! Rules of the contract that take a hand on the store, which the kit does not have.

use std::sync::Arc;

use velocity_sandbox::contract::records::{
    Action, Commit, Condition, Item, Lookup, Verdict, Write,
};
use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Claim, ErrorKind, Event, Plan, Series, Status, Touch, Window,
};
use velocity_sandbox::{Component, Hooks, Instance, LinkFault, Links, Settings, SettingsBuilder};
use velocity_test_stores::RedisServer;

use crate::support::{BUILT, built_in, load};

const HOUR_MS: u64 = 3_600_000;

/// An instance whose plan 0 counts an hour's events.
async fn start(component: &Component, settings: SettingsBuilder, links: &Links) -> Instance {
    let hooks = Hooks { links: Some(links.clone()), ..Hooks::default() };
    let settings = Arc::new(settings.build().unwrap());
    let mut instance = component.open_with(&settings, &hooks).await.unwrap();
    let windows = vec![Window::Sliding(HOUR_MS)];
    let series =
        vec![Series { id: 1.into(), aggregation: Aggregation::Count, windows, exact_limit: 0 }];
    let plan = Plan { namespace: "acme".into(), fingerprint: 1.into(), series };
    instance.check_health().await.unwrap();
    instance.prepare(0, &plan).await.unwrap();
    instance.activate(0, None).await.unwrap();
    instance
}

fn batch(subject: u64, change: Change) -> Batch {
    let subject = u128::from(subject).into();
    let claim = Claim { owner: subject, key: subject, digest: 0, keep_ms: HOUR_MS };
    Batch {
        events: vec![Event {
            plan: 0,
            touches: 1,
            claim: (change != Change::None).then_some(claim),
        }],
        touches: vec![Touch { series: 0, subject, per: None, change }],
        now: None,
    }
}

async fn commit(instance: &mut Instance, action: Action) -> Verdict {
    let writes = vec![Write { expect: Condition::Any, action }];
    let commits = [Commit { partition: "gate".into(), writes, before: None }];
    instance.commit_records(&commits, None).await.unwrap().remove(0)
}

fn large_item(number: u64) -> Action {
    let value = vec![7; 256 << 10];
    Action::Put(Item { key: number.to_string(), value, revision: 1, expires_at: None })
}

/// Writes fail as `full`, while reads and deletions go on.
async fn assert_survives_filling(mut instance: Instance, fill: impl AsyncFnOnce(&mut Instance)) {
    instance.apply(&batch(1, Change::Count)).await.unwrap();
    assert_eq!(commit(&mut instance, large_item(0)).await, Verdict::Committed);
    fill(&mut instance).await;

    let verdict = commit(&mut instance, large_item(1)).await;
    assert!(
        matches!(&verdict, Verdict::Failed(error) if error.kind == ErrorKind::Full),
        "{verdict:?}"
    );
    let read = instance.read(&batch(1, Change::None)).await.unwrap();
    assert_eq!(i128::from(read.touches().next().unwrap().readings[0].value), 1);
    let lookups = [Lookup { partition: "gate".into(), keys: vec!["0".into(), "1".into()] }];
    assert_eq!(instance.get_records(&lookups, None).await.unwrap()[0].items.len(), 1);
    assert_eq!(commit(&mut instance, Action::Delete("0".into())).await, Verdict::Committed);
}

#[tokio::test]
async fn a_full_memory_refuses_writes_and_keeps_what_it_has() {
    let settings = Settings::builder("memory").option("budgetMiB", "2");
    let instance = start(&built_in("memory"), settings, &Links::default()).await;
    assert_survives_filling(instance, async |instance| {
        let upload = instance.begin_upload("ballast", 4 << 20).await.unwrap();
        for index in 0..16 {
            let _ = instance.write_chunk(&upload, index, &[7; 256 << 10]).await;
        }
        // Smaller steps take up what room the last chunk's own buffer left.
        for subject in 2..100_000 {
            let answer = instance.apply(&batch(subject, Change::Count)).await.unwrap();
            let touched = answer.touches().next().unwrap();
            if let Some(error) = touched.error {
                assert!(
                    matches!(touched.status, Status::Failed(_)) && error.kind == ErrorKind::Full
                );
                return;
            }
        }
        panic!("the backend never filled");
    })
    .await;
}

#[tokio::test]
async fn a_full_redis_refuses_writes_and_keeps_what_it_has() {
    let server = RedisServer::start();
    let instance =
        start(&built_in("redis"), Settings::builder("redis").url(server.url()), &Links::default())
            .await;
    assert_survives_filling(instance, async |_| server.run(&["CONFIG", "SET", "maxmemory", "1"]))
        .await;
}

#[tokio::test]
async fn no_cut_of_a_write_leaves_a_redis_key_without_an_expiry() {
    let (server, links) = (RedisServer::start(), Links::default());
    let mut instance =
        start(&built_in("redis"), Settings::builder("redis").url(server.url()), &links).await;
    instance.apply(&batch(0, Change::Count)).await.unwrap();
    links.heal();
    instance.apply(&batch(1, Change::Count)).await.unwrap();

    let cuts = (0..=links.traffic().bytes_sent).map(LinkFault::CutAfterSent);
    for (subject, fault) in (2..).zip(cuts.chain([LinkFault::DropReply])) {
        links.set(fault);
        let _ = instance.apply(&batch(subject, Change::Count)).await;
        links.heal();
        // So that the next cut falls in a write, and not in what a new connection sends first.
        instance.check_health().await.unwrap();
        instance.apply(&batch(0, Change::Count)).await.unwrap();
    }
    let keys: Vec<String> = server.run(&["KEYS", "velocity:1:acme:*"]);
    assert!(keys.len() >= 4, "the whole writes, and the one whose reply was lost, left {keys:?}");
    for key in keys {
        assert!(server.run::<i64>(&["PTTL", &key]) > 0, "{key} has no expiry");
    }
}

#[tokio::test]
async fn the_rust_example_sweeps_on_while_it_finds_expired_claims() {
    const CLAIMS: u128 = 3000;
    let settings = Settings::builder("rust").option("maxEntries", (CLAIMS + 1).to_string());
    let mut instance = start(&load(&BUILT.example), settings, &Links::default()).await;
    for round in 0..2 {
        let now = Some(2 * round * HOUR_MS as i64);
        while instance.sweep(now).await.unwrap() {}
        for number in 0..CLAIMS {
            let mut batch = Batch { now, ..batch(1, Change::Count) };
            batch.events[0].claim.as_mut().unwrap().key = (round as u128 * CLAIMS + number).into();
            assert_eq!(instance.apply(&batch).await.unwrap().touch(0).status, Status::Applied);
        }
    }
}
