// SPDX-License-Identifier: BSD-3-Clause
//! Replies from a real guest are checked before a caller sees them.

use velocity_sandbox::contract::records::Lookup;
use velocity_sandbox::contract::{
    Aggregation, Batch, Change, Event, Payload, Plan, Series, Status, Touch, Window,
};
use velocity_sandbox::{Fault, Instance, InvalidCall, InvalidReply, Limit};

use crate::puppet::{settings, try_open};

const PLAN: u32 = 3;

async fn answering(answer: &str) -> Instance {
    let mut instance =
        try_open(settings().option("answer", answer).option("password", "hush")).await.unwrap();
    let series = Series {
        id: 1.into(),
        aggregation: Aggregation::Count,
        windows: vec![Window::Sliding(1)],
        exact_limit: 0,
    };
    let plan = Plan { namespace: "acme".into(), fingerprint: 0.into(), series: vec![series] };
    instance.prepare(PLAN, &plan).await.unwrap();
    instance
}

fn two_touches(change: Change) -> Batch {
    Batch {
        events: vec![Event { plan: PLAN, touches: 1, claim: None }; 2],
        touches: vec![Touch { series: 0, subject: 9.into(), per: None, change }; 2],
        now: None,
    }
}

#[tokio::test]
async fn right_replies_come_through() {
    let mut instance = answering("rightly").await;
    assert_eq!(instance.capabilities().await.unwrap().get("puppetry"), Some(7));
    assert_eq!(instance.sweep(Some(1)).await, Ok(true));
    instance.activate(PLAN, None).await.unwrap();

    let answer = instance.apply(&two_touches(Change::Count)).await.unwrap();
    let values = answer.touches().map(|touch| (touch.status, i128::from(touch.readings[0].value)));
    assert!(values.eq([(Status::Applied, 1); 2]));

    let page = instance.export_page(PLAN, Some(b"next"), None).await.unwrap();
    assert_eq!(page.cursor.as_deref(), Some(b"next".as_slice()));
    instance.seed(PLAN, &page.entries, None).await.unwrap();
    let marks = instance.marks(PLAN, None).await.unwrap();
    instance.backdate(PLAN, &marks, None).await.unwrap();
}

#[tokio::test]
async fn too_few_too_many_or_enormous_results_end_the_instance() {
    let miscount = |items, found| InvalidReply::Count { items, expected: 2, found }.into();
    for (answer, fault) in [
        ("too-few", miscount("outcomes", 1)),
        ("too-many", miscount("readings", 3)),
        ("enormous", Fault::Limit(Limit::ReplySize)),
    ] {
        let mut instance = answering(answer).await;
        assert_eq!(instance.apply(&two_touches(Change::Count)).await, Err(fault));
        assert!(instance.is_spent());
    }
}

#[tokio::test]
async fn every_other_reply_is_checked_too() {
    let faults = [
        answering("rightly").await.read(&two_touches(Change::None)).await.unwrap_err(),
        answering("too-many").await.capabilities().await.unwrap_err(),
        answering("too-many").await.export_page(PLAN, None, None).await.unwrap_err(),
        answering("too-few").await.marks(PLAN, None).await.unwrap_err(),
    ];
    let breaches = [
        InvalidReply::Status(Status::Applied),
        InvalidReply::Repeated("capability"),
        InvalidReply::Index { item: "series", index: 1 },
        InvalidReply::Count { items: "marks", expected: 1, found: 0 },
    ];
    assert_eq!(faults, breaches.map(Fault::from));
}

#[tokio::test]
async fn records_and_payloads_are_checked_too() {
    let lookups = [Lookup { partition: "p".into(), keys: vec!["k".into()] }];
    let payload = Payload { name: "n".into(), token: "t".into() };
    let mut right = answering("rightly").await;
    assert_eq!(right.get_records(&lookups, None).await.unwrap().len(), 1);
    assert_eq!(right.read_payload(&payload, 0, 3).await, Ok(Some(vec![0; 3])));

    let faults = [
        answering("too-few").await.get_records(&lookups, None).await.unwrap_err(),
        answering("too-few").await.read_payload(&payload, 0, 3).await.unwrap_err(),
    ];
    assert!(faults.iter().all(Fault::leaves_outcome_unknown), "{faults:?}");
}

#[tokio::test]
async fn a_touchs_error_loses_its_secrets() {
    let answer = answering("leak").await.apply(&two_touches(Change::Count)).await.unwrap();
    let message = &answer.touch(1).error.unwrap().message;
    assert!(message.contains("[redacted]") && !message.contains("hush"), "{message}");
}

#[tokio::test]
async fn the_hosts_own_mistake_does_not_cost_the_instance() {
    let mut instance = answering("rightly").await;
    let batch = two_touches(Change::Count);
    assert_eq!(instance.read(&batch).await, Err(InvalidCall::WriteInRead.into()));
    assert!(instance.prepared().eq([PLAN]));
    instance.release(PLAN).await.unwrap();
    assert!(!instance.is_prepared(PLAN));
    assert_eq!(instance.apply(&batch).await, Err(InvalidCall::UnpreparedPlan(PLAN).into()));
    assert!(!instance.is_spent());
}
