// SPDX-License-Identifier: BSD-3-Clause
//! A hot subject is what an attack looks like, so its events may not get dearer.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::prelude::*;

/// Bytes are compared from here, since exact sets may grow until their threshold.
const WARM_EVENTS: u64 = 10_000;
const HOT_EVENTS: u64 = 25_000;
/// Time is compared from here, since it takes a wide range to show through noise.
const EARLY_EVENTS: u64 = 500;

const SAMPLES: u64 = 11;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("cost", &[Need::Counters])
        .for_each_window_type()
        .add("an event of a hot subject costs about what earlier ones did", hot_subject);
}

/// The least of several events, since noise and occasional upkeep only ever add.
struct Cost {
    bytes: u64,
    time: Duration,
}

fn event(trial: &Trial<'_>, alice: &Cells, number: u64) -> Event {
    // Members keep coming where the backend has promised to stop keeping them all.
    let is_bounded = trial.scale.exact_members() <= WARM_EVENTS;
    alice.event(if is_bounded { number } else { number % WARM_EVENTS })
}

/// Records the events, then measures a few more.
async fn cost_after(trial: &mut Trial<'_>, alice: &Cells, numbers: Range<u64>) -> Verdict<Cost> {
    // A sliding window's cost may grow with its milliseconds rather than with its events.
    let batch_size = if trial.scale.window_type == Sliding { 50 } else { 500 };
    for first in numbers.clone().step_by(batch_size as usize) {
        trial.set_clock(trial.now() + 1);
        let events: Vec<_> =
            (first..first + batch_size).map(|number| event(trial, alice, number)).collect();
        trial.record_many(&events).await?;
    }
    let mut least = Cost { bytes: u64::MAX, time: Duration::MAX };
    for number in numbers.end..numbers.end + SAMPLES {
        trial.set_clock(trial.now() + 1);
        let event = event(trial, alice, number);
        trial.links().heal();
        let began = Instant::now();
        trial.record_many(&[event]).await?;
        let (time, traffic) = (began.elapsed(), trial.links().traffic());
        least = Cost {
            bytes: least.bytes.min(traffic.bytes_sent + traffic.bytes_received),
            time: least.time.min(time),
        };
    }
    Ok(least)
}

async fn hot_subject(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let early = cost_after(trial, &alice, 0..EARLY_EVENTS).await?;
    let warm = cost_after(trial, &alice, EARLY_EVENTS..WARM_EVENTS).await?;
    let hot = cost_after(trial, &alice, WARM_EVENTS..HOT_EVENTS).await?;
    check!(
        hot.bytes <= warm.bytes * 3 / 2 + 1024,
        "an event moved {} bytes after {WARM_EVENTS} events, but {} after {HOT_EVENTS}",
        warm.bytes,
        hot.bytes
    );
    check!(
        hot.time <= early.time * 20 + Duration::from_millis(20),
        "an event took {:?} after {EARLY_EVENTS} events, but {:?} after {HOT_EVENTS}",
        early.time,
        hot.time
    );
    trial.read_batch(&[alice.look()]).await.map(drop)
}
