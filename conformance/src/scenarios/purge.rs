// SPDX-License-Identifier: BSD-3-Clause
//! Erasure is whole, and goes no further than it was asked to.

use super::isolation::{deploy_in, under_other_secret};
use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("purge", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a subject goes with all its cells, and nobody else's", subject)
        .add("naming series erases only those", named_series)
        .add("a subject's removed series go too", removed_series)
        .add("a namespace goes with its marks, and no other does", namespace)
        .add_if(
            &[Need::Idempotency],
            "a subject's claims go with it, but not with its series",
            claims,
        )
        .add_if(&[Need::Seeding], "seeded data goes too", seeded);
    suite
        .topic("purge", &[Need::Counters])
        .add("a namespace goes with its fingerprint", fingerprint)
        .add("a great many cells go, slice by slice", many_cells)
        .add_if(
            &[Need::Idempotency, Need::AtomicFanOut],
            "a claim goes with its owner, though no touch had that subject",
            owner,
        )
        .add_if(&[Need::Idempotency], "a namespace goes with its claims", claims_of_namespace);
}

fn expect_erasure(first: u64, second: u64) -> Verdict {
    check!(first > 0, "the purge reports that it erased nothing, but there was data");
    check!(second == 0, "a second purge erased {second} items, so the first was not whole");
    Ok(())
}

async fn subject(trial: &mut Trial<'_>) -> Verdict {
    let [plan, elsewhere] = deploy_in(trial, ["", "-a"]).await?;
    let alice = plan.subject("alice");
    let (erased, spared) = (
        [alice.clone(), alice.per("shop")],
        [plan.subject("bob").per("alice"), elsewhere.subject("alice")],
    );
    trial.go_to(1);
    trial
        .record_batch(&erased.iter().chain(&spared).map(|cells| cells.event(1)).collect::<Vec<_>>())
        .await?;

    trial.switch_replica().await?;
    expect_erasure(trial.purge_subject(&alice).await?, trial.purge_subject(&alice).await?)?;
    trial.switch_replica().await?;
    for (erased, spared) in erased.iter().zip(&spared) {
        trial.expect(erased, [0]).await?;
        trial.expect(spared, [1]).await?;
    }
    trial.record(alice.event(2)).await?;
    trial.expect(&alice, [1]).await?;
    trial.expect_partial(&alice, [false]).await
}

async fn named_series(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_twins(&[1]).await?.subject("alice");
    let (named, spared) = alice.halves();
    trial.record_batch(&[alice.event(1), alice.per("shop").event(1)]).await?;
    trial.purge_series(&alice.keeping(|_| false)).await?;
    trial.expect(&alice, [1]).await?;

    expect_erasure(trial.purge_series(&named).await?, trial.purge_series(&named).await?)?;
    for (cells, value) in [(named.per("shop"), 0), (named, 0), (spared.per("shop"), 1), (spared, 1)]
    {
        trial.expect(&cells, [value]).await?;
    }
    Ok(())
}

async fn removed_series(trial: &mut Trial<'_>) -> Verdict {
    let both = trial.deploy_twins(&[2]).await?;
    trial.record(both.subject("alice").event(1)).await?;
    trial.switch_replica().await?;
    let fewer = trial.deploy_windows(&[2]).await?;
    trial.purge_subject(&fewer.subject("alice")).await?;
    trial.activate(&both).await?;
    trial.expect(&both.subject("alice"), [0]).await
}

async fn namespace(trial: &mut Trial<'_>) -> Verdict {
    // The others' names match the first as a prefix, and as a pattern of SQL's LIKE.
    let plans = deploy_in(trial, ["_a", "_a-b", "-a"]).await?;
    let [erased, longer, similar] = plans.each_ref().map(|plan| plan.subject("alice"));
    trial.set_clock(trial.time(1) + 1);
    trial.record_batch(&[erased.event(1), longer.event(1), similar.event(1)]).await?;

    expect_erasure(
        trial.purge_namespace(&plans[0]).await?,
        trial.purge_namespace(&plans[0]).await?,
    )?;
    trial.activate(&plans[0]).await?;
    for (cells, value, partial) in [(erased, 0, true), (longer, 1, false), (similar, 1, false)] {
        trial.expect(&cells, [value]).await?;
        trial.expect_partial(&cells, [partial]).await?;
    }
    Ok(())
}

async fn claims(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let (alice, bob) = (plan.subject("alice"), plan.subject("bob"));
    trial.record_batch(&[alice.event(1).keyed("key"), bob.event(1).keyed("key")]).await?;
    trial.purge_series(&alice).await?;
    trial.record_as(Duplicate, alice.event(1).keyed("key")).await?;
    trial.purge_subject(&alice).await?;
    trial.record_as(Applied, alice.event(1).keyed("key")).await?;
    trial.record_as(Duplicate, bob.event(1).keyed("key")).await
}

async fn seeded(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_twins(&[1]).await?.subject("alice");
    let (first, second) = alice.halves();
    trial.record(alice.event(9)).await?;
    trial.seed(&alice, trial.now(), 0..3).await?;
    trial.purge_series(&first).await?;
    trial.expect(&first, [0]).await?;
    trial.expect(&second, [4]).await?;
    trial.purge_subject(&alice).await?;
    trial.expect(&alice, [0]).await
}

async fn fingerprint(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    trial.record(plan.subject("alice").event(1)).await?;
    trial.switch_replica().await?;
    trial.purge_namespace(&plan).await?;
    trial.switch_replica().await?;
    let rekeyed = under_other_secret(trial, &plan);
    trial.activate(&rekeyed).await?;
    trial.record_as(Applied, rekeyed.subject("alice").event(1)).await
}

async fn many_cells(trial: &mut Trial<'_>) -> Verdict {
    const CELLS: u64 = 1200;
    let plan = trial.deploy_windows(&[1]).await?;
    let alice = plan.subject("alice");
    let shops = (0..CELLS).map(|number| alice.per(Name::numbered("shop", number)));
    let cells: Vec<_> = shops
        .chain((0..CELLS).map(|number| plan.subject(Name::numbered("subject", number))))
        .collect();
    trial.record_many(&cells.iter().map(|cells| cells.event(1)).collect::<Vec<_>>()).await?;
    let looks: Vec<_> = cells.iter().step_by(7).map(Cells::look).collect();

    expect_erasure(trial.purge_subject(&alice).await?, trial.purge_subject(&alice).await?)?;
    trial.read_batch(&looks).await?;
    expect_erasure(trial.purge_namespace(&plan).await?, trial.purge_namespace(&plan).await?)?;
    trial.activate(&plan).await?;
    trial.read_batch(&looks).await.map(drop)
}

async fn owner(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let (card, address) = (plan.subject("card"), plan.subject("address"));
    let event = |number| address.event(number).keyed("key").owned_by("card").with_digest(number);
    trial.record(event(1)).await?;
    expect_erasure(trial.purge_subject(&card).await?, trial.purge_subject(&card).await?)?;
    trial.record_as(Applied, event(2)).await?;
    trial.expect(&address, [2]).await
}

async fn claims_of_namespace(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let event = plan.subject("alice").event(1).keyed("key");
    trial.record(event.clone()).await?;
    trial.purge_namespace(&plan).await?;
    trial.record_as(Applied, event).await
}
