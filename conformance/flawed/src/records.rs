// SPDX-License-Identifier: BSD-3-Clause
//! What quirks do to records.

use velocity_backend_sdk::records::{
    Action, Commit, Condition, Found, Lookup, Page, Span, Verdict, Write,
};
use velocity_backend_sdk::{Instant, Records, Result};

use crate::Flawed;
use crate::quirk::Quirk;

impl Quirk {
    fn partition(self, name: &str) -> String {
        if self == Self::FoldsCase { name.to_lowercase() } else { name.to_owned() }
    }

    fn commit(self, commit: &Commit) -> Commit {
        let mut commit = Commit { partition: self.partition(&commit.partition), ..commit.clone() };
        if self == Self::IgnoresDeadlines {
            commit.before = None;
        }
        for write in &mut commit.writes {
            if let (Self::RoundsRevisions, Action::Put(item)) = (self, &mut write.action) {
                item.revision = item.revision as f64 as u64;
            }
        }
        commit
    }
}

impl Flawed {
    fn decide(&mut self, commit: Commit, now: Option<Instant>) -> Result<Verdict> {
        let send = |flawed: &mut Self, writes: Vec<Write>| {
            Ok(wrapped!(flawed.commit(&[Commit { writes, ..commit.clone() }], now))?.remove(0))
        };
        match self.quirk {
            Quirk::CommitsWriteByWrite => {
                let mut verdicts =
                    commit.writes.iter().map(|write| send(self, vec![write.clone()]));
                verdicts
                    .find(|verdict| *verdict != Ok(Verdict::Committed))
                    .unwrap_or(Ok(Verdict::Committed))
            }
            Quirk::ChecksThenWrites => {
                let keys = commit.writes.iter().map(|write| write.key().to_owned()).collect();
                let found = self
                    .get(&[Lookup { partition: commit.partition.clone(), keys }], now)?
                    .remove(0);
                let revision_of =
                    |key: &str| Some(found.items.iter().find(|item| item.key == key)?.revision);
                let blind = |write: &Write| Write { expect: Condition::Any, ..write.clone() };
                match commit.judge(found.now, revision_of) {
                    Verdict::Committed => send(self, commit.writes.iter().map(blind).collect()),
                    refusal => Ok(refusal),
                }
            }
            _ => match send(self, commit.writes.clone())? {
                Verdict::Unknown(_) if self.quirk == Quirk::ResendsAfterLostReply => {
                    send(self, commit.writes.clone())
                }
                verdict => Ok(verdict),
            },
        }
    }
}

impl Records for Flawed {
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
        let folded = |lookup: &Lookup| Lookup {
            partition: self.quirk.partition(&lookup.partition),
            ..lookup.clone()
        };
        let (lookups, now) = (lookups.iter().map(folded).collect::<Vec<_>>(), self.clock(now));
        match wrapped!(self.get(&lookups, now)) {
            Err(_) if self.quirk == Quirk::ReadsZeroWhenDown => self.memory.get(&lookups, now),
            found => found,
        }
    }

    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
        let now = self.clock(now);
        let decide =
            |commit| self.decide(self.quirk.commit(commit), now).unwrap_or_else(Verdict::Failed);
        Ok(commits.iter().map(decide).collect())
    }

    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
        let span = Span { partition: self.quirk.partition(&span.partition), ..span.clone() };
        let now = if self.quirk == Quirk::ListsExpiredItems { Some(0) } else { self.clock(now) };
        let mut page = wrapped!(self.scan(&span, now))?;
        if self.quirk == Quirk::EndsAtAnEmptyPage && page.items.is_empty() {
            page.resume = None;
        }
        Ok(page)
    }
}
