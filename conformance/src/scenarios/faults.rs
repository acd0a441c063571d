// SPDX-License-Identifier: BSD-3-Clause
//! The links to the store fail. Every answer stays true, and the backend recovers by itself.

use std::fmt::Debug;
use std::time::Duration;

use velocity_sandbox::{Answer, Fault, LinkFault, Traffic};

use super::prelude::*;

/// How many places in a request, or in a reply, are tried.
const CUTS: u64 = 16;

pub(super) fn register(suite: &mut Suite) {
    suite
        .topic("faults", &[Need::Counters, Need::Store])
        .add("a store that is down is a failure, never a zero", store_down)
        .add_if(&[Need::Idempotency], "a failed write does not spend its key", failed_write)
        .add("a write whose reply is lost counts at most once", lost_reply)
        .add(
            "a request that is cut anywhere counts as its status says",
            async |trial: &mut Trial<'_>| {
                cut_writes(trial, |traffic| cuts(traffic.bytes_sent, LinkFault::CutAfterSent)).await
            },
        )
        .add(
            "a reply that is cut anywhere counts as its status says",
            async |trial: &mut Trial<'_>| {
                cut_writes(trial, |traffic| {
                    cuts(traffic.bytes_received, LinkFault::CutAfterReceived)
                })
                .await
            },
        )
        .add(
            "a reply that is truncated anywhere counts as its status says",
            async |trial: &mut Trial<'_>| {
                cut_writes(trial, |traffic| {
                    cuts(traffic.bytes_received, LinkFault::TruncateAfterReceived)
                })
                .await
            },
        )
        .add("a read that is truncated anywhere is right or fails", truncated_reads)
        .add("a stalled write ends, and its late reply is not taken for another's", stall)
        .add("a reply that drips in is right or fails", drip);
}

/// Evenly spread, from before the first byte to before the last.
pub(super) fn cuts(bytes: u64, fault: fn(u64) -> LinkFault) -> Vec<LinkFault> {
    (0..CUTS).map(|step| fault(bytes.saturating_sub(1) * step / (CUTS - 1))).collect()
}

pub(super) fn expect_unavailable<T: Debug>(function: &str, result: Result<T, Fault>) -> Verdict {
    check!(
        matches!(&result, Err(Fault::Backend(error)) if error.kind == ErrorKind::Unavailable),
        "`{function}` should answer `unavailable`, but gave {result:?}"
    );
    Ok(())
}

/// What a call gave, unless it failed in a way that a broken link explains.
pub(super) fn unless_broken<T>(function: &str, result: Result<T, Fault>) -> Verdict<Option<T>> {
    match result {
        Err(Fault::Backend(_) | Fault::Timeout(_)) => Ok(None),
        other => other.map(Some).called(function),
    }
}

/// Gives alice two events, in windows that are complete.
async fn warm_up(trial: &mut Trial<'_>) -> Verdict<Definitions> {
    let plan = trial.deploy_windows(&[1]).await?;
    trial.go_to(1);
    trial.record(plan.subject("alice").event(1)).await?;
    trial.links().heal();
    trial.record(plan.subject("alice").event(2)).await?;
    let traffic = trial.links().traffic();
    check!(
        traffic.bytes_sent > 0,
        "the backend declares `durability`, but acknowledged a write without using its links"
    );
    Ok(plan)
}

/// For each touch, the values that its cell may have after one try of an event that adds 1.
fn possible_values(event: &Event, result: Result<Answer, Fault>) -> Verdict<Vec<&'static [i128]>> {
    let of_status = |status| match status {
        Applied | Duplicate => &[1][..],
        Status::Unknown(_) => &[0, 1],
        _ => &[0],
    };
    match result {
        Ok(answer) => Ok(answer.touches().map(|touched| of_status(touched.status)).collect()),
        Err(Fault::Backend(_)) => Ok(vec![&[0]; event.touches.len()]),
        Err(Fault::Timeout(_)) => Ok(vec![&[0, 1]; event.touches.len()]),
        Err(fault) => Err(fault).called("apply"),
    }
}

/// Tries one event under each fault, each for a new subject, and then holds each to its word.
async fn try_under(
    trial: &mut Trial<'_>,
    plan: &Definitions,
    faults: &[LinkFault],
    is_keyed: bool,
) -> Verdict {
    let mut tries = Vec::new();
    for (number, &fault) in (0..).zip(faults) {
        let cells =
            plan.subject(Name::numbered(if is_keyed { "keyed" } else { "unkeyed" }, number));
        let event = if is_keyed { cells.event(1).keyed("key") } else { cells.event(1) };
        // A new connection's first call may carry more than the write, which would shift the cut.
        trial.record(plan.subject("bystander").event(number)).await?;
        trial.links().set(fault);
        let result = trial.try_apply(std::slice::from_ref(&event)).await?;
        trial.recover().await?;
        tries.push((fault, cells, possible_values(&event, result)?, event));
    }
    // Only now, so that writes which were still on their way have landed.
    trial.expect(&plan.subject("alice"), [2]).await?;
    for (fault, cells, possible, event) in tries {
        let answer = trial.try_read(&[cells.look()]).await?.called("read")?;
        let values: Vec<_> = answer
            .touches()
            .flat_map(|touched| touched.readings)
            .map(|reading| i128::from(reading.value))
            .collect();
        check!(
            values.len() == possible.len()
                && values.iter().zip(&possible).all(|(value, possible)| possible.contains(value)),
            "after {fault:?}, the statuses allow the values {possible:?}, but they are {values:?}"
        );
        let is_torn = values.iter().any(|value| *value != values[0]);
        check!(
            !is_torn || trial.capabilities().atomic_fan_out().is_none(),
            "after {fault:?}, only part of one subject's write is there: {values:?}"
        );
        if is_keyed {
            trial.try_apply(std::slice::from_ref(&event)).await?.called("apply")?;
            trial.assume(&[event]);
            trial
                .expect(&cells, [1])
                .await
                .map_err(|stop| stop.within(&format!("after {fault:?} and a retry")))?;
        }
    }
    Ok(())
}

