// SPDX-License-Identifier: BSD-3-Clause
//! Redis as it is deployed: with logins and TLS, sharded, and failing over.

mod cluster;
mod connecting;
mod expiry;
mod losses;

use serde_json::{Value, json};
use velocity_test_stores::wait_until;

use crate::harness::{Reply, Server};

fn card(name: impl std::fmt::Display) -> Value {
    json!({"subject": format!("card:{name}")})
}

/// The first answer to a query, once there is one.
fn eventual_answer(server: &Server, query: &Value) -> Reply {
    let mut reply = None;
    wait_until("a query works", || {
        reply.insert(server.client().post("/v1/acme/query", query)).status == 200
    });
    reply.unwrap()
}
