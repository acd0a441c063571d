// SPDX-License-Identifier: BSD-3-Clause
//! The ledger's documents, as items. A folder is a partition.

use serde_json::{Value, json};
use velocity_backend_aws::ledger::{Address, Expect, Garbage, Layout, Outcome, Put, Store, Stored};
use velocity_backend_aws::{Client, Request, random};
use velocity_backend_sdk::{Hash, Result};

use crate::DynamoDb;
use crate::item::{Item, Key, number, text};
use crate::table::{CONDITION_FAILED, request, transaction};

/// How many items one slice of a purge or an export looks at.
const SLICE: usize = 1_000;

fn partition(namespace: &str, folder: &str) -> String {
    format!("c/{namespace}/{folder}")
}

fn key_of(address: &Address) -> Key {
    Key::new(partition(&address.namespace, &address.folder), &address.name)
}

/// A scan may stop at any item of the table, so every key has an address, if only to resume from.
fn address_of(namespace: &str, key: Key) -> Address {
    match key.pk.text.strip_prefix(&partition(namespace, "")) {
        Some(folder) => {
            Address { namespace: namespace.into(), folder: folder.into(), name: key.sk.text }
        }
        None => Address { namespace: String::new(), folder: key.pk.text, name: key.sk.text },
    }
}

fn start_key(after: &Address) -> Key {
    if after.namespace.is_empty() { Key::new(&after.folder, &after.name) } else { key_of(after) }
}

impl DynamoDb {
    /// The keys of a namespace, or of one folder, whose names begin in this way.
    fn keys(
        &mut self,
        namespace: &str,
        folder: Option<&str>,
        names: Option<&str>,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Key>, bool)> {
        let (operation, clause, condition) = match folder {
            Some(_) => ("Query", "KeyConditionExpression", "pk = :pk"),
            None => ("Scan", "FilterExpression", "begins_with(pk, :pk)"),
        };
        let mut input = json!({
            clause: condition,
            "ExpressionAttributeValues": {":pk": text(partition(namespace, folder.unwrap_or_default()))},
            "ProjectionExpression": "pk, sk",
            "ExclusiveStartKey": after.as_ref().map(start_key),
            "Limit": SLICE,
        });
        if let Some(start) = names {
            input[clause] = format!("{condition} AND begins_with(sk, :sk)").into();
            input["ExpressionAttributeValues"][":sk"] = json!(text(start));
        }
        let page = self.table.page(operation, input)?;
        *after = page.last_evaluated_key.map(|key| address_of(namespace, key));
        Ok((page.items, after.is_some()))
    }

    fn addresses(
        &mut self,
        namespace: &str,
        folder: Option<&str>,
        names: &str,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)> {
        let (keys, has_more) = self.keys(namespace, folder, Some(names), after)?;
        Ok((keys.into_iter().map(|key| address_of(namespace, key)).collect(), has_more))
    }

    /// A lone put needs no transaction, which would cost twice as much.
    fn step_request(&self, puts: &[Put], revision: u64) -> Request {
        let actions = puts.iter().map(|put| self.table.naming(put_action(put, revision)));
        match <[Value; 1]>::try_from(actions.collect::<Vec<_>>()) {
            Ok([only]) => request("PutItem", &only),
            Err(all) => transaction(all.into_iter().map(|put| json!({"Put": put})).collect()),
        }
    }
}

fn put_action(put: &Put, revision: u64) -> Value {
    let item = Item::new(key_of(&put.address), &put.bytes, revision, put.expiry);
    let (condition, values) = match &put.expect {
        Expect::Anything => (None, None),
        Expect::Absent => (Some("attribute_not_exists(pk)"), None),
        Expect::Revision(read) => (Some("rev = :rev"), Some(json!({":rev": number(read)}))),
    };
    json!({"Item": item, "ConditionExpression": condition, "ExpressionAttributeValues": values})
}

impl Store for DynamoDb {
    fn layout(&self) -> Layout {
        Layout {
            shards: None,
            step_puts: 100,
            // A transaction has 4 MB, for the items with their keys.
            step_bytes: 3_900_000,
            inline_bytes: 8 << 10,
            sheet_bytes: 399 << 10,
            is_best_effort: false,
        }
    }

    fn client(&mut self) -> &mut Client {
        &mut self.table.client
    }

    fn start_counting(&mut self) -> Result<()> {
        self.table.start_call()
    }

    fn identity(&mut self, expected: Option<&str>) -> Result<String> {
        self.table.id.take_if(|id| expected.is_some_and(|expected| expected != id));
        self.table.id()
    }

    fn get(&mut self, addresses: &[Address]) -> Vec<Result<Option<Stored>>> {
        let mut found = self.table.get_all(addresses.iter().map(key_of).collect());
        let stored = |item: Result<Item>| {
            item.and_then(|item| Ok(Stored { bytes: item.bytes()?, revision: item.rev.parse()? }))
        };
        addresses
            .iter()
            .map(|address| found.remove(&key_of(address)).map(stored).transpose())
            .collect()
    }

    fn put(&mut self, steps: Vec<Vec<Put>>) -> Vec<Outcome> {
        let revision = random();
        let requests: Vec<_> = steps.iter().map(|puts| self.step_request(puts, revision)).collect();
        let results = steps.iter().zip(self.table.client.send_all(&requests));
        let outcomes = results.map(|(puts, result)| match result {
            Ok(_) => Outcome::Made(vec![revision.to_string(); puts.len()]),
            Err(failure) => {
                let is_conflict = failure.code == CONDITION_FAILED;
                Outcome::of(failure, is_conflict)
            }
        });
        outcomes.collect()
    }

    fn discard(&mut self, garbage: &[Garbage]) -> Result<()> {
        let pages = garbage.iter().filter_map(|one| match one {
            Garbage::Page(address, _) => Some(key_of(address)),
            Garbage::Superseded(..) => None,
        });
        self.table.delete_all(pages.collect())
    }

    fn sheets(
        &mut self,
        namespace: &str,
        subject: Option<Hash>,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)> {
        self.addresses(namespace, subject.map(Address::folder_of).as_deref(), Address::SHEET, after)
    }

    fn pages(
        &mut self,
        namespace: &str,
        folder: &str,
        after: &mut Option<Address>,
    ) -> Result<(Vec<Address>, bool)> {
        self.addresses(namespace, Some(folder), Address::PAGE, after)
    }

    fn erase(
        &mut self,
        namespace: &str,
        folder: Option<&str>,
        after: &mut Option<Address>,
    ) -> Result<(u64, bool)> {
        let (keys, has_more) = self.keys(namespace, folder, None, after)?;
        let erased = keys.iter().filter(|key| key.sk.text != Address::CATALOG).count() as u64;
        self.table.delete_all(keys).map(|()| (erased, has_more))
    }
}
