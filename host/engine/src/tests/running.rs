// SPDX-License-Identifier: BSD-3-Clause
//! Batches, reloads and plans.

use futures_util::future::join_all;
use jiff::Timestamp;

use super::*;

#[tokio::test]
async fn a_batch_keeps_its_order_across_calls_and_backends() {
    let pool = PoolSettings { max_call_touches: 7, ..Default::default() };
    let engine = Fixture::with(NamespaceSettings::default(), pool).await;
    let mut events = vec![card().with("ip", "a"); 50];
    events.insert(20, Event::new("no colon"));

    let answers = engine.acme().answer_batch(Mode::Record, &events, patient()).await.unwrap();
    assert!(answers[20].is_err());
    for feature in ["count", "by-ip"] {
        let counts = answers.iter().flatten().map(|answer| answer.value(feature, "1h").unwrap());
        assert_eq!(Vec::from_iter(counts), Vec::from_iter(1..=50));
    }
}

#[tokio::test]
async fn reloads_fail_no_request_and_keep_the_counts() {
    let engine = Fixture::start().await;
    let first = engine.acme().features();
    let reloads = async {
        for hours in 2..80 {
            let yaml = FEATURES.replace("[1m, 1h]", &format!("[1h, {hours}h]"));
            let features =
                FeatureSet::parse(&Source::new("test", yaml), &engine.0.backends()).unwrap();
            engine.acme().replace_features(features).await.unwrap();
            assert_eq!(engine.acme().features_at(first.version()).is_some(), hours < 65);
        }
    };
    let traffic = async {
        let mut counts = Vec::new();
        for _ in 0..100 {
            for answer in join_all([engine.record(card()), engine.record(card())]).await {
                counts.push(answer.value("count", "1h").unwrap());
            }
        }
        counts
    };
    let ((), counts) = tokio::join!(reloads, traffic);
    assert_eq!(counts, Vec::from_iter(1..=200));
    assert_eq!(engine.query(card()).await.value("count", "79h"), Some(200));
}

#[tokio::test]
async fn a_feature_that_was_removed_comes_back_partial() {
    let engine = Fixture::start().await;
    let yaml =
        "features: [{name: brief, subject: card, aggregation: count, windows: [1s], backend: one}]";
    let brief = FeatureSet::parse(&Source::new("test", yaml), &engine.0.backends()).unwrap();
    let is_partial = async || {
        let answer = engine.query(card()).await;
        let mut windows = answer.features().next().unwrap().outcome.values().unwrap().windows();
        windows.next().unwrap().partial
    };
    engine.acme().replace_features(brief.clone()).await.unwrap();
    while is_partial().await {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }

    engine.acme().replace_features(FeatureSet::default()).await.unwrap();
    let removed = Timestamp::now();
    engine.acme().replace_features(brief).await.unwrap();
    let is_partial = is_partial().await;
    assert!(is_partial || Timestamp::now().as_millisecond() - removed.as_millisecond() >= 1_000);
}

#[tokio::test]
async fn plans_are_renewed_once_they_are_a_day_old() {
    let engine = Fixture::start().await;
    engine.record(card()).await;
    let compiled_at = || engine.acme().definitions.load().compiled_at;
    let start = compiled_at();
    let after_hours =
        |hours: i64| Timestamp::from_second(start.as_second() + hours * 3_600).unwrap();

    engine.acme().renew_plans(after_hours(23));
    assert_eq!(compiled_at(), start);
    engine.acme().renew_plans(after_hours(25));
    assert_eq!(compiled_at(), after_hours(25));
    assert_eq!(engine.record(card()).await.value("count", "1h"), Some(2));
}

#[tokio::test]
async fn a_namespace_needs_a_name_that_backends_accept() {
    for name in ["", "Acme", "a:b", &"a".repeat(65)] {
        let builder = Engine::builder(Secret::new(&"s".repeat(32)).unwrap());
        let started = builder
            .namespace(name, FeatureSet::default(), NamespaceSettings::default())
            .start()
            .await;
        assert_eq!(started.err(), Some(crate::StartError::NamespaceName(name.into())));
    }
}
