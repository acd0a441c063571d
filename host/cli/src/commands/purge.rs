// SPDX-License-Identifier: BSD-3-Clause
//! `velocity purge`.

use hyper::Method;
use serde_json::{Value, json};

use crate::client::ClientOptions;
use crate::client::output::{self, members, text};

#[derive(clap::Args)]
pub(crate) struct Purge {
    /// A type and a value, such as card:1234
    #[arg(required_unless_present = "all")]
    subject: Option<String>,
    /// Erase the subject from these features alone
    #[arg(long, value_delimiter = ',')]
    features: Option<Vec<String>>,
    /// Erase every count in the namespace; this takes --yes
    #[arg(long, conflicts_with_all = ["subject", "features"], requires = "yes")]
    all: bool,
    /// Confirms --all
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    server: ClientOptions,
}

impl Purge {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let request = match (self.subject, self.features) {
            (None, _) => json!({"all": self.all}),
            (Some(subject), None) => json!({"subject": subject}),
            (Some(subject), Some(features)) => json!({"subject": subject, "features": features}),
        };
        self.server
            .run(async |client| {
                let call = client.call(Method::POST, &["purge"]).json(&request).patient();
                Ok(client.show(&call.send_for_json().await?, summary)?)
            })
            .await
    }
}

fn summary(reply: &Value) -> String {
    let rows = members(&reply["backends"])
        .map(|(backend, done)| [output::printable(backend), text(&done["erased"])]);
    let mut summary = output::table(["BACKEND", "ERASED"], rows);
    summary += &format!("\n\nErasure is verified, and audited as {}.", text(&reply["auditId"]));
    if let Some(time) = reply.get("hashesExpireBy") {
        summary += &format!("\nIts hashes in other subjects' data expire by {}.", text(time));
    }
    summary
}
