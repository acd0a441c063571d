// SPDX-License-Identifier: BSD-3-Clause
//! `velocity audit`.

use std::num::NonZeroUsize;

use hyper::Method;
use serde_json::{Value, json};

use crate::client::output::{self, items, members, text};
use crate::client::{Client, ClientOptions};

const MAX_PAGE_ENTRIES: usize = 1_000;

#[derive(clap::Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    server: ClientOptions,
}

#[derive(clap::Args)]
struct Filter {
    /// Only entries of this kind, such as purge, seed, import, export or features
    #[arg(long)]
    action: Option<String>,
    /// Only what the key of this name did
    #[arg(long, value_name = "KEY_NAME")]
    by: Option<String>,
    /// Only purges of the subject with this hash, which a purge's reply gives
    #[arg(long, value_name = "HASH")]
    subject_hash: Option<String>,
    /// Only entries from this time on, such as 2027-01-01T00:00:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only entries up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// The most entries
    #[arg(long, default_value = "100")]
    limit: NonZeroUsize,
    /// Go on where an earlier listing ended
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
}

impl Audit {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        self.server
            .run(async |client| Ok(client.show(&self.filter.list(client).await?, table)?))
            .await
    }
}

impl Filter {
    /// Joins pages, since a filtered one may be short or empty and still have a next.
    async fn list(self, client: &Client) -> anyhow::Result<Value> {
        let (mut entries, mut cursor) = (Vec::new(), self.cursor);
        while let missing @ 1.. = self.limit.get().saturating_sub(entries.len()) {
            let call = client
                .call(Method::GET, &["audit"])
                .parameter("action", self.action.as_ref())
                .parameter("key", self.by.as_ref())
                .parameter("subjectHash", self.subject_hash.as_ref())
                .parameter("since", self.since.as_ref())
                .parameter("until", self.until.as_ref())
                .parameter("limit", Some(missing.min(MAX_PAGE_ENTRIES)))
                .parameter("cursor", cursor);
            let page = call.send_for_json().await?;
            entries.extend_from_slice(items(&page["entries"]));
            cursor = page["next"].as_str().map(str::to_owned);
            if cursor.is_none() {
                return Ok(json!({"entries": entries}));
            }
        }
        Ok(json!({"entries": entries, "next": cursor}))
    }
}

fn table(listing: &Value) -> String {
    let rows = items(&listing["entries"]).iter().map(|entry| {
        let [at, action, outcome] = ["at", "action", "outcome"].map(|name| text(&entry[name]));
        let by = entry.get("key").map_or("-".to_owned(), text);
        let failure = entry.get("failure").map(text);
        let details = members(&entry["details"]).map(|(name, of)| format!("{name}={}", text(of)));
        let details: Vec<_> = details.chain(failure).collect();
        [at, action, by, outcome.to_lowercase(), details.join(" ")]
    });
    let table = output::table(["TIME", "ACTION", "BY", "OUTCOME", "DETAILS"], rows);
    match listing.get("next") {
        Some(next) => format!("{table}\n\nFor older entries, pass --cursor {}", text(next)),
        None => table,
    }
}
