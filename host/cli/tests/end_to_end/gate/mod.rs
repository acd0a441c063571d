// SPDX-License-Identifier: BSD-3-Clause
//! The Version Gate, on PostgreSQL. Its rules have their own tests, in `host/gate`.

mod commands;
mod participants;
mod race;
mod sessions;
mod snapshots;

use serde_json::{Value, json};
use velocity_test_stores::Postgres;

use crate::harness::{Client, PATIENT, Reply, Server, Setup};

const RESOURCE: &str = "/v1/acme/gate/resources/catalogue";

/// One database keeps both the state and the payloads, and nothing is counted.
fn setup(postgres: &Postgres) -> Setup {
    let mut setup = Setup::postgres(postgres.port());
    setup.config["snapshots"] = "hot".into();
    setup.config["defaultDeadline"] = "60s".into();
    setup.features = "features: []".to_owned();
    setup
}

fn start() -> (Postgres, Server) {
    let postgres = Postgres::start();
    let server = setup(&postgres).start();
    (postgres, server)
}

#[track_caller]
fn text<'a>(json: &'a Value, member: &str) -> &'a str {
    json[member].as_str().unwrap_or_else(|| panic!("no {member} in {json}"))
}

fn path_of(session: &Value, rest: &str) -> String {
    format!("{RESOURCE}/sessions/{}{rest}", text(session, "sessionId"))
}

fn token_of(session: &Value) -> (&'static str, &str) {
    ("X-Fencing-Token", text(session, "fencingToken"))
}

impl Client {
    fn create(&mut self, policy: Value) -> Reply {
        self.send("PUT", RESOURCE, &[], policy.to_string().as_bytes())
    }

    fn create_at_version_one(&mut self, policy: Value) {
        assert_eq!(self.create(policy).problem(), (201, ""));
        self.write_next();
    }

    fn try_begin(&mut self, kind: &str, mut body: Value) -> Reply {
        body["owner"] = "test".into();
        body["leaseSeconds"] = 600.into();
        self.post(&format!("{RESOURCE}/{kind}"), &body)
    }

    #[track_caller]
    fn begin(&mut self, kind: &str) -> Value {
        let base = self.get(RESOURCE).json["activeVersion"].take();
        let body = if kind == "writes" { json!({"baseVersion": base}) } else { json!({}) };
        let reply = self.try_begin(kind, body);
        assert_eq!(reply.status, 201, "{}", reply.text);
        reply.json
    }

    fn act(&mut self, session: &Value, action: &str, body: &str) -> Reply {
        let path = path_of(session, &format!("/{action}"));
        self.send("POST", &path, &[PATIENT, token_of(session)], body.as_bytes())
    }

    #[track_caller]
    fn complete(&mut self, session: &Value) {
        let reply = self.act(session, "complete", "");
        assert_eq!(reply.json["state"], "COMPLETED", "{}", reply.text);
    }

    fn write_next(&mut self) {
        let write = self.begin("writes");
        self.complete(&write);
    }

    fn put(&mut self, session: &Value, name: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let path = path_of(session, &format!("/components/{name}"));
        self.send("PUT", &path, &[headers, &[token_of(session)]].concat(), body)
    }

    fn stored(&mut self, rest: &str) -> Reply {
        self.get(&format!("{RESOURCE}/snapshots/{rest}"))
    }
}
