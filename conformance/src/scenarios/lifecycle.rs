// SPDX-License-Identifier: BSD-3-Clause
//! Opening, declaring and sweeping.

use velocity_sandbox::{Durability, Fault, Hooks, Interface, Traffic};

use super::prelude::*;
use crate::harness::{Replica, WINDOW_TYPES, real_clock};

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("lifecycle", &[])
        .add("the capabilities are complete and coherent", capabilities_cohere)
        .add("an unknown option is refused", unknown_option)
        .add("opening and declaring do no I/O", opening_is_offline)
        .add_if(
            &[Need::Counters],
            "preparing does no I/O, and needs no health check",
            preparing_is_offline,
        )
        .add_if(&[Need::Counters], "releasing a plan leaves its data and other plans", release);
    suite
        .topic("lifecycle", &[Need::Counters])
        .for_each_window_type()
        .also_on_busy_subjects()
        .add("a sweep ends, and frees nothing that is live", sweep_keeps_live_data);
}

async fn capabilities_cohere(trial: &mut Trial<'_>) -> Verdict {
    let declared = trial.capabilities();
    let has = |window_type| trial.scale.of_type(window_type).aggregations().next().is_some();
    let counts = WINDOW_TYPES.into_iter().any(has);
    check!(
        counts == trial.candidate.has(Interface::Counters),
        "a backend declares a kind of series exactly if it exports `counters`"
    );
    for (applies, name) in [
        (counts, "retention-ms"),
        (has(Sliding), "sliding.granularity-ms"),
        (has(Tumbling), "tumbling.granularity-ms"),
        (has(Tumbling), "tumbling.max-buckets"),
        (declared.supports(Sliding, Distinct), "sliding.distinct-cap"),
    ] {
        check!(!applies || declared.get(name) > Some(0), "`{name}` is missing");
    }
    check!(
        !counts || declared.read_your_write().is_some(),
        "`read-your-write` should be 1, 2 or 3"
    );
    check!(
        declared.exact_limit_default().unwrap_or(0) <= declared.exact_limit_max().unwrap_or(0),
        "`tumbling.exact-limit-default` is above `tumbling.exact-limit-max`"
    );
    let has_blobs = trial.candidate.has(Interface::Blobs);
    check!(
        [declared.blob_chunk_bytes(), declared.blob_max_bytes()].map(|bytes| bytes.is_some())
            == [has_blobs; 2],
        "a backend declares `blobs.chunk-bytes`, of at most 16 MiB, and `blobs.max-bytes` exactly if it exports `blobs`"
    );
    check!(
        declared.durability() != Durability::Instance || declared.max_instances() == Some(1),
        "state that lives in the instance needs a `max-instances` of 1, or instances would disagree"
    );
    Ok(())
}

async fn unknown_option(trial: &mut Trial<'_>) -> Verdict {
    let mistyped = trial.candidate.with_option("noSuchOption", "unheard-of");
    let mistyped = mistyped.map_err(|error| Stop::Fail(error.to_string()))?;
    match mistyped.open(&Hooks::default()).await {
        Err(Fault::Backend(error)) if error.kind == ErrorKind::Misconfigured => Ok(()),
        other => {
            Err(Stop::Fail(format!("`open` should answer `misconfigured`, but gave {other:?}")))
        }
    }
}

async fn opening_is_offline(trial: &mut Trial<'_>) -> Verdict {
    trial.replica = Replica::open(trial.candidate, 0).await.called("open")?;
    trial.replica.instance.capabilities().await.called("capabilities")?;
    expect_no_traffic(trial)
}

async fn preparing_is_offline(trial: &mut Trial<'_>) -> Verdict {
    trial.replica = Replica::open(trial.candidate, 0).await.called("open")?;
    let plan = trial.define(trial.plan(trial.scale.features("first", &[1])?));
    trial.instance_for(plan.id).await?;
    expect_no_traffic(trial)?;

    trial.record(plan.subject("alice").event(1)).await?;
    trial.expect(&plan.subject("alice"), [1]).await
}

fn expect_no_traffic(trial: &Trial<'_>) -> Verdict {
    let traffic = trial.links().traffic();
    check!(traffic == Traffic::default(), "the backend used its links: {traffic:?}");
    Ok(())
}

async fn release(trial: &mut Trial<'_>) -> Verdict {
    let old = trial.deploy_windows(&[1]).await?;
    let new = trial.deploy_windows(&[1]).await?;
    trial.record(old.subject("alice").event(1)).await?;
    trial.replica.instance.release(old.id).await.called("release")?;
    trial.record(new.subject("alice").event(2)).await?;
    trial.expect(&new.subject("alice"), [2]).await
}

async fn sweep_keeps_live_data(trial: &mut Trial<'_>) -> Verdict {
    // In the past, because a store is never swept ahead of the real clock.
    let unit_ms = trial.scale.ms(1);
    trial.begin_at((real_clock() / unit_ms - 3) * unit_ms);
    let alice = trial.deploy_windows(&[2, 12]).await?.subject("alice");
    let is_idempotent = trial.capabilities().idempotency();
    let first = if is_idempotent { alice.event(1).keyed("first") } else { alice.event(1) };
    trial.record(first.clone()).await?;
    trial.go_to(2);
    trial.record(alice.event(2)).await?;

    trial.go_to(3);
    trial.sweep().await?;
    trial.expect(&alice, [1, 2]).await?;
    if is_idempotent {
        trial.record_as(Duplicate, first).await?;
    }
    Ok(())
}
