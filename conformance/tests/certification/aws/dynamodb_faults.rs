// SPDX-License-Identifier: BSD-3-Clause
//! What DynamoDB does under strain ends in the right value or a typed failure, and counts once.

use std::sync::mpsc;

use serde_json::{Value, json};
use velocity_sandbox::contract::records::{Action, Commit, Condition, Item, Span, Verdict, Write};
use velocity_sandbox::contract::{ErrorKind, Status};
use velocity_test_stores::{AwsMock, Dynoxide, Message, Move};

use super::support::{Counter, DYNAMODB, START, Sample, error_of, settings, timed, unkeyed};

/// Makes a move out of a request.
type Script = fn(&Message) -> Move;

async fn start() -> (Dynoxide, AwsMock, Counter) {
    let server = Dynoxide::start();
    let mock = AwsMock::before(server.port());
    let counter = Counter::start(&DYNAMODB, settings(mock.url(), &server.options())).await;
    (server, mock, counter)
}

fn reply(status: u16, body: Value) -> Message {
    Message::response(status, body.to_string())
}

fn error(status: u16, name: &str) -> Message {
    reply(status, json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{name}")}))
}

fn cancelled(reason: &str) -> Move {
    let reasons = json!([{"Code": "None"}, {"Code": reason, "Message": "scripted"}]);
    let name = "com.amazonaws.dynamodb.v20120810#TransactionCanceledException";
    Move::Answer(reply(400, json!({"__type": name, "CancellationReasons": reasons})))
}

fn throttled() -> Move {
    Move::Answer(error(400, "ProvisionedThroughputExceededException"))
}

fn fails_after_acting() -> Move {
    Move::Rewrite(Box::new(|_| Some(error(500, "InternalServerError"))))
}

fn always(mock: &AwsMock, operation: &'static str, answer: Script) {
    mock.on(move |request| (request.operation() == operation).then(|| answer(request)));
}

/// Answers a batch with success, and with all of it left undone.
fn unprocessed(request: &Message) -> Move {
    let field =
        if request.operation() == "BatchGetItem" { "UnprocessedKeys" } else { "UnprocessedItems" };
    Move::Answer(reply(200, json!({"Responses": {}, field: request.json()["RequestItems"]})))
}

fn once(mock: &AwsMock, operation: &'static str, answer: Script) {
    let mut answer = Some(answer);
    mock.on(move |request| Some(answer.take_if(|_| request.operation() == operation)?(request)));
}

#[tokio::test]
async fn passing_trouble_ends_in_a_count_of_one() {
    let (_server, mock, mut counter) = start().await;
    let lost = || Move::Rewrite(Box::new(|_| None));
    let in_progress = Move::Answer(error(400, "TransactionInProgressException"));
    let scripts = [
        ("BatchGetItem", vec![throttled(), Move::Answer(error(400, "ThrottlingException"))]),
        ("PutItem", vec![throttled(), throttled()]),
        ("PutItem", vec![Move::Answer(error(400, "TransactionConflictException"))]),
        ("PutItem", vec![Move::Answer(error(500, "InternalServerError"))]),
        ("PutItem", vec![fails_after_acting()]),
        ("PutItem", vec![lost(), lost(), lost()]),
        (
            "TransactWriteItems",
            vec![cancelled("TransactionConflict"), cancelled("TransactionConflict")],
        ),
        (
            "TransactWriteItems",
            vec![cancelled("ThrottlingError"), cancelled("ConditionalCheckFailed")],
        ),
        ("TransactWriteItems", vec![fails_after_acting(), in_progress]),
    ];
    for (subject, (operation, moves)) in (1..).zip(scripts) {
        let scripted = moves.len();
        mock.reset();
        mock.play(operation, moves);
        let key = (operation == "TransactWriteItems").then_some(subject);
        assert_eq!(
            counter.add(Sample(vec![subject], key)).await,
            (Status::Applied, Some(1)),
            "{subject}"
        );
        assert!(mock.reset().iter().filter(|one| one.operation() == operation).count() >= scripted);
        assert_eq!(counter.read(subject).await, Ok(1), "script {subject}");
    }
}

#[tokio::test]
async fn lasting_trouble_is_a_failure_that_spends_no_key() {
    let (_server, mock, mut counter) = start().await;
    let scripts: [(_, Script); 4] = [
        ("BatchGetItem", |_| throttled()),
        ("BatchGetItem", unprocessed),
        ("TransactWriteItems", |_| throttled()),
        ("TransactWriteItems", |_| cancelled("TransactionConflict")),
    ];
    for (subject, (operation, answer)) in (1..).zip(scripts) {
        let event = Sample(vec![subject], Some(subject));
        always(&mock, operation, answer);
        let answer = counter.record(std::slice::from_ref(&event)).await;
        assert!(matches!(answer.touch(0).status, Status::Failed(_)), "script {subject}");
        assert_eq!(answer.touch(0).error.unwrap().kind, ErrorKind::Unavailable);
        mock.reset();
        assert_eq!(counter.add(event).await, (Status::Applied, Some(1)));
    }
}

#[tokio::test]
async fn an_error_under_status_200_is_neither_a_zero_nor_a_write() {
    let (_server, mock, mut counter) = start().await;
    counter.add(unkeyed(&[1])).await;
    for body in [error(200, "InternalFailure"), Message::response(200, "<html>")] {
        mock.play("BatchGetItem", [Move::Answer(body.clone())]);
        assert!(counter.read(1).await.is_err());
        mock.play("PutItem", [Move::Answer(body)]);
        assert!(matches!(counter.add(unkeyed(&[1])).await, (Status::Unknown(_), None)));
        assert_eq!(counter.read(1).await, Ok(1));
    }

    let stray: Script = |_| Move::Answer(reply(200, json!({"status": "ok"})));
    always(&mock, "BatchWriteItem", stray);
    assert!(counter.purge(Some(1)).await.is_err());
    once(&mock, "BatchGetItem", stray);
    assert!(counter.read(1).await.is_err());
}

#[tokio::test]
async fn a_write_that_is_never_answered_is_unknown_once_its_time_is_up() {
    let (server, mock, mut patient) = start().await;
    let mut counter = Counter::start(&DYNAMODB, timed(mock.url(), &server.options(), 5)).await;
    let (release, held) = mpsc::channel();
    mock.play("PutItem", [Move::Rewrite(Box::new(move |reply| held.recv().ok().map(|()| reply)))]);
    let answer = counter.record(&[unkeyed(&[1])]).await;
    release.send(()).unwrap();
    assert!(matches!(answer.touch(0).status, Status::Unknown(_)));
    assert!(answer.touch(0).error.unwrap().message.contains("`timeoutMs`"));
    assert_eq!(patient.read(1).await, Ok(1));
}

/// The sheet names its last four writes, so after three more it still tells, and after four not.
#[tokio::test]
async fn a_lost_reply_is_never_counted_again_whoever_writes_meanwhile() {
    let (server, mock, mut counter) = start().await;
    let mut rival = Counter::start(&DYNAMODB, settings(server.url(), &server.options())).await;
    for (subject, rivals) in [(1, 3), (2, 4)] {
        let (written, is_written) = tokio::sync::oneshot::channel();
        let (release, held) = mpsc::channel::<()>();
        let lose = move |_| written.send(()).ok().and(held.recv().ok()).and(None);
        mock.play("PutItem", [Move::Rewrite(Box::new(lose))]);
        let ((status, value), ()) = tokio::join!(counter.add(unkeyed(&[subject])), async {
            is_written.await.unwrap();
            for _ in 0..rivals {
                rival.add(unkeyed(&[subject])).await;
            }
            drop(release);
        });
        assert_eq!(value, (rivals == 3).then_some(1));
        assert!(matches!(status, Status::Applied | Status::Unknown(_)));
        assert_eq!(counter.read(subject).await, Ok(rivals + 1));
    }
}

#[tokio::test]
async fn unprocessed_items_are_asked_for_again() {
    let (server, mock, mut counter) = start().await;
    counter.record(&[unkeyed(&[1]), unkeyed(&[1])]).await;
    once(&mock, "BatchGetItem", unprocessed);
    assert_eq!(counter.read(1).await, Ok(2));

    always(&mock, "BatchWriteItem", unprocessed);
    assert_eq!(error_of(counter.purge(None).await).kind, ErrorKind::Unavailable);
    mock.reset();
    once(&mock, "BatchWriteItem", unprocessed);
    counter.purge(None).await.unwrap();
    assert_eq!(server.items(), [Value::Null; 0]);
}

#[tokio::test]
async fn an_empty_page_is_not_the_end() {
    let (server, mock, mut counter) = start().await;
    let empty_page: Script = |request| {
        let last =
            json!({"pk": request.json()["ExpressionAttributeValues"][":pk"], "sk": {"S": "!"}});
        Move::Answer(reply(200, json!({"Items": [], "LastEvaluatedKey": last})))
    };
    counter.add(Sample(vec![1], Some(1))).await;
    once(&mock, "Scan", empty_page);
    let page = counter.instance.export_page(0, None, Some(START)).await.unwrap();
    assert!(page.entries.is_empty() && page.cursor.is_some());

    once(&mock, "Query", empty_page);
    counter.purge(Some(1)).await.unwrap();
    assert_eq!(server.items().len(), 1, "only the catalog is left");

    let item = Item { key: "key".into(), value: vec![1], revision: 1, expires_at: None };
    let writes = vec![Write { expect: Condition::Absent, action: Action::Put(item.clone()) }];
    let commit = Commit { partition: "log".into(), writes, before: None };
    mock.play("TransactWriteItems", [cancelled("TransactionConflict"), fails_after_acting()]);
    let verdicts = counter.instance.commit_records(&[commit], None).await.unwrap();
    assert!(matches!(verdicts[..], [Verdict::Committed]), "{verdicts:?}");
    once(&mock, "Query", empty_page);
    let span =
        Span { partition: "log".into(), above: None, below: None, descending: false, limit: 9 };
    let above = counter.instance.scan_records(&span, None).await.unwrap().resume;
    assert!(above.is_some());
    let page = counter.instance.scan_records(&Span { above, ..span }, None).await.unwrap();
    assert_eq!(page.items, [item]);
}
