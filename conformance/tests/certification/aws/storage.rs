// SPDX-License-Identifier: BSD-3-Clause
//! What stays in the stores: no more than is needed, no less, and nothing after a purge.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use velocity_sandbox::contract::{Aggregation, ErrorKind, Scope, Status, SubjectScope};
use velocity_test_stores::{AwsMock, Dynoxide, Message, Minio, Move};

use super::support::{Counter, DYNAMODB, HOUR_MS, S3, Sample, settings, spread, unkeyed};

const COUNTERS: &str = "velocity/counters/";
/// Its hash is easy to find in a key, and in a sheet.
const SUBJECT: u128 = 0x7b;

/// Gives the subject 90 new members an hour, too many in all for its sheet and too few for sketches.
async fn crowd(counter: &mut Counter, hours: i64) {
    for _ in 0..hours {
        counter.now += HOUR_MS;
        let answer = counter.record(&vec![unkeyed(&[SUBJECT]); 90]).await;
        assert!(answer.touches().all(|touch| touch.status == Status::Applied));
    }
}

fn named(item: &Value, start: &str) -> bool {
    item["sk"]["S"].as_str().unwrap().starts_with(start)
}

fn delete_at_ms(item: &Value) -> i64 {
    item["deleteAt"]["N"].as_str().unwrap().parse::<i64>().unwrap() * 1000
}

fn delete(server: &Dynoxide, item: &Value) {
    server.run("DeleteItem", json!({"Key": {"pk": item["pk"], "sk": item["sk"]}}));
}

#[tokio::test]
async fn dynamodb_may_delete_whatever_is_due_and_keeps_no_more_than_a_window() {
    let server = Dynoxide::start();
    let settings = settings(server.url(), &server.options());
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Distinct, 1).await;
    counter.add(Sample(vec![1], Some(1))).await;
    let mut pages = Vec::new();
    for _ in 0..4 {
        crowd(&mut counter, 16).await;
        let items = server.items().into_iter().filter(|item| !named(item, "catalog"));
        let (due, kept): (Vec<_>, Vec<_>) =
            items.partition(|item| delete_at_ms(item) <= counter.now);
        due.iter().for_each(|item| delete(&server, item));
        pages.push(kept.iter().filter(|item| named(item, "page")).count());
        let sheet = kept
            .iter()
            .rfind(|item| named(item, "sheet") && item["pk"]["S"].as_str().unwrap().ends_with("7b"))
            .unwrap();
        assert!(
            kept.iter()
                .filter(|item| named(item, "page"))
                .all(|page| delete_at_ms(page) >= delete_at_ms(sheet))
        );
    }
    assert_eq!(counter.read(SUBJECT).await, Ok(24 * 90));
    assert!(pages[0] > 0 && pages[3] < pages[1] * 3 / 2, "{pages:?}");
    assert_eq!(server.items().iter().filter(|item| !named(item, "page")).count(), 2);
}

#[tokio::test]
async fn a_missing_page_fails_its_subject_alone_until_it_is_purged() {
    let server = Dynoxide::start();
    let settings = settings(server.url(), &server.options());
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Distinct, 2).await;
    crowd(&mut counter, 8).await;
    server.items().iter().filter(|item| named(item, "page")).for_each(|page| delete(&server, page));

    let events = [vec![unkeyed(&[SUBJECT, 1]); 50], vec![unkeyed(&[2, 1])]].concat();
    let answer = counter.record(&events).await;
    assert!(answer.touch(0).error.unwrap().message.contains("missing"));
    assert_eq!(answer.touch(101).status, Status::Applied);
    counter.purge(Some(SUBJECT)).await.unwrap();
    assert_eq!(counter.add(unkeyed(&[SUBJECT])).await, (Status::Applied, Some(1)));
}

#[tokio::test]
async fn an_event_too_wide_for_one_transaction_still_counts_once() {
    let server = Dynoxide::start();
    let settings = settings(server.url(), &server.options());
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Count, 120).await;
    let event = Sample((1..=120).collect(), Some(1));
    for status in [Status::Applied, Status::Duplicate] {
        let answer = counter.record(std::slice::from_ref(&event)).await;
        assert!(
            answer.touches().all(|one| one.status == status && one.readings[0].value == 1.into())
        );
    }
}