async fn cut_writes(trial: &mut Trial<'_>, faults: impl Fn(Traffic) -> Vec<LinkFault>) -> Verdict {
    let plan = warm_up(trial).await?;
    for is_keyed in [false, true] {
        if is_keyed && !trial.capabilities().idempotency() {
            break;
        }
        let sample = plan.subject(Name::numbered("sample", is_keyed.into())).event(1);
        trial.links().heal();
        trial.record(if is_keyed { sample.keyed("key") } else { sample }).await?;
        try_under(trial, &plan, &faults(trial.links().traffic()), is_keyed).await?;
    }
    Ok(())
}

async fn lost_reply(trial: &mut Trial<'_>) -> Verdict {
    // The second drops only the last byte, for a backend whose write is not its first request.
    cut_writes(trial, |traffic| {
        vec![
            LinkFault::DropReply,
            LinkFault::CutAfterReceived(traffic.bytes_received.saturating_sub(1)),
        ]
    })
    .await
}

async fn store_down(trial: &mut Trial<'_>) -> Verdict {
    let plan = warm_up(trial).await?;
    let (alice, now) = (plan.subject("alice"), Some(trial.now()));
    trial.links().set(LinkFault::Refuse);
    // The first call finds its connection broken, and the others find none to be had.
    for _ in 0..2 {
        let read = trial.try_read(&[alice.look()]).await?;
        let kind = failure_of(&read).map(|error| error.kind);
        check!(
            kind == Some(ErrorKind::Unavailable),
            "`read` should answer `unavailable`, but gave {read:?}"
        );
    }
    let written = trial.try_apply(&[alice.event(3)]).await?;
    check!(
        failure_of(&written).is_some(),
        "`apply` cannot have reached the store and should say so, but gave {written:?}"
    );
    let namespace = &trial.model.plan(plan.id).namespace;
    let instance = &mut trial.replica.instance;
    for (function, result) in [
        ("check-health", instance.check_health().await),
        ("activate", instance.activate(plan.id, now).await),
        (
            "purge",
            instance
                .purge(namespace, &velocity_sandbox::contract::Scope::Namespace, None)
                .await
                .map(drop),
        ),
    ] {
        check!(
            matches!(result, Err(Fault::Backend(_))),
            "`{function}` should answer an error, but gave {result:?}"
        );
    }

    trial.recover().await?;
    trial.record(alice.event(3)).await?;
    trial.expect(&alice, [3]).await?;
    trial.expect_partial(&alice, [false]).await
}

async fn failed_write(trial: &mut Trial<'_>) -> Verdict {
    let bob = warm_up(trial).await?.subject("bob");
    let event = bob.event(1).keyed("key");
    trial.links().set(LinkFault::Refuse);
    let possible = possible_values(&event, trial.try_apply(std::slice::from_ref(&event)).await?)?;
    check!(
        possible.iter().all(|values| values.contains(&0)),
        "a write that cannot have reached the store was acknowledged"
    );
    trial.recover().await?;
    trial.record_as(Applied, event.clone()).await?;
    trial.record_as(Duplicate, event).await?;
    trial.expect(&bob, [1]).await
}

/// Reads alice, who has two events, under the fault.
async fn read_under(trial: &mut Trial<'_>, alice: &Cells, fault: LinkFault) -> Verdict {
    trial.links().set(fault);
    if let Some(answer) = unless_broken("read", trial.try_read(&[alice.look()]).await?)? {
        let wrong = answer
            .touches()
            .flat_map(|touched| touched.readings)
            .find(|reading| i128::from(reading.value) != 2);
        check!(wrong.is_none(), "under {fault:?}, a value of 2 was read as {wrong:?}");
    }
    trial.recover().await?;
    trial.expect(alice, [2]).await
}

async fn truncated_reads(trial: &mut Trial<'_>) -> Verdict {
    let alice = warm_up(trial).await?.subject("alice");
    trial.expect(&alice, [2]).await?;
    trial.links().heal();
    trial.expect(&alice, [2]).await?;
    for fault in cuts(trial.links().traffic().bytes_received, LinkFault::TruncateAfterReceived) {
        read_under(trial, &alice, fault).await?;
    }
    Ok(())
}

async fn stall(trial: &mut Trial<'_>) -> Verdict {
    let plan = warm_up(trial).await?;
    try_under(trial, &plan, &[LinkFault::Stall], false).await
}

async fn drip(trial: &mut Trial<'_>) -> Verdict {
    let alice = warm_up(trial).await?.subject("alice");
    read_under(trial, &alice, LinkFault::Drip(Duration::from_millis(100))).await
}
