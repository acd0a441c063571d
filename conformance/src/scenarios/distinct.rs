// SPDX-License-Identifier: BSD-3-Clause
//! Members, caps, thresholds and sketches.

use velocity_sandbox::contract::Precision::{Approximate, AtLeast, Exact};
use velocity_sandbox::contract::Series;

use super::prelude::*;

/// A higher cap or threshold takes too long to reach.
const MOST_MEMBERS: u64 = 200_000;

pub(super) fn register(suite: &mut Suite) {
    let needs = [Need::Aggregation(Distinct)];
    suite
        .topic("distinct", &needs)
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a member counts once, and stays as long as its last sighting", repeats);
    suite
        .topic("distinct", &needs)
        .for_windows(Sliding)
        .add("above the cap a window gives a lower bound, and recovers as it drains", cap);
    suite
        .topic("distinct", &needs)
        .for_windows(Tumbling)
        .add(
            "a bucket is exact up to the default threshold, then an estimate",
            async |trial: &mut Trial<'_>| threshold(trial, trial.scale.exact_members()).await,
        )
        .add("a series can choose a threshold of its own", async |trial: &mut Trial<'_>| {
            threshold(trial, allowed_limit(trial, 250)).await
        })
        .add("a tiny threshold works", async |trial: &mut Trial<'_>| {
            threshold(trial, allowed_limit(trial, 3)).await
        })
        .add("the threshold is for each bucket, not for the window", threshold_per_bucket)
        .add("a window is approximate while any of its buckets is", mixed_buckets);
}

fn allowed_limit(trial: &Trial<'_>, wanted: u64) -> u64 {
    wanted.min(trial.capabilities().exact_limit_max().unwrap_or(0))
}

async fn deploy_distinct(
    trial: &mut Trial<'_>,
    lengths: &[u64],
    exact_limit: Option<u64>,
) -> Verdict<Cells> {
    let series = trial
        .scale
        .features("first", lengths)?
        .into_iter()
        .filter(|series| series.aggregation == Distinct);
    let limited = |series: Series| Series {
        exact_limit: exact_limit.map_or(series.exact_limit, |limit| limit as u32),
        ..series
    };
    Ok(trial.deploy(series.map(limited).collect()).await?.subject("alice"))
}

async fn repeats(trial: &mut Trial<'_>) -> Verdict {
    let alice = deploy_distinct(trial, &[1, 2], None).await?;
    trial.record_batch(&[alice.event(1), alice.event(2), alice.event(1)]).await?;
    trial.record_as(Applied, alice.event(2)).await?;
    trial.expect(&alice, [2, 2]).await?;
    trial.go_to(1);
    trial.record_batch(&[alice.event(1), alice.event(3), alice.event(1)]).await?;
    for (units, values) in [(1, [2, 3]), (2, [0, 2]), (3, [0, 0])] {
        trial.go_to(units);
        trial.expect(&alice, values).await?;
    }
    Ok(())
}

async fn cap(trial: &mut Trial<'_>) -> Verdict {
    let cap = trial.scale.exact_members();
    require(
        (2..=MOST_MEMBERS).contains(&cap),
        &format!("the kit tries caps from 2 to {MOST_MEMBERS}"),
    )?;
    let alice = deploy_distinct(trial, &[1, 2], None).await?;
    trial.record_many(&alice.events(0..cap - 1)).await?;
    trial.record_batch(&[alice.event(cap - 1), alice.event(0)]).await?;
    trial.expect_precision(&alice, [Exact, Exact]).await?;
    trial.record_as(Applied, alice.event(cap)).await?;
    trial.expect_precision(&alice, [AtLeast, AtLeast]).await?;

    // These are the newest, so it is the others that may be dropped. Member 0 is seen again.
    let newer = (cap - 1).min(50);
    trial.go_to(1);
    trial.record_many(&alice.events(cap + 1..cap + 1 + newer)).await?;
    trial.record(alice.event(0)).await?;
    trial.expect_precision(&alice, [Exact, AtLeast]).await?;
    trial.go_to(2);
    trial.expect_precision(&alice, [Exact, Exact]).await?;
    trial.expect(&alice, [0, i128::from(newer) + 1]).await
}

async fn threshold(trial: &mut Trial<'_>, limit: u64) -> Verdict {
    require(limit <= MOST_MEMBERS, &format!("the kit tries thresholds up to {MOST_MEMBERS}"))?;
    let alice = deploy_distinct(trial, &[1], Some(limit)).await?;
    trial.record_many(&alice.events(0..limit)).await?;
    if limit > 0 {
        trial.record(alice.event(0)).await?;
        trial.expect_precision(&alice, [Exact]).await?;
    }
    trial.record(alice.event(limit)).await?;
    trial.expect(&alice, [i128::from(limit) + 1]).await?;

    let members = limit + 2000;
    trial.record_many(&alice.events(limit..members)).await?;
    trial.record_many(&alice.events(0..1000)).await?;
    trial.record(alice.event(0)).await?;
    trial.expect_precision(&alice, [Approximate]).await?;
    trial.expect(&alice, [members.into()]).await?;

    trial.go_to(1);
    trial.record(alice.event(0)).await?;
    trial.expect(&alice, [1]).await
}

async fn threshold_per_bucket(trial: &mut Trial<'_>) -> Verdict {
    let limit = allowed_limit(trial, 250);
    require(limit > 0, "the backend keeps no member exactly")?;
    let alice = deploy_distinct(trial, &[3], Some(limit)).await?;
    // Each bucket shares about half of its members with the one before.
    let step = limit.div_ceil(2);
    for units in 0..3 {
        trial.go_to(units as i64);
        trial.record_batch(&alice.events(units * step..units * step + limit)).await?;
    }
    trial.expect_precision(&alice, [Exact]).await?;
    trial.expect(&alice, [(2 * step + limit).into()]).await
}

async fn mixed_buckets(trial: &mut Trial<'_>) -> Verdict {
    let limit = allowed_limit(trial, 250);
    require(limit > 0, "the backend keeps no member exactly")?;
    let alice = deploy_distinct(trial, &[1, 3], Some(limit)).await?;
    trial.record_batch(&alice.events(0..600)).await?;
    trial.go_to(1);
    trial.record_many(&alice.events(300..900)).await?;

    trial.go_to(2);
    trial.record_batch(&alice.events(800..800 + limit)).await?;
    trial.expect_precision(&alice, [Exact, Approximate]).await?;
    trial.expect(&alice, [limit.into(), (800 + limit).max(900).into()]).await?;
    trial.go_to(4);
    trial.expect_precision(&alice, [Exact, Exact]).await?;
    trial.expect(&alice, [0, limit.into()]).await
}
