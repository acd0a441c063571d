// SPDX-License-Identifier: BSD-3-Clause
//! What operators do: reload features, import, seed, export, purge, and read the audit log.

mod audit;
mod import;
mod migration;
mod publishing;
mod purge;
mod seed;
mod watching;

use serde_json::{Value, json};

use crate::harness::{Client, Reply, Setup};

impl Setup {
    /// `acme` takes its features through the API.
    fn managed(mut self) -> Self {
        self.config["namespaces"] = json!({"acme": {}});
        self
    }
}

impl Client {
    fn upload(&mut self, route: &str, body: impl AsRef<[u8]>) -> Reply {
        self.send("POST", &format!("/v1/acme/{route}"), &[], body.as_ref())
    }

    fn purge(&mut self, body: Value) -> Reply {
        self.post("/v1/acme/purge", &body)
    }

    fn put_features(&mut self, query: &str, headers: &[(&str, &str)], file: &str) -> Reply {
        self.send("PUT", &format!("/v1/acme/features{query}"), headers, file.as_bytes())
    }

    /// Gives the new version.
    #[track_caller]
    fn publish(&mut self, features: &[Value]) -> String {
        let reply = self.put_features("", &[], &file(features));
        assert_eq!(reply.status, 200, "{}", reply.text);
        reply.json["version"].as_str().unwrap().to_owned()
    }

    fn version(&mut self) -> String {
        self.get("/v1/acme/features").json["version"].as_str().unwrap_or_default().to_owned()
    }

    fn audited(&mut self, query: &str) -> Vec<Value> {
        self.get(&format!("/v1/acme/audit?{query}")).json["entries"].as_array().unwrap().clone()
    }

    fn ask(&mut self, subject: &str) -> Reply {
        self.post("/v1/acme/query", &json!({"subject": subject}))
    }
}

impl Reply {
    fn window(&self, feature: &str, window: &str) -> &Value {
        &self.json["features"][feature]["windows"][window]
    }

    /// Members that are numbers.
    #[track_caller]
    fn tally<const N: usize>(&self, names: [&str; N]) -> [u64; N] {
        names.map(|name| self.json[name].as_u64().unwrap_or_else(|| panic!("{}", self.text)))
    }

    /// Each reject's position, with its field or else its code.
    fn rejects(&self) -> Vec<(u64, &str)> {
        let rejects = self.json["rejects"].as_array().unwrap().iter();
        rejects
            .map(|reject| {
                let cause = reject.get("field").unwrap_or(&reject["code"]);
                (reject["position"].as_u64().unwrap(), cause.as_str().unwrap())
            })
            .collect()
    }
}

/// An hour's count of cards on `hot`, but for `changes`.
fn feature(name: &str, changes: Value) -> Value {
    let mut feature = json!({
        "name": name, "subject": "card", "aggregation": "count", "windows": ["1h"], "backend": "hot",
    });
    feature.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    feature
}

fn counter(name: &str) -> Value {
    feature(name, json!({}))
}

fn file(features: &[Value]) -> String {
    json!({"features": features}).to_string()
}

fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

fn payment(card: &str, ip: &str, cents: i64) -> Value {
    json!({
        "subject": format!("card:{card}"),
        "dimensions": {"ip": ip, "merchant": "shop", "outcome": "declined"},
        "value": cents.to_string(),
    })
}
