// SPDX-License-Identifier: BSD-3-Clause
//! What S3 does under strain ends in the right value or a typed failure, and counts once.

use velocity_sandbox::contract::{ErrorKind, Scope, Status};
use velocity_test_stores::{AwsMock, Message, Minio, Move};

use super::support::{Counter, S3, error_of, open, settings, unkeyed};

fn error(status: u16, code: &str) -> Message {
    Message::response(
        status,
        format!("<Error><Code>{code}</Code><Message>scripted</Message></Error>"),
    )
}

fn answer(status: u16, code: &str) -> Move {
    Move::Answer(error(status, code))
}

#[tokio::test]
async fn trouble_ends_in_a_count_of_one_or_a_failure() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let mut counter = Counter::start(&S3, settings(mock.url(), &server.options())).await;
    let passing = [
        ("PUT", vec![answer(409, "ConditionalRequestConflict")]),
        ("PUT", vec![answer(409, "ConditionalRequestConflict"), answer(412, "PreconditionFailed")]),
        ("PUT", vec![answer(404, "NoSuchKey")]),
        ("PUT", vec![answer(503, "SlowDown"), answer(500, "InternalError")]),
        ("PUT", vec![Move::Rewrite(Box::new(|_| Some(error(500, "InternalError"))))]),
        ("PUT", vec![Move::Rewrite(Box::new(|_| None))]),
        ("GET", vec![answer(503, "SlowDown"), Move::Answer(Message::response(502, "<html>"))]),
        ("DELETE", vec![answer(403, "AccessDenied")]),
    ];
    for (subject, (method, moves)) in (1..).zip(passing) {
        let scripted = moves.len();
        mock.reset();
        mock.play(method, moves);
        assert_eq!(counter.add(unkeyed(&[subject])).await, (Status::Applied, Some(1)), "{subject}");
        assert!(mock.reset().iter().filter(|one| one.method() == method).count() >= scripted);
        assert_eq!(counter.read(subject).await, Ok(1), "script {subject}");
    }

    for (method, status, code, kind) in [
        ("PUT", 409, "ConditionalRequestConflict", ErrorKind::Unavailable),
        ("PUT", 503, "SlowDown", ErrorKind::Unavailable),
        ("PUT", 403, "AccessDenied", ErrorKind::Misconfigured),
        ("GET", 403, "AccessDenied", ErrorKind::Misconfigured),
        ("GET", 404, "NoSuchBucket", ErrorKind::Misconfigured),
    ] {
        mock.on(move |request| (request.method() == method).then(|| answer(status, code)));
        let answer = counter.record(&[unkeyed(&[1])]).await;
        assert!(matches!(answer.touch(0).status, Status::Failed(_)), "{code}");
        assert_eq!(answer.touch(0).error.unwrap().kind, kind, "{code}");
        mock.reset();
        assert_eq!(counter.read(1).await, Ok(1));
    }

    mock.on(|request| (request.method() == "DELETE").then(|| answer(403, "AccessDenied")));
    assert_eq!(error_of(counter.purge(Some(1)).await).kind, ErrorKind::Misconfigured);
}

#[tokio::test]
async fn a_store_that_ignores_conditions_is_refused() {
    let mock = AwsMock::alone();
    mock.on(|_| Some(Move::Answer(Message::response(200, "").with("etag", "\"1\""))));
    let options = [&velocity_test_stores::AWS_OPTIONS[..], &[("bucket", "velocity")]].concat();
    let mut s3 = open(&S3, settings(mock.url(), &options)).await;
    let error = error_of(s3.purge("acme", &Scope::Namespace, None).await);
    assert_eq!(error.kind, ErrorKind::Misconfigured);
    assert!(error.message.contains("conditional writes"), "{error:?}");
}

/// If each failure cost a pass over the events that are left, the sandbox would end the call.
#[tokio::test]
async fn a_shard_that_cannot_be_read_fails_all_of_its_events_at_once() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let mut counter = Counter::start(&S3, settings(mock.url(), &server.options())).await;
    mock.on(|one| one.target().contains("shard-0000").then(|| answer(403, "AccessDenied")));
    let in_another_shard = unkeyed(&[1 << 64]);
    let events = [vec![unkeyed(&[1]); 30_000], vec![in_another_shard]].concat();
    let answer = counter.record(&events).await;
    assert!(answer.touches().take(30_000).all(|touch| matches!(touch.status, Status::Failed(_))));
    assert_eq!(answer.touch(30_000).status, Status::Applied);
}

#[tokio::test]
async fn a_reply_that_is_no_listing_does_not_pass_for_an_empty_one() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let mut counter = Counter::start(&S3, settings(mock.url(), &server.options())).await;
    counter.add(unkeyed(&[1])).await;
    mock.on(|one| one.target().contains("?versions").then(|| answer(200, "InternalError")));
    assert!(error_of(counter.purge(None).await).message.contains("listing"));
}
