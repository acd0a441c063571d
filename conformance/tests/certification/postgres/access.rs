// SPDX-License-Identifier: BSD-3-Clause
//! Logging in, and TLS.

use std::fs;

use velocity_sandbox::Secret;
use velocity_sandbox::contract::ErrorKind;
use velocity_test_stores::{Certificates, Postgres};

use super::replica::{Replica, settings};

#[tokio::test]
async fn a_wrong_password_and_a_server_without_tls_are_named() {
    let server = Postgres::start();
    let wrong = server.url().replace(Postgres::PASSWORD, "guessed-wrong");
    let refusal = Replica::open(settings(&wrong)).await.refusal().await;
    assert_eq!(refusal.kind, ErrorKind::Misconfigured);
    assert!(refusal.message.contains("password authentication failed"), "{refusal:?}");

    let with_secret =
        settings(wrong).secret("password", Secret::Literal(Postgres::PASSWORD.into()));
    assert_eq!(Replica::open(with_secret).await.record(&[(1, 1)]).await, [1]);

    let url = format!("{}?sslmode=require", server.url());
    let refusal = Replica::open(settings(url)).await.refusal().await;
    assert!(refusal.message.contains("does not offer TLS"), "{refusal:?}");
}

#[tokio::test]
async fn tls_is_verified_in_full_in_every_mode() {
    let certificates = Certificates::for_host("localhost");
    let server = Postgres::with_tls(&certificates);
    let authority = fs::read(certificates.authority()).unwrap();
    let stranger = fs::read(Certificates::for_host("localhost").authority()).unwrap();
    for (mode, count) in [("require", 1), ("verify-ca", 2), ("verify-full", 3)] {
        let by_address = format!("{}?sslmode={mode}", server.url());
        let by_name = by_address.replace("127.0.0.1", "localhost");
        for (url, trusted) in [(&by_name, &stranger), (&by_address, &authority)] {
            let refusal =
                Replica::open(settings(url).ca_pem(trusted.clone())).await.refusal().await;
            assert_eq!(refusal.kind, ErrorKind::Misconfigured);
            assert!(refusal.message.contains("certificate"), "{refusal:?}");
        }
        let mut replica = Replica::open(settings(by_name).ca_pem(authority.clone())).await;
        assert_eq!(replica.record(&[(1, count as u64)]).await, [count]);
        let sessions = "select bool_and(ssl) from pg_stat_ssl join pg_stat_activity using (pid)
                        where application_name = 'velocity'";
        assert_eq!(server.sql(sessions), "t");
    }
}
