// SPDX-License-Identifier: BSD-3-Clause
//! Races, expiry and damage.

use futures_util::future::join_all;
use velocity_sandbox::contract::{Scope, Status, SubjectScope};
use velocity_test_stores::Postgres;

use super::replica::{HOUR, Replica, row_counts};

#[tokio::test]
async fn batches_in_opposite_orders_all_succeed_and_nothing_deadlocks() {
    const ROUNDS: u64 = 40;
    let server = Postgres::with_config("deadlock_timeout = 10ms");
    let race = async |lane: u64| {
        let mut replica = Replica::of(&server).await;
        let mut counts = Vec::new();
        for round in 0..ROUNDS {
            // Two subjects that all share, and two that are new to all, on either side of them.
            let fresh = u128::from(round);
            let mut events = [fresh, 100, 101, 200 + fresh].map(|one| (one, round * 4 + lane));
            if lane % 2 == 1 {
                events.reverse();
            }
            counts.push(replica.record(&events).await[1 + lane as usize % 2]);
        }
        counts
    };
    let mut counts = join_all((0..4).map(race)).await.concat();
    counts.sort();
    assert_eq!(counts, (1..=i128::from(ROUNDS) * 4).collect::<Vec<_>>());
    assert!(!server.log().contains("ERROR"), "{}", server.log());
}

#[tokio::test]
async fn expiry_and_purges_leave_no_rows() {
    let server = Postgres::start();
    let mut replica = Replica::of(&server).await;
    replica.grow(1).await;
    let scope = Scope::Subject(SubjectScope { subject: 1.into(), series: None });
    let mut cursor = replica.instance.purge("acme", &scope, None).await.unwrap().cursor;
    assert!(cursor.is_some(), "the history was meant to take several slices");
    while let Some(rest) = cursor {
        cursor = replica.instance.purge("acme", &scope, Some(&rest)).await.unwrap().cursor;
    }
    assert_eq!(row_counts(&server), [0, 0]);

    // These two purges are given up after their first slice.
    replica.grow(1).await;
    replica.instance.purge("acme", &Scope::Namespace, None).await.unwrap();
    replica.grow(1).await;
    replica.instance.purge("acme", &scope, None).await.unwrap();
    replica.sweep_all().await;
    assert_eq!(row_counts(&server), [0, 0]);
    assert_eq!(server.sql("select count(*) from velocity.namespaces"), "1");

    replica.grow(1).await;
    replica.record(&(2..300).map(|subject| (subject, 0)).collect::<Vec<_>>()).await;
    let full = row_counts(&server);
    assert!(full[0] == 1 + 210 + 2 * 298 && full[1] > 0, "{full:?}");
    replica.sweep_all().await;
    assert_eq!(row_counts(&server), full);
    replica.now += HOUR;
    replica.sweep_all().await;
    assert_eq!(row_counts(&server), [0, 0]);
}

#[tokio::test]
async fn damage_fails_only_the_events_that_meet_it_and_can_be_purged() {
    let server = Postgres::start();
    let mut replica = Replica::of(&server).await;
    replica.record(&[(1, 0)]).await;
    server.sql("update velocity.entries set value = '\\xff' where length(key) = 20");
    replica.grow(2).await;
    server.sql("delete from velocity.pages where get_byte(key, 27) < 4");

    let answer = replica.try_record(&[(1, 300), (2, 300), (3, 300)]).await.unwrap();
    let reason = |event: usize| &answer.touch(event * 6).error.unwrap().message;
    assert!(reason(0).contains("damaged") && reason(1).contains("missing"), "{answer:?}");
    assert_eq!(answer.touch(12).status, Status::Applied);
    replica.now += HOUR;
    replica.sweep_all().await;
    let left = row_counts(&server);
    assert!(left[0] == 2 && left[1] > 0, "{left:?}");
    for subject in [1, 2] {
        let scope = Scope::Subject(SubjectScope { subject: subject.into(), series: None });
        assert_eq!(replica.instance.purge("acme", &scope, None).await.unwrap().cursor, None);
    }
    assert_eq!(row_counts(&server), [0, 0]);
}
