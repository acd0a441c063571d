// SPDX-License-Identifier: BSD-3-Clause
//! Records, as `lua/records.lua` keeps them.

use redis::Value;
use velocity_backend_sdk::records::{
    Action, Commit, Condition, Found, Item, Lookup, PAGE_BYTES, Page, Span, Verdict,
};
use velocity_backend_sdk::{Error, Instant, Records, Result};

use crate::journal::Reader;
use crate::scripts::{Script, given_time};
use crate::store::{Failure, Keyed, convert, unexpected_reply};
use crate::{Redis, keys};

/// Later than any clock, and still exact in Lua.
const NEVER: Instant = 1 << 53;

/// The script's time, and keys with their encoded items.
type Listing = (Instant, Vec<(String, Vec<u8>)>);

impl Records for Redis {
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
        let request = |lookup: &Lookup| {
            let mut request = call(Script::Records, &lookup.partition, "get", now);
            request.command.arg(&lookup.keys);
            request
        };
        let found = |listing| {
            let (now, mut items) = decode(listing)?;
            items.retain(|item| item.is_live(now));
            Ok(Found { now, items })
        };
        let requests: Vec<_> = lookups.iter().map(request).collect();
        self.store.run_each(&requests)?.into_iter().map(found).collect()
    }

    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
        let requests: Vec<_> = commits.iter().map(|commit| commit_request(commit, now)).collect();
        Ok(self.store.run_all(&requests).into_iter().map(verdict).collect())
    }

    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
        let edge = |key: &Option<String>, open: &str| {
            key.as_ref().map_or_else(|| open.to_owned(), |key| format!("({key}"))
        };
        let (low, high) = (edge(&span.above, "-"), edge(&span.below, "+"));
        let range = if span.descending { [&high, &low, "REV"] } else { [&low, &high, ""] };
        let mut request = call(Script::Records, &span.partition, "scan", now);
        request.command.arg(&range).arg(span.limit + 1).arg(PAGE_BYTES);
        let (now, items) = decode(self.store.run(request)?)?;
        Ok(span.page(items, now))
    }
}

fn call(script: Script, partition: &str, operation: &str, now: Option<Instant>) -> Keyed {
    let keys = keys::partition(partition);
    let command = script.call(keys.len()).arg(&keys).arg(operation).arg(given_time(now)).take();
    let [key, ..] = keys;
    Keyed { key, command }
}

fn commit_request(commit: &Commit, now: Option<Instant>) -> Keyed {
    let script = if commit.needs_room() { Script::AddRecords } else { Script::Records };
    let mut request = call(script, &commit.partition, "commit", now);
    request.command.arg(given_time(commit.before));
    for write in &commit.writes {
        let expected = match write.expect {
            Condition::Any => b"*".to_vec(),
            Condition::Absent => Vec::new(),
            Condition::Revision(revision) => revision.to_le_bytes().to_vec(),
        };
        let item = match &write.action {
            Action::Put(item) => encode(item),
            Action::Delete(_) => Vec::new(),
        };
        request.command.arg(write.key()).arg(expected).arg(item);
    }
    request
}

fn verdict(reply: Result<Value, Failure>) -> Verdict {
    match reply.map(convert::<String>) {
        Ok(Ok(word)) if word == "committed" => Verdict::Committed,
        Ok(Ok(word)) if word == "conflict" => Verdict::Conflict,
        Ok(Ok(word)) if word == "late" => Verdict::Late,
        Ok(_) => Verdict::Unknown(unexpected_reply()),
        Err(Failure::Uncertain(error)) => Verdict::Unknown(error),
        Err(failure) => Verdict::Failed(failure.into()),
    }
}

fn encode(item: &Item) -> Vec<u8> {
    let expiry = item.expires_at.unwrap_or(NEVER).clamp(-NEVER, NEVER);
    [&item.revision.to_le_bytes()[..], &expiry.to_le_bytes(), &item.value].concat()
}

fn decode((now, stored): Listing) -> Result<(Instant, Vec<Item>)> {
    let item = |(key, bytes): (String, Vec<u8>)| {
        let mut reader = Reader(&bytes);
        let mut field = || reader.take().map_err(|_| Error::other("a stored record is damaged"));
        let revision = u64::from_le_bytes(field()?);
        let expires_at = Some(Instant::from_le_bytes(field()?)).filter(|at| *at < NEVER);
        Ok(Item { key, value: reader.0.to_vec(), revision, expires_at })
    };
    Ok((now, stored.into_iter().map(item).collect::<Result<_>>()?))
}
