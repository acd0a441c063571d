// SPDX-License-Identifier: BSD-3-Clause
//! Counts, on the SDK's cells: one entry for each subject, and one commit for each batch.

mod erasing;
mod seeding;

use std::rc::Rc;

use velocity_backend_sdk::{
    Batch, Counters, ErrorKind, Event, Instant, Plan, Purged, Reply, Result, Scope,
};

use crate::Postgres;
use crate::entries::{Desk, Key, Step};
use crate::namespaces::Namespace;
use crate::store::WriteFailure;

/// Events that follow each other under one plan, with its namespace or the reason that it has none.
type Run<'a> = (&'a [Event<'a>], Result<Rc<Namespace>>);

impl Counters for Postgres {
    fn activate(&mut self, plan: &Plan, now: Option<Instant>) -> Result<()> {
        self.edit_catalog(plan, now, |catalog, now| catalog.activate(plan, now)).map(drop)
    }

    fn apply(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        match self.with_current_catalogs(|backend| backend.count(batch, true)) {
            Ok(reply) => Ok(reply),
            Err(WriteFailure::Certain(error)) => Err(error),
            Err(WriteFailure::Unknown(error)) => {
                let mut reply = Reply::for_batch(batch);
                for touch in batch.events.iter().flat_map(|event| event.touches) {
                    if touch.change.is_some() {
                        reply.push_unknown(&error);
                    } else {
                        reply.push_failed(&error);
                    }
                }
                Ok(reply)
            }
        }
    }

    fn read(&mut self, batch: &Batch<'_>) -> Result<Reply> {
        Ok(self.with_current_catalogs(|backend| backend.count(batch, false))?)
    }

    fn purge(&mut self, namespace: &str, scope: &Scope, cursor: Option<&[u8]>) -> Result<Purged> {
        match scope {
            Scope::Namespace => self.erase_namespace(Some(namespace), cursor.is_none()),
            Scope::Subject(scope) => self
                .with_current_catalogs(|backend| backend.purge_subject(namespace, scope, cursor)),
        }
    }
}

impl Postgres {
    fn count(&mut self, batch: &Batch<'_>, may_write: bool) -> Result<Option<Reply>, WriteFailure> {
        let mut runs: Vec<Run<'_>> = Vec::new();
        let (mut namespaces, mut keys) = (Vec::new(), Vec::new());
        for events in batch.events.chunk_by(|one, next| one.plan.serial == next.plan.serial) {
            let admitted = self.admit(events[0].plan, batch.now);
            match &admitted {
                Ok(namespace) => {
                    keys.extend(events.iter().flat_map(|event| keys_of(namespace, event)));
                    if !namespaces.iter().any(|known| Rc::ptr_eq(known, namespace)) {
                        namespaces.push(Rc::clone(namespace));
                    }
                }
                // Each further try could take a whole timeout.
                Err(error) if error.kind == ErrorKind::Unavailable => {
                    return Err(error.clone().into());
                }
                Err(_) => {}
            }
            runs.push((events, admitted));
        }
        // Most of an event's touches follow one of the same subject, and sorting costs more.
        keys.dedup();
        let step = Step { namespaces: &namespaces, keys, now: batch.now };
        self.run(step, may_write, |desk| Ok(answer(batch, &runs, desk)))
    }
}

fn answer(batch: &Batch<'_>, runs: &[Run<'_>], desk: &mut Desk) -> Reply {
    let mut reply = Reply::for_batch(batch);
    let (now, is_sound) = (desk.now, desk.slots.iter().all(|slot| slot.content.is_ok()));
    for (events, admitted) in runs {
        for event in *events {
            let checked = admitted.as_ref().map_err(Clone::clone).and_then(|namespace| {
                if !is_sound {
                    desk.check(keys_of(namespace, event))?;
                }
                Ok(namespace)
            });
            match checked {
                Ok(namespace) => {
                    namespace.rulebook.count(
                        &mut desk.drawer(namespace.id),
                        event,
                        now,
                        &mut reply,
                    );
                }
                Err(error) => event.touches.iter().for_each(|_| reply.push_failed(&error)),
            }
        }
    }
    reply
}

fn keys_of(namespace: &Namespace, event: &Event<'_>) -> impl Iterator<Item = Key> {
    let cells =
        event.touches.iter().map(|touch| Key::of_cells(namespace.id, touch.subject, touch.per));
    cells.chain(event.claim.map(|claim| Key::of_claim(namespace.id, claim)))
}

/// The first failure. It runs every step, so that one fetch brings the pages that they all lack.
fn try_all(steps: impl Iterator<Item = Result<()>>) -> Result<()> {
    steps.collect::<Vec<_>>().into_iter().collect()
}
