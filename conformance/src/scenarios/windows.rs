// SPDX-License-Identifier: BSD-3-Clause
//! Where windows begin and end.

use super::prelude::*;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("windows", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("each window of a series drains at its own pace", draining)
        .add("what has expired reads 0 without a sweep, and counting goes on", expiry);
    suite
        .topic("windows", &[Need::Counters])
        .for_windows(Sliding)
        .also_on_busy_subjects()
        .add("an event leaves on the millisecond", sliding_edge);
    suite
        .topic("windows", &[Need::Counters])
        .for_windows(Tumbling)
        .also_on_busy_subjects()
        .add("a bucket holds its start and not its end", tumbling_edge)
        .add("grids of one series turn over independently", several_grids);
}

async fn draining(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1, 4, 2]).await?.subject("alice");
    for units in 0..3 {
        trial.go_to(units);
        trial.record(alice.event(units as u64)).await?;
    }
    for (units, values) in
        [(2, [1, 3, 2]), (3, [0, 3, 1]), (4, [0, 2, 0]), (5, [0, 1, 0]), (6, [0, 0, 0])]
    {
        trial.go_to(units);
        trial.expect(&alice, values).await?;
    }
    Ok(())
}

async fn expiry(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record_batch(&alice.events(0..3)).await?;
    trial.go_to(20);
    trial.expect(&alice, [0]).await?;
    trial.record(alice.event(0)).await?;
    trial.expect(&alice, [1]).await
}

async fn sliding_edge(trial: &mut Trial<'_>) -> Verdict {
    // Off every round number, so that a window made of coarser steps shows.
    const ODD_MS: i64 = 137;
    let alice = trial.deploy_windows(&[1, 2]).await?.subject("alice");
    for number in 0..2 {
        trial.set_clock(trial.time(0) + ODD_MS + number);
        trial.record(alice.event(number as u64)).await?;
    }
    for (units, later_ms, values) in [
        (1, -1, [2, 2]),
        (1, 0, [1, 2]),
        (1, 1, [0, 2]),
        (2, -1, [0, 2]),
        (2, 0, [0, 1]),
        (2, 1, [0, 0]),
    ] {
        trial.set_clock(trial.time(units) + ODD_MS + later_ms);
        trial.expect(&alice, values).await?;
        trial.record(alice.look()).await?;
    }
    Ok(())
}

async fn tumbling_edge(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record(alice.event(1)).await?;
    trial.go_to_just_before(1);
    trial.record(alice.event(2)).await?;
    trial.expect(&alice, [2]).await?;
    trial.go_to(1);
    trial.expect(&alice, [0]).await?;
    trial.record(alice.event(3)).await?;
    trial.expect(&alice, [1]).await
}

async fn several_grids(trial: &mut Trial<'_>) -> Verdict {
    let windows = [trial.scale.bucket(2)?, trial.scale.bucket(3)?];
    let alice = trial.deploy(trial.scale.features_over("first", &windows)).await?.subject("alice");
    for (units, values) in (0..).zip([[1, 1], [2, 2], [1, 3], [2, 1], [1, 2], [2, 3], [1, 1]]) {
        trial.go_to(units);
        trial.record(alice.event(units as u64)).await?;
        trial.expect(&alice, values).await?;
    }
    Ok(())
}
