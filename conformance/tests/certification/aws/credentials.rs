// SPDX-License-Identifier: BSD-3-Clause
//! Each source of credentials signs requests, is renewed in time, and is never shown.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tempfile::TempDir;
use velocity_sandbox::contract::{ErrorKind, Status};
use velocity_sandbox::{Secret, SettingsBuilder};
use velocity_test_stores::{AwsMock, Dynoxide, Message, Minio, Move, wait_until};

use super::support::{Counter, DYNAMODB, S3, error_of, open, settings, unkeyed};

const TABLE: [(&str, &str); 3] =
    [("region", "eu-west-1"), ("table", "velocity"), ("createTable", "true")];

/// DynamoDB behind a mock, with no credentials configured yet.
fn start() -> (Dynoxide, AwsMock, SettingsBuilder) {
    let server = Dynoxide::start();
    let mock = AwsMock::before(server.port());
    let settings = settings(mock.url(), &TABLE);
    (server, mock, settings)
}

/// The key that signed the last request, and its session token.
fn last_signer(mock: &AwsMock) -> [String; 2] {
    let request = mock.reset().pop().unwrap();
    let scope = request.header("authorization").split_once("Credential=").unwrap().1;
    [scope.split_once('/').unwrap().0, request.header("x-amz-security-token")].map(str::to_owned)
}

/// From now on, this key has expired. Like DynamoDB's, the error quotes the request.
fn expire(mock: &AwsMock, key: &'static str) {
    mock.on(move |request| {
        let message = format!("x-amz-security-token:{}", request.header("x-amz-security-token"));
        let body =
            json!({"__type": "com.amazon.coral.service#ExpiredTokenException", "message": message});
        let has_expired = request.header("authorization").contains(&format!("={key}/"));
        has_expired.then(|| Move::Answer(Message::response(400, body.to_string())))
    });
}

fn expiry(seconds: i64) -> String {
    format!("{:.0}", Timestamp::now() + SignedDuration::from_secs(seconds))
}

/// Issues `key-1`, `key-2` and so on, as a container's agent does, until it has issued `most`.
fn agent(life_seconds: i64, most: u32) -> (AwsMock, Arc<AtomicU32>) {
    let (agent, asked) = (AwsMock::alone(), Arc::new(AtomicU32::new(0)));
    let counted = asked.clone();
    agent.on(move |_| {
        let number = counted.fetch_add(1, Ordering::SeqCst) + 1;
        let issued = json!({
            "AccessKeyId": format!("key-{number}"), "SecretAccessKey": "dummy",
            "Token": format!("session-{number}"), "Expiration": expiry(life_seconds),
        });
        let (status, body) =
            if number <= most { (200, issued.to_string()) } else { (503, String::new()) };
        Some(Move::Answer(Message::response(status, body)))
    });
    (agent, asked)
}

fn in_container(settings: SettingsBuilder, agent: &AwsMock) -> SettingsBuilder {
    settings
        .option("containerUrl", format!("{}/v2/credentials/id", agent.url()))
        .allow(agent.authority())
}

#[tokio::test]
async fn minio_takes_the_right_key_and_names_a_wrong_one() {
    let server = Minio::start();
    for (key, is_right) in [("dummy-secret-key\r\n", true), ("another-secret-key", false)] {
        let mut options = server.options();
        options.retain(|(name, _)| *name != "secretAccessKey");
        let settings =
            settings(server.url(), &options).secret("secretAccessKey", Secret::Literal(key.into()));
        let health = open(&S3, settings).await.check_health().await;
        assert_eq!(health.is_ok(), is_right, "{health:?}");
        assert!(is_right || error_of(health).message.contains("SignatureDoesNotMatch"));
    }
}

#[tokio::test]
async fn a_file_is_read_again_once_its_keys_are_refused() {
    let ((_server, mock, settings), directory) = (start(), TempDir::new().unwrap());
    let path = directory.path().join("credentials");
    let save = |key: &str| {
        let lines = format!(
            "\u{feff}[default]\naws_access_key_id = other\n\n# rotated by a sidecar\n[risk]\n\
             aws_access_key_id = {key}  \naws_secret_access_key=dummy\naws_session_token = a/b+{key}==\n"
        );
        fs::write(&path, lines.replace('\n', "\r\n")).unwrap();
    };
    save("first");
    let settings =
        settings.option("profile", "risk").secret("credentials", Secret::File(path.clone()));
    let mut counter = Counter::start(&DYNAMODB, settings).await;
    assert_eq!(last_signer(&mock), ["first", "a/b+first=="]);

    expire(&mock, "first");
    let error = counter.read(1).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Misconfigured);
    assert!(error.message.contains("ExpiredToken") && !error.message.contains("a/b+"), "{error:?}");
    save("second");
    assert_eq!(counter.add(unkeyed(&[1])).await, (Status::Applied, Some(1)));
    assert_eq!(last_signer(&mock), ["second", "a/b+second=="]);
}

