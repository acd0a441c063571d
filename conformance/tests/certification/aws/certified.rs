// SPDX-License-Identifier: BSD-3-Clause
//! The kit's verdict on both backends.

use velocity_test_stores::{Dynoxide, Minio};

use super::support::{DYNAMODB, S3, timed};
use crate::support::assert_certified;

/// Each scenario that stalls a link waits this long.
const TIMEOUT_SECONDS: u64 = 10;

#[tokio::test]
async fn dynamodb_conforms_and_the_kit_leaves_no_counter() {
    let server = Dynoxide::start();
    // A thousand subjects are a thousand requests, which take a busy machine a while.
    let settings = timed(server.url(), &server.options(), 3 * TIMEOUT_SECONDS);
    let skips = ["`sliding.", "`store-clock`", "best-effort", "export `blobs`"];
    assert_certified(&DYNAMODB, settings, &skips).await;
    let is_counter =
        |item: &&serde_json::Value| item["pk"]["S"].as_str().unwrap().starts_with("c/");
    assert_eq!(server.items().iter().find(is_counter), None);
}

#[tokio::test]
async fn s3_conforms_and_the_kit_leaves_no_version() {
    let server = Minio::start();
    let settings = timed(server.url(), &server.options(), TIMEOUT_SECONDS);
    let skips = ["`sliding.", "`store-clock`", "`idempotency`", "export `records`"];
    assert_certified(&S3, settings, &skips).await;
    let keys = server.versions("").into_iter().map(|(key, _)| key);
    assert_eq!(Vec::from_iter(keys), ["velocity/probe"]);
}
