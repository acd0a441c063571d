// SPDX-License-Identifier: BSD-3-Clause
//! Namespaces, `per` values and secrets keep their data apart.

use velocity_sandbox::Fault;
use velocity_sandbox::contract::{Error, Plan};

use super::prelude::*;
use crate::events::hash_of;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("isolation", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("namespaces never see each other's values", namespaces)
        .add("each `per` value has a cell of its own", per_values);
    suite
        .topic("isolation", &[Need::Counters])
        .add_if(&[Need::Idempotency], "a claim belongs to its namespace", claims)
        .add("a namespace's name may have 64 characters", long_names)
        .add("another secret is refused, not answered with zeros", other_secret)
        .add("a write stores the secret's fingerprint too", fingerprint_of_write)
        .add("an event under another secret fails alone", mixed_batch);
}

/// The same definitions in namespaces whose names end in these ways.
pub(super) async fn deploy_in<const COUNT: usize>(
    trial: &mut Trial<'_>,
    suffixes: [&str; COUNT],
) -> Verdict<[Definitions; COUNT]> {
    let series = trial.scale.features("first", &[1])?;
    let plans = suffixes.map(|suffix| trial.define(trial.plan_elsewhere(suffix, series.clone())));
    for plan in &plans {
        trial.activate(plan).await?;
    }
    Ok(plans)
}

pub(super) fn under_other_secret(trial: &mut Trial<'_>, plan: &Definitions) -> Definitions {
    trial.define(Plan {
        fingerprint: hash_of("another secret"),
        ..trial.model.plan(plan.id).clone()
    })
}

pub(super) fn expect_mismatch<T: std::fmt::Debug>(
    function: &str,
    result: &Result<T, Fault>,
) -> Verdict {
    check!(
        matches!(result, Err(Fault::Backend(Error { kind: ErrorKind::SecretMismatch, .. }))),
        "`{function}` should answer `secret-mismatch`, but gave {result:?}"
    );
    Ok(())
}

async fn namespaces(trial: &mut Trial<'_>) -> Verdict {
    let [here, there, nowhere] =
        deploy_in(trial, ["", "-a", "_a"]).await?.map(|plan| plan.subject("alice"));
    trial.record_batch(&[here.event(1), there.event(1), here.event(2)]).await?;
    trial.expect(&here, [2]).await?;
    trial.expect(&there, [1]).await?;
    trial.expect(&nowhere, [0]).await
}

async fn per_values(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let alice = plan.subject("alice");
    let (at_shop, at_bar) = (alice.per("shop"), alice.per("bar"));
    trial.record_batch(&[at_shop.event(1), at_bar.event(1), at_shop.event(2)]).await?;
    trial.expect(&at_shop, [2]).await?;
    trial.expect(&at_bar, [1]).await?;
    for untouched in [alice, plan.subject("bob").per("shop"), plan.subject("shop").per("alice")] {
        trial.expect(&untouched, [0]).await?;
    }
    Ok(())
}

async fn claims(trial: &mut Trial<'_>) -> Verdict {
    let [here, there] = deploy_in(trial, ["", "-a"]).await?.map(|plan| plan.subject("alice"));
    trial.record_batch(&[here.event(1).keyed("first"), there.event(1).keyed("first")]).await?;
    trial.record(here.event(2).keyed("second")).await?;
    trial.record_as(Applied, there.event(2).keyed("second").with_digest(2)).await?;
    trial.expect(&there, [2]).await
}

async fn long_names(trial: &mut Trial<'_>) -> Verdict {
    let padding = "-".repeat(63 - trial.plan(Vec::new()).namespace.len());
    let suffixes = [format!("{padding}a"), format!("{padding}b")];
    let [here, there] =
        deploy_in(trial, [&suffixes[0], &suffixes[1]]).await?.map(|plan| plan.subject("alice"));
    trial.record(here.event(1)).await?;
    trial.expect(&here, [1]).await?;
    trial.expect(&there, [0]).await
}

async fn is_refused_to_stranger(trial: &mut Trial<'_>, plan: &Definitions) -> Verdict {
    let (stranger, now) = (under_other_secret(trial, plan), Some(trial.now()));
    let alice = stranger.subject("alice");
    trial.switch_replica().await?;
    let read = trial.try_read(&[alice.look()]).await?;
    let written = trial.try_apply(&[alice.event(2)]).await?;
    for (function, result) in [("read", read), ("apply", written)] {
        let failure = failure_of(&result).cloned().map(Fault::Backend);
        expect_mismatch(function, &failure.map_or(result, Err))?;
    }
    expect_mismatch("activate", &trial.replica.instance.activate(stranger.id, now).await)
}

async fn other_secret(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    is_refused_to_stranger(trial, &plan).await?;
    trial.expect(&plan.subject("alice"), [0]).await
}

async fn fingerprint_of_write(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.define(trial.plan(trial.scale.features("first", &[1])?));
    trial.record(plan.subject("alice").event(1)).await?;
    is_refused_to_stranger(trial, &plan).await?;
    trial.expect(&plan.subject("alice"), [1]).await
}

async fn mixed_batch(trial: &mut Trial<'_>) -> Verdict {
    let [here, there] = deploy_in(trial, ["", "-a"]).await?;
    let (alice, stranger) =
        (here.subject("alice"), under_other_secret(trial, &there).subject("alice"));
    let events = [alice.event(1), stranger.event(1), alice.event(2)];
    let answer = trial.try_apply(&events).await?.called("apply")?;
    for (index, touched) in answer.touches().enumerate() {
        let is_refused = matches!(touched.status, Status::Failed(_))
            && touched.error.is_some_and(|error| error.kind == ErrorKind::SecretMismatch);
        let is_right = if index / events[0].touches.len() == 1 {
            is_refused
        } else {
            touched.status == Applied
        };
        check!(is_right, "only the second event should fail, but touch {index} gave {touched:?}");
    }
    trial.assume(&alice.events(1..3));
    trial.expect(&alice, [2]).await?;
    trial.expect(&there.subject("alice"), [0]).await
}
