// SPDX-License-Identifier: BSD-3-Clause
//! Which features an event counts for, and which it gets back.

use super::*;
use crate::{FailureCode, Limits};

fn decline() -> Event<'static> {
    let event = card().with("ip", "a").with("merchant", "m").with("outcome", "declined");
    Event { value: Some(250.into()), ..event }
}

#[tokio::test]
async fn an_event_fans_out_and_what_it_lacks_is_skipped_with_current_values() {
    let engine = Fixture::start().await;
    assert_eq!(
        summary(&engine.record(decline()).await),
        [
            "count applied 1 1",
            "spend applied 250",
            "ips applied 1",
            "by-ip applied 1",
            "declines applied 1"
        ]
    );
    assert_eq!(
        summary(&engine.record(card().with("ip", "")).await),
        [
            "count applied 2 2",
            "spend (there is no value to add) 250",
            "ips (dimension 'ip' is absent) 1",
            "declines (dimension 'merchant' is absent)",
        ]
    );
    for (merchant, expected) in [("m", 1), ("other", 0)] {
        let answer = engine.record(card().with("merchant", merchant).with("outcome", "ok")).await;
        assert_eq!(
            summary(&answer)[3],
            format!("declines (dimension 'outcome' does not match 'where') {expected}")
        );
    }
    let answer = engine.record(Event::new("device:1")).await;
    assert_eq!((summary(&answer).len(), answer.failure()), (0, None));
}

#[tokio::test]
async fn a_from_feature_is_one_value_however_it_is_reached() {
    let engine = Fixture::start().await;
    engine.record(card().with("ip", "2001:db8::1")).await;
    assert_eq!(
        summary(&engine.record(Event::new("device:7").with("ip", "2001:db8::1")).await),
        ["by-ip applied 2"]
    );

    let direct = Event::new("ip:2001:db8::1");
    assert_eq!(
        summary(&engine.record(direct.clone()).await),
        ["by-ip (dimension 'ip' is absent) 2"]
    );
    assert_eq!(summary(&engine.query(direct.clone()).await), ["by-ip read 2"]);
    assert_eq!(summary(&engine.query(direct.with("ip", "other")).await), ["by-ip read 0"]);
}

#[tokio::test]
async fn features_and_windows_narrow_the_answer_and_only_narrows_the_write() {
    let engine = Fixture::start().await;
    let narrow =
        Event { features: names(&["count", "new"]), windows: names(&["PT60S"]), ..decline() };
    let answer = engine.record(narrow).await;
    assert_eq!(summary(&answer), ["count applied 1"]);
    assert_eq!(answer.unknown_features(), ["new"]);

    let answer = engine.record(Event { only: names(&["declines"]), ..decline() }).await;
    assert_eq!(summary(&answer)[0], "count ('only' does not name this feature) 1 1");
    assert_eq!(summary(&answer)[4], "declines applied 2");

    let answer = engine.query(Event { features: names(&["by-ip"]), ..card() }).await;
    assert_eq!(summary(&answer), ["by-ip (dimension 'ip' is absent)"]);
}

#[tokio::test]
async fn a_rejected_event_writes_nothing() {
    let limits = Limits {
        max_features_per_event: 4,
        max_dimensions: 3,
        max_text_bytes: 8,
        max_batch_events: 1,
    };
    let engine =
        Fixture::with(NamespaceSettings { limits, ..Default::default() }, PoolSettings::default())
            .await;
    for (event, field) in [
        (Event::new("card"), "subject"),
        (Event::new(":1"), "subject"),
        (Event::new("card:"), "subject"),
        (Event::new("card:1234"), "subject"),
        (decline(), "subject"),
        (decline().with("fourth", "x"), "dimensions"),
        (card().with("a", "123456789"), "dimensions.a"),
        (card().with("a", "").with("a", "2"), "dimensions.a"),
        (Event { idempotency_key: Some("".into()), ..card() }, "idempotencyKey"),
        (Event { windows: names(&["1m", "2m"]), ..card() }, "windows"),
        (Event { windows: names(&["soon"]), ..card() }, "windows"),
        (Event { backend: Some("two".into()), ..card() }, "backend"),
    ] {
        assert_eq!(engine.try_to(Mode::Record, event).await.unwrap_err().field(), field);
    }
    assert!(engine.acme().answer_batch(Mode::Record, &[card(), card()], patient()).await.is_err());
    let unknown = engine.try_to(Mode::Query, Event { features: names(&["new"]), ..card() }).await;
    assert_eq!(unknown.unwrap_err(), Rejection::unknown_feature("features", "new"));

    let at_the_limits = card().with("a", "12345678").with("b", "2").with("c", "3");
    let answer = engine.record(Event { backend: Some("one".into()), ..at_the_limits }).await;
    assert_eq!(answer.value("count", "1h"), Some(1));
}

#[tokio::test]
async fn a_repeat_counts_what_was_missed_and_a_conflict_lists_what_it_counted() {
    let engine = Fixture::start().await;
    let keyed = |event| Event { idempotency_key: Some("k".into()), ..event };
    engine.record(keyed(Event { only: names(&["count"]), ..decline() })).await;

    // Backend `two` got no claim, since nothing changed there, so it alone takes this one.
    let conflicting = Event { value: Some(1.into()), features: names(&["count"]), ..decline() };
    let answer = engine.record(keyed(conflicting)).await;
    assert_eq!(answer.failure().unwrap().code, FailureCode::IdempotencyConflict);
    assert_eq!(summary(&answer)[0], "count failed IdempotencyConflict");
    assert_eq!(summary(&answer)[3], "by-ip applied 1");

    let answer =
        engine.record(keyed(Event { only: names(&["count", "spend"]), ..decline() })).await;
    assert_eq!(summary(&answer)[..2], ["count duplicate 1 1", "spend applied 250"]);
    let other_subject = engine.record(keyed(Event::new("card:2"))).await;
    assert_eq!(summary(&other_subject)[0], "count applied 1 1");
}
