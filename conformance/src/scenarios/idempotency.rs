// SPDX-License-Identifier: BSD-3-Clause
//! Claims: each series is changed at most once under a key.

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("idempotency", &[Need::Counters, Need::Idempotency])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a repeat counts nothing, and gets the current values", repeat)
        .add("a repeat inside one batch counts nothing", repeat_in_batch)
        .add("a repeat changes exactly the series that were missed", completion)
        .add("another digest is a conflict, and changes nothing", conflict)
        .add("a claim ends when its time is up", expiry)
        .add("a claim outlasts the windows that it fed", outlasting)
        .add("a claim covers every subject of its event", several_subjects);
    suite
        .topic("idempotency", &[Need::Counters, Need::Idempotency])
        .add("an event that changes nothing stores no claim", no_change)
        .add("a claim follows its series into other definitions", other_definitions)
        .add("a subject can hold a thousand claims", many_claims)
        .add_if(
            &[Need::AtomicFanOut],
            "a conflict stops the event's other subjects too",
            wide_conflict,
        );
}

async fn repeat(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[2]).await?.subject("alice");
    trial.record_as(Applied, alice.event(1).keyed("first")).await?;
    trial.record_as(Applied, alice.event(2).keyed("second")).await?;
    trial.go_to(1);
    trial.switch_replica().await?;
    trial.record_as(Duplicate, alice.event(1).keyed("first")).await?;
    trial.expect(&alice, [2]).await?;

    // Nor has the repeat renewed its member.
    trial.go_to(2);
    trial.expect(&alice, [0]).await
}

async fn repeat_in_batch(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let (first, second) = (alice.event(1).keyed("first"), alice.event(2).keyed("second"));
    let impostor = alice.event(9).keyed("first").with_digest(2);
    trial
        .record_batch(&[first.clone(), first.clone(), second.clone(), impostor, first, second])
        .await?;
    trial.expect(&alice, [2]).await
}

async fn completion(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_twins(&[1]).await?.subject("alice");
    let (first, second) = alice.halves();
    trial.record(first.event(1).and(second.look()).keyed("across calls")).await?;
    trial.record(alice.event(1).keyed("across calls")).await?;
    trial.record_as(Duplicate, alice.event(1).keyed("across calls")).await?;
    trial.expect(&alice, [1]).await?;

    let tries = [second.event(2), alice.event(2), first.event(2)];
    trial.record_batch(&tries.map(|event| event.keyed("in one batch"))).await?;
    trial.expect(&alice, [2]).await
}

async fn conflict(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_twins(&[1]).await?.subject("alice");
    let (first, second) = alice.halves();
    trial.record(first.event(1).keyed("key").with_digest(u64::MAX)).await?;
    // The digests differ only in a bit that a float would drop.
    trial.record_as(Conflict, alice.event(2).keyed("key").with_digest(u64::MAX - 1)).await?;
    trial.expect(&first, [1]).await?;
    trial.expect(&second, [0]).await?;
    trial.record_as(Duplicate, first.event(1).keyed("key").with_digest(u64::MAX)).await
}

async fn expiry(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[6]).await?.subject("alice");
    let keep_ms = 2 * trial.scale.unit_ms;
    let event = |number| alice.event(number).keyed("brief").with_digest(number).kept_for(keep_ms);
    trial.record_batch(&[event(1), alice.event(9).keyed("lasting")]).await?;
    trial.go_to_just_before(2);
    trial.record_as(Duplicate, event(1)).await?;

    trial.go_to(2);
    trial.record_as(Applied, event(2)).await?;
    trial.record_as(Duplicate, event(2)).await?;
    trial.record_as(Duplicate, alice.event(9).keyed("lasting")).await?;
    trial.expect(&alice, [3]).await
}

async fn outlasting(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let event = alice.event(1).keyed("key").kept_for(10 * trial.scale.unit_ms);
    trial.record(event.clone()).await?;
    trial.go_to(5);
    trial.record(alice.event(2)).await?;
    trial.go_to(9);
    trial.sweep().await?;
    trial.record_as(Duplicate, event).await?;
    trial.expect(&alice, [0]).await
}

async fn several_subjects(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_twins(&[1]).await?;
    let (card, address) = (plan.subject("card").halves().0, plan.subject("address").halves().1);
    for (number, owner) in [(1, "card"), (2, "no touch's subject")] {
        let event = card.event(number).and(address.event(number)).keyed("key").owned_by(owner);
        trial.record_as(Applied, event.clone()).await?;
        trial.switch_replica().await?;
        trial.record_as(Duplicate, event).await?;
    }
    trial.expect(&card, [2]).await?;
    trial.expect(&address, [2]).await
}

async fn no_change(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record_as(Unchanged, alice.look().keyed("key")).await?;
    trial.record_as(Applied, alice.event(1).keyed("key").with_digest(2)).await
}

async fn other_definitions(trial: &mut Trial<'_>) -> Verdict {
    let old = trial.deploy(trial.scale.features("kept", &[1])?).await?;
    trial.record(old.subject("alice").event(1).keyed("key")).await?;

    // The kept series now have other indexes, and the added ones have theirs.
    let new = trial
        .deploy(
            [trial.scale.features("added", &[1])?, trial.scale.features("kept", &[1])?].concat(),
        )
        .await?;
    trial.record(new.subject("alice").event(1).keyed("key")).await?;
    trial.expect(&new.subject("alice"), [1]).await
}

async fn many_claims(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    let events: Vec<_> =
        (0..1000).map(|number| alice.event(number).keyed(Name::numbered("key", number))).collect();
    for events in events.chunks(100).chain([&events[..]]) {
        trial.record_many(events).await?;
    }
    trial.expect(&alice, [1000]).await
}

async fn wide_conflict(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_twins(&[1]).await?;
    let (card, address) = (plan.subject("card").halves().0, plan.subject("address").halves().1);
    trial.record(card.event(1).keyed("key")).await?;
    trial
        .record_as(Conflict, card.event(2).and(address.event(2)).keyed("key").with_digest(2))
        .await?;
    trial.expect(&address, [0]).await
}
