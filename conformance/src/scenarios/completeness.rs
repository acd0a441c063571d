// SPDX-License-Identifier: BSD-3-Clause
//! Never a silent zero: a window says when it reaches back before its data.

use velocity_sandbox::Durability;

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("completeness", &[Need::Counters])
        .for_each_window_type()
        .add("a window is partial until it has been fed for its whole span", filling)
        .add("activating the same plan again moves no mark", repeated_activation)
        .add("a write adds the windows that the store lacks, and retires none", never_activated)
        .add("a store that has lost its record reads as partial", lost_record);
    suite
        .topic("completeness", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a restart keeps values and marks, or else reads as partial", restart);
}

async fn filling(trial: &mut Trial<'_>) -> Verdict {
    trial.set_clock(trial.time(0) + 1);
    let plan = trial.deploy_windows(&[1, 2]).await?;
    let alice = plan.subject("alice");
    trial.expect_partial(&alice, [true, true]).await?;
    trial.record(alice.event(1)).await?;

    // A sliding window's start passes the mark a millisecond after a whole unit.
    let later_ms = i64::from(trial.scale.window_type == Sliding);
    for (units, flags_before, flags) in
        [(1, [true, true], [false, true]), (2, [false, true], [false, false])]
    {
        trial.set_clock(trial.time(units) + later_ms - 1);
        trial.expect_partial(&alice, flags_before).await?;
        trial.set_clock(trial.time(units) + later_ms);
        trial.expect_partial(&alice, flags).await?;
    }

    // The mark is the window's, not the subject's.
    let newcomer = plan.subject("newcomer");
    trial.expect_partial(&newcomer, [false, false]).await?;
    trial.record(newcomer.event(1)).await?;
    trial.expect_partial(&newcomer, [false, false]).await
}

async fn repeated_activation(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[2]).await?;
    trial.go_to(2);
    trial.activate(&plan).await?;
    trial.switch_replica().await?;
    let same = trial.deploy_windows(&[2]).await?;
    trial.expect_partial(&same.subject("alice"), [false]).await
}

async fn never_activated(trial: &mut Trial<'_>) -> Verdict {
    let current = trial.deploy_windows(&[2]).await?.subject("alice");
    let other = trial.define(trial.plan(trial.scale.features("other", &[2])?)).subject("alice");
    trial.go_to(2);
    trial.expect_partial(&other, [true]).await?;
    trial.record(other.event(1)).await?;
    trial.expect_partial(&other, [true]).await?;
    trial.expect_partial(&current, [false]).await?;
    trial.go_to(4);
    trial.expect_partial(&other, [false]).await
}

async fn lost_record(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[2]).await?;
    let alice = plan.subject("alice");
    trial.go_to(2);
    trial.record(alice.event(1)).await?;
    trial.expect_partial(&alice, [false]).await?;

    // To the first instance, this is a flush that nobody told it about.
    trial.switch_replica().await?;
    trial.purge_namespace(&plan).await?;
    trial.switch_replica().await?;
    trial.expect_partial(&alice, [true]).await?;
    trial.record(alice.event(2)).await?;
    trial.expect(&alice, [1]).await?;
    trial.expect_partial(&alice, [true]).await?;
    trial.go_to(4);
    trial.expect_partial(&alice, [false]).await
}

async fn restart(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[2]).await?;
    let alice = plan.subject("alice");
    trial.go_to(2);
    trial.record(alice.event(1)).await?;

    trial.restart().await?;
    let is_lost = trial.capabilities().durability() == Durability::Instance;
    if is_lost {
        trial.model.purge_namespace(plan.id);
    }
    trial.activate(&plan).await?;
    trial.expect(&alice, [i128::from(!is_lost)]).await?;
    trial.expect_partial(&alice, [is_lost]).await
}
