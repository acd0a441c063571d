// SPDX-License-Identifier: BSD-3-Clause
//! Whose clock counts, and what happens when it goes back.

use velocity_sandbox::contract::Instant;

use super::prelude::*;
use crate::events::to_batch;
use crate::harness::real_clock;

pub(super) const DAY_MS: i64 = 24 * 3_600_000;

/// Two clocks that are both right differ by less.
pub(super) const TOLERANCE_MS: i64 = 10 * 60_000;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("clock", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a clock that steps back loses no event", stepping_back);
    suite
        .topic("clock", &[Need::Counters])
        .add("without a given time, the time is the real one", real_time)
        .add_if(&[Need::StoreClock], "the instance's clock does not matter", store_clock);
}

async fn stepping_back(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let (alice, bob) = (plan.subject("alice"), plan.subject("bob"));
    trial.go_to(1);
    trial.record_batch(&alice.events(0..3)).await?;

    trial.set_clock(trial.time(1) - trial.scale.ms(1) / 6);
    trial.switch_replica().await?;
    trial.expect(&alice, [3]).await?;
    trial.record_batch(&[alice.event(3), bob.look()]).await?;
    trial.expect(&alice, [4]).await?;

    trial.go_to_just_before(2);
    trial.expect(&alice, [4]).await?;
    trial.go_to(2);
    trial.expect(&alice, [0]).await
}

/// Activates, writes and reads in a new namespace by the backend's own clock. Gives its times.
async fn own_times(trial: &mut Trial<'_>, suffix: &str) -> Verdict<Vec<Instant>> {
    let plan = trial.define(trial.plan_elsewhere(suffix, trial.scale.features("first", &[1])?));
    let has_marks = trial.candidate.has(velocity_sandbox::Interface::Seeding);
    let instance = trial.instance_for(plan.id).await?;
    instance.activate(plan.id, None).await.called("activate")?;
    let written =
        instance.apply(&to_batch(&[plan.subject("alice").event(1)], None)).await.called("apply")?;
    let read =
        instance.read(&to_batch(&[plan.subject("bob").look()], None)).await.called("read")?;

    let mut times = Vec::new();
    for touched in written.touches().chain(read.touches()) {
        check!(touched.status.has_readings(), "a touch has no values: {touched:?}");
        times.push(touched.as_of);
    }
    if has_marks {
        times.extend(
            instance.marks(plan.id, None).await.called("marks")?.iter().map(|mark| mark.since),
        );
    }
    Ok(times)
}

fn largest_offset_ms(times: Vec<Instant>, reference: Instant) -> i64 {
    times
        .into_iter()
        .map(|time| time - reference)
        .max_by_key(|offset_ms| offset_ms.abs())
        .unwrap_or(0)
}

async fn real_time(trial: &mut Trial<'_>) -> Verdict {
    let offset_ms = largest_offset_ms(own_times(trial, "-real").await?, real_clock());
    check!(
        offset_ms.abs() < TOLERANCE_MS,
        "the backend's time is {offset_ms:+} ms from this machine's"
    );
    Ok(())
}

async fn store_clock(trial: &mut Trial<'_>) -> Verdict {
    let reference = own_times(trial, "-right").await?[0];
    for (suffix, skew_ms) in [("-fast", DAY_MS), ("-slow", -DAY_MS)] {
        trial.restart_skewed(skew_ms).await?;
        let offset_ms = largest_offset_ms(own_times(trial, suffix).await?, reference);
        check!(
            offset_ms.abs() < TOLERANCE_MS,
            "the backend declares `store-clock`, but skewing the instance's clock by {skew_ms:+} ms \
             moved its time by {offset_ms:+} ms"
        );
    }
    Ok(())
}
