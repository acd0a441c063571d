// SPDX-License-Identifier: BSD-3-Clause
//! Creating the schema, and opening one that exists.

use futures_util::future::join_all;
use velocity_sandbox::contract::ErrorKind;
use velocity_test_stores::Postgres;

use super::replica::{COMPONENT, Replica, settings};
use crate::sample;

#[tokio::test]
async fn replicas_that_start_together_create_it_once_and_a_newer_one_is_refused() {
    let server = Postgres::start();
    let mut replicas = join_all((0..6).map(|_| Replica::of(&server))).await;
    let starts = (0..).zip(&mut replicas).map(async |(n, replica)| replica.record(&[(1, n)]).await);
    let mut counts = join_all(starts).await.concat();
    counts.sort();
    assert_eq!(counts, [1, 2, 3, 4, 5, 6]);
    assert_eq!(server.sql("select version from velocity.velocity_layout"), "1");
    assert!(!server.log().contains("ERROR"), "{}", server.log());

    server.sql("update velocity.velocity_layout set version = 2");
    for replica in [&mut replicas[0], &mut Replica::of(&server).await] {
        let refusal = replica.refusal().await;
        assert_eq!(refusal.kind, ErrorKind::Misconfigured);
        assert!(refusal.message.contains("has version 2"), "{refusal:?}");
        assert!(replica.try_record(&[(1, 9)]).await.is_err());
    }
}

#[tokio::test]
async fn a_prepared_schema_needs_no_right_to_create_one() {
    let server = Postgres::start();
    server.sql(
        "alter database velocity owner to postgres; create schema \"order\" authorization velocity",
    );
    let refusal = Replica::of(&server).await.refusal().await;
    assert_eq!(refusal.kind, ErrorKind::Misconfigured);
    assert!(refusal.message.contains("permission denied"), "{refusal:?}");
    let mut replica = Replica::open(settings(server.url()).option("schema", "order")).await;
    assert_eq!(replica.record(&[(1, 1)]).await, [1]);
}

#[tokio::test]
async fn version_1_still_opens_and_is_what_a_new_database_gets() {
    let server = Postgres::start();
    sample::write(&COMPONENT, settings(server.url())).await;
    let created = server.dump(&["--schema-only"]);
    let fixture = sample::fixture("postgres-1.txt", async || server.dump(&[])).await;
    server.sql(&format!("drop schema velocity cascade; {fixture}"));
    sample::check(&COMPONENT, settings(server.url())).await;
    // Existing databases would never get a change that came without a new version.
    assert_eq!(server.dump(&["--schema-only"]), created);
}
