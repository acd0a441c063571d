// SPDX-License-Identifier: BSD-3-Clause
//! `create`, `list` and `status`.

use hyper::Method;
use serde_json::{Value, json};

use super::Resource;
use crate::client::Client;
use crate::client::output::{items, table, text};

#[derive(clap::Args)]
pub(super) struct Create {
    resource: String,
    /// Keep snapshots; each of the options below implies it
    #[arg(long)]
    snapshots: bool,
    /// Admit no write until the active version has a snapshot
    #[arg(long, conflicts_with = "invalidate_snapshot")]
    require_current: bool,
    /// Let a writer end a snapshot session, in place of being refused
    #[arg(long)]
    invalidate_snapshot: bool,
    /// A component that every snapshot must contain
    #[arg(long = "component", value_name = "NAME")]
    components: Vec<String>,
    /// A service from the server's configuration that is called to produce snapshots
    #[arg(long = "participant", value_name = "NAME")]
    participants: Vec<String>,
}

impl Create {
    pub(super) async fn run(self, client: &Client) -> anyhow::Result<()> {
        let listed = |names: Vec<String>| (!names.is_empty()).then_some(names);
        let mut policy = json!({
            "missingSnapshot": self.require_current.then_some("REQUIRE_CURRENT"),
            "writerDuringSnapshot": self.invalidate_snapshot.then_some("INVALIDATE_SNAPSHOT"),
            "components": listed(self.components),
            "participants": listed(self.participants),
        });
        let has_details = policy.as_object().into_iter().flatten().any(|(_, set)| !set.is_null());
        policy["snapshots"] = (self.snapshots || has_details).into();
        let call = Resource { client, name: &self.resource }.call(Method::PUT, &[]);
        Ok(client.show(&call.json(&policy).send_for_json().await?, describe)?)
    }
}

pub(super) async fn list(client: &Client) -> anyhow::Result<()> {
    let (mut resources, mut after) = (Vec::new(), None);
    loop {
        let call = client.call(Method::GET, &["gate", "resources"]).parameter("after", after);
        let page = call.header("X-Deadline-Ms", Some(super::DEADLINE_MS)).send_for_json().await?;
        resources.extend_from_slice(items(&page["resources"]));
        after = page["next"].as_str().map(str::to_owned);
        if after.is_none() {
            break;
        }
    }
    Ok(client.show(&json!({"resources": resources}), |reply| {
        let rows = items(&reply["resources"]).iter().map(|resource| {
            let [active, snapshot] = versions(resource);
            let sessions = items(&resource["sessions"]).len().to_string();
            [
                text(&resource["name"]),
                active,
                snapshot,
                sessions,
                awaited(resource).unwrap_or_default(),
            ]
        });
        table(["RESOURCE", "VERSION", "SNAPSHOT", "SESSIONS", "AWAITS"], rows)
    })?)
}

pub(super) async fn status(client: &Client, name: &str) -> anyhow::Result<()> {
    Ok(client.show(&Resource { client, name }.status().await?, describe)?)
}

fn describe(resource: &Value) -> String {
    let [active, snapshot] = versions(resource);
    let name = text(&resource["name"]);
    let mut lines = vec![format!("{name}: active version {active}, latest snapshot {snapshot}")];
    lines.extend(awaited(resource).map(|awaited| format!("It awaits {awaited}.")));
    let sessions = items(&resource["sessions"]);
    let rows = sessions.iter().map(|session| {
        ["kind", "owner", "version", "expiresAt", "blocks", "sessionId"]
            .map(|it| text(&session[it]))
    });
    lines.push(match sessions {
        [] => "No session is open.".to_owned(),
        _ => table(["KIND", "OWNER", "VERSION", "EXPIRES", "BLOCKS", "SESSION"], rows),
    });
    lines.join("\n")
}

fn versions(resource: &Value) -> [String; 2] {
    let shown = |version: &Value| if version.is_null() { "none".to_owned() } else { text(version) };
    [&resource["activeVersion"], &resource["latestSnapshot"]].map(shown)
}

/// What blocks others without being a session.
fn awaited(resource: &Value) -> Option<String> {
    if resource["recoveryRequired"] == true {
        let version = text(&resource["uncertainVersion"]);
        return Some(format!("a recovery from version {version}, which blocks everything else"));
    }
    (resource["snapshotRequired"] == true).then(|| "a snapshot, which blocks writes".to_owned())
}
