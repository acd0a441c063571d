// SPDX-License-Identifier: BSD-3-Clause
//! Commits the rules' decisions: read, decide, commit on condition, and on a lost race decide again.

use tokio::time::{Instant, timeout_at};
use velocity_engine::{Decision, Failure, Miss};
use velocity_sandbox::Durability;
use velocity_sandbox::contract::records::{Commit, Condition, Found, Lookup};

use crate::error::Error;
use crate::gate::Call;
use crate::layout::{self, STATE};
use crate::recent::{Recent, Seen};
use crate::rules::{self, Change, Command, Facts, Request, Step, Time};
use crate::settings::Settings;
use crate::storage::Storage;

/// One namespace's resources.
pub(crate) struct Ledger<S> {
    pub(crate) namespace: String,
    pub(crate) store: S,
    settings: Settings,
    recent: Recent,
}

/// A request, with the records that bear on it.
struct Matter {
    request: Request,
    partition: String,
    session_key: Option<String>,
    reply_key: Option<String>,
    deadline: Instant,
}

/// A decision, with what it rests on.
struct Proposal {
    step: Step,
    /// Of the state, if there was one.
    revision: Option<u64>,
    store_time: Time,
    guesses: u8,
}

/// A commit that had no answer.
struct Doubt {
    failure: Failure,
    revision: u64,
    step: Step,
}

impl<S: Storage> Ledger<S> {
    pub(crate) fn new(namespace: String, store: S, settings: Settings) -> Self {
        Self { namespace, store, settings, recent: Recent::default() }
    }

    /// Gives a step whose change, if it has one, has been committed.
    pub(crate) async fn submit(&self, call: Call<'_>, command: Command) -> Result<Step, Error> {
        let only_looks = matches!(command, Command::Observe | Command::Find(_));
        let matter = Matter {
            partition: layout::resource(&self.namespace, call.resource),
            session_key: command.session().map(layout::session),
            reply_key: call.idempotency_key.map(layout::reply),
            request: Request {
                fingerprint: call.idempotency_key.map(|_| command.fingerprint()),
                command,
            },
            deadline: call.deadline,
        };
        if only_looks {
            return self.settle(&matter, &mut None).await;
        }
        let slot = self.recent.slot(call.resource);
        let mut seen =
            timeout_at(call.deadline, slot.lock()).await.map_err(|_| Error::Contended)?;
        self.settle(&matter, &mut seen).await
    }

    /// Reads keys of one partition, from a store that is fit for the gate.
    pub(crate) async fn get(&self, lookup: Lookup, deadline: Instant) -> Result<Found, Error> {
        let asked_at = Instant::now();
        let found = self.store.get(lookup, deadline).await?;
        // Asked afterwards, since a backend may declare more once it has reached its store.
        self.require_fit_store()?;
        self.recent.note_time(found.now, asked_at);
        Ok(found)
    }

    pub(crate) fn require_fit_store(&self) -> Result<(), Error> {
        let declared = self.store.capabilities();
        let is_fit = declared.store_clock() && declared.durability() == Durability::Durable;
        if is_fit || self.settings.allows_volatile_store {
            return Ok(());
        }
        Err(Error::NotOffered(
            "the gate needs a `control` backend that has a store clock and loses no acknowledged \
             write, such as PostgreSQL"
                .to_owned(),
        ))
    }

