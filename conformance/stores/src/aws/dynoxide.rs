// SPDX-License-Identifier: BSD-3-Clause
//! One dynoxide server, which emulates DynamoDB.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{AWS_OPTIONS, Message, call, program};
use crate::{Port, Process, wait_until};

const TABLE: &str = "velocity";

/// A dynoxide server that keeps its tables in memory. It starts with none.
#[derive(Debug)]
pub struct Dynoxide {
    process: Option<Process>,
    port: Port,
}

impl Dynoxide {
    /// Starts a server.
    pub fn start() -> Self {
        let mut server = Self { process: None, port: Port::reserve() };
        server.restart();
        server
    }

    /// The port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The `options` of a `dynamodb` backend that creates the table `velocity` on this server.
    pub fn options(&self) -> Vec<(&'static str, &'static str)> {
        AWS_OPTIONS.into_iter().chain([("table", TABLE), ("createTable", "true")]).collect()
    }

    /// Runs one operation on the table `velocity`, which must succeed.
    pub fn run(&self, operation: &str, mut input: Value) -> Value {
        input["TableName"] = TABLE.into();
        let reply = send(self.port(), operation, &input).expect("a reply from dynoxide");
        assert_eq!(reply.status(), 200, "{operation} failed: {}", reply.text());
        reply.json()
    }

    /// The table's items, up to 1 MB of them.
    pub fn items(&self) -> Vec<Value> {
        serde_json::from_value(self.run("Scan", json!({}))["Items"].take()).expect("a list")
    }

    /// Kills the server, and with it the tables.
    pub fn stop(&mut self) {
        self.process = None;
    }

    /// Kills the server if it is running, and starts an empty one on the same port.
    pub fn restart(&mut self) {
        self.stop();
        let mut command = program("dynoxide");
        command.args(["--host", "127.0.0.1", "--port", &self.port.to_string()]);
        let mut process = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_until("dynoxide answers", || {
            assert!(process.is_running(), "dynoxide exited");
            send(self.port(), "ListTables", &json!({})).is_some()
        });
        self.process = Some(process);
    }
}

fn send(port: u16, operation: &str, input: &Value) -> Option<Message> {
    let request = Message::request("POST", "/", input.to_string())
        .with("content-type", "application/x-amz-json-1.0")
        .with("x-amz-target", &format!("DynamoDB_20120810.{operation}"));
    call("dynamodb", port, request)
}
