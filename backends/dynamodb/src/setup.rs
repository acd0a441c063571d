// SPDX-License-Identifier: BSD-3-Clause
//! Checks the table before its first use, and creates it if the operator allows that.

use std::time::Duration;

use serde_json::{Value, json};
use velocity_backend_sdk::{Error, Level, Result, log};

use crate::item::TTL_ATTRIBUTE;
use crate::table::{Table, parse};

const KEYS: [(&str, &str); 2] = [("pk", "HASH"), ("sk", "RANGE")];
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

impl Table {
    /// Starts the time of a call, and fails unless the table is fit to use.
    pub(crate) fn start_call(&mut self) -> Result<()> {
        self.client.start_call();
        self.id().map(drop)
    }

    /// The table's id. Unless it is known, the table is checked first.
    pub(crate) fn id(&mut self) -> Result<String> {
        if let Some(id) = &self.id {
            return Ok(id.clone());
        }
        let description = self.describe()?;
        self.check(&description)?;
        self.check_expiry()?;
        Ok(self.id.insert(description["TableId"].as_str().unwrap_or_default().to_owned()).clone())
    }

    /// The table's description, once it is ready.
    fn describe(&mut self) -> Result<Value> {
        let mut backoff = self.client.backoff(LONGEST_PAUSE);
        loop {
            match self.call("DescribeTable", json!({})) {
                Ok(reply) => {
                    let description = parse::<Value>(&reply)?["Table"].take();
                    if description["TableStatus"] != "CREATING" {
                        return Ok(description);
                    }
                }
                Err(failure) if failure.code != "ResourceNotFound" => return Err(failure.into()),
                Err(_) if self.may_create => self.create()?,
                Err(_) => return Err(self.unfit("does not exist; create it, or set `createTable`")),
            }
            if !backoff.pause() {
                return Err(Error::unavailable(format!("table '{}' is being created", self.name)));
            }
        }
    }

    fn create(&mut self) -> Result<()> {
        let input = json!({
            "AttributeDefinitions": KEYS.map(|(name, _)| definition(name)),
            "KeySchema": key_schema(),
            "BillingMode": "PAY_PER_REQUEST",
        });
        match self.call("CreateTable", input) {
            Err(failure) if failure.code != "ResourceInUse" => Err(failure.into()),
            _ => Ok(()),
        }
    }

    fn check(&self, description: &Value) -> Result<()> {
        let defined = description["AttributeDefinitions"].as_array().into_iter().flatten();
        let are_strings =
            KEYS.iter().all(|(name, _)| defined.clone().any(|one| *one == definition(name)));
        if description["KeySchema"] != key_schema() || !are_strings {
            return Err(self.unfit("needs the string keys `pk` (partition) and `sk` (sort)"));
        }
        if description["Replicas"].as_array().is_some_and(|replicas| !replicas.is_empty()) {
            return Err(
                self.unfit("is a global table, whose regions overwrite each other's counts")
            );
        }
        Ok(())
    }

    /// Values are right without a time to live, but hashes of subjects would stay for ever.
    fn check_expiry(&mut self) -> Result<()> {
        let described: Value = parse(&self.call("DescribeTimeToLive", json!({}))?)?;
        let described = &described["TimeToLiveDescription"];
        let is_on = matches!(described["TimeToLiveStatus"].as_str(), Some("ENABLED" | "ENABLING"));
        if is_on && described["AttributeName"] == TTL_ATTRIBUTE {
            return Ok(());
        }
        if is_on || !self.may_create {
            return Err(self.unfit(&format!("needs its time to live on `{TTL_ATTRIBUTE}`")));
        }
        let wanted = json!({"Enabled": true, "AttributeName": TTL_ATTRIBUTE});
        match self.call("UpdateTimeToLive", json!({"TimeToLiveSpecification": wanted})) {
            // Another server has just turned it on.
            Err(failure) if failure.code == "Validation" => {
                log(Level::Info, &failure.error.message)
            }
            other => drop(other?),
        }
        Ok(())
    }

    fn unfit(&self, fault: &str) -> Error {
        Error::misconfigured(format!("table '{}' {fault}", self.name))
    }
}

fn definition(name: &str) -> Value {
    json!({"AttributeName": name, "AttributeType": "S"})
}

fn key_schema() -> Value {
    json!(KEYS.map(|(name, role)| json!({"AttributeName": name, "KeyType": role})))
}
