// SPDX-License-Identifier: BSD-3-Clause
//! Which server to call, and as whom.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use hyper::Method;
use hyper::header::HeaderValue;
use serde_json::Value;
use url::{Host, Url};

use super::call::Call;
use super::{Problem, output};
use crate::exit::Exit;

/// They are global, so they may stand before or after a command's own subcommand.
#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct ClientOptions {
    /// The server
    #[arg(long, global = true, env = "VELOCITY_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// The API key; the variable keeps it out of the list of processes
    #[arg(long, global = true, env = "VELOCITY_KEY", hide_env_values = true)]
    key: Option<String>,
    /// The namespace
    #[arg(long, global = true, env = "VELOCITY_NAMESPACE")]
    namespace: Option<String>,
    /// Certificate authorities in PEM, trusted in place of the system's
    #[arg(long, global = true, env = "VELOCITY_CA_FILE", value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Send the key without TLS even beyond loopback
    #[arg(long, global = true, env = "VELOCITY_ALLOW_HTTP")]
    allow_http: bool,
    /// Print the server's reply as JSON, also when it is a problem
    #[arg(long, global = true)]
    json: bool,
}

/// One namespace of one server.
pub(crate) struct Client {
    pub(super) url: Url,
    pub(super) key: HeaderValue,
    pub(super) ca_file: Option<PathBuf>,
    pub(crate) namespace: String,
    pub(crate) prints_json: bool,
}

impl ClientOptions {
    /// Runs a command, and prints the problem that ends it where a script expects the reply.
    pub(crate) async fn run(
        self,
        command: impl AsyncFnOnce(&Client) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let client = self.client().map_err(|error| Exit::Usage.because(error))?;
        let result = command(&client).await;
        if let Some(problem) = result.as_ref().err().and_then(Problem::behind)
            && client.prints_json
        {
            output::json(&problem.json)?;
        }
        result
    }

    fn client(self) -> anyhow::Result<Client> {
        let Self { url, key, namespace, ca_file, allow_http, json } = self;
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--url must begin with http:// or https://"
        );
        ensure!(
            url.username().is_empty() && url.password().is_none() && url.query().is_none(),
            "--url takes a host, a port and a path; the key goes in VELOCITY_KEY or --key"
        );
        ensure!(
            url.scheme() == "https" || allow_http || is_loopback(&url),
            "the key would cross the network without TLS; use https://, or pass --allow-http"
        );
        let key = key.filter(|key| !key.trim().is_empty());
        let key = key.context("set VELOCITY_KEY or pass --key")?;
        let key = key.trim().try_into().context("the key must be one line of text")?;
        let namespace = namespace.context("set VELOCITY_NAMESPACE or pass --namespace")?;
        ensure!(
            velocity_engine::is_namespace_name(&namespace),
            "a namespace is 1 to 64 characters of a-z, 0-9, '-' and '_'"
        );
        Ok(Client { url, key, ca_file, namespace, prints_json: json })
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

impl Client {
    /// Begins a request to the path of these segments, under `/v1/{namespace}`. Any text may be one.
    pub(crate) fn call(&self, method: Method, segments: &[&str]) -> Call<'_> {
        Call::new(self, method, segments)
    }

    /// Prints a reply as it is for scripts, or as `for_people` puts it.
    pub(crate) fn show(
        &self,
        reply: &Value,
        for_people: impl FnOnce(&Value) -> String,
    ) -> std::io::Result<()> {
        if self.prints_json { output::json(reply) } else { output::line(&for_people(reply)) }
    }

    /// Like [`Self::show`], but also for a problem that has `member`, and so tells what was done
    /// before the work failed.
    pub(crate) fn show_report(
        &self,
        reply: anyhow::Result<Value>,
        member: &str,
        for_people: impl FnOnce(&Value) -> String,
    ) -> anyhow::Result<Value> {
        match reply.as_ref().map_err(Problem::behind) {
            Ok(reply) => self.show(reply, for_people)?,
            Err(Some(Problem { json })) if json.get(member).is_some() && !self.prints_json => {
                output::line(&for_people(json))?;
            }
            Err(_) => {}
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_accepted(url: &str, allow_http: bool) -> bool {
        let (url, key, namespace) = (url.parse().unwrap(), Some("k".into()), Some("acme".into()));
        ClientOptions { url, key, namespace, ca_file: None, allow_http, json: false }
            .client()
            .is_ok()
    }

    #[test]
    fn a_key_leaves_the_machine_without_tls_only_on_request() {
        for url in ["http://localhost:1", "http://127.0.0.2", "http://[::1]", "https://a.example"] {
            assert!(is_accepted(url, false), "{url}");
        }
        for url in ["http://a.example", "http://localhost.example", "http://192.0.2.1"] {
            assert!(!is_accepted(url, false) && is_accepted(url, true), "{url}");
        }
    }
}
