// SPDX-License-Identifier: BSD-3-Clause
//! A trial's commits, lookups and scans.

use velocity_sandbox::Fault;
use velocity_sandbox::contract::records::{self, Commit, Item, Lookup, MAX_BATCH, MAX_KEYS, Span};

use super::Trial;
use super::partition::{Partition, delete};
use super::replica::MOST_SLICES;
use crate::verdict::{Called, Stop, Verdict, check};

/// The most value bytes in one page.
const PAGE_BYTES: usize = 8 << 20;

/// Few enough for a slow store to decide within one call's time.
const COMMITS_PER_CALL: usize = 8;

impl Trial<'_> {
    /// A partition whose name is the trial's namespace and this suffix.
    pub(crate) fn partition(&mut self, suffix: &str) -> Partition {
        let partition = Partition::new(format!("{}{suffix}", self.namespace));
        self.partitions.push(partition.clone());
        partition
    }

    /// Sends the commits in one call. The model checks every verdict.
    pub(crate) async fn commit_batch(
        &mut self,
        commits: &[Commit],
    ) -> Verdict<Vec<records::Verdict>> {
        let (now, verdicts) = (self.now(), self.try_commit(commits).await.called("apply")?);
        for (place, (commit, verdict)) in commits.iter().zip(&verdicts).enumerate() {
            let due = self.model.shelves.decide(commit, now);
            if *verdict != due {
                let writes: Vec<_> =
                    commit.writes.iter().map(|write| (write.key(), write.expect)).collect();
                let reason =
                    format!("commit {place}, of {writes:?}, should be {due:?}, but is {verdict:?}");
                return Err(self.during("apply", Stop::Fail(reason)));
            }
        }
        Ok(verdicts)
    }

    /// Sends a commit that has to get this verdict.
    pub(crate) async fn commit_as(&mut self, due: records::Verdict, commit: Commit) -> Verdict {
        let verdicts = self.commit_batch(&[commit]).await?;
        assert_eq!(verdicts, [due], "the scenario and the model agree");
        Ok(())
    }

    /// Sends any number of commits. The model checks every verdict.
    pub(crate) async fn commit_many(&mut self, commits: &[Commit]) -> Verdict {
        for commits in commits.chunks(COMMITS_PER_CALL) {
            self.commit_batch(commits).await?;
        }
        Ok(())
    }

    /// Commits behind the model's back.
    pub(crate) async fn try_commit(
        &mut self,
        commits: &[Commit],
    ) -> Result<Vec<records::Verdict>, Fault> {
        let now = Some(self.now());
        self.replica.instance.commit_records(commits, now).await
    }

    /// Looks up in one call. The model checks every item.
    pub(crate) async fn look_up(&mut self, lookups: &[Lookup]) -> Verdict {
        let now = self.now();
        let all = self.replica.instance.get_records(lookups, Some(now)).await.called("get")?;
        for (lookup, mut found) in lookups.iter().zip(all) {
            check!(found.now == now, "`get` was given the time {now}, but answers {}", found.now);
            found.items.sort();
            compare(&found.items, &self.model.shelves.get(lookup, now))
                .map_err(|stop| self.during("get", stop))?;
        }
        Ok(())
    }

    /// Scans page after page, and gives the keys. The model checks every item.
    pub(crate) async fn list(&mut self, span: &Span) -> Verdict<Vec<String>> {
        let (now, mut rest, mut items) = (self.now(), span.clone(), Vec::new());
        for _ in 0..MOST_SLICES {
            let page = self.replica.instance.scan_records(&rest, Some(now)).await.called("scan")?;
            let bytes: usize = page.items.iter().map(|item| item.value.len()).sum();
            check!(bytes <= PAGE_BYTES, "a page holds {bytes} bytes of values, above 8 MiB");
            items.extend(page.items);
            if page.resume.is_none() {
                return match compare(&items, &self.model.shelves.list(span, now)) {
                    Ok(()) => Ok(items.into_iter().map(|item| item.key).collect()),
                    Err(stop) => {
                        Err(self.during("scan", Stop::Fail(format!("{stop}, in {span:?}"))))
                    }
                };
            }
            *if rest.descending { &mut rest.below } else { &mut rest.above } = page.resume;
        }
        Err(Stop::Fail(format!("a scan did not end within {MOST_SLICES} pages")))
    }

    /// The partition holds just these keys, whether it is scanned or each key is looked up.
    pub(crate) async fn expect_keys(&mut self, partition: &Partition, due: &[&str]) -> Verdict {
        let keys = partition.keys();
        let lookups: Vec<_> = keys.chunks(MAX_KEYS).map(|keys| partition.lookup(keys)).collect();
        for lookups in lookups.chunks(MAX_BATCH) {
            self.look_up(lookups).await?;
        }
        assert_eq!(self.list(&partition.span()).await?, due, "the scenario and the model agree");
        Ok(())
    }

    pub(super) async fn delete_records(&mut self) -> Verdict {
        let deletions =
            |partition: Partition| partition.commits(partition.keys().into_iter().map(delete));
        let commits: Vec<_> = self.partitions.drain(..).flat_map(deletions).collect();
        self.commit_many(&commits).await
    }
}

/// Names the first difference, without the values, which may be huge.
fn compare(found: &[Item], due: &[&Item]) -> Verdict {
    let describe = |item: Option<&Item>| match item {
        Some(Item { key, value, revision, expires_at }) => {
            let start = value[..value.len().min(32)].escape_ascii();
            let bytes = value.len();
            format!(
                "{key:?} (revision {revision}, expiry {expires_at:?}, {bytes} bytes from \"{start}\")"
            )
        }
        None => "no more items".to_owned(),
    };
    for place in 0..found.len().max(due.len()) {
        let (found, due) = (found.get(place), due.get(place).copied());
        check!(found == due, "it should give {}, but gives {}", describe(due), describe(found));
    }
    Ok(())
}
