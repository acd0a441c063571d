//! The `postgres` backend.

use std::sync::Arc;

use velocity_sandbox::Settings;
use velocity_sandbox::contract::records::*;
use velocity_test_stores::Postgres;

use crate::support::built_in;

#[tokio::test]
async fn records_and_payloads_survive_a_crash() {
    let mut server = Postgres::with_config("synchronous_commit = off\nwal_writer_delay = 10s");
    let settings = Arc::new(Settings::builder("postgres").url(server.url()).build().unwrap());
    let mut instance = built_in("postgres").open(&settings).await.unwrap();
    let upload = instance.begin_upload("a/b", (1 << 20) + 3).await.unwrap();
    let first = instance.write_chunk(&upload, 0, &vec![7; 1 << 20]).await.unwrap();
    let second = instance.write_chunk(&upload, 1, &[1, 2, 3]).await.unwrap();
    let payload = instance.finish_upload(&upload, &[first, second]).await.unwrap();
    let item = Item { key: "k".into(), value: vec![0, 1], revision: u64::MAX, expires_at: None };
    let writes = vec![Write { expect: Condition::Absent, action: Action::Put(item.clone()) }];
    let commit = Commit { partition: "p".into(), writes, before: None };
    let late = Commit { partition: "q".into(), before: Some(1), ..commit.clone() };
    let verdicts = instance.commit_records(&[commit.clone(), commit, late], None).await.unwrap();
    assert_eq!(verdicts, [Verdict::Committed, Verdict::Conflict, Verdict::Late]);

    let _server = tokio::task::spawn_blocking(move || {
        server.restart();
        server
    })
    .await
    .unwrap();
    let lookup = Lookup { partition: "p".into(), keys: vec!["j".into(), "k".into()] };
    let found = instance.get_records(&[lookup], None).await.unwrap();
    let span = Span { partition: "p".into(), above: None, below: None, descending: true, limit: 5 };
    assert_eq!(instance.scan_records(&span, None).await.unwrap().items, found[0].items);
    assert_eq!(found[0].items, [item]);
    let bytes = instance.read_payload(&payload, (1 << 20) - 1, 3).await.unwrap();
    assert_eq!(bytes.unwrap(), [7, 1, 2]);
    assert!(!instance.delete_payload("a/b").await.unwrap());
    assert_eq!(instance.read_payload(&payload, 0, 1).await.unwrap(), None);
    assert!(!instance.sweep(None).await.unwrap());
}
