// SPDX-License-Identifier: BSD-3-Clause
//! Buckets of uneven length.

use jiff::civil::{Date, date};
use jiff::{Span, Timestamp, ToSpan};
use velocity_sandbox::contract::Instant;

use super::prelude::*;

const HOUR_MS: i64 = 3_600_000;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("calendars", &[Need::Counters])
        .for_windows(Tumbling)
        .also_on_busy_subjects()
        .add("the day on which summer time begins has 23 hours", async |trial: &mut Trial<'_>| {
            holds_for(trial, date(2040, 3, 25), 1.day(), 23).await
        })
        .add("the day on which summer time ends has 25 hours", async |trial: &mut Trial<'_>| {
            holds_for(trial, date(2040, 10, 28), 1.day(), 25).await
        })
        .add("February of a leap year has 29 days", async |trial: &mut Trial<'_>| {
            holds_for(trial, date(2040, 2, 1), 1.month(), 29 * 24).await
        })
        .add("a window can span several uneven buckets", several_buckets)
        .add("listing another range of a calendar keeps its values", another_range)
        .add("a clock outside the calendar fails that touch alone", outside_the_calendar);
}

/// Boundaries in Berlin, from three steps before `first` to forty after it.
fn berlin_starts(first: Date, step: Span) -> Vec<Instant> {
    let start = |steps: i64| {
        let midnight = (first + step * steps).in_tz("Europe/Berlin").expect("the zone is bundled");
        Timestamp::from(midnight).as_millisecond()
    };
    (-3..=40).map(start).collect()
}

async fn holds_for(trial: &mut Trial<'_>, first: Date, step: Span, hours: i64) -> Verdict {
    let starts = berlin_starts(first, step);
    let window = trial.scale.calendar(&format!("Europe/Berlin {step}"), &starts, 1)?;
    let (start, end) = (starts[3], starts[3] + hours * HOUR_MS);
    trial.begin_at(start - 1);
    let alice = trial.deploy(trial.scale.features_over("first", &[window])).await?.subject("alice");
    for (number, (now, value)) in (0..).zip([(start - 1, 1), (start, 1), (end - 1, 2), (end, 1)]) {
        trial.set_clock(now);
        trial.record(alice.event(number)).await?;
        trial.expect(&alice, [value]).await?;
    }
    Ok(())
}

async fn several_buckets(trial: &mut Trial<'_>) -> Verdict {
    // Buckets begin at 0, 1, 3, 6, 7 and 9 units.
    let window = trial.scale.uneven_calendar(trial.time(0), 2)?;
    let alice = trial.deploy(trial.scale.features_over("first", &[window])).await?.subject("alice");
    for (units, value) in (0..).zip([1, 2, 3, 3, 4, 5, 4, 2, 3, 3]) {
        trial.go_to(units);
        trial.record(alice.event(units as u64)).await?;
        trial.expect(&alice, [value]).await?;
    }
    Ok(())
}

/// Defines a window of one day, whose calendar lists these boundaries.
fn define_days(trial: &mut Trial<'_>, name: &str, starts: &[Instant]) -> Verdict<Definitions> {
    let window = trial.scale.calendar("Europe/Berlin days", starts, 1)?;
    Ok(trial.define(trial.plan(trial.scale.features_over(name, &[window]))))
}

async fn another_range(trial: &mut Trial<'_>) -> Verdict {
    let starts = berlin_starts(date(2040, 6, 1), 1.day());
    trial.begin_at(starts[3]);
    let earlier = define_days(trial, "first", &starts[..25])?;
    let later = define_days(trial, "first", &starts[5..])?;
    trial.activate(&earlier).await?;
    trial.set_clock(starts[10] + HOUR_MS);
    trial.record(earlier.subject("alice").event(1)).await?;

    trial.switch_replica().await?;
    trial.activate(&later).await?;
    let alice = later.subject("alice");
    trial.record(alice.event(2)).await?;
    trial.expect(&alice, [2]).await?;
    trial.expect_partial(&alice, [false]).await?;
    trial.set_clock(starts[30]);
    trial.record(alice.event(3)).await?;
    trial.expect(&alice, [1]).await
}

async fn outside_the_calendar(trial: &mut Trial<'_>) -> Verdict {
    let starts = berlin_starts(date(2040, 6, 1), 1.day());
    trial.begin_at(starts[3]);
    let days = define_days(trial, "days", &starts[..25])?;
    let fixed = trial.define(trial.plan(trial.scale.features("fixed", &[1])?));
    trial.activate(&days).await?;
    trial.set_clock(starts[24]);

    let (alice, bob) = (days.subject("alice"), fixed.subject("bob"));
    let read = trial.try_read(&[alice.look()]).await?;
    check!(failure_of(&read).is_some(), "the read should fail, but gave {read:?}");
    let events = [alice.event(1), bob.event(1)];
    let answer = trial.try_apply(&events).await?.called("apply")?;
    let statuses: Vec<_> = answer.touches().map(|touched| touched.status).collect();
    let (outside, inside) = statuses.split_at(events[0].touches.len());
    check!(
        outside.iter().all(|status| matches!(status, Status::Failed(_)))
            && inside.iter().all(|status| *status == Applied),
        "the first event should fail and the second be applied, but the statuses are {statuses:?}"
    );
    trial.assume(&events[1..]);
    trial.expect(&bob, [1]).await
}
