// SPDX-License-Identifier: BSD-3-Clause
//! Records. Each call is one round trip, and `sql/records.sql` does the work.

use velocity_backend_sdk::records::{
    Action, Commit, Condition, Found, Item, Lookup, PAGE_BYTES, Page, Span, Verdict, Write,
};
use velocity_backend_sdk::{Error, Instant, Records, Result};

use crate::Postgres;
use crate::store::{Answer, WriteFailure};

/// How many expired items one slice of a sweep frees.
const SLICE: i32 = 512;

/// Sorts after every key, since none has a character above `~`.
const AFTER_ALL_KEYS: &str = "\x7f";

impl Postgres {
    pub(crate) fn sweep_records(&mut self, now: Option<Instant>) -> Result<bool> {
        self.store.session()?.write("sweep_records", &[&SLICE, &now])?.get("has_more")
    }
}

impl Records for Postgres {
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
        let (mut askers, mut partitions, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for (index, lookup) in lookups.iter().enumerate() {
            for key in &lookup.keys {
                askers.push(index);
                partitions.push(lookup.partition.as_str());
                keys.push(key.as_str());
            }
        }
        let answer = self.store.session()?.read("get_records", &[&partitions, &keys, &now])?;
        let now = answer.get("now")?;
        let mut found = vec![Found { now, items: Vec::new() }; lookups.len()];
        for (place, item) in answer.list::<i64>("places")?.into_iter().zip(items(&answer)?) {
            found[askers[place as usize - 1]].items.extend(item.is_live(now).then_some(item));
        }
        Ok(found)
    }

    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
        let mut writes: Vec<&Write> = Vec::new();
        let mut ends = Vec::new();
        for commit in commits {
            writes.extend(&commit.writes);
            ends.push(writes.len() as i32);
        }
        let written = self.store.session()?.write(
            "commit_records",
            &[
                &column(commits, |commit| commit.partition.as_str()),
                &column(commits, |commit| commit.before),
                &ends,
                &column(&writes, |write| write.key()),
                &column(&writes, |write| !matches!(write.expect, Condition::Any)),
                &column(&writes, |write| expected_revision(write)),
                &column(&writes, |write| put(write).map(|item| item.revision.cast_signed())),
                &column(&writes, |write| put(write).and_then(|item| item.expires_at)),
                &column(&writes, |write| put(write).map(|item| item.value.as_slice())),
                &now,
            ],
        );
        let verdicts = written.and_then(|answer| verdicts(&answer).map_err(WriteFailure::Unknown));
        match verdicts {
            Ok(verdicts) => Ok(verdicts),
            Err(WriteFailure::Certain(error)) => Err(error),
            Err(WriteFailure::Unknown(error)) => Ok(vec![Verdict::Unknown(error); commits.len()]),
        }
    }

    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
        let answer = self.store.session()?.read(
            "scan_records",
            &[
                &span.partition.as_str(),
                &span.above.as_deref().unwrap_or_default(),
                &span.below.as_deref().unwrap_or(AFTER_ALL_KEYS),
                &span.descending,
                &(span.limit as i32),
                &(PAGE_BYTES as i32),
                &now,
            ],
        )?;
        Ok(span.page(items(&answer)?, answer.get("now")?))
    }
}

fn column<'a, T, C>(rows: &'a [T], field: impl Fn(&'a T) -> C) -> Vec<C> {
    rows.iter().map(field).collect()
}

fn put(write: &Write) -> Option<&Item> {
    match &write.action {
        Action::Put(item) => Some(item),
        Action::Delete(_) => None,
    }
}

fn expected_revision(write: &Write) -> Option<i64> {
    match write.expect {
        Condition::Revision(revision) => Some(revision.cast_signed()),
        Condition::Any | Condition::Absent => None,
    }
}

fn items(answer: &Answer) -> Result<impl Iterator<Item = Item>> {
    let names = answer.list("keys")?.into_iter().zip(answer.list::<i64>("revisions")?);
    let contents = answer.list("contents")?.into_iter().zip(answer.list("expiries")?);
    Ok(names.zip(contents).map(|((key, revision), (value, expires_at))| Item {
        key,
        value,
        revision: revision.cast_unsigned(),
        expires_at,
    }))
}

fn verdicts(answer: &Answer) -> Result<Vec<Verdict>> {
    let verdict = |word| match word {
        "committed" => Ok(Verdict::Committed),
        "conflict" => Ok(Verdict::Conflict),
        "late" => Ok(Verdict::Late),
        _ => Err(Error::other(format!("the schema gave the verdict `{word}`"))),
    };
    answer.list("verdicts")?.into_iter().map(verdict).collect()
}
