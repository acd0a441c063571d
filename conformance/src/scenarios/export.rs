// SPDX-License-Identifier: BSD-3-Clause
//! An export, seeded into an empty store, gives the same values then and later.

use velocity_sandbox::contract::{Content, Entry, Series, Window};

use super::prelude::*;
use crate::model::is_about;

const NEEDS: &[Need] = &[Need::Counters, Need::Seeding];

pub(super) fn register(suite: &mut Suite) {
    suite.topic("export", NEEDS).for_each_window_type().also_on_busy_subjects().add(
        "a copy gives the same values, now and later",
        async |trial: &mut Trial<'_>| {
            round_trip(trial, &[trial.scale.window(2)?, trial.scale.window(5)?]).await
        },
    );
    suite.topic("export", NEEDS).for_windows(Tumbling).also_on_busy_subjects().add(
        "a copy of a series with two grids counts nothing twice",
        async |trial: &mut Trial<'_>| {
            round_trip(trial, &[trial.scale.bucket(1)?, trial.scale.bucket(6)?]).await
        },
    );
    suite.topic("export", NEEDS).for_windows(Tumbling).add_if(
        &[Need::Aggregation(Distinct)],
        "a sketch is listed as one",
        sketch,
    );
    suite
        .topic("export", NEEDS)
        .for_each_window_type()
        .add("pages together hold a great many cells", many_cells)
        .add("it holds the plan's live state and nothing else", nothing_else);
}

/// Exports the plan into a new namespace, page by page, and compares the cells at these times.
async fn expect_faithful_copy(
    trial: &mut Trial<'_>,
    plan: &Definitions,
    cells: &[Cells],
    times: &[i64],
) -> Verdict {
    let pages = trial.export(plan).await?;
    let copy = trial
        .deploy_plan(trial.plan_elsewhere("-copy", trial.model.plan(plan.id).series.clone()))
        .await?;
    let has_sketch = |entry: &Entry| entry.content == Content::Sketch;
    let sketched: Vec<_> = pages
        .iter()
        .flatten()
        .filter(|entry| has_sketch(entry))
        .map(|entry| entry.series)
        .collect();
    for mut page in pages {
        page.retain(|entry| !has_sketch(entry));
        trial.import(copy.id, &page).await?;
    }

    let looks: Vec<_> = cells
        .iter()
        .map(|cells| cells.keeping(|series| !sketched.contains(&series)).look())
        .collect();
    let copied_looks: Vec<_> =
        looks.iter().map(|look| Event { plan: copy.id, ..look.clone() }).collect();
    for &now in times {
        trial.set_clock(now);
        let original = trial.read_batch(&looks).await?;
        let copied = trial.try_read(&copied_looks).await?.called("read")?;
        let touches = looks.iter().flat_map(|look| &look.touches);
        for ((touch, original), copied) in touches.zip(original.touches()).zip(copied.touches()) {
            check!(
                copied.status == Unchanged,
                "the copy of {} cannot be read: {copied:?}",
                touch.cell
            );
            for (window, (original, copied)) in
                original.readings.iter().zip(copied.readings).enumerate()
            {
                let (due, found) = (i128::from(original.value), i128::from(copied.value));
                check!(
                    found == due
                        || (original.precision != Precision::Exact && is_about(found, due)),
                    "at {:+} ms, window {window} of {} reads {due}, but its copy reads {found}",
                    now - trial.time(0),
                    touch.cell
                );
            }
        }
    }
    Ok(())
}

async fn round_trip(trial: &mut Trial<'_>, windows: &[Window]) -> Verdict {
    const ODD_MS: i64 = 137;
    let plan = trial.deploy(trial.scale.features_over("first", windows)).await?;
    let (alice, at_shop) = (plan.subject("alice"), plan.subject("alice").per("shop"));
    for units in 0..4 {
        trial.set_clock(trial.time(units) + ODD_MS);
        let number = units as u64;
        trial
            .record_batch(&[alice.event(number % 3), alice.amount(-40), at_shop.event(number)])
            .await?;
    }
    // One seed shares its instant with a recorded event, so their totals have to be joined.
    trial.seed(&alice, trial.time(1), 10..13).await?;
    trial.go_to(4);
    trial.record(alice.event(4)).await?;
    trial.seed(&alice, trial.time(4), 20..22).await?;

    let around = |units| [0, ODD_MS - 1, ODD_MS].map(|later_ms| trial.time(units) + later_ms);
    let times: Vec<_> = (4..10).flat_map(around).collect();
    expect_faithful_copy(trial, &plan, &[alice, at_shop], &times).await
}

async fn sketch(trial: &mut Trial<'_>) -> Verdict {
    let series = trial.scale.series("first", Distinct, &[trial.scale.window(1)?]);
    let plan =
        trial.deploy(vec![Series { exact_limit: series.exact_limit.min(250), ..series }]).await?;
    trial.record_many(&plan.subject("alice").events(0..2000)).await?;
    let entries = trial.export(&plan).await?.concat();
    check!(
        entries.iter().any(|entry| entry.content == Content::Sketch && entry.at == trial.time(0)),
        "the export does not say that the bucket is a sketch, so its loss would go unnoticed"
    );
    Ok(())
}

async fn many_cells(trial: &mut Trial<'_>) -> Verdict {
    let plan = trial.deploy_windows(&[1]).await?;
    let cell = |number: u64| {
        plan.subject(Name::numbered("subject", number % 400))
            .per(Name::numbered("shop", number / 400))
    };
    let cells: Vec<_> = (0..800).map(cell).collect();
    trial.record_many(&cells.iter().map(|cells| cells.event(1)).collect::<Vec<_>>()).await?;
    expect_faithful_copy(trial, &plan, &cells, &[trial.now()]).await
}

async fn nothing_else(trial: &mut Trial<'_>) -> Verdict {
    let both = trial.deploy_twins(&[1]).await?;
    let elsewhere =
        trial.deploy_plan(trial.plan_elsewhere("-a", trial.scale.features("first", &[1])?)).await?;
    trial.record(both.subject("expired").event(1)).await?;
    trial.go_to(5);
    let (purged, alice) = (both.subject("purged"), both.subject("alice"));
    let of_removed_series = both.subject("bob").halves().1;
    trial
        .record_batch(&[
            alice.event(1),
            purged.event(1),
            of_removed_series.event(1),
            elsewhere.subject("bob").event(1),
        ])
        .await?;
    trial.purge_subject(&purged).await?;

    let plan = trial.deploy_windows(&[1]).await?;
    let entries = trial.export(&plan).await?.concat();
    check!(!entries.is_empty(), "the export is empty");
    let stray = entries.iter().find(|entry| entry.subject != alice.subject.hash());
    check!(
        stray.is_none(),
        "the export holds what is expired, purged, or of another plan: {stray:?}"
    );
    Ok(())
}
