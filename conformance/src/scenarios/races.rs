// SPDX-License-Identifier: BSD-3-Clause
//! Several instances write at once, as those of several servers do.

use std::collections::BTreeMap;

use velocity_sandbox::{Answer, Fault, ReadYourWrite};

use super::isolation::under_other_secret;
use super::prelude::*;
use crate::events::to_batch;
use crate::harness::{MOST_RACERS, Replica};

pub(super) fn register(suite: &mut Suite) {
    let needs = [Need::Counters, Need::Replicas];
    suite
        .topic("races", &needs)
        .for_each_window_type()
        .add("concurrent events for one subject get the counts 1 to N", one_subject)
        .add("batches that name subjects in opposite orders all succeed", opposite_orders)
        .add_if(&[Need::Idempotency], "a key that is sent by all at once counts once", one_key);
    suite
        .topic("races", &needs)
        .add("concurrent first writes lose no window", first_writes)
        .add("of two secrets that arrive at once, one wins", two_secrets);
}

/// Each racer applies its batches in turn, and all have to succeed. Gives them with their answers.
async fn race(
    trial: &mut Trial<'_>,
    batches_of: impl Fn(u64) -> Vec<Vec<Event>>,
) -> Verdict<Vec<(Vec<Event>, Answer)>> {
    let now = Some(trial.now());
    let race = trial.race(async |racer, replica, model| {
        let mut answered = Vec::new();
        for events in batches_of(racer) {
            let instance = replica.knowing(model, events.iter().map(|event| event.plan)).await?;
            let answer = instance.apply(&to_batch(&events, now)).await.called("apply")?;
            let failure = answer.touches().find(|touched| !touched.status.has_readings());
            check!(failure.is_none(), "contention made a touch fail: {failure:?}");
            answered.push((events, answer));
        }
        Ok(answered)
    });
    let answered = race.await?.concat();
    answered.iter().for_each(|(events, _)| trial.assume(events));
    Ok(answered)
}

async fn one_subject(trial: &mut Trial<'_>) -> Verdict {
    const EVENTS_EACH: u64 = 150;
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let batches_of = |racer: u64| {
        let events = alice.events(racer * EVENTS_EACH..(racer + 1) * EVENTS_EACH);
        events.chunks(2 + racer as usize).map(<[Event]>::to_vec).collect()
    };
    let mut values_by_series = BTreeMap::<u32, Vec<i128>>::new();
    let mut sent = 0;
    for (events, answer) in race(trial, batches_of).await? {
        sent += events.len() as i128;
        for (touch, touched) in events.iter().flat_map(|event| &event.touches).zip(answer.touches())
        {
            let exact =
                touched.readings.iter().filter(|reading| reading.precision == Precision::Exact);
            values_by_series
                .entry(touch.cell.series)
                .or_default()
                .extend(exact.map(|reading| i128::from(reading.value)));
        }
    }
    let is_atomic = trial.capabilities().read_your_write() == Some(ReadYourWrite::Atomic);
    for (series, mut values) in values_by_series {
        values.sort_unstable();
        // Of any k events, the last to be written sees them all.
        let too_low = (1..).zip(&values).find(|(rank, value)| **value < *rank || **value > sent);
        check!(
            too_low.is_none(),
            "in series {series}, the events did not each see their own write: (rank, value) is {too_low:?}"
        );
        let repeated = values.array_windows().find(|[one, next]| one == next).filter(|_| is_atomic);
        check!(
            repeated.is_none(),
            "in series {series}, two events got the same value: {repeated:?}"
        );
    }
    trial.expect(&alice, [sent]).await
}

async fn opposite_orders(trial: &mut Trial<'_>) -> Verdict {
    const ROUNDS: u64 = 15;
    let plan = trial.deploy_twins(&[1]).await?;
    let subjects = ["alice", "bob"].map(|name| plan.subject(name).halves());
    let batches_of = |racer: u64| {
        let (one, other) = (&subjects[racer as usize % 2], &subjects[1 - racer as usize % 2]);
        let batch = |number| {
            vec![
                one.0.event(number).and(other.1.event(number)),
                other.0.event(number).and(one.1.event(number)),
            ]
        };
        (racer * ROUNDS..(racer + 1) * ROUNDS).map(batch).collect()
    };
    let batches = race(trial, batches_of).await?.len() as i128;
    trial.expect(&plan.subject("alice"), [batches]).await?;
    trial.expect(&plan.subject("bob"), [batches]).await
}

async fn one_key(trial: &mut Trial<'_>) -> Verdict {
    const KEYS: u64 = 25;
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let event = |number| alice.event(number).keyed(Name::numbered("key", number));
    let answered = race(trial, |_| (0..KEYS).map(|number| vec![event(number)]).collect()).await?;
    let applied = answered
        .iter()
        .flat_map(|(_, answer)| answer.touches())
        .filter(|touched| touched.status == Applied)
        .count();
    let due = KEYS as usize * alice.look().touches.len();
    check!(
        applied == due,
        "{applied} touches were `applied`, but each of the {due} should be once"
    );
    trial.expect(&alice, [KEYS.into()]).await
}

async fn first_writes(trial: &mut Trial<'_>) -> Verdict {
    let mut plans = Vec::new();
    for racer in 0..MOST_RACERS {
        plans.push(
            trial
                .define(trial.plan(trial.scale.features(&racer.to_string(), &[1])?))
                .subject("alice"),
        );
    }
    let racers = race(trial, |racer| vec![vec![plans[racer as usize].event(1)]]).await?.len();
    for alice in &plans[..racers] {
        trial.expect(alice, [1]).await?;
    }
    trial.go_to(1);
    for alice in &plans[..racers] {
        trial.expect_partial(alice, [false]).await?;
    }
    Ok(())
}

async fn two_secrets(trial: &mut Trial<'_>) -> Verdict {
    let mut rival = Replica::start(trial.candidate, 0).await?;
    for round in 0..10 {
        let ours = trial.define(
            trial.plan_elsewhere(&format!("-{round}"), trial.scale.features("first", &[1])?),
        );
        let (theirs, now) = (under_other_secret(trial, &ours), Some(trial.now()));
        let one = trial.replica.knowing(&trial.model, [ours.id]).await?;
        let other = rival.knowing(&trial.model, [theirs.id]).await?;
        let results = tokio::join!(one.activate(ours.id, now), other.activate(theirs.id, now));
        check!(
            matches!(&results, (Ok(()), Err(Fault::Backend(error))) | (Err(Fault::Backend(error)), Ok(())) if error.kind == ErrorKind::SecretMismatch),
            "one activation should succeed and the other get `secret-mismatch`, but they gave {results:?}"
        );
    }
    Ok(())
}