#[tokio::test]
async fn events_too_heavy_for_one_transaction_take_several() {
    const SERIES: usize = 2000;
    let server = Dynoxide::start();
    let mock = AwsMock::before(server.port());
    let settings = settings(mock.url(), &server.options());
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Count, SERIES as u128).await;
    for subject in 1..=70 {
        counter.add(unkeyed(&[subject; SERIES])).await;
    }
    mock.reset();
    let sharing_a_subject = Vec::from_iter((1..=70).map(|subject| unkeyed(&[subject, 0])));
    let answer = counter.record(&sharing_a_subject).await;
    assert!(answer.touches().all(|touch| touch.status == Status::Applied), "{:?}", answer.touch(0));
    assert_eq!(answer.touch(139).readings[0].value, 70.into());
    let transactions = mock.seen().into_iter().filter(|one| one.operation().contains("Transact"));
    assert!(transactions.count() > 1, "the sheets were meant to take over 4 MB");
}

/// A counter whose subject has pages, and old versions that could not be deleted.
async fn littered(server: &Minio, mock: &AwsMock) -> Counter {
    let settings = settings(mock.url(), &server.options());
    let mut counter = Counter::with(&S3, settings, Aggregation::Distinct, 1).await;
    crowd(&mut counter, 9).await;
    let keys =
        |versions: Vec<(String, String)>| Vec::from_iter(versions.into_iter().map(|(key, _)| key));
    let tidy = keys(server.versions(COUNTERS));
    assert!(tidy.iter().any(|key| key.contains("/page.")), "{tidy:?}");
    assert_eq!(BTreeSet::from_iter(&tidy).len(), tidy.len(), "each write deletes what it replaces");

    mock.on(|request| {
        (request.method() == "DELETE").then(|| Move::Answer(Message::response(403, "")))
    });
    crowd(&mut counter, 2).await;
    counter.add(unkeyed(&[1])).await;
    mock.reset();
    counter
}

/// Whether a shard has a trace of the subject: its hash as stored, with no `per` after it.
fn mentions_subject(server: &Minio) -> bool {
    server.versions(COUNTERS).iter().any(|(key, version)| {
        let stored = server.request("GET", &format!("/{key}?versionId={version}"), "").body;
        let is_in_sheet = stored.windows(3).any(|bytes| bytes == [0, SUBJECT as u8, 0]);
        key.contains("007b/") || (key.ends_with("/sheet") && is_in_sheet)
    })
}

#[tokio::test]
async fn a_purge_on_s3_removes_every_version() {
    let server = Arc::new(Minio::start());
    let mock = AwsMock::before(server.port());
    let mut counter = littered(&server, &mock).await;
    assert!(mentions_subject(&server));
    // S3 answers the deletion of a missing key with a delete marker. MinIO needs an object for it.
    let store = server.clone();
    mock.on(move |request| {
        let key = request.target().strip_prefix("/velocity")?;
        if request.method() == "DELETE" && !key.contains("versionId") {
            store.request("PUT", key, "");
        }
        None
    });
    counter.purge(Some(SUBJECT)).await.unwrap();
    assert!(!mentions_subject(&server), "{:?}", server.versions(COUNTERS));
    assert_eq!(counter.read(1).await, Ok(1));

    // More versions of one key than one slice lists.
    let sheet = format!("{COUNTERS}acme/shard-000f/sheet");
    for method in ["PUT", "DELETE"].repeat(150) {
        server.request(method, &format!("/{sheet}"), "");
    }
    assert_eq!(server.versions(&sheet).len(), 300);
    counter.purge(None).await.unwrap();
    assert_eq!(server.versions(COUNTERS), []);
}

#[tokio::test]
async fn a_sweep_on_s3_frees_old_versions_and_then_what_has_expired() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let mut counter = littered(&server, &mock).await;
    counter.sweep().await;
    assert_eq!(server.versions(&format!("{COUNTERS}acme/shard")).len(), 1);
    assert_eq!(counter.read(SUBJECT).await, Ok(11 * 90));
    mock.reset();
    counter.sweep().await;
    assert!(mock.seen().is_empty(), "the next pass is an hour away");

    counter.now += 72 * HOUR_MS;
    counter.sweep().await;
    assert!(!mentions_subject(&server), "{:?}", server.versions(COUNTERS));
}

