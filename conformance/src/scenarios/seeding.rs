// SPDX-License-Identifier: BSD-3-Clause
//! History that is written directly, and the marks that say how far back it is whole.

use velocity_sandbox::contract::{Entry, Mark};

use super::isolation::{expect_mismatch, under_other_secret};
use super::prelude::*;

const NEEDS: &[Need] = &[Need::Counters, Need::Seeding];

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("seeding", NEEDS)
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("seeded data adds to recorded data, is flagged, and expires", adding)
        .add("a total replaces the one seeded before, and members are united", replacing)
        .add_if(
            &[Need::Aggregation(Distinct)],
            "a member that is seeded and recorded counts once",
            shared_member,
        )
        .add_if(&[Need::Aggregation(Sum)], "a seeded sum keeps its sign and every digit", wide_sum);
    suite
        .topic("seeding", NEEDS)
        .for_windows(Tumbling)
        .also_on_busy_subjects()
        .add("an entry counts in every window that reaches back to it", several_grids);
    suite
        .topic("seeding", NEEDS)
        .for_each_window_type()
        .add("a window's mark is the time of the activation that added it", marks)
        .add("backdating clears `partial`, and only ever moves a mark back", backdating);
    suite.topic("seeding", NEEDS).add("another secret is refused", other_secret);
}

async fn adding(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1, 4]).await?;
    let (alice, at_shop) = (plan.subject("alice"), plan.subject("alice").per("shop"));
    trial.record(alice.event(100)).await?;
    trial.seed(&alice, trial.time(-2), 0..3).await?;
    trial.seed(&at_shop, trial.time(0), 0..2).await?;
    trial.switch_replica().await?;
    trial.record(alice.event(101)).await?;
    trial.expect(&alice, [2, 5]).await?;
    trial.expect_seeded(&alice, [false, true]).await?;
    trial.expect(&at_shop, [2, 2]).await?;

    trial.go_to_just_before(2);
    trial.expect(&alice, [0, 5]).await?;
    trial.go_to(2);
    trial.expect(&alice, [0, 2]).await?;
    trial.expect_seeded(&alice, [false, false]).await
}

async fn replacing(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[3]).await?.subject("alice");
    trial.record(alice.event(100)).await?;
    trial.seed(&alice, trial.time(-1), 50..51).await?;
    // The second is a repeat, and the third takes the place of both.
    for (numbers, value) in [(0..3, 5), (0..3, 5), (0..5, 7)] {
        trial.seed(&alice, trial.time(0), numbers).await?;
        trial.expect(&alice, [value]).await?;
    }

    // Totals fall to 2 while members rise to 6, which the model tells apart.
    trial.seed(&alice, trial.time(0), 4..6).await?;
    trial.read_batch(&[alice.look()]).await?;
    // As may happen in an export, one call holds the same entries twice.
    let twice = [alice.seeds(trial.time(0), 0..8), alice.seeds(trial.time(0), 0..8)].concat();
    trial.seed_all(alice.plan, &twice).await?;
    trial.expect(&alice, [10]).await
}

async fn shared_member(trial: &mut Trial<'_>) -> Verdict {
    let series =
        trial.scale.series("first", Distinct, &[trial.scale.window(1)?, trial.scale.window(3)?]);
    let alice = trial.deploy(vec![series]).await?.subject("alice");
    trial.record(alice.event(0)).await?;
    trial.seed(&alice, trial.time(-1), 0..3).await?;
    trial.expect(&alice, [1, 3]).await?;
    trial.record(alice.event(1)).await?;
    trial.expect(&alice, [2, 3]).await?;
    trial.go_to(2);
    trial.expect(&alice, [0, 2]).await
}

async fn wide_sum(trial: &mut Trial<'_>) -> Verdict {
    let total = -(10i128.pow(37) + 1);
    let alice = trial
        .deploy(vec![trial.scale.series("first", Sum, &[trial.scale.window(1)?])])
        .await?
        .subject("alice");
    trial.record(alice.amount(3)).await?;
    let mut seeds = alice.seeds(trial.now(), 0..1);
    seeds[0].content = vec![crate::events::Change::Amount(total)];
    trial.seed_all(alice.plan, &seeds).await?;
    trial.expect(&alice, [total + 3]).await
}

async fn several_grids(trial: &mut Trial<'_>) -> Verdict {
    let windows = [trial.scale.bucket(2)?, trial.scale.bucket(6)?];
    let alice = trial.deploy(trial.scale.features_over("first", &windows)).await?.subject("alice");
    trial.go_to(4);
    trial.record(alice.event(100)).await?;
    for (units, numbers, values) in [
        (0, 0..2, [1, 3]),
        (2, 2..5, [1, 6]),
        (4, 5..6, [2, 7]),
        (2, 2..5, [2, 7]),
        (-2, 6..9, [2, 7]),
    ] {
        trial.seed(&alice, trial.time(units), numbers).await?;
        trial.expect(&alice, values).await?;
    }
    Ok(())
}

async fn marks(trial: &mut Trial<'_>) -> Verdict {
    let (first, second) = (trial.time(0) + 137, trial.time(1) + 251);
    trial.set_clock(first);
    trial.deploy_windows(&[2]).await?;
    trial.set_clock(second);
    let plan = trial.deploy_windows(&[3, 2]).await?;
    trial.go_to(2);
    trial.switch_replica().await?;
    trial.seed(&plan.subject("alice"), trial.time(0), 0..1).await?;
    trial.expect_marks(&plan, &[second, first]).await
}

async fn backdating(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[3, 4]).await?;
    let alice = plan.subject("alice");
    trial.record(alice.event(1)).await?;
    trial.switch_replica().await?;
    trial.backdate(&plan, 0, trial.time(-5)).await?;
    trial.backdate(&plan, 0, trial.time(-1)).await?;
    trial.switch_replica().await?;
    trial.expect_partial(&alice, [false, true]).await?;
    trial.activate(&plan).await?;
    trial.expect_marks(&plan, &[trial.time(-5), trial.time(0)]).await
}

async fn other_secret(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[2]).await?;
    let (stranger, now) = (under_other_secret(trial, &plan), trial.now());
    let entries: Vec<_> =
        stranger.subject("alice").seeds(now, 0..3).iter().map(Entry::from).collect();
    let marks = [Mark { series: 0, window: 0, since: trial.time(-5) }];
    let instance = trial.instance_for(stranger.id).await?;
    expect_mismatch("seed", &instance.seed(stranger.id, &entries, Some(now)).await)?;
    expect_mismatch("export-page", &instance.export_page(stranger.id, None, Some(now)).await)?;
    expect_mismatch("backdate", &instance.backdate(stranger.id, &marks, Some(now)).await)?;
    trial.expect(&plan.subject("alice"), [0]).await
}
