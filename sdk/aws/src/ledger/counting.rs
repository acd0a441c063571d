// SPDX-License-Identifier: BSD-3-Clause
//! Batches of events.

use std::collections::BTreeSet;

use velocity_backend_sdk::{Batch, Event, Precision, Reply, Result, Touch};

use super::desk::Desk;
use super::group::{Fate, Task};
use super::sheet::Holder;
use super::{Address, Layout, Store};

/// As `Counters::apply` and `Counters::read`.
pub fn count(store: &mut dyn Store, batch: &Batch<'_>) -> Result<Reply> {
    let layout = store.layout();
    let parts: Vec<_> = batch.events.iter().flat_map(|event| split(*event, layout)).collect();
    let fates = Desk::open(store, batch.now)?.run(parts.iter().copied().map(task).collect());

    let mut reply = Reply::for_batch(batch);
    for (part, fate) in parts.iter().zip(fates) {
        match fate {
            Fate::Done(answer) => reply.append(answer),
            Fate::Failed(error) => part.touches.iter().for_each(|_| reply.push_failed(&error)),
            Fate::Unknown(error) => part.touches.iter().for_each(|touch| {
                if touch.change.is_some() {
                    reply.push_unknown(&error);
                } else {
                    reply.push_failed(&error);
                }
            }),
        }
    }
    if layout.is_best_effort {
        let exact = reply.readings_mut().iter_mut().filter(|one| one.precision == Precision::Exact);
        exact.for_each(|reading| reading.precision = Precision::Approximate);
    }
    Ok(reply)
}

fn holder(touch: &Touch) -> Holder {
    Holder { subject: touch.subject, per: touch.per }
}

/// Cuts an event into runs of touches that each fit one atomic step, with room for the claim.
/// They share the claim, which notes each series as it is changed.
fn split(event: Event<'_>, layout: Layout) -> Vec<Event<'_>> {
    let claim = event.claim.filter(|_| layout.step_puts > 1);
    let (mut parts, mut rest) = (Vec::new(), event.touches);
    while !rest.is_empty() {
        let mut sheets = BTreeSet::new();
        let fitting = rest.iter().take_while(|touch| {
            sheets.insert(Address::sheet(layout, &event.plan.namespace, holder(touch)));
            sheets.len() == 1 || sheets.len() < layout.step_puts
        });
        let (touches, others) = rest.split_at(fitting.count());
        parts.push(Event { touches, claim, ..event });
        rest = others;
    }
    parts
}

fn task(event: Event<'_>) -> Task<'_, Reply> {
    let holders = event.touches.iter().map(holder).collect();
    let task = Task::new(&event.plan.namespace, holders, move |draft| {
        let (now, mut reply) = (draft.context.now, Reply::default());
        draft.rulebook().count(draft, &event, now, &mut reply);
        reply
    });
    Task { plan: Some(event.plan), claim: event.claim, ..task }
}
