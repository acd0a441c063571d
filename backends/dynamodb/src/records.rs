// SPDX-License-Identifier: BSD-3-Clause
//! Records. Each is an item, and each commit is a transaction.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};
use velocity_backend_aws::{Failure, Request, Response};
use velocity_backend_sdk::records::{
    self, Action, Commit, Condition, Found, Lookup, Page, Span, Verdict, Write,
};
use velocity_backend_sdk::{Instant, Records, Result, local_clock};

use crate::DynamoDb;
use crate::item::{Item, Key, number, text};
use crate::table::{CONDITION_FAILED, parse, request, transaction};

/// An expired item stays this long, for servers whose clocks are behind.
const LINGER_MS: i64 = 3_600_000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Gotten {
    responses: Vec<Option<Slot>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Slot {
    item: Option<Item>,
}

fn partition_key(partition: &str) -> String {
    format!("r/{partition}")
}

fn key_of(partition: &str, key: &str) -> Key {
    Key::new(partition_key(partition), key)
}

fn record_of(item: Item) -> Result<records::Item> {
    let expires_at = item.end_ms.as_ref().map(|end_ms| end_ms.parse()).transpose()?;
    let (value, revision) = (item.bytes()?, item.rev.parse()?);
    Ok(records::Item { key: item.key.sk.text, value, revision, expires_at })
}

impl DynamoDb {
    /// The live items of each lookup, each lookup's from one moment.
    fn look_up(&mut self, lookups: &[Lookup], now: Instant) -> Vec<Result<Found>> {
        let request = |lookup: &Lookup| {
            let get =
                |key: &String| self.table.naming(json!({"Key": key_of(&lookup.partition, key)}));
            let gets: Vec<_> = lookup.keys.iter().map(|key| json!({"Get": get(key)})).collect();
            request("TransactGetItems", &json!({"TransactItems": gets}))
        };
        let asked = lookups.iter().filter(|lookup| !lookup.keys.is_empty());
        let requests: Vec<_> = asked.map(request).collect();
        let mut results = self.table.client.send_all(&requests).into_iter();
        let find = |lookup: &Lookup| {
            let mut items = Vec::new();
            if let Some(result) = (!lookup.keys.is_empty()).then(|| results.next()).flatten() {
                let slots = parse::<Gotten>(&result?)?.responses.into_iter();
                items =
                    slots.filter_map(|slot| slot?.item).map(record_of).collect::<Result<_>>()?;
                items.retain(|item: &records::Item| item.is_live(now));
            }
            Ok(Found { now, items })
        };
        lookups.iter().map(find).collect()
    }

    /// Decides commits that share no key, side by side.
    fn commit_together(&mut self, commits: &[&Commit], now: Instant) -> Vec<Verdict> {
        let is_late = |commit: &Commit| commit.before.is_some_and(|before| now >= before);
        let timely = commits.iter().filter(|commit| !is_late(commit));
        let requests: Vec<_> = timely.map(|commit| self.commit_request(commit, now)).collect();
        let mut results = self.table.client.send_all(&requests).into_iter();
        let decide = |commit: &&Commit| match (!is_late(commit)).then(|| results.next()).flatten() {
            Some(result) => verdict(result),
            None => self.judge_late(commit, now).unwrap_or_else(Verdict::Failed),
        };
        commits.iter().map(decide).collect()
    }

    /// A late commit is a conflict if its conditions do not hold either.
    fn judge_late(&mut self, commit: &Commit, now: Instant) -> Result<Verdict> {
        let keys = commit.writes.iter().map(|write| write.key().to_owned()).collect();
        let lookup = Lookup { partition: commit.partition.clone(), keys };
        let items = self.look_up(&[lookup], now).remove(0)?.items;
        Ok(commit.judge(now, |key| Some(items.iter().find(|item| item.key == key)?.revision)))
    }

    fn commit_request(&self, commit: &Commit, now: Instant) -> Request {
        let action = |write: &Write| {
            let mut input = condition(&write.expect, now);
            let key = key_of(&commit.partition, write.key());
            let Action::Put(record) = &write.action else {
                input["Key"] = json!(key);
                return json!({"Delete": self.table.naming(input)});
            };
            let delete_at = record.expires_at.map(|at| at.saturating_add(LINGER_MS));
            let mut item = Item::new(key, &record.value, record.revision, delete_at);
            item.end_ms = record.expires_at.map(number);
            input["Item"] = json!(item);
            json!({"Put": self.table.naming(input)})
        };
        transaction(commit.writes.iter().map(action).collect())
    }
}

fn condition(expect: &Condition, now: Instant) -> Value {
    match expect {
        Condition::Any => json!({}),
        Condition::Absent => json!({
            "ConditionExpression": "attribute_not_exists(pk) OR endMs <= :now",
            "ExpressionAttributeValues": {":now": number(now)},
        }),
        Condition::Revision(revision) => json!({
            "ConditionExpression": "rev = :rev AND (attribute_not_exists(endMs) OR endMs > :now)",
            "ExpressionAttributeValues": {":rev": number(revision), ":now": number(now)},
        }),
    }
}

fn verdict(result: Result<Response, Failure>) -> Verdict {
    match result {
        Ok(_) => Verdict::Committed,
        Err(failure) if failure.is_in_doubt => Verdict::Unknown(failure.error),
        Err(failure) if failure.code == CONDITION_FAILED => Verdict::Conflict,
        Err(failure) => Verdict::Failed(failure.error),
    }
}

impl Records for DynamoDb {
    fn get(&mut self, lookups: &[Lookup], now: Option<Instant>) -> Result<Vec<Found>> {
        self.table.start_call()?;
        self.look_up(lookups, now.unwrap_or_else(local_clock)).into_iter().collect()
    }

    fn commit(&mut self, commits: &[Commit], now: Option<Instant>) -> Result<Vec<Verdict>> {
        self.table.start_call()?;
        let mut verdicts = BTreeMap::new();
        let mut waiting: Vec<_> = commits.iter().enumerate().collect();
        while !waiting.is_empty() {
            // A commit goes once no earlier one that is still waiting has any of its keys.
            let mut taken = BTreeSet::new();
            let ready = waiting.extract_if(.., |(_, commit)| {
                let keys = commit.writes.iter().map(|write| (&commit.partition, write.key()));
                keys.filter(|key| !taken.insert(*key)).count() == 0
            });
            let (places, ready): (Vec<usize>, Vec<_>) = ready.unzip();
            let decided = self.commit_together(&ready, now.unwrap_or_else(local_clock));
            verdicts.extend(places.into_iter().zip(decided));
        }
        Ok(verdicts.into_values().collect())
    }

    fn scan(&mut self, span: &Span, now: Option<Instant>) -> Result<Page> {
        self.table.start_call()?;
        if span.below.is_some() && span.above >= span.below {
            return Ok(Page { items: Vec::new(), resume: None });
        }
        // A condition has only one edge that is exclusive, so the starting key is the other.
        let (start, end, comparison) = match span.descending {
            false => (&span.above, &span.below, "<"),
            true => (&span.below, &span.above, ">"),
        };
        let mut input = json!({
            "KeyConditionExpression": "pk = :pk",
            "ExpressionAttributeValues": {":pk": text(partition_key(&span.partition))},
            "ExclusiveStartKey": start.as_ref().map(|key| key_of(&span.partition, key)),
            "ScanIndexForward": !span.descending,
            "Limit": span.limit + 1,
        });
        if let Some(end) = end {
            input["KeyConditionExpression"] = format!("pk = :pk AND sk {comparison} :end").into();
            input["ExpressionAttributeValues"][":end"] = json!(text(end));
        }
        let stored = self.table.page::<Item>("Query", input)?;
        let items = stored.items.into_iter().map(record_of).collect::<Result<Vec<_>>>()?;
        let page = span.page(items, now.unwrap_or_else(local_clock));
        Ok(Page {
            resume: page.resume.or(stored.last_evaluated_key.map(|key| key.sk.text)),
            ..page
        })
    }
}
