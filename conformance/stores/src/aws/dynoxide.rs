// SPDX-License-Identifier: BSD-3-Clause
//! One dynoxide server, which emulates DynamoDB.

use std::process::Command;

use serde_json::{Value, json};

use super::Message;
use super::emulator::{Emulator, Service};

const TABLE: &str = "velocity";

/// A dynoxide server. Its tables are in memory, so it starts and restarts with none. Its `options`
/// have a backend create the table `velocity`.
pub type Dynoxide = Emulator<DynamoDb>;

#[derive(Debug)]
pub struct DynamoDb;

impl Service for DynamoDb {
    const PROGRAM: &str = "dynoxide";
    const SIGNING_NAME: &str = "dynamodb";
    const OPTIONS: &[(&str, &str)] = &[("table", TABLE), ("createTable", "true")];

    fn configure(command: &mut Command, port: u16) {
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
    }

    fn probe() -> Message {
        request("ListTables", &json!({}))
    }
}

impl Dynoxide {
    /// Starts a server.
    pub fn start() -> Self {
        Self::launch()
    }

    /// Runs one operation on the table `velocity`, which must succeed.
    pub fn run(&self, operation: &str, mut input: Value) -> Value {
        input["TableName"] = TABLE.into();
        let reply = self.send(request(operation, &input));
        assert_eq!(reply.status(), 200, "{operation} failed: {}", reply.text());
        reply.json()
    }

    /// The table's items, up to 1 MB of them.
    pub fn items(&self) -> Vec<Value> {
        serde_json::from_value(self.run("Scan", json!({}))["Items"].take()).expect("a list")
    }
}

fn request(operation: &str, input: &Value) -> Message {
    Message::request("POST", "/", input.to_string())
        .with("content-type", "application/x-amz-json-1.0")
        .with("x-amz-target", &format!("DynamoDB_20120810.{operation}"))
}
