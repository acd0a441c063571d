// SPDX-License-Identifier: BSD-3-Clause
//! Runs a batch: groups its touches into script calls, sends them, and answers each touch.

mod call;
mod report;
mod request;

use std::rc::Rc;

use foldhash::HashMap;
use velocity_backend_sdk::{Batch, Error, Hash, Instant, Plan, Reply, Result};

use self::call::Call;
use self::request::CountRequest;
use crate::catalogs::{Catalogs, Known};
use crate::scripts::Script;
use crate::store::{Failure, Store};

/// A call is sent again when the catalog has changed under it.
const ROUNDS: usize = 5;

pub(crate) fn run(
    store: &mut Store,
    catalogs: &mut Catalogs,
    batch: &Batch<'_>,
    script: Script,
) -> Result<Reply> {
    let is_cluster = store.is_cluster()?;
    let (mut calls, call_of_touch) = group(batch, is_cluster);
    let mut runner = Runner { store, catalogs, script, now: batch.now, is_cluster };
    let mut pending: Vec<_> = calls.iter_mut().collect();
    for _ in 0..ROUNDS {
        if !pending.is_empty() {
            pending = runner.round(pending);
        }
    }

    let mut reply = Reply::for_batch(batch);
    call_of_touch.into_iter().for_each(|call| calls[call].answer_next(&mut reply));
    Ok(reply)
}

/// One call for each namespace, or on a cluster for each subject, and another wherever the plan
/// changes. Also gives the call of each touch.
fn group<'a>(batch: &'a Batch<'a>, is_cluster: bool) -> (Vec<Call<'a>>, Vec<usize>) {
    let touches = batch.events.iter().map(|event| event.touches.len()).sum();
    let mut calls: Vec<Call<'a>> = Vec::new();
    let mut call_of_touch = Vec::with_capacity(touches);
    let mut latest: HashMap<(&str, Option<Hash>), usize> = HashMap::default();
    for event in &batch.events {
        for touches in
            event.touches.chunk_by(|one, next| !is_cluster || one.subject == next.subject)
        {
            let only_subject = is_cluster.then_some(touches[0].subject);
            let call = latest.entry((&event.plan.namespace, only_subject)).or_insert(calls.len());
            if calls.get(*call).is_none_or(|call| call.plan.serial != event.plan.serial) {
                *call = calls.len();
                let room = if is_cluster {
                    touches.len()
                } else {
                    call_of_touch.capacity() - call_of_touch.len()
                };
                calls.push(Call::new(event.plan, room));
            }
            calls[*call].add(event, touches, only_subject);
            call_of_touch.extend(std::iter::repeat_n(*call, touches.len()));
        }
    }
    (calls, call_of_touch)
}

struct Runner<'r> {
    store: &'r mut Store,
    catalogs: &'r mut Catalogs,
    script: Script,
    now: Option<Instant>,
    is_cluster: bool,
}

impl Runner<'_> {
    /// Sends calls, and gives back those to send again.
    fn round<'c, 'a>(&mut self, calls: Vec<&'c mut Call<'a>>) -> Vec<&'c mut Call<'a>> {
        let catalogs = self.catalogs_of(calls.iter().map(|call| call.plan));
        let mut ready = Vec::with_capacity(calls.len());
        for call in calls {
            match &catalogs[&call.plan.serial] {
                Ok(known) => ready.push((call, &**known)),
                Err(error) => call.fail(Failure::Unsent(error.clone())),
            }
        }
        let (script, now) = (self.script, self.now);
        let requests: Vec<_> =
            ready.iter().map(|(call, known)| CountRequest { call, known, script, now }).collect();
        let replies = self.store.run_all(&requests);

        let mut again = Vec::new();
        for ((call, known), reply) in ready.into_iter().zip(replies) {
            match reply {
                Ok(value) => call.load(value, known, self.store.latest_loss_us()),
                Err(Failure::Refused(refusal)) if refusal.code() == "STALE" => {
                    self.catalogs.forget(&call.plan.namespace);
                    call.fail(Failure::Unsent(Error::unavailable(
                        "the namespace's catalog keeps changing",
                    )));
                    again.push(call);
                }
                Err(Failure::Refused(refusal)) if refusal.code() == "OFFCALENDAR" => {
                    call.exclude_cells_outside(
                        refusal.details().and_then(|clock| clock.parse().ok()).unwrap_or(0),
                    );
                    call.fail(Failure::Refused(refusal));
                    again.push(call);
                }
                Err(failure) => call.fail(failure),
            }
        }
        again
    }

    fn catalogs_of<'a>(
        &mut self,
        plans: impl Iterator<Item = &'a Plan>,
    ) -> HashMap<u64, Result<Rc<Known>>> {
        let plans: HashMap<_, _> = plans.map(|plan| (plan.serial, plan)).collect();
        if self.is_cluster {
            // There, a script cannot see the catalog to check its revision.
            self.catalogs.confirm(self.store, plans.values().map(|plan| plan.namespace.as_str()));
        }
        plans
            .into_iter()
            .map(|(serial, plan)| (serial, self.catalogs.cached(self.store, plan, self.now)))
            .collect()
    }
}
