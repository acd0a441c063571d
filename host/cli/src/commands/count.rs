// SPDX-License-Identifier: BSD-3-Clause
//! `velocity record` and `velocity query`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use anyhow::anyhow;
use hyper::Method;
use serde_json::{Value, json};
use velocity_features::Length;

use crate::client::output::{self, members, text};
use crate::client::{Client, ClientOptions};
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Record {
    #[command(flatten)]
    query: Query,
    /// What sums add: an integer, such as cents
    #[arg(long, allow_negative_numbers = true, help_heading = "Event")]
    value: Option<String>,
    /// Makes the command safe to run again
    #[arg(long, value_name = "KEY", help_heading = "Event")]
    idempotency_key: Option<String>,
    /// Count the event for these features alone
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', help_heading = "Event")]
    only: Option<Vec<String>>,
}

#[derive(clap::Args)]
pub(crate) struct Query {
    /// A type and a value, such as card:1234
    subject: String,
    /// Dimensions, such as ip=203.0.113.7
    #[arg(value_name = "NAME=VALUE", value_parser = dimension)]
    dimensions: Vec<(String, String)>,
    /// Show these features alone
    #[arg(long, value_delimiter = ',')]
    features: Option<Vec<String>>,
    /// Show these windows alone
    #[arg(long, value_delimiter = ',')]
    windows: Option<Vec<String>>,
    /// Refuse unless every feature shown is on this backend
    #[arg(long)]
    backend: Option<String>,
    /// How long the server may take
    #[arg(long, value_name = "MILLISECONDS")]
    deadline_ms: Option<NonZeroU64>,
    #[command(flatten)]
    server: ClientOptions,
}

fn dimension(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a dimension as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Record {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let event =
            json!({"value": self.value, "idempotencyKey": self.idempotency_key, "only": self.only});
        self.query.send("record", event).await
    }
}

impl Query {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.send("query", json!({})).await
    }

    async fn send(self, route: &str, mut event: Value) -> anyhow::Result<()> {
        let mut dimensions = BTreeMap::new();
        for (name, value) in &self.dimensions {
            if dimensions.insert(name, value).is_some() {
                return Err(Exit::Usage.because(anyhow!("the dimension {name:?} is given twice")));
            }
        }
        event["subject"] = json!(self.subject);
        event["dimensions"] = json!(dimensions);
        event["features"] = json!(self.features);
        event["windows"] = json!(self.windows);
        event["backend"] = json!(self.backend);
        self.server
            .run(async |client| {
                let call = client.call(Method::POST, &[route]).json(&event);
                show(client, call.header("X-Deadline-Ms", self.deadline_ms).send_for_json().await)
            })
            .await
    }
}

fn show(client: &Client, reply: anyhow::Result<Value>) -> anyhow::Result<()> {
    let reply = client.show_report(reply, "features", table)?;
    let has_failure = |part: &Value| part.get("failure").is_some();
    let failed = members(&reply["features"]).filter(|(_, feature)| {
        has_failure(feature) || members(&feature["windows"]).any(|(_, window)| has_failure(window))
    });
    let failed: Vec<_> = failed.map(|(name, _)| output::printable(name)).collect();
    if failed.is_empty() {
        return Ok(());
    }
    Err(Exit::Partial.because(anyhow!("values are missing for {}", failed.join(", "))))
}

fn table(reply: &Value) -> String {
    let rows: Vec<_> = members(&reply["features"]).flat_map(rows).collect();
    if rows.is_empty() {
        return "No feature matches.".to_owned();
    }
    output::table(["FEATURE", "WINDOW", "VALUE", "NOTES"], rows)
}

fn rows((name, feature): (&String, &Value)) -> Vec<[String; 4]> {
    let mut windows: Vec<_> = members(&feature["windows"]).map(|(at, of)| (&at[..], of)).collect();
    windows.sort_by_key(|(window, _)| window.parse().ok().map(Length::longest_ms));
    if windows.is_empty() {
        windows.push(("-", &Value::Null));
    }
    let row = |(length, window): (&str, &Value)| {
        let value = window.get("value").map_or("-".to_owned(), text);
        [output::printable(name), output::printable(length), value, notes(feature, window)]
    };
    windows.into_iter().map(row).collect()
}

fn notes(feature: &Value, window: &Value) -> String {
    let flag = |is_set: bool, word: &str| if is_set { word.to_owned() } else { String::new() };
    let notes = [
        text(&feature["status"]).to_lowercase(),
        text(&feature["reason"]),
        text(&feature["failure"]["detail"]),
        text(&window["failure"]["detail"]),
        flag(window["exact"] == false, "approximate"),
        flag(window["partial"] == true, "partial"),
        flag(window["seeded"] == true, "seeded"),
    ];
    notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join(", ")
}
