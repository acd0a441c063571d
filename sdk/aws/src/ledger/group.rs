// SPDX-License-Identifier: BSD-3-Clause
//! Tasks that share documents, and so run in order, as many to an atomic step as fit.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use velocity_backend_sdk::{Claim, Error, ErrorKind, Plan, Result};

use super::draft::{Context, Draft, Hindrance, Proposal};
use super::known::Known;
use super::sheet::Holder;
use super::{Address, Layout};

/// Work on some accounts, which is made whole or not at all. It may be run many times.
pub(super) struct Task<'a, T> {
    pub(super) namespace: &'a str,
    /// What the catalog must cover.
    pub(super) plan: Option<&'a Plan>,
    pub(super) holders: Vec<Holder>,
    pub(super) claim: Option<&'a Claim>,
    /// Saves finding out level by level that the work needs every page.
    pub(super) wants_all_pages: bool,
    pub(super) work: Box<dyn Fn(&mut Draft<'_>) -> T + 'a>,
}

impl<'a, T> Task<'a, T> {
    pub(super) fn new(
        namespace: &'a str,
        holders: Vec<Holder>,
        work: impl Fn(&mut Draft<'_>) -> T + 'a,
    ) -> Self {
        let work = Box::new(work);
        Self { namespace, plan: None, holders, claim: None, wants_all_pages: false, work }
    }

    pub(super) fn documents(&self, layout: Layout) -> BTreeSet<Address> {
        let sheets =
            self.holders.iter().map(|holder| Address::sheet(layout, self.namespace, *holder));
        sheets.chain(self.claim.map(|claim| Address::claim(self.namespace, claim))).collect()
    }
}

/// What became of a task.
pub(super) enum Fate<T> {
    Done(T),
    Failed(Error),
    Unknown(Error),
}

impl<T> Fate<T> {
    /// For work that can be repeated after any error.
    pub(super) fn result(self) -> Result<T> {
        match self {
            Self::Done(output) => Ok(output),
            Self::Failed(error) | Self::Unknown(error) => Err(error),
        }
    }
}

/// What a group needs next.
pub(super) enum Need<T> {
    /// To read these, or to read them again, and then to try again.
    Reads(Vec<Address>),
    /// To store this, which gives the first tasks these outputs.
    Step(Proposal, Vec<T>),
}

pub(super) struct Group<'a, T> {
    pub(super) namespace: &'a str,
    /// Each with its place in the call.
    pending: VecDeque<(usize, Task<'a, T>)>,
    pub(super) fates: Vec<(usize, Fate<T>)>,
    /// The pages that the next step has been found to need.
    wanted: BTreeSet<(Holder, u64)>,
    /// The most tasks in the next step. It narrows until the task that does not fit is alone.
    most_tasks: usize,
    /// Pages that were missing once. That happens when the sheet has been replaced meanwhile.
    missed: BTreeSet<Address>,
}

impl<'a, T> Group<'a, T> {
    /// Puts tasks into as many groups as can run side by side.
    pub(super) fn divide(tasks: Vec<(usize, Task<'a, T>)>, layout: Layout) -> Vec<Self> {
        let mut leaders: Vec<_> = (0..tasks.len()).collect();
        let mut first_users = BTreeMap::new();
        for (index, (_, task)) in tasks.iter().enumerate() {
            for address in task.documents(layout) {
                let first = *first_users.entry(address).or_insert(index);
                let (one, other) = (leader(&mut leaders, first), leader(&mut leaders, index));
                leaders[other] = one;
            }
        }
        let mut groups = BTreeMap::new();
        for (index, (place, task)) in tasks.into_iter().enumerate() {
            let group = groups.entry(leader(&mut leaders, index)).or_insert_with(|| Self {
                namespace: task.namespace,
                pending: VecDeque::new(),
                fates: Vec::new(),
                wanted: BTreeSet::new(),
                most_tasks: usize::MAX,
                missed: BTreeSet::new(),
            });
            group.pending.push_back((place, task));
        }
        groups.into_values().collect()
    }

    pub(super) fn is_done(&self) -> bool {
        self.pending.is_empty()
    }

    /// Ends the first tasks, one for each fate.
    pub(super) fn settle(&mut self, fates: impl IntoIterator<Item = Fate<T>>) {
        for fate in fates {
            self.fates.extend(self.pending.pop_front().map(|(place, _)| (place, fate)));
        }
        self.wanted.clear();
        self.most_tasks = self.most_tasks.saturating_mul(2);
    }

    /// Works out the next step, as far as what is known allows.
    pub(super) fn advance(&mut self, context: Context<'_>) -> Need<T> {
        let (length, documents) = self.next_step(context.layout);
        let unread = Vec::from_iter(documents.into_iter().filter(|one| !context.known.has(one)));
        if !unread.is_empty() {
            return Need::Reads(unread);
        }
        let (mut draft, mut reads) = (Draft::new(context), Vec::new());
        let mut opened = Vec::with_capacity(length);
        for (place, task) in Vec::from_iter(self.pending.drain(..length)) {
            match self.open(&task, &mut draft, &mut reads) {
                Ok(()) => opened.push((place, task)),
                Err(error) => self.fates.push((place, Fate::Failed(error))),
            }
        }
        let is_ready = opened.len() == length && reads.is_empty();
        opened.into_iter().rev().for_each(|task| self.pending.push_front(task));
        if !is_ready {
            return Need::Reads(reads);
        }

        let tasks = self.pending.iter().take(length);
        let outputs = tasks.map(|(_, task)| (task.work)(&mut draft)).collect();
        let trimmed = draft.trim();
        let lacked: BTreeSet<_> = draft.wanted_pages().collect();
        if !lacked.is_subset(&self.wanted) {
            self.wanted.extend(lacked);
            return Need::Reads(Vec::new());
        }
        let is_whole = if lacked.is_empty() { trimmed } else { Err(page_is_missing()) };
        match is_whole.and_then(|()| draft.close()) {
            Ok(proposal) => Need::Step(proposal, outputs),
            Err(error) if error.kind == ErrorKind::Full && length > 1 => {
                self.most_tasks = length / 2;
                Need::Reads(Vec::new())
            }
            Err(error) => {
                self.settle((0..length).map(|_| Fate::Failed(error.clone())));
                Need::Reads(Vec::new())
            }
        }
    }

    /// How many tasks the next step has, and their documents.
    fn next_step(&self, layout: Layout) -> (usize, BTreeSet<Address>) {
        let mut documents = BTreeSet::new();
        for (length, (_, task)) in self.pending.iter().enumerate() {
            let more = &task.documents(layout) - &documents;
            let has_room = documents.len() + more.len() <= layout.step_puts;
            if length > 0 && !(has_room && length < self.most_tasks) {
                return (length, documents);
            }
            documents.extend(more);
        }
        (self.pending.len(), documents)
    }

    /// Opens what a task uses, or else adds what must be read for it.
    fn open(
        &mut self,
        task: &Task<'a, T>,
        draft: &mut Draft<'_>,
        reads: &mut Vec<Address>,
    ) -> Result<()> {
        let Context { known, layout, namespace, .. } = draft.context;
        let claim = task.claim.map(|claim| Address::claim(namespace, claim));
        claim.iter().try_for_each(|claim| draft.open_claim(claim))?;
        for holder in &task.holders {
            let sheet = Address::sheet(layout, namespace, *holder);
            let is_wanted = |page| task.wants_all_pages || self.wanted.contains(&(*holder, page));
            match draft.open_account(*holder, is_wanted) {
                Ok(()) if may_predate(known, &sheet, claim.as_ref())? => reads.push(sheet),
                Ok(()) => {}
                Err(Hindrance::Unread(pages)) => reads.extend(pages),
                Err(Hindrance::Missing(_)) if reads.contains(&sheet) => {}
                Err(Hindrance::Missing(page)) if self.missed.insert(page.clone()) => {
                    reads.push(sheet)
                }
                Err(Hindrance::Missing(_)) => return Err(page_is_missing()),
                Err(Hindrance::Failed(error)) => return Err(error),
            }
        }
        Ok(())
    }
}

/// A repeat may write nothing, so no condition would notice that its values lack the first try.
fn may_predate(known: &Known, sheet: &Address, claim: Option<&Address>) -> Result<bool> {
    let Some(claim) = claim.map(|claim| known.get(claim)).transpose()? else { return Ok(false) };
    Ok(claim.stored.is_some() && known.get(sheet)?.sequence <= claim.sequence)
}

fn page_is_missing() -> Error {
    Error::other("a page of this subject's history is missing; purging the subject clears this")
}

/// The task that stands for all those joined to `task`.
fn leader(leaders: &mut [usize], mut task: usize) -> usize {
    while leaders[task] != task {
        leaders[task] = leaders[leaders[task]];
        task = leaders[task];
    }
    task
}
