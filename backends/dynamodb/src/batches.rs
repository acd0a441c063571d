// SPDX-License-Identifier: BSD-3-Clause
//! Reads and deletions of many items. DynamoDB may leave part of either undone, and still succeed.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use velocity_backend_sdk::{Error, Result};

use crate::item::{Item, Key};
use crate::table::{Table, parse, request};

const KEYS_IN_A_READ: usize = 100;
const KEYS_IN_A_WRITE: usize = 25;
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// DynamoDB does some of every batch, so this is seldom reached.
const MOST_ROUNDS: usize = 8;

/// The reply to either batch. Each map has one entry, for the table.
#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "PascalCase", expecting = "it has no result of a batch")]
enum Done {
    Write {
        unprocessed_items: BTreeMap<String, Vec<Undeleted>>,
    },
    Read {
        responses: BTreeMap<String, Vec<Item>>,
        #[serde(default)]
        unprocessed_keys: BTreeMap<String, Unread>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Unread {
    keys: Vec<Key>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Undeleted {
    delete_request: Deletion,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Deletion {
    key: Key,
}

/// By key, the items that were found, and why some keys could not be dealt with.
pub(crate) type Findings = BTreeMap<Key, Result<Item>>;

impl Table {
    /// Reads items, no two alike. A key that the findings lack has no item.
    pub(crate) fn get_all(&mut self, keys: Vec<Key>) -> Findings {
        let input = |keys: &[Key]| json!({"Keys": keys, "ConsistentRead": true});
        self.in_batches("BatchGetItem", KEYS_IN_A_READ, keys, input)
    }

    /// Deletes items, no two alike.
    pub(crate) fn delete_all(&mut self, keys: Vec<Key>) -> Result<()> {
        let input =
            |keys: &[Key]| keys.iter().map(|key| json!({"DeleteRequest": {"Key": key}})).collect();
        let failures = self.in_batches("BatchWriteItem", KEYS_IN_A_WRITE, keys, input);
        failures.into_values().try_for_each(|failure| failure.map(drop))
    }

    fn in_batches(
        &mut self,
        operation: &str,
        size: usize,
        mut left: Vec<Key>,
        input: impl Fn(&[Key]) -> Value,
    ) -> Findings {
        let (mut findings, mut backoff) = (Findings::new(), self.client.backoff(LONGEST_PAUSE));
        for _ in 0..MOST_ROUNDS {
            let keys = std::mem::take(&mut left);
            let batch =
                |keys| request(operation, &json!({"RequestItems": {&self.name: input(keys)}}));
            let requests: Vec<_> = keys.chunks(size).map(batch).collect();
            for (keys, result) in keys.chunks(size).zip(self.client.send_all(&requests)) {
                match result.map_err(Error::from).and_then(|reply| parse::<Done>(&reply)) {
                    Ok(done) => done.sort_into(&mut findings, &mut left),
                    Err(error) => findings.extend(failed(keys, &error)),
                }
            }
            if left.is_empty() || !backoff.pause() {
                break;
            }
        }
        let error =
            Error::unavailable("DynamoDB keeps leaving items unprocessed; it is throttling");
        findings.extend(failed(&left, &error));
        findings
    }
}

impl Done {
    fn sort_into(self, findings: &mut Findings, left: &mut Vec<Key>) {
        match self {
            Self::Write { unprocessed_items } => {
                let undeleted = unprocessed_items.into_values().flatten();
                left.extend(undeleted.map(|one| one.delete_request.key));
            }
            Self::Read { responses, unprocessed_keys } => {
                let items = responses.into_values().flatten();
                findings.extend(items.map(|item| (item.key.clone(), Ok(item))));
                left.extend(unprocessed_keys.into_values().flat_map(|unread| unread.keys));
            }
        }
    }
}

fn failed(keys: &[Key], error: &Error) -> impl Iterator<Item = (Key, Result<Item>)> {
    keys.iter().map(|key| (key.clone(), Err(error.clone())))
}