    /// Deciding again is safe even after a commit with no answer. If that was made, the rules find
    /// their own work and repeat its reply. If not, it and the next try expect the same revision.
    async fn settle(&self, matter: &Matter, seen: &mut Option<Seen>) -> Result<Step, Error> {
        let mut doubt: Option<Doubt> = None;
        let error = loop {
            let proposal = match seen.take().and_then(|seen| self.guess(matter, seen)) {
                Some(proposal) => proposal,
                None => match self.read_and_decide(matter).await {
                    Ok(proposal) => proposal,
                    Err(error) => break error,
                },
            };
            if let Some(made) = doubt.take_if(|doubt| Some(doubt.revision) == proposal.revision) {
                return Ok(made.step);
            }
            let revision = layout::fresh_revision();
            let Some(commit) = self.commit_of(matter, &proposal, revision) else {
                return Ok(proposal.step);
            };
            let Proposal { step, guesses, .. } = proposal;
            match self.store.commit(commit, matter.deadline).await {
                Ok(Decision::Committed) => {
                    let state = step.change.as_ref().map(|change| change.resource.clone());
                    let state = state.map(|resource| Seen { resource, revision, guesses });
                    *seen = state.filter(Seen::is_worth_keeping);
                    return Ok(step);
                }
                Ok(Decision::Conflict | Decision::Late) => {}
                Err(Miss::Unknown(failure)) => doubt = Some(Doubt { failure, revision, step }),
                Err(Miss::Failed(failure)) => break failure.into(),
            }
            if Instant::now() >= matter.deadline {
                break Error::Contended;
            }
        };
        Err(doubt.map_or(error, |doubt| Error::InDoubt(doubt.failure)))
    }

    /// A decision from memory, if its commit would prove it right. Only the store's own clock may
    /// end a lease, and only a change has a commit that checks the state.
    fn guess(&self, matter: &Matter, seen: Seen) -> Option<Proposal> {
        let store_time = self.recent.estimate_time()?;
        if seen.resource.first_deadline().is_some_and(|deadline| deadline <= store_time) {
            return None;
        }
        let facts = Facts { resource: Some(seen.resource), ..Facts::default() };
        let step = rules::decide(facts, &matter.request, store_time);
        let (revision, guesses) = (Some(seen.revision), seen.guesses + 1);
        step.change.is_some().then_some(Proposal { step, revision, store_time, guesses })
    }

    async fn read_and_decide(&self, matter: &Matter) -> Result<Proposal, Error> {
        let Matter { partition, session_key, reply_key, .. } = matter;
        let keys = [Some(STATE.to_owned()), session_key.clone(), reply_key.clone()];
        let keys = keys.into_iter().flatten().collect();
        let found =
            self.get(Lookup { partition: partition.clone(), keys }, matter.deadline).await?;
        let facts = Facts {
            resource: layout::value(&found, STATE)?,
            archived: session_key.as_ref().map_or(Ok(None), |key| layout::value(&found, key))?,
            recorded: reply_key.as_ref().map_or(Ok(None), |key| layout::value(&found, key))?,
        };
        Ok(Proposal {
            step: rules::decide(facts, &matter.request, found.now),
            revision: layout::item(&found, STATE).map(|item| item.revision),
            store_time: found.now,
            guesses: 0,
        })
    }

    /// A reply that changes nothing was true when the state was read, so it is recorded without a
    /// condition on the state. Refused clients that keep trying thus never hold up the others.
    fn commit_of(&self, matter: &Matter, proposal: &Proposal, revision: u64) -> Option<Commit> {
        let Step { change, record, .. } = &proposal.step;
        let kept_until = Some(proposal.store_time + self.settings.retention.as_millis() as Time);
        let mut writes = Vec::new();
        if let Some(change @ Change { resource, archived, .. }) = change {
            let unchanged = proposal.revision.map_or(Condition::Absent, Condition::Revision);
            writes.push(layout::put(STATE.to_owned(), resource, revision, unchanged, None));
            writes.extend(archived.iter().map(|ended| {
                layout::put(layout::session(ended.id), ended, revision, Condition::Any, kept_until)
            }));
            writes.extend(change.manifest().map(|manifest| {
                let key = layout::snapshot(manifest.version);
                layout::put(key, &manifest, revision, Condition::Absent, None)
            }));
        }
        if let Some((key, record)) = matter.reply_key.as_ref().zip(record.as_ref()) {
            writes.push(layout::put(key.clone(), record, revision, Condition::Absent, kept_until));
        }
        let before = change.as_ref().and_then(|change| change.before);
        (!writes.is_empty()).then(|| Commit { partition: matter.partition.clone(), writes, before })
    }
}
