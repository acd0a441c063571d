// SPDX-License-Identifier: BSD-3-Clause
//! Each event counts once, and sees its own write.

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("counting", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("each event sees its own write, alone or in a batch", own_write)
        .add("events of one millisecond all count", one_millisecond)
        .add("a touch without a change only reads", touch_without_change)
        .add("one event can write to several subjects", fan_out)
        .add("features of one shape each count an event once", twins);
    suite
        .topic("counting", &[Need::Counters])
        .add("a batch may be empty, and so may an event", emptiness)
        .add("a batch may hold a thousand subjects", many_subjects)
        .add("one event can reach the declared atomic fan-out", widest_fan_out);
}

async fn own_write(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1, 3]).await?;
    let (alice, bob) = (plan.subject("alice"), plan.subject("bob"));
    trial.expect(&alice, [0, 0]).await?;
    trial.record_as(Applied, alice.event(1)).await?;
    trial.expect(&alice, [1, 1]).await?;
    trial
        .record_batch(&[alice.event(2), bob.event(1), alice.event(3), bob.event(2), alice.event(4)])
        .await?;
    trial.expect(&alice, [4, 4]).await?;
    trial.expect(&bob, [2, 2]).await
}

async fn one_millisecond(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    for event in alice.events(0..10) {
        trial.record(event).await?;
    }
    trial.record_batch(&alice.events(10..100)).await?;
    trial.expect(&alice, [100]).await
}

async fn touch_without_change(trial: &mut Trial<'_>) -> Verdict {
    let (first, second) = trial.deploy_twins(&[1]).await?.subject("alice").halves();
    trial.record_as(Unchanged, first.look()).await?;
    trial.record_batch(&[first.event(1).and(second.look()), first.look(), first.event(2)]).await?;
    trial.expect(&first, [2]).await?;
    trial.expect(&second, [0]).await
}

async fn fan_out(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_twins(&[1]).await?;
    let (alice_pays, alice_is_paid) = plan.subject("alice").halves();
    let (bob_pays, bob_is_paid) = plan.subject("bob").halves();
    let to_bob = |number| alice_pays.event(number).and(bob_is_paid.event(number));
    trial
        .record_batch(&[to_bob(1), bob_pays.event(2).and(alice_is_paid.event(2)), to_bob(3)])
        .await?;
    trial.expect(&alice_pays, [2]).await?;
    trial.expect(&bob_is_paid, [2]).await?;
    trial.expect(&bob_pays, [1]).await?;
    trial.expect(&alice_is_paid, [1]).await
}

async fn twins(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_twins(&[1]).await?.subject("alice");
    let (first, second) = alice.halves();
    trial.record(alice.event(1)).await?;
    trial.expect(&alice, [1]).await?;
    trial.record(first.event(2)).await?;
    trial.expect(&first, [2]).await?;
    trial.expect(&second, [1]).await
}

async fn emptiness(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record_batch(&[]).await?;
    trial.read_batch(&[]).await?;
    trial
        .record_batch(&[alice.event(1), alice.keeping(|_| false).event(2), alice.event(3)])
        .await?;
    trial.expect(&alice, [2]).await
}

async fn many_subjects(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let subjects: Vec<_> =
        (0..1000).map(|number| plan.subject(Name::numbered("subject", number))).collect();
    trial
        .record_batch(&subjects.iter().map(|subject| subject.event(1)).collect::<Vec<_>>())
        .await?;
    trial.read_batch(&subjects.iter().map(Cells::look).collect::<Vec<_>>()).await?;
    trial.expect(&subjects[999], [1]).await
}

async fn widest_fan_out(trial: &mut Trial<'_>) -> Verdict {
    const MOST_FEATURES_OF_AN_EVENT: u64 = 256;
    let width = trial.capabilities().atomic_fan_out().unwrap_or(1).min(MOST_FEATURES_OF_AN_EVENT);
    let windows = [trial.scale.window(1)?];
    let series =
        (0..width).map(|number| trial.scale.features_over(&number.to_string(), &windows).remove(0));
    let plan = trial.deploy(series.collect()).await?;
    let cell = |number| {
        plan.subject(Name::numbered("subject", number)).keeping(|index| u64::from(index) == number)
    };
    let event = (1..width).fold(cell(0).event(1), |event, number| event.and(cell(number).event(1)));
    let is_idempotent = trial.capabilities().idempotency();
    trial.record_as(Applied, if is_idempotent { event.keyed("wide") } else { event }).await?;
    trial.expect(&cell(width - 1), [1]).await
}
