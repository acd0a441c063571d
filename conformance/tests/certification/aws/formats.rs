// SPDX-License-Identifier: BSD-3-Clause
//! What the two backends stored in each version of their format still opens.

use velocity_test_stores::{Dynoxide, Minio};

use super::support::{DYNAMODB, S3, open, settings};
use crate::sample;

#[tokio::test]
async fn dynamodb_1() {
    let at = |server: &Dynoxide| settings(server.url(), &server.options());
    let fixture = sample::fixture("dynamodb-1.jsonl", async || {
        let server = Dynoxide::start();
        sample::write(&DYNAMODB, at(&server)).await;
        server.items().iter().map(|item| format!("{item}\n")).collect()
    });
    let server = Dynoxide::start();
    open(&DYNAMODB, at(&server)).await.check_health().await.unwrap();
    for item in fixture.await.lines() {
        server.run("PutItem", format!("{{\"Item\": {item}}}").parse().unwrap());
    }
    sample::check(&DYNAMODB, at(&server)).await;
}

#[tokio::test]
async fn s3_1() {
    let at = |server: &Minio| settings(server.url(), &server.options());
    let fixture = sample::fixture("s3-1.txt", async || {
        let server = Minio::start();
        sample::write(&S3, at(&server)).await;
        let line = |(key, _)| {
            format!("{key} {}\n", hex::encode(server.request("GET", &format!("/{key}"), "").body))
        };
        server.versions("velocity/counters/").into_iter().map(line).collect()
    });
    let server = Minio::start();
    for (key, bytes) in fixture.await.lines().filter_map(|line| line.split_once(' ')) {
        assert_eq!(
            server.request("PUT", &format!("/{key}"), hex::decode(bytes).unwrap()).status(),
            200
        );
    }
    sample::check(&S3, at(&server)).await;
}
