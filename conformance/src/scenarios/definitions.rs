// SPDX-License-Identifier: BSD-3-Clause
//! Definitions change while events flow, and replicas do not all change at once.

use velocity_sandbox::contract::Window;

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("definitions", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("adding a window or a series keeps the existing values", adding)
        .add("a series with another id starts afresh", renaming)
        .add("a retired window is partial, and stays fed for one more span", retiring)
        .add("a removed series that comes back is complete only from then", re_adding)
        .add(
            "a replica on older definitions feeds a newer, longer window",
            async |trial: &mut Trial<'_>| older_replica(trial, trial.scale.window(6)?).await,
        );
    suite
        .topic("definitions", &[Need::Counters])
        .for_windows(Tumbling)
        .also_on_busy_subjects()
        .add("a replica on older definitions feeds a newer grid", async |trial: &mut Trial<'_>| {
            older_replica(trial, trial.scale.bucket(6)?).await
        })
        .add(
            "a replica on older definitions feeds a newer calendar",
            async |trial: &mut Trial<'_>| {
                let starts: Vec<_> = (-3..20).map(|step| trial.time(6 * step)).collect();
                older_replica(trial, trial.scale.calendar("sixes", &starts, 1)?).await
            },
        );
}

async fn adding(trial: &mut Trial<'_>) -> Verdict {
    let old = trial.deploy_windows(&[2]).await?.subject("alice");
    trial.go_to(2);
    trial.record_batch(&old.events(0..2)).await?;

    let series = [trial.scale.features("added", &[4, 2])?, trial.scale.features("first", &[4, 2])?];
    let (added, kept) = trial.deploy(series.concat()).await?.subject("alice").halves();
    trial.record(added.event(2).and(kept.event(2))).await?;
    trial.expect(&old, [3]).await?;
    trial.expect(&added, [1, 1]).await?;
    trial.expect_partial(&kept, [true, false]).await?;
    trial.expect_partial(&added, [true, true]).await
}

async fn renaming(trial: &mut Trial<'_>) -> Verdict {
    let old = trial.deploy_windows(&[2]).await?.subject("alice");
    trial.go_to(2);
    trial.record(old.event(1)).await?;
    let renamed = trial.deploy(trial.scale.features("renamed", &[2])?).await?.subject("alice");
    trial.expect(&renamed, [0]).await?;
    trial.expect_partial(&renamed, [true]).await
}

async fn retiring(trial: &mut Trial<'_>) -> Verdict {
    let both = trial.deploy_windows(&[1, 4]).await?;
    let alice = both.subject("alice");
    trial.go_to(4);
    trial.record(alice.event(0)).await?;

    trial.switch_replica().await?;
    let short = trial.deploy_windows(&[1]).await?;
    for units in 5..8 {
        trial.go_to(units);
        trial.activate(&short).await?;
        trial.record(short.subject("alice").event(units as u64)).await?;
        trial.sweep().await?;
    }
    trial.switch_replica().await?;
    trial.expect(&alice, [1, 4]).await?;
    trial.expect_partial(&alice, [false, true]).await?;

    trial.activate(&both).await?;
    trial.expect(&alice, [1, 4]).await?;
    trial.go_to_just_before(10);
    trial.expect_partial(&alice, [false, true]).await?;
    trial.go_to(11);
    trial.expect_partial(&alice, [false, false]).await
}

async fn re_adding(trial: &mut Trial<'_>) -> Verdict {
    let both = trial.deploy_twins(&[2]).await?;
    let (kept, removed) = both.subject("alice").halves();
    trial.record(kept.event(1).and(removed.event(1))).await?;
    trial.go_to(2);
    let fewer = trial.deploy_windows(&[2]).await?;
    trial.expect_partial(&removed, [true]).await?;

    trial.go_to(20);
    trial.activate(&fewer).await?;
    trial.activate(&both).await?;
    trial.expect(&removed, [0]).await?;
    trial.expect_partial(&removed, [true]).await?;
    trial.expect_partial(&kept, [false]).await?;
    trial.go_to(22);
    trial.expect_partial(&removed, [false]).await
}

/// `newer` has to hold the six units from the origin.
async fn older_replica(trial: &mut Trial<'_>, newer: Window) -> Verdict {
    let old = trial.deploy_windows(&[1]).await?;
    // So that the old replica has whatever it caches.
    trial.record(old.subject("bob").event(0)).await?;
    trial.switch_replica().await?;
    let new =
        trial.deploy(trial.scale.features_over("first", &[trial.scale.window(1)?, newer])).await?;

    trial.switch_replica().await?;
    for units in 0..5 {
        trial.go_to(units);
        trial.record(old.subject("alice").event(units as u64)).await?;
        trial.sweep().await?;
    }
    trial.switch_replica().await?;
    trial.expect(&new.subject("alice"), [1, 5]).await
}
