// SPDX-License-Identifier: BSD-3-Clause
//! Settings and stores that would not work, or would lose counts, are refused with their cause.

use serde_json::json;
use velocity_sandbox::contract::{Error, ErrorKind};
use velocity_test_stores::{AWS_OPTIONS, AwsMock, Dynoxide, Minio};

use super::support::{
    Counter, DYNAMODB, HOUR_MS, S3, START, error_of, open, settings, try_open, unkeyed,
};

#[track_caller]
fn assert_names(error: Error, cause: &str) {
    assert!(error.kind == ErrorKind::Misconfigured && error.message.contains(cause), "{error:?}");
}

#[tokio::test]
async fn bad_settings_are_refused_before_any_request() {
    let mock = AwsMock::alone();
    let (url, sound) = (mock.url(), [&AWS_OPTIONS[..], &[("bucket", "velocity")]].concat());
    for (left_out, added, cause) in [
        (&["region"][..], None, "`region` is required"),
        (&["region"], Some(("region", "eu-west-1\u{a0}")), "`region` takes only"),
        (&["bucket"], Some(("bucket", "s3://velocity")), "`bucket` takes only"),
        (&[], Some(("prefix", "a/../b")), "`prefix`"),
        (&[], Some(("shards", "0")), "`shards`"),
        (&["secretAccessKey"], None, "both `accessKeyId` and `secretAccessKey`"),
        (&["accessKeyId", "secretAccessKey"], None, "exactly one source"),
        (&[], Some(("containerUrl", url.as_str())), "exactly one source"),
        (&["accessKeyId", "secretAccessKey"], Some(("roleArn", "arn")), "`stsUrl`"),
        (&["accessKeyId", "secretAccessKey"], Some(("profile", "risk")), "secret `credentials`"),
    ] {
        let kept = sound.iter().copied().filter(|(name, _)| !left_out.contains(name));
        let options: Vec<_> = kept.chain(added).collect();
        assert_names(error_of(try_open(&S3, settings(url.clone(), &options)).await), cause);
    }
    let with_path = settings(format!("{url}/velocity"), &sound);
    assert_names(error_of(try_open(&S3, with_path).await), "no path");
    assert!(mock.seen().is_empty());
}

#[tokio::test]
async fn a_table_is_created_only_on_request_and_must_be_fit() {
    let server = Dynoxide::start();
    let options = [&AWS_OPTIONS[..], &[("table", "velocity")]].concat();
    let mut dynamodb = open(&DYNAMODB, settings(server.url(), &options)).await;
    assert_names(error_of(dynamodb.check_health().await), "`createTable`");

    let create = |keys: &[(&str, &str)]| {
        let schema =
            keys.iter().map(|(name, role)| json!({"AttributeName": name, "KeyType": role}));
        let types =
            keys.iter().map(|(name, _)| json!({"AttributeName": name, "AttributeType": "S"}));
        let (schema, types) = (Vec::from_iter(schema), Vec::from_iter(types));
        let input = json!({"KeySchema": schema, "AttributeDefinitions": types, "BillingMode": "PAY_PER_REQUEST"});
        server.run("CreateTable", input);
    };
    create(&[("id", "HASH")]);
    assert_names(error_of(dynamodb.check_health().await), "`pk`");
    server.run("DeleteTable", json!({}));
    create(&[("pk", "HASH"), ("sk", "RANGE")]);
    assert_names(error_of(dynamodb.check_health().await), "time to live");

    open(&DYNAMODB, settings(server.url(), &server.options())).await.check_health().await.unwrap();
    dynamodb.check_health().await.unwrap();
}

#[tokio::test]
async fn another_number_of_shards_is_refused_not_answered_with_zeros() {
    let server = Minio::without_versioning();
    let settings = settings(server.url(), &server.options());
    let mut other = Counter::start(&S3, settings.clone().option("shards", "4")).await;
    other.purge(None).await.unwrap();
    Counter::start(&S3, settings).await;
    assert_names(other.read(1).await.unwrap_err(), "`shards: 16`");
    assert_names(error_of(other.purge(Some(1)).await), "`shards: 16`");
    assert_names(error_of(other.instance.activate(0, Some(START)).await), "`shards: 16`");
}

#[tokio::test]
async fn a_restored_table_keeps_its_values_and_reads_as_partial() {
    let server = Dynoxide::start();
    let settings = settings(server.url(), &server.options());
    let mut counter = Counter::start(&DYNAMODB, settings.clone()).await;
    let next = async |counter: &mut Counter| {
        let reading = counter.record(&[unkeyed(&[1])]).await.touch(0).readings[0];
        (i128::from(reading.value), reading.partial)
    };
    counter.now += 24 * HOUR_MS;
    assert_eq!(next(&mut counter).await, (1, false));
    let backup = server.items();
    assert_eq!(next(&mut counter).await, (2, false));

    server.run("DeleteTable", json!({}));
    assert!(counter.instance.check_health().await.is_err());
    open(&DYNAMODB, settings).await.check_health().await.unwrap();
    backup.into_iter().for_each(|item| drop(server.run("PutItem", json!({"Item": item}))));
    assert_eq!(next(&mut counter).await, (2, true));
    counter.now += 24 * HOUR_MS;
    assert_eq!(next(&mut counter).await, (1, false));
}
