// SPDX-License-Identifier: BSD-3-Clause
//! The audit log: one entry for each operation, numbered without gaps.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::time::Instant;
use velocity_sandbox::contract::records::{Condition, MAX_PAGE_ITEMS, Span, Write};

use super::control::{Partition, Records, put, unchanged};
use super::{OperationError, time_text, to_json};
use crate::failure::{Failure, Miss};
use crate::namespace::Namespace;

const LAST: &str = "last";
const ENTRIES: &str = "entry";
/// Bounds the work of one page whose filter matches little.
const MAX_SCANS_PER_PAGE: usize = 10;

/// What an operator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Changed the features.
    Features,
    /// Imported events.
    Import,
    /// Seeded buckets.
    Seed,
    /// Exported counter state.
    Export,
    /// Erased a subject or the namespace.
    Purge,
}

/// How an operation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AuditOutcome {
    /// It is under way, or its server stopped or lost the control backend before the end.
    Started,
    /// It reached its end.
    Succeeded,
    /// It stopped early, and may have had some effect.
    Failed,
}

/// One operation. It never holds a subject or a dimension value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    /// Its number in the namespace, from 1.
    pub id: u64,
    /// When it began, by the control backend's clock, in RFC 3339.
    pub at: String,
    /// What it was.
    pub action: Action,
    /// The name of the caller's key. Absent for what a server did by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How it ended.
    pub outcome: AuditOutcome,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// An object with the operation's options and, once it has ended, its results.
    pub details: Value,
}

/// Which entries to list. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    /// Only this action.
    pub action: Option<Action>,
    /// Only what the key of this name did.
    pub key: Option<String>,
    /// Only purges that gave this [`subject_hash`](super::Erasure::subject_hash).
    pub subject_hash: Option<String>,
    /// Only what began at this time or later.
    pub since: Option<Timestamp>,
    /// Only what began before this time.
    pub until: Option<Timestamp>,
    /// Only smaller ids: the previous page's [`next`](AuditPage::next).
    pub below: Option<u64>,
}

/// Entries, newest first.
#[derive(Clone, Debug, Default)]
pub struct AuditPage {
    /// There may be fewer than were asked for, or none, although more follow.
    pub entries: Vec<AuditEntry>,
    /// Where to go on, if more may follow.
    pub next: Option<u64>,
}

impl AuditFilter {
    fn matches(&self, entry: &AuditEntry) -> bool {
        let text = |time: Timestamp| time_text(time.as_millisecond());
        self.action.is_none_or(|action| action == entry.action)
            && self.key.as_ref().is_none_or(|key| entry.key.as_ref() == Some(key))
            && self.subject_hash.as_ref().is_none_or(|hash| entry.details["subjectHash"] == **hash)
            && self.since.is_none_or(|since| entry.at >= text(since))
            && self.until.is_none_or(|until| entry.at < text(until))
    }
}

impl Namespace {
    /// At most `limit` entries of the audit log.
    ///
    /// # Errors
    /// If there is no control backend, or it fails.
    pub async fn audit_log(
        &self,
        filter: &AuditFilter,
        limit: usize,
    ) -> Result<AuditPage, OperationError> {
        let records = self.control.records()?;
        let whole = records.span(Partition::Control, ENTRIES);
        let mut below = filter.below.map(entry_key).or(whole.below.clone());
        let mut entries = Vec::new();
        for scan in 0..MAX_SCANS_PER_PAGE {
            // Most pages are filled by their first scan, which therefore reads no more than that.
            let wanted = if scan == 0 { limit.saturating_add(1) } else { usize::MAX };
            let scanned = wanted.min(MAX_PAGE_ITEMS as usize) as u32;
            let span = Span { below, descending: true, limit: scanned, ..whole.clone() };
            let (items, resume) = records.page(span).await?;
            for item in &items {
                let entry: AuditEntry = records.decode(item)?;
                if !filter.matches(&entry) {
                    continue;
                }
                if entries.len() == limit {
                    return Ok(AuditPage { entries, next: Some(entry.id + 1) });
                }
                entries.push(entry);
            }
            below = resume;
            if below.is_none() {
                break;
            }
        }
        let next = below.and_then(|key| key.rsplit('/').next()?.parse().ok());
        Ok(AuditPage { entries, next })
    }

