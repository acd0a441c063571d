// SPDX-License-Identifier: BSD-3-Clause
//! One call's work: rounds of reading, deciding and writing, for all of its groups at once.

use std::collections::BTreeMap;
use std::time::Duration;

use velocity_backend_sdk::cells::Rulebook;
use velocity_backend_sdk::{Error, Instant, Level, Result, local_clock, log};

use super::draft::{Context, Proposal};
use super::group::{Fate, Group, Need, Task};
use super::known::Known;
use super::{Address, Expect, Garbage, Outcome, Put, Store, Stored};
use crate::Backoff;

/// Short, since a writer who waits long keeps losing to those who do not.
const LONGEST_PAUSE: Duration = Duration::from_millis(16);

pub(super) struct Desk<'s> {
    pub(super) store: &'s mut dyn Store,
    pub(super) known: Known,
    /// Taken before the catalog is read, so a window that it lacks begins after the call's events.
    pub(super) now: Instant,
    pub(super) backoff: Backoff,
    /// By namespace.
    pub(super) rulebooks: BTreeMap<String, Rulebook>,
    garbage: Vec<Garbage>,
}

impl<'s> Desk<'s> {
    pub(super) fn open(store: &'s mut dyn Store, now: Option<Instant>) -> Result<Self> {
        store.start_counting()?;
        let (backoff, now) =
            (store.client().backoff(LONGEST_PAUSE), now.unwrap_or_else(local_clock));
        let (known, rulebooks, garbage) = Default::default();
        Ok(Self { store, known, now, backoff, rulebooks, garbage })
    }

    pub(super) fn fetch(&mut self, addresses: impl IntoIterator<Item = Address>) {
        self.known.fetch(self.store, addresses);
    }

    /// Runs the tasks, those that share a document in their order, and gives the fate of each.
    pub(super) fn run<T>(&mut self, tasks: Vec<Task<'_, T>>) -> Vec<Fate<T>> {
        let layout = self.store.layout();
        let plans: BTreeMap<_, _> =
            tasks.iter().filter_map(|task| Some((task.plan?.serial, task.plan?))).collect();
        let catalogs = plans.values().map(|plan| Address::catalog(&plan.namespace));
        self.fetch(catalogs.chain(tasks.iter().flat_map(|task| task.documents(layout))));
        let refusals: BTreeMap<_, _> = plans
            .into_iter()
            .filter_map(|(serial, plan)| Some((serial, self.admit(plan).err()?)))
            .collect();

        let (mut fates, mut admitted) = (BTreeMap::new(), Vec::new());
        for (place, task) in tasks.into_iter().enumerate() {
            match task.plan.and_then(|plan| refusals.get(&plan.serial)) {
                Some(refusal) => fates.extend([(place, Fate::Failed(refusal.clone()))]),
                None => admitted.push((place, task)),
            }
        }
        let mut groups = Group::divide(admitted, layout);
        while !groups.is_empty() {
            self.round(&mut groups);
            fates
                .extend(groups.extract_if(.., |group| group.is_done()).flat_map(|done| done.fates));
        }
        self.collect_garbage();
        fates.into_values().collect()
    }

    /// Makes atomic steps, and keeps what is known in line with their outcomes.
    pub(super) fn put(&mut self, steps: Vec<Vec<Put>>) -> Vec<Outcome> {
        let outcomes = self.store.put(steps.clone());
        for (puts, outcome) in steps.into_iter().zip(&outcomes) {
            let Outcome::Made(revisions) = outcome else {
                puts.iter().for_each(|put| self.known.forget(&put.address));
                continue;
            };
            for (Put { address, expect, bytes, .. }, revision) in puts.into_iter().zip(revisions) {
                if let Expect::Revision(replaced) = expect {
                    self.garbage.push(Garbage::Superseded(address.clone(), replaced));
                }
                self.known.keep(address, Stored { bytes, revision: revision.clone() });
            }
        }
        outcomes
    }

    pub(super) fn collect_garbage(&mut self) {
        if let Err(error) = self.store.discard(&std::mem::take(&mut self.garbage)) {
            log(Level::Warn, &format!("replaced data is left to expire: {}", error.message));
        }
    }

