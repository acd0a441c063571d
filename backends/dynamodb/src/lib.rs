// SPDX-License-Identifier: BSD-3-Clause
//! Velocity's DynamoDB backend: exact tumbling windows at any volume, in one table.

mod batches;
mod counters;
mod item;
mod records;
mod setup;
mod table;

use serde_json::json;
use velocity_backend_sdk::{
    Backend, Capabilities, Durability, Result, Settings, TumblingSupport, cells,
};

use crate::item::Key;
use crate::table::Table;

struct DynamoDb {
    table: Table,
}

velocity_backend_sdk::export!(DynamoDb: Counters, Seeding, Records);
velocity_backend_aws::count_on_ledger!(DynamoDb);

impl Backend for DynamoDb {
    fn open(settings: &mut Settings) -> Result<Self> {
        Ok(Self { table: Table::open(settings)? })
    }

    fn capabilities(&self) -> Capabilities {
        let cells = cells::capabilities();
        Capabilities {
            // A sliding window needs one clock for all servers, and the store has none.
            sliding: None,
            tumbling: cells.tumbling.clone().map(|tumbling| TumblingSupport {
                granularity_ms: 1_000,
                // Every write is billed by the size of its item.
                exact_limit_default: 100,
                exact_limit_max: 1_000,
                ..tumbling
            }),
            // A transaction has 100 items: the claim, and these subjects with three `per` values each.
            atomic_fan_out: Some(33),
            durability: Some(Durability::LosesNothing),
            // One batch at a time, with its requests side by side, so a server never races itself.
            instances: Some(1),
            ..cells
        }
    }

    fn check_health(&mut self) -> Result<()> {
        self.table.start_call()?;
        let read = self.table.call("GetItem", json!({"Key": Key::new("health", "health")}));
        // What answers next may be another table of the same name.
        self.table.id.take_if(|_| read.is_err());
        Ok(read.map(drop)?)
    }
}
