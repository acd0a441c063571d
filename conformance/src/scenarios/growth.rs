// SPDX-License-Identifier: BSD-3-Clause
//! A subject that grows from nothing to busy and drains again, whatever that does to its layout.

use super::prelude::*;
use crate::harness::WINDOW_TYPES;

const EVENTS: u64 = 700;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("growth", &[Need::Counters])
        .add("values hold as a subject grows in one big batch", async |trial: &mut Trial<'_>| {
            grow(trial, EVENTS).await
        })
        .add("values hold as a subject grows in batches of 50", async |trial: &mut Trial<'_>| {
            grow(trial, 50).await
        })
        .add("values hold as a subject grows event by event", async |trial: &mut Trial<'_>| {
            grow(trial, 1).await
        });
}

async fn grow(trial: &mut Trial<'_>, batch_size: u64) -> Verdict {
    let mut series = Vec::new();
    for scale in WINDOW_TYPES.map(|window_type| trial.scale.of_type(window_type)) {
        if scale.aggregations().next().is_some() {
            series.extend(scale.features("first", &[1, 4])?);
        }
    }
    let alice = trial.deploy(series).await?.subject("alice");
    let is_idempotent = trial.capabilities().idempotency();
    let event = |number: u64| {
        let event = alice.event_with(
            i128::from(number) * 1_000_003 - 200_000_000,
            Name::numbered("member", number % 450),
        );
        if is_idempotent && number.is_multiple_of(5) {
            event.keyed(Name::numbered("key", number))
        } else {
            event
        }
    };

    // What the subject has while it is small has to survive its growth.
    let at_shop = alice.per("shop");
    trial.record_batch(&[event(0), at_shop.event(0)]).await?;
    if trial.candidate.has(velocity_sandbox::Interface::Seeding) {
        trial.seed(&alice, trial.time(-1), 1000..1003).await?;
    }
    for first in (0..EVENTS).step_by(batch_size as usize) {
        trial.set_clock(trial.time(0) + trial.scale.ms(2) * first as i64 / EVENTS as i64);
        trial.record_batch(&(first..first + batch_size).map(event).collect::<Vec<_>>()).await?;
        if first.is_multiple_of(100) {
            trial.switch_replica().await?;
        }
    }
    trial.record_batch(&(0..EVENTS).step_by(35).map(event).collect::<Vec<_>>()).await?;
    trial.expect(&at_shop, [i128::from(batch_size == EVENTS), 1]).await?;

    for step in 0..25 {
        trial.set_clock(trial.time(2) + trial.scale.ms(step) / 5);
        trial.read_batch(&[alice.look(), at_shop.look()]).await?;
        trial.record(event(EVENTS + step as u64)).await?;
    }
    trial.go_to(12);
    trial.record(alice.event(0)).await?;
    trial.expect(&alice, [1, 1]).await
}