    fn round<T>(&mut self, groups: &mut [Group<'_, T>]) {
        let (mut reads, mut stepping, mut proposals) = (Vec::new(), Vec::new(), Vec::new());
        let (known, layout, now) = (&self.known, self.store.layout(), self.now);
        for group in groups {
            let (namespace, rulebook) = (group.namespace, self.rulebooks.get(group.namespace));
            match group.advance(Context { known, layout, namespace, rulebook, now }) {
                Need::Reads(addresses) => reads.extend(addresses),
                Need::Step(proposal, outputs) if proposal.puts.is_empty() => {
                    group.settle(outputs.into_iter().map(Fate::Done));
                }
                Need::Step(proposal, outputs) => {
                    stepping.push((group, outputs));
                    proposals.push(proposal);
                }
            }
        }
        let mut has_lost_race = false;
        for ((group, outputs), outcome) in stepping.into_iter().zip(self.commit(proposals)) {
            let outputs = outputs.into_iter();
            match outcome {
                Outcome::Made(_) => group.settle(outputs.map(Fate::Done)),
                Outcome::Conflict => has_lost_race = true,
                Outcome::Failed(error) => {
                    group.settle(outputs.map(|_| Fate::Failed(error.clone())))
                }
                Outcome::InDoubt(error) => {
                    group.settle(outputs.map(|_| Fate::Unknown(error.clone())))
                }
            }
        }
        if has_lost_race {
            // If the time is up, the next read fails, and ends the tasks.
            self.backoff.pause();
        }
        reads.iter().for_each(|address| self.known.forget(address));
        self.fetch(reads);
    }

    fn commit(&mut self, mut proposals: Vec<Proposal>) -> Vec<Outcome> {
        let refusals = self.put_pages(&proposals);
        let ready = proposals.iter_mut().zip(&refusals).filter(|(_, refusal)| refusal.is_none());
        let steps = ready.map(|(proposal, _)| std::mem::take(&mut proposal.puts)).collect();
        let mut made = self.put(steps).into_iter();
        let outcomes = refusals.into_iter().filter_map(|refusal| refusal.or_else(|| made.next()));
        let mut outcomes: Vec<_> = outcomes.collect();
        self.resolve_doubts(&proposals, &mut outcomes);

        for (proposal, outcome) in proposals.into_iter().zip(&outcomes) {
            let unused = match outcome {
                Outcome::Made(_) => proposal.freed,
                Outcome::InDoubt(_) => continue,
                _ => proposal.pages.into_iter().map(|page| page.address).collect(),
            };
            let revision = |page: Address| (self.known.revision(&page), page);
            let unused = unused.into_iter().map(revision);
            self.garbage.extend(unused.map(|(revision, page)| Garbage::Page(page, revision)));
        }
        outcomes
    }

    /// Stores the proposals' new pages, and gives the outcome of each that cannot go ahead.
    fn put_pages(&mut self, proposals: &[Proposal]) -> Vec<Option<Outcome>> {
        let pages = proposals.iter().flat_map(|proposal| &proposal.pages);
        let outcomes = self.put(pages.map(|page| vec![page.clone()]).collect());
        let mut errors = outcomes.into_iter().map(|outcome| match outcome {
            Outcome::Made(_) => None,
            Outcome::Conflict => Some(Error::other("the store refused a page")),
            Outcome::Failed(error) | Outcome::InDoubt(error) => Some(error),
        });
        let of_proposal = |one: &Proposal| errors.by_ref().take(one.pages.len()).flatten().last();
        proposals.iter().map(of_proposal).map(|error| error.map(Outcome::Failed)).collect()
    }

    /// Asks the sheets whether the steps that got no answer were made.
    fn resolve_doubts(&mut self, proposals: &[Proposal], outcomes: &mut [Outcome]) {
        let steps = proposals.iter().zip(outcomes);
        let doubted: Vec<_> = steps.filter(|(_, one)| matches!(one, Outcome::InDoubt(_))).collect();
        let bases = doubted.iter().flat_map(|(proposal, _)| &proposal.bases);
        self.fetch(bases.map(|(sheet, _)| sheet.clone()));
        for (proposal, outcome) in doubted {
            let answers = proposal.bases.iter().filter_map(|(address, base)| {
                self.known.get(address).ok()?.sheet().ok()?.has_write(proposal.id, *base)
            });
            match answers.max() {
                Some(true) => *outcome = Outcome::Made(Vec::new()),
                Some(false) => *outcome = Outcome::Conflict,
                None => {}
            }
        }
    }
}
