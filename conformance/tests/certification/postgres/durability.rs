// SPDX-License-Identifier: BSD-3-Clause
//! What a crash keeps, and how a loss is owned up to.

use velocity_sandbox::Fault;
use velocity_sandbox::contract::records::{Action, Commit, Condition, Item, Lookup, Write};
use velocity_sandbox::contract::{ErrorKind, Status};
use velocity_test_stores::{Postgres, wait_until};

use super::replica::{HOUR, Replica, notice_closed_connections};

#[tokio::test]
async fn a_crash_loses_nothing_though_commits_are_set_to_be_asynchronous() {
    let mut server = Postgres::with_config("synchronous_commit = off\nwal_writer_delay = 10s");
    let mut replica = Replica::of(&server).await;
    replica.activate().await;
    replica.record(&[(1, 5), (1, 6)]).await;
    server.restart();
    notice_closed_connections().await;
    assert_eq!(replica.look(1).await, (vec![2, 11, 2, 2, 11, 2], false));
    let retry = replica.try_record(&[(1, 6)]).await.unwrap();
    assert_eq!(retry.touch(0).status, Status::Duplicate);

    // A later commit would flush the earlier ones, so each kind of write comes last once.
    let item = Item { key: "k".into(), value: vec![0, 1], revision: u64::MAX, expires_at: None };
    let writes = vec![Write { expect: Condition::Absent, action: Action::Put(item.clone()) }];
    let commit = Commit { partition: "p".into(), writes, before: None };
    replica.instance.commit_records(&[commit], None).await.unwrap();
    server.restart();
    notice_closed_connections().await;
    let lookup = Lookup { partition: "p".into(), keys: vec!["k".into()] };
    assert_eq!(replica.instance.get_records(&[lookup], None).await.unwrap()[0].items, [item]);
}

#[tokio::test]
async fn settings_that_would_lose_counts_are_refused_even_if_they_come_later() {
    let server = Postgres::start();
    let mut replica = Replica::of(&server).await;
    replica.record(&[(1, 1)]).await;
    let set_fsync = |value: &str| {
        server.sql(&format!("alter system set fsync = {value}; select pg_reload_conf()"));
        wait_until("the setting has changed", || server.sql("show fsync") == value);
    };
    set_fsync("off");
    let Err(Fault::Backend(refusal)) = replica.try_record(&[(1, 2)]).await else {
        panic!("a write was made with fsync off")
    };
    assert_eq!((refusal.kind, &refusal), (ErrorKind::Misconfigured, &replica.refusal().await));
    assert!(refusal.message.contains("set fsync = on"), "{refusal:?}");
    set_fsync("on");
    assert_eq!(replica.record(&[(1, 2)]).await, [2]);

    server.sql("alter role velocity set default_transaction_isolation = serializable");
    let refusal = Replica::of(&server).await.refusal().await;
    assert!(refusal.message.contains("alter role velocity"), "{refusal:?}");
}

#[tokio::test]
async fn a_failover_makes_windows_partial_until_they_have_moved_on() {
    let primary = Postgres::start();
    let mut replica = Replica::of(&primary).await;
    replica.activate().await;
    replica.record(&[(1, 5)]).await;
    let standby = primary.backup();
    replica.record(&[(1, 6)]).await;

    let mut replica = Replica::of(&standby).await;
    assert!(replica.refusal().await.message.contains("standby"));
    standby.promote();
    replica.now += 1;
    assert_eq!(replica.look(1).await, (vec![1, 5, 1, 1, 5, 1], true));
    replica.now += HOUR * 3 / 2;
    assert_eq!(replica.look(1).await, (vec![0; 6], false));
}

#[tokio::test]
async fn only_what_a_synchronous_standby_has_is_acknowledged() {
    let mut primary = Postgres::with_config("synchronous_commit = off");
    let mut standby = primary.backup();
    let set = |server: &Postgres, setting: &str| {
        server.sql(&format!("alter system set {setting}; select pg_reload_conf()"))
    };
    let source = format!("host=127.0.0.1 port={} user=postgres", primary.port());
    set(&standby, &format!("primary_conninfo = '{source}'"));
    set(&primary, "synchronous_standby_names = '*'");
    wait_until("the standby is synchronous", || {
        primary.sql("select sync_state from pg_stat_replication") == "sync"
    });

    let mut replica = Replica::of(&primary).await;
    replica.activate().await;
    replica.record(&[(1, 5), (1, 6)]).await;
    standby.kill();
    let unreplicated = replica.try_record(&[(1, 7)]).await;
    assert!(!unreplicated.is_ok_and(|answer| answer.touch(0).status == Status::Applied));

    primary.kill();
    standby.restart();
    standby.promote();
    let mut replica = Replica::of(&standby).await;
    replica.now += 1;
    assert_eq!(replica.look(1).await, (vec![2, 11, 2, 2, 11, 2], true));
}

#[tokio::test]
async fn a_restored_dump_or_a_dropped_schema_makes_windows_partial() {
    let server = Postgres::start();
    let mut replica = Replica::of(&server).await;
    replica.activate().await;
    replica.record(&[(1, 5)]).await;
    let dump = server.dump(&[]);
    replica.now += 1;
    replica.record(&[(1, 6)]).await;
    assert_eq!(replica.look(1).await, (vec![2, 11, 2, 2, 11, 2], false));

    server.sql(&format!("drop schema velocity cascade; {dump}"));
    assert_eq!(replica.look(1).await, (vec![1, 5, 1, 1, 5, 1], true));

    // What the manual has an operator run after restoring a disk snapshot.
    replica.now += 2 * HOUR;
    assert_eq!(replica.look(1).await, (vec![0; 6], false));
    server.sql("update velocity.namespaces set origin = ''");
    assert_eq!(replica.look(1).await, (vec![0; 6], true));

    replica.now += 2 * HOUR;
    server.sql("drop schema velocity cascade");
    replica.refusal().await;
    assert_eq!(replica.look(1).await, (vec![0; 6], true));
}
