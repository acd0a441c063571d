// SPDX-License-Identifier: BSD-3-Clause
//! The requests that events take. The costs on the backends' pages follow from these counts.

use std::sync::{Arc, Mutex};

use serde_json::Value;
use velocity_sandbox::contract::Aggregation;
use velocity_test_stores::{AwsMock, Dynoxide, Message, Minio, Move};

use super::support::{Counter, DYNAMODB, S3, Sample, settings, spread, unkeyed};

/// Has the emulator say what each request consumes, and adds up the read and the write units.
fn meter(mock: &AwsMock, server: Dynoxide) -> Arc<Mutex<[f64; 2]>> {
    let units = Arc::new(Mutex::new([0.0; 2]));
    let metered = units.clone();
    mock.on(move |request| {
        let (operation, mut input) = (request.operation(), request.json());
        if !operation.contains("Item") {
            return None;
        }
        input["ReturnConsumedCapacity"] = "TOTAL".into();
        let reply = server.run(operation, input);
        let consumed: &Value =
            reply["ConsumedCapacity"].get(0).unwrap_or(&reply["ConsumedCapacity"]);
        let is_write = !operation.contains("Get");
        metered.lock().unwrap()[usize::from(is_write)] +=
            consumed["CapacityUnits"].as_f64().unwrap();
        Some(Move::Answer(Message::response(200, reply.to_string())))
    });
    units
}

#[tokio::test]
async fn dynamodb_merges_a_subjects_events_into_one_write() {
    let server = Dynoxide::start();
    let (mock, options) = (AwsMock::before(server.port()), server.options());
    let units = meter(&mock, server);
    let mut counter = Counter::start(&DYNAMODB, settings(mock.url(), &options)).await;
    assert_eq!(counter.instance.capabilities().await.unwrap().instances(), 1);
    let hundred = |event: fn(u128) -> Sample| Vec::from_iter((1..=100).map(event));
    counter.record(&hundred(|number| unkeyed(&[number, number]))).await;

    let mut counted = Vec::new();
    for events in [
        vec![unkeyed(&[1, 1])],
        vec![Sample(vec![1, 1], Some(0))],
        vec![Sample(vec![1, 2], Some(101))],
        hundred(|number| unkeyed(&[number, number])),
        hundred(|_| unkeyed(&[1, 1])),
        hundred(|number| Sample(vec![1, 1], Some(number))),
    ] {
        let before = mock.seen().len();
        *units.lock().unwrap() = [0.0; 2];
        counter.record(&events).await;
        counted.push((mock.seen().len() - before, *units.lock().unwrap()));
    }
    let expected = [
        (2, [2.0, 1.0]),
        (2, [3.0, 4.0]),
        (2, [4.0, 6.0]),
        (102, [101.0, 100.0]),
        (2, [2.0, 1.0]),
        (4, [102.0, 204.0]),
    ];
    assert_eq!(counted, expected, "(requests, [read units, write units])");
}

#[tokio::test]
async fn dynamodb_writes_a_busy_distinct_count_in_a_few_units() {
    let server = Dynoxide::start();
    let (mock, options) = (AwsMock::before(server.port()), server.options());
    let units = meter(&mock, server);
    let settings = settings(mock.url(), &options);
    let mut counter = Counter::with(&DYNAMODB, settings, Aggregation::Distinct, 1).await;
    let mut write_units = Vec::new();
    for more in [10, 70, 900, 9000] {
        for events in vec![unkeyed(&[1]); more].chunks(1000) {
            counter.record(events).await;
        }
        *units.lock().unwrap() = [0.0; 2];
        for _ in 0..10 {
            counter.add(unkeyed(&[1])).await;
        }
        write_units.push(units.lock().unwrap()[1] / 10.0);
    }
    assert_eq!(write_units, [1.4, 5.8, 7.6, 13.0]);
}

#[tokio::test]
async fn s3_takes_one_read_and_one_write_for_each_shard_of_a_batch() {
    let server = Minio::start();
    let mock = AwsMock::before(server.port());
    let crowd = Vec::from_iter((0..1000).map(|number| unkeyed(&[spread(number); 2])));
    for (shards, events, touched) in [("16", &crowd[..1], 1), ("16", &crowd, 16), ("1", &crowd, 1)]
    {
        let settings = settings(mock.url(), &server.options()).option("shards", shards);
        let mut counter = Counter::start(&S3, settings.option("prefix", shards)).await;
        counter.record(events).await;
        mock.reset();
        counter.record(events).await;
        let seen = mock.reset();
        let count = |method| seen.iter().filter(|request| request.method() == method).count();
        assert_eq!(["GET", "PUT", "DELETE"].map(count), [touched + 1, touched, touched]);
        assert_eq!(seen.len(), 3 * touched + 1);
        // MinIO takes chunks, but S3 does not.
        assert!(seen.iter().all(|request| request.header("transfer-encoding").is_empty()));
        let bytes: usize = seen.iter().map(|request| request.body.len()).sum();
        assert!(bytes < 50 + 150 * events.len(), "{bytes} bytes for {} subjects", events.len());
    }
}
