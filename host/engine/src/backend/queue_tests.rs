// SPDX-License-Identifier: BSD-3-Clause
//! The queue, with the test as its worker and time paused.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::SetOnce;
use tokio::time::{Instant, advance};
use velocity_sandbox::contract::{self, Change, Touch};

use super::gathering::PATIENCE;
use super::job::{Delivery, Job, Parcel, Plan};
use super::queue::{LIVE_CALLS_PER_CHORE, Queue, Turn};
use crate::failure::FailureCode;
use crate::settings::PoolSettings;

const SECOND: Duration = Duration::from_secs(1);

fn queue() -> Queue {
    queue_for(1)
}

fn queue_for(instances: usize) -> Queue {
    let bounds = PoolSettings {
        max_call_touches: 10,
        max_waiting_requests: 20,
        max_waiting_touches: 50,
        instances: None,
    };
    Queue::new("test", bounds, instances, 3)
}

/// A job, which is known afterwards by its label.
#[derive(Clone, Copy)]
struct Order {
    label: u32,
    tenant: usize,
    touches: usize,
    writes: bool,
    limit: Duration,
}

fn write(label: u32) -> Order {
    Order { label, tenant: 0, touches: 1, writes: true, limit: SECOND }
}

impl Order {
    fn send(self, queue: &Queue) -> impl Future<Output = Delivery> {
        let contract =
            contract::Plan { namespace: "acme".into(), fingerprint: 0.into(), series: Vec::new() };
        let plan = Plan { id: self.label, contract, max_call_touches: 10, offered: SetOnce::new() };
        let touch = Touch { series: 0, subject: 0.into(), per: None, change: Change::None };
        let parcel = Parcel {
            touches: vec![touch; self.touches].into(),
            writes: self.writes,
            ..Parcel::new(0)
        };
        queue.send(self.tenant, Arc::new(plan), parcel, Instant::now() + self.limit)
    }

    /// Queues it for a caller who hangs up at once.
    fn leave(self, queue: &Queue) {
        drop(self.send(queue));
    }
}

async fn next_call(queue: &Queue) -> Vec<Job> {
    let mut call = Vec::new();
    queue.next_turn(&mut call).await;
    call
}

async fn next_labels(queue: &Queue) -> Vec<u32> {
    next_call(queue).await.iter().map(|job| job.plan.id).collect()
}

fn failed(delivery: Delivery) -> Option<FailureCode> {
    if let Delivery::Failed(failure) = delivery { Some(failure.code) } else { None }
}

#[tokio::test(start_paused = true)]
async fn a_lone_job_leaves_at_once_and_waiting_ones_go_together() {
    let (queue, start) = (queue(), Instant::now());
    write(0).leave(&queue);
    assert_eq!(next_labels(&queue).await, [0]);
    (1..=12).for_each(|label| write(label).leave(&queue));
    assert_eq!(next_labels(&queue).await, Vec::from_iter(1..=10));
    assert_eq!(next_labels(&queue).await, [11, 12]);
    assert_eq!(start.elapsed(), Duration::ZERO);
}

#[tokio::test(start_paused = true)]
async fn a_write_does_not_wait_for_a_stalled_call_while_an_instance_is_free() {
    let (queue, start) = (queue_for(2), Instant::now());
    let stalled = queue.writing(40, tokio::time::sleep(SECOND));
    let held = async {
        write(7).leave(&queue);
        (next_labels(&queue).await, start.elapsed())
    };
    let ((), (labels, waited)) = tokio::join!(biased; stalled, held);
    assert_eq!((labels, waited), (vec![7], PATIENCE));
}

#[tokio::test(start_paused = true)]
async fn a_flood_does_not_delay_a_quiet_namespace() {
    let queue = queue();
    (0..20).for_each(|label| write(label).leave(&queue));
    Order { tenant: 1, ..write(100) }.leave(&queue);
    assert_eq!(next_labels(&queue).await[..3], [0, 100, 1]);
}

#[tokio::test(start_paused = true)]
async fn large_and_small_jobs_take_turns() {
    let queue = queue();
    (0..3).for_each(|label| Order { touches: 12, ..write(label) }.leave(&queue));
    (100..115).for_each(|label| Order { tenant: 1, ..write(label) }.leave(&queue));
    assert_eq!(next_labels(&queue).await, [0]);
    assert_eq!(next_labels(&queue).await, Vec::from_iter(100..110));
    assert_eq!(next_labels(&queue).await, [1]);
    assert_eq!(next_labels(&queue).await, Vec::from_iter(110..115));
}