    /// Enters an operation that is about to begin.
    pub(super) async fn audit(
        &self,
        action: Action,
        key: &str,
        details: Value,
    ) -> Result<Audited, OperationError> {
        let records = self.control.records()?;
        let deadline = Records::deadline();
        let mut entry = AuditEntry::new(action, Some(key), details);
        let unaudited = |miss: Miss| OperationError::Unaudited(miss.into());
        while !records.append(&mut entry, |_| None, deadline).await.map_err(unaudited)? {}
        Ok(Audited {
            records: records.clone(),
            id: entry.id,
            at: entry.at.clone(),
            entry: Some(entry),
        })
    }
}

impl AuditEntry {
    pub(super) fn new(action: Action, key: Option<&str>, mut details: Value) -> Self {
        if let Some(details) = details.as_object_mut() {
            details.retain(|_, value| !value.is_null());
        }
        Self {
            id: 0,
            at: String::new(),
            action,
            key: key.map(str::to_owned),
            outcome: AuditOutcome::Started,
            finished_at: None,
            failure: None,
            details,
        }
    }
}

impl Records {
    /// Gives the entry its id and its time, and commits it together with what `also` makes of the
    /// id. Tells whether it was committed: another replica may have been quicker.
    pub(super) async fn append(
        &self,
        entry: &mut AuditEntry,
        also: impl FnOnce(u64) -> Option<Write>,
        deadline: Instant,
    ) -> Result<bool, Miss> {
        let _turn = self.appending.lock().await;
        let (last, now) = self.get(LAST, deadline).await.map_err(Miss::Failed)?;
        let last = last.map(|item| item.revision);
        (entry.id, entry.at) = (last.unwrap_or(0) + 1, time_text(now));
        let mut writes = vec![
            put(LAST, Vec::new(), entry.id, unchanged(last)),
            put(entry_key(entry.id), to_json(entry), 1, Condition::Absent),
        ];
        writes.extend(also(entry.id));
        self.commit(Partition::Control, writes, deadline).await
    }

    /// The store's time, if the log has this entry. Another log, or one that was lost and begun
    /// again, may have given its id to another.
    pub(super) async fn find_entry(&self, id: u64, at: &str) -> Result<Option<i64>, Failure> {
        let (item, now) = self.get(&entry_key(id), Self::deadline()).await?;
        let entry = item.map(|item| self.decode::<AuditEntry>(&item)).transpose()?;
        Ok(entry.filter(|entry| entry.at == at).map(|_| now))
    }

    /// What was done stays done, so a failure here is only logged.
    async fn close(&self, mut entry: AuditEntry, failure: Option<String>) {
        entry.outcome =
            if failure.is_some() { AuditOutcome::Failed } else { AuditOutcome::Succeeded };
        entry.failure = failure;
        let (id, key, deadline) = (entry.id, entry_key(entry.id), Self::deadline());
        let closed = async {
            let Some(now) = self.find_entry(id, &entry.at).await.map_err(Miss::Failed)? else {
                return Ok(false);
            };
            entry.finished_at = Some(time_text(now));
            let write = put(&key, to_json(&entry), 2, Condition::Revision(1));
            self.commit(Partition::Control, vec![write], deadline).await
        };
        match closed.await {
            Ok(true) => {}
            Ok(false) => tracing::error!(id, "the control backend has lost an audit entry"),
            Err(miss) => tracing::error!(id, %miss, "cannot note how an audited operation ended"),
        }
    }
}

fn entry_key(id: u64) -> String {
    format!("{ENTRIES}/{id:020}")
}

/// An operation whose entry awaits its outcome. If it is dropped, that is a failure.
pub(super) struct Audited {
    records: Records,
    pub(super) id: u64,
    pub(super) at: String,
    entry: Option<AuditEntry>,
}

impl Audited {
    /// Adds the members of `results` to the entry's details.
    pub(super) async fn finish(&mut self, results: Value, failure: Option<String>) {
        let Some(mut entry) = self.entry.take() else { return };
        if let (Some(details), Value::Object(results)) = (entry.details.as_object_mut(), results) {
            details.extend(results);
        }
        self.records.close(entry, failure).await;
    }
}

impl Drop for Audited {
    fn drop(&mut self) {
        if let (Some(entry), Ok(runtime)) = (self.entry.take(), Handle::try_current()) {
            let records = self.records.clone();
            let failure = Some("its caller left before the end".to_owned());
            runtime.spawn(async move { records.close(entry, failure).await });
        }
    }
}