#[tokio::test]
async fn a_full_shard_fails_writes_and_is_still_read_until_expiry_makes_room() {
    const SERIES: usize = 200;
    let server = Minio::without_versioning();
    let settings = settings(server.url(), &server.options()).option("shards", "1");
    let mut counter = Counter::with(&S3, settings, Aggregation::Count, SERIES as u128).await;
    let mut refusal = None;
    for first in (0..1000).step_by(100) {
        let events =
            Vec::from_iter((first..first + 100).map(|subject| unkeyed(&[subject; SERIES])));
        let answer = counter.record(&[events, vec![unkeyed(&[0])]].concat()).await;
        assert_eq!(answer.touch(100 * SERIES).status, Status::Applied, "what fits is counted");
        refusal = answer.touch(99 * SERIES).error.cloned().map(|error| (first + 99, error));
        if refusal.is_some() {
            break;
        }
    }
    let (refused, error) = refusal.expect("a thousand such subjects take over 4 MiB");
    assert!(error.kind == ErrorKind::Full && error.message.contains("`shards`"), "{error:?}");
    assert_eq!([counter.read(1).await, counter.read(refused).await], [Ok(1), Ok(0)]);

    // If each refusal cost a copy of the shard, the sandbox would end this call.
    let flood = Vec::from_iter((1000..11_000).map(|subject| unkeyed(&[subject])));
    let answer = counter.record(&[flood, vec![unkeyed(&[1])]].concat()).await;
    assert_eq!(answer.touch(9_999).error.unwrap().kind, ErrorKind::Full);
    assert_eq!(answer.touch(10_000).status, Status::Applied);
    counter.now += 25 * HOUR_MS;
    assert_eq!(counter.add(unkeyed(&[refused])).await, (Status::Applied, Some(1)));
    let sheet = server.request("GET", &format!("/{COUNTERS}acme/shard-0000/sheet"), "");
    assert!((1..200).contains(&sheet.body.len()));
}

/// Purges one of two series while nothing can be deleted, and again once it can.
async fn purge_a_series_despite_refusals(
    counter: &mut Counter,
    mock: &AwsMock,
    deletion: &'static str,
) {
    for _ in 0..9 {
        counter.now += HOUR_MS;
        counter.record(&vec![unkeyed(&[SUBJECT, 1]); 90]).await;
    }
    let series = Some(vec![spread(0).into()]);
    let scope = Scope::Subject(SubjectScope { subject: SUBJECT.into(), series });
    mock.on(move |one| {
        (one.operation() == deletion).then(|| Move::Answer(Message::response(403, "")))
    });
    assert!(counter.purge_scope(&scope).await.is_err());
    mock.reset();
    assert!(counter.purge_scope(&scope).await.unwrap() > 0);
    assert_eq!(counter.purge_scope(&scope).await.unwrap(), 0);
}

/// Servers activate their plans throughout a purge, which must still be able to find nothing left.
async fn purge_the_namespace_while_it_is_served(counter: &mut Counter) {
    assert!(counter.purge_scope(&Scope::Namespace).await.unwrap() > 0);
    counter.instance.activate(0, Some(counter.now)).await.unwrap();
    assert_eq!(counter.purge_scope(&Scope::Namespace).await.unwrap(), 0);
}

#[tokio::test]
async fn a_purge_on_dynamodb_finds_nothing_only_once_nothing_is_left() {
    let server = Dynoxide::start();
    let mock = AwsMock::before(server.port());
    let settings = settings(mock.url(), &server.options());
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Distinct, 2).await;
    purge_a_series_despite_refusals(&mut counter, &mock, "BatchWriteItem").await;
    let pages = server.items().into_iter().filter(|item| named(item, "page"));
    let owners =
        BTreeSet::from_iter(pages.map(|page| page["pk"]["S"].as_str().unwrap().to_owned()));
    assert_eq!(Vec::from_iter(owners), [format!("c/acme/{:032x}", 1)]);
    purge_the_namespace_while_it_is_served(&mut counter).await;
}

#[tokio::test]
async fn a_purge_on_s3_finds_nothing_only_once_nothing_is_left() {
    let server = Minio::without_versioning();
    let mock = AwsMock::before(server.port());
    let settings = settings(mock.url(), &server.options());
    let mut counter = Counter::with(&S3, settings, Aggregation::Distinct, 2).await;
    purge_a_series_despite_refusals(&mut counter, &mock, "DELETE").await;
    assert!(!mentions_subject(&server));
    purge_the_namespace_while_it_is_served(&mut counter).await;
}