#[tokio::test(start_paused = true)]
async fn a_slow_backend_admits_only_what_it_can_answer_in_time() {
    const CALL: Duration = Duration::from_millis(250);
    let queue = queue();
    let is_refused = |order: Order| {
        order.send(&queue).now_or_never().and_then(failed) == Some(FailureCode::Overloaded)
    };
    let large = Order { touches: 5, ..write(0) };
    for round in 0..10 {
        let admitted = (0..20).filter(|_| !is_refused(large)).count();
        assert!(!is_refused(Order { tenant: 1, touches: 0, ..write(1) }));
        let call = next_call(&queue).await;
        advance(CALL).await;
        queue.pace.note_call(CALL);
        // By then, what was admitted before the pace was known has gone.
        if round >= 6 {
            assert_eq!((admitted, call.len()), (2, 3), "round {round}");
            assert!(call.iter().all(|job| job.deadline > Instant::now()), "round {round}");
        }
    }
    (0..20).for_each(|_| large.leave(&queue));
    assert!(!is_refused(Order { limit: 60 * SECOND, ..large }), "a patient caller may wait");
}

#[tokio::test(start_paused = true)]
async fn overflow_is_refused_at_once_and_only_for_its_namespace() {
    for (jobs, touches) in [(20, 1), (5, 10)] {
        let queue = queue();
        for label in 0..jobs {
            assert!(Order { touches, ..write(label) }.send(&queue).now_or_never().is_none());
        }
        let refused = write(99).send(&queue).now_or_never();
        assert_eq!(refused.and_then(failed), Some(FailureCode::Overloaded));
        assert!(Order { tenant: 1, ..write(100) }.send(&queue).now_or_never().is_none());
        next_call(&queue).await;
        assert!(write(101).send(&queue).now_or_never().is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_job_that_expires_while_queued_fails_on_time_and_is_never_sent() {
    let (queue, start) = (queue(), Instant::now());
    let limit = Duration::from_millis(30);
    write(0).leave(&queue);
    let awaited = Order { limit, ..write(1) }.send(&queue);
    let unwatched = Order { limit, ..write(2) }.send(&queue);
    write(3).leave(&queue);

    assert_eq!(failed(awaited.await), Some(FailureCode::DeadlineExceeded));
    assert_eq!(start.elapsed(), limit);
    assert_eq!(next_labels(&queue).await, [0, 3]);
    assert_eq!(failed(unwatched.await), Some(FailureCode::DeadlineExceeded));
}

#[tokio::test(start_paused = true)]
async fn a_job_that_expires_in_its_call_is_unknown_and_spares_the_others() {
    let (queue, start) = (queue(), Instant::now());
    let hasty = Order { limit: SECOND / 10, ..write(0) }.send(&queue);
    let patient = write(1).send(&queue);
    let call = next_call(&queue).await;

    let Delivery::Unknown(failure) = hasty.await else { panic!("it may have been written") };
    assert_eq!((failure.code, start.elapsed()), (FailureCode::DeadlineExceeded, SECOND / 10));
    advance(SECOND / 2).await;
    call.into_iter().for_each(|job| job.finish(Delivery::Failed(failure.clone())));
    assert!(matches!(patient.now_or_never(), Some(Delivery::Failed(_))));
}

#[tokio::test(start_paused = true)]
async fn reads_and_writes_alternate() {
    let queue = queue();
    for label in 0..2 {
        Order { touches: 10, ..write(label) }.leave(&queue);
        Order { touches: 10, writes: false, ..write(100 + label) }.leave(&queue);
    }
    for expected in [0, 100, 1, 101] {
        let mut call = Vec::new();
        let is_write = matches!(queue.next_turn(&mut call).await, Turn::Apply);
        assert_eq!((call[0].plan.id, is_write), (expected, expected < 100));
    }
}

#[tokio::test(start_paused = true)]
async fn chores_yield_to_live_traffic_but_do_not_starve() {
    let queue = queue();
    assert!(queue.run(|session| Box::pin(session.instance.sweep(None))).now_or_never().is_none());
    for label in 0..LIVE_CALLS_PER_CHORE {
        write(label).leave(&queue);
        assert_eq!(next_labels(&queue).await, [label]);
    }
    write(99).leave(&queue);
    assert!(matches!(queue.next_turn(&mut Vec::new()).await, Turn::Chore(_)));
    assert_eq!(next_labels(&queue).await, [99]);
}