#[tokio::test]
async fn a_containers_credentials_are_kept_and_replaced_if_they_expire_in_mid_write() {
    let ((_server, mock, settings), (agent, _)) = (start(), agent(3600, 2));
    let settings = in_container(settings, &agent)
        .secret("containerToken", Secret::Literal("pod-token".into()));
    let mut counter = Counter::start(&DYNAMODB, settings).await;
    counter.add(unkeyed(&[1])).await;
    assert_eq!(last_signer(&mock), ["key-1", "session-1"]);
    let [asked] = &agent.seen()[..] else { panic!("credentials are asked for once") };
    assert_eq!(
        (asked.target(), asked.header("authorization")),
        ("/v2/credentials/id", "pod-token")
    );

    let expired = json!({"__type": "com.amazon.coral.service#ExpiredTokenException"});
    mock.play("PutItem", [Move::Answer(Message::response(400, expired.to_string()))]);
    assert_eq!(counter.add(unkeyed(&[1])).await, (Status::Applied, Some(2)));
    assert_eq!(last_signer(&mock), ["key-2", "session-2"]);

    expire(&mock, "key-2");
    let error = counter.read(1).await.unwrap_err();
    assert!(
        error.kind == ErrorKind::Unavailable && error.message.contains("`containerUrl`"),
        "{error:?}"
    );
}

#[tokio::test]
async fn credentials_are_renewed_early_and_used_for_as_long_as_renewal_fails() {
    const LIFE_SECONDS: i64 = 20;
    let ((_server, mock, settings), (agent, asked)) = (start(), agent(LIFE_SECONDS, 1));
    let mut dynamodb = open(&DYNAMODB, in_container(settings, &agent)).await;
    dynamodb.check_health().await.unwrap();
    let half_way = Timestamp::now() + SignedDuration::from_secs(LIFE_SECONDS / 2);
    wait_until("half of their life has passed", || Timestamp::now() > half_way);
    dynamodb.check_health().await.unwrap();
    assert!(asked.load(Ordering::SeqCst) > 1);
    assert_eq!(last_signer(&mock), ["key-1", "session-1"]);
}

#[tokio::test]
async fn a_web_identity_is_traded_for_a_roles_credentials() {
    let ((_server, mock, settings), directory) = (start(), TempDir::new().unwrap());
    let (sts, token) = (AwsMock::alone(), directory.path().join("token"));
    let issued = format!(
        "<AssumeRoleWithWebIdentityResponse xmlns=\"https://sts.amazonaws.com/doc/2011-06-15/\">\
         <AssumeRoleWithWebIdentityResult><Audience>sts</Audience><Credentials>\
         <SessionToken>session</SessionToken><SecretAccessKey>dummy</SecretAccessKey>\
         <Expiration>{}</Expiration><AccessKeyId>assumed</AccessKeyId></Credentials>\
         </AssumeRoleWithWebIdentityResult><ResponseMetadata/></AssumeRoleWithWebIdentityResponse>",
        expiry(3600)
    );
    let refused = "<ErrorResponse><Error><Code>InvalidIdentityToken</Code></Error></ErrorResponse>";
    sts.on(move |request| {
        let is_current =
            request.text().ends_with("%3Arole%2Fvelocity&WebIdentityToken=current.jwt");
        let (status, body) = if is_current { (200, issued.as_str()) } else { (400, refused) };
        Some(Move::Answer(Message::response(status, body)))
    });
    fs::write(&token, "stale.jwt").unwrap();
    let settings = settings
        .option("roleArn", "arn:aws:iam::000000000000:role/velocity")
        .option("stsUrl", sts.url())
        .secret("webIdentityToken", Secret::File(token.clone()));

    let ungranted = error_of(open(&DYNAMODB, settings.clone()).await.check_health().await);
    assert!(ungranted.message.contains("`allow`") && sts.seen().is_empty(), "{ungranted:?}");
    let mut dynamodb = open(&DYNAMODB, settings.allow(sts.authority())).await;
    assert!(error_of(dynamodb.check_health().await).message.contains("InvalidIdentityToken"));
    fs::write(&token, "current.jwt\n").unwrap();
    dynamodb.check_health().await.unwrap();
    assert_eq!(last_signer(&mock), ["assumed", "session"]);
}
