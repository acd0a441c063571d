// SPDX-License-Identifier: BSD-3-Clause
//! A backend does all that it declares, and refuses what it does not.

use velocity_sandbox::Fault;
use velocity_sandbox::contract::{self, Calendar, Grid, Series, Window};

use super::prelude::*;
use crate::harness::{AGGREGATIONS, WINDOW_TYPES};
use crate::model::windows::describe;
use crate::verdict::spelled;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("limits", &[Need::Counters])
        .add("a series beyond the capabilities is refused", beyond_the_capabilities)
        .add_if(
            &[Need::BestEffort],
            "a best-effort value is flagged as approximate",
            best_effort_is_flagged,
        );
    suite
        .topic("limits", &[Need::Counters])
        .for_each_window_type()
        .add("the shortest window works", shortest_window)
        .add("the longest window works", longest_window);
    suite
        .topic("limits", &[Need::Aggregation(Distinct)])
        .for_windows(Sliding)
        .add("a sliding window never becomes a sketch", no_sliding_sketch);
}

fn tumbling(grid: Grid, buckets: u64) -> Option<Window> {
    Some(Window::Tumbling(contract::Tumbling { grid, buckets: buckets.try_into().ok()? }))
}

/// One bucket of this length, or a sliding window of it.
fn window_of(window_type: velocity_sandbox::WindowType, length_ms: u64) -> Window {
    match window_type {
        Sliding => Window::Sliding(length_ms),
        Tumbling => {
            Window::Tumbling(contract::Tumbling { grid: Grid::Fixed(length_ms), buckets: 1 })
        }
    }
}

/// Series that are each just past one limit, with the capability that they go beyond.
fn undeclared_series(trial: &Trial<'_>) -> Vec<(&'static str, Series)> {
    let declared = trial.capabilities();
    let mut undeclared = Vec::new();
    for scale in WINDOW_TYPES.map(|window_type| trial.scale.of_type(window_type)) {
        let (window_type, unit_ms) = (scale.window_type, scale.unit_ms);
        let step_ms = declared.granularity_ms(window_type).unwrap_or(1);
        let plain = window_of(window_type, unit_ms);
        let too_long_ms = (declared.retention_ms().unwrap_or(0) / step_ms + 1).checked_mul(step_ms);
        let mut windows = vec![
            ("retention", too_long_ms.map(|length_ms| window_of(window_type, length_ms))),
            ("granularity", (step_ms > 1).then(|| window_of(window_type, unit_ms + 1))),
        ];
        if window_type == Tumbling {
            let starts = (-3..60).map(|units| trial.time(units)).collect();
            let calendar = Grid::Calendar(Calendar { name: "even".to_owned(), starts });
            let too_many = declared.max_buckets().unwrap_or(0).saturating_add(1);
            windows.push(("most buckets", tumbling(Grid::Fixed(step_ms), too_many)));
            windows.push((
                "lack of calendars",
                tumbling(calendar, 1).filter(|_| !declared.calendar()),
            ));
        }
        for aggregation in AGGREGATIONS {
            let series = |window: &Window| {
                scale.series("refused", aggregation, std::slice::from_ref(window))
            };
            if !declared.supports(window_type, aggregation) {
                undeclared.push(("kinds of series", series(&plain)));
                continue;
            }
            undeclared.extend(
                windows
                    .iter()
                    .filter_map(|(limit, window)| Some((*limit, series(window.as_ref()?)))),
            );
            if (window_type, aggregation) == (Tumbling, Distinct)
                && let Ok(exact_limit) =
                    declared.exact_limit_max().unwrap_or(0).saturating_add(1).try_into()
            {
                undeclared.push(("highest exact limit", Series { exact_limit, ..series(&plain) }));
            }
        }
    }
    undeclared
}

async fn prepare(trial: &mut Trial<'_>, series: Series) -> Result<Definitions, Fault> {
    let plan = trial.define(trial.plan(vec![series]));
    trial.replica.instance.prepare(plan.id, trial.model.plan(plan.id)).await.map(|()| plan)
}

fn is_unsupported<T>(prepared: &Result<T, Fault>) -> bool {
    matches!(prepared, Err(Fault::Backend(error)) if error.kind == ErrorKind::Unsupported)
}

async fn beyond_the_capabilities(trial: &mut Trial<'_>) -> Verdict {
    for (limit, series) in undeclared_series(trial) {
        let (aggregation, window) = (spelled(series.aggregation), describe(&series.windows[0]));
        let prepared = prepare(trial, series).await.map(drop);
        check!(
            is_unsupported(&prepared),
            "a {aggregation} over {window} is beyond the declared {limit}, so `prepare` should answer \
             `unsupported`, but it gave {prepared:?}"
        );
    }
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record_as(Applied, alice.event(1)).await
}

async fn best_effort_is_flagged(trial: &mut Trial<'_>) -> Verdict {
    let alice = trial.deploy_windows(&[1]).await?.subject("alice");
    trial.record(alice.event(1)).await?;
    trial.expect_precision(&alice, [Precision::Approximate]).await
}

async fn shortest_window(trial: &mut Trial<'_>) -> Verdict {
    let length_ms = trial.capabilities().granularity_ms(trial.scale.window_type).unwrap_or(1);
    // The longer window keeps a store that expires keys by its own clock from dropping the cell.
    let windows = [window_of(trial.scale.window_type, length_ms), trial.scale.window(2)?];
    let alice = trial.deploy(trial.scale.features_over("first", &windows)).await?.subject("alice");
    trial.record(alice.event(1)).await?;
    trial.set_clock(trial.time(0) + length_ms as i64);
    trial.expect(&alice, [0, 1]).await
}

async fn longest_window(trial: &mut Trial<'_>) -> Verdict {
    const A_LIFETIME_MS: u64 = 40 * 365 * 24 * 3_600_000;
    let declared = trial.capabilities();
    let retention_ms = declared.retention_ms().unwrap_or(0).min(A_LIFETIME_MS);
    let step_ms = declared.granularity_ms(trial.scale.window_type).unwrap_or(1);
    let buckets = match trial.scale.window_type {
        Sliding => 1,
        Tumbling => {
            declared.max_buckets().unwrap_or(1).min(retention_ms / step_ms).clamp(1, 10_000)
        }
    };
    let bucket_ms = (retention_ms / buckets / step_ms).max(1) * step_ms;
    let window =
        tumbling(Grid::Fixed(bucket_ms), buckets).filter(|_| trial.scale.window_type == Tumbling);
    let window = window.unwrap_or(Window::Sliding(bucket_ms));

    let start = (trial.now() / bucket_ms as i64 + 1) * bucket_ms as i64;
    trial.begin_at(start);
    let alice = trial.deploy(trial.scale.features_over("first", &[window])).await?.subject("alice");
    trial.record(alice.event(1)).await?;
    let end = start + (bucket_ms * buckets) as i64;
    trial.set_clock(end - 1);
    trial.expect(&alice, [1]).await?;
    trial.set_clock(end);
    trial.expect(&alice, [0]).await
}

async fn no_sliding_sketch(trial: &mut Trial<'_>) -> Verdict {
    let series = trial.scale.series("first", Distinct, &[trial.scale.window(1)?]);
    let prepared = prepare(trial, Series { exact_limit: 2, ..series }).await;
    if is_unsupported(&prepared) {
        return Ok(());
    }
    let alice = prepared.called("prepare")?.subject("alice");
    let members = trial.scale.exact_members().min(300);
    trial.record_batch(&alice.events(0..members)).await?;
    trial.expect_precision(&alice, [Precision::Exact]).await
}
