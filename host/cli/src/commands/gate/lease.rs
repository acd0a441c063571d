// SPDX-License-Identifier: BSD-3-Clause
//! Gets a session, keeps it alive, and ends it.
//!
//! A lease is counted on this machine's clock from when its request was sent, which is never later
//! than the store counts it. So no two clocks need to agree.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, anyhow};
use hyper::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use velocity_features::Length;

use super::{Resource, text};
use crate::client::{Call, Problem};
use crate::exit::Exit;
use crate::{credentials, signals};

const PAUSE: Duration = Duration::from_millis(250);
/// How long a begin or an ending is repeated while the server gives no verdict.
const PERSISTENCE: Duration = Duration::from_secs(10);
/// Refusals whose reason can pass without this client doing anything.
const PASSING: &[&str] = &[
    "WRITE_ACTIVE",
    "READ_ACTIVE",
    "SNAPSHOT_ACTIVE",
    "RECOVERY_ACTIVE",
    "TOO_MANY_READS",
    "SNAPSHOT_REQUIRED",
    "RECOVERY_REQUIRED",
    "NO_ACTIVE_VERSION",
];

#[derive(clap::Args)]
pub(super) struct Terms {
    /// Who holds the session, as others are told; by default, the user and the process
    #[arg(long)]
    owner: Option<String>,
    /// How long the session outlives this command if it dies; it is renewed meanwhile
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = seconds)]
    lease: u32,
    /// How long to keep asking while others are in the way
    #[arg(long, value_name = "TIME", default_value = "0", value_parser = seconds)]
    wait: u32,
}

/// What a session takes to be the active version.
pub(super) enum Base {
    Unstated,
    Stated(Value),
    WhicheverIsActive,
}

pub(super) struct Lease<'a> {
    pub(super) resource: Resource<'a>,
    pub(super) grant: Value,
    pub(super) is_renewable: bool,
    length: Duration,
    /// `None` once the gate has said that the session is over.
    renewed_at: Cell<Option<Instant>>,
}

fn seconds(text: &str) -> Result<u32, &'static str> {
    let with_unit = || match text.parse() {
        Ok(Length::Millis(millis)) if millis % 1_000 == 0 => (millis / 1_000).try_into().ok(),
        _ => None,
    };
    text.parse().ok().or_else(with_unit).ok_or("write whole seconds, such as 30s or 5m")
}

impl Terms {
    /// `kind` is the last segment of the route.
    pub(super) async fn begin<'a>(
        &self,
        resource: Resource<'a>,
        kind: &str,
        base: Base,
    ) -> anyhow::Result<Lease<'a>> {
        let user = || std::env::var("USER").unwrap_or_else(|_| "velocity".to_owned());
        let owner = self.owner.clone();
        let owner = owner.unwrap_or_else(|| format!("{}, process {}", user(), std::process::id()));
        let mut body = json!({"owner": owner, "leaseSeconds": self.lease});
        let give_up_at = Instant::now() + Duration::from_secs(self.wait.into());
        loop {
            match &base {
                Base::Unstated => {}
                Base::Stated(version) => body["baseVersion"] = version.clone(),
                Base::WhicheverIsActive => {
                    body["baseVersion"] = resource.status().await?["activeVersion"].take();
                }
            }
            let (key, asked_at) = (credentials::random_text()?, Instant::now());
            let call =
                || resource.call(Method::POST, &[kind]).header("Idempotency-Key", Some(&key));
            let error = match persist(|| call().json(&body).patient()).await {
                Ok(grant) => {
                    let length = Duration::from_secs(self.lease.into());
                    let renewed_at = Some(asked_at).into();
                    return Ok(Lease { resource, grant, is_renewable: true, length, renewed_at });
                }
                Err(error) => error,
            };
            match Problem::behind(&error).map_or("", |problem| text(&problem.json, "code")) {
                "BASE_MISMATCH" if matches!(base, Base::WhicheverIsActive) => {}
                code if PASSING.contains(&code) && Instant::now() < give_up_at => {
                    sleep(PAUSE).await
                }
                _ => return Err(error),
            }
        }
    }
}

impl<'a> Lease<'a> {
    pub(super) fn call(&self, method: Method, rest: &[&str]) -> Call<'a> {
        let path = [&["sessions", text(&self.grant, "sessionId")], rest].concat();
        let token = text(&self.grant, "fencingToken");
        self.resource.call(method, &path).header("X-Fencing-Token", Some(token))
    }

    /// Renews the lease while the work goes on. The work is dropped if the lease is lost, or is
    /// about to be, or if this command is told to stop.
    pub(super) async fn hold<T>(
        &self,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let stop_requested = signals::stop_requested()?;
        tokio::select! {
            biased;
            lost = self.keep() => Err(lost.context("the lease was lost")),
            () = stop_requested => Err(anyhow!("stopped by a signal")),
            result = work => result,
        }
    }

    /// Whether enough is left of the lease to start something under it.
    pub(super) fn is_safe(&self) -> bool {
        Instant::now() < self.after(3, 4)
    }

    /// The last moment at which work that was asked to stop may still be running.
    pub(super) fn last_moment(&self) -> Instant {
        self.after(11, 12).min(Instant::now() + self.length / 6)
    }

    /// When this fraction of the lease will have passed.
    fn after(&self, numerator: u32, denominator: u32) -> Instant {
        let renewed_at = self.renewed_at.get();
        renewed_at.map_or_else(Instant::now, |start| start + self.length * numerator / denominator)
    }

    async fn keep(&self) -> anyhow::Error {
        if !self.is_renewable {
            sleep_until(self.after(1, 1)).await;
            return anyhow!("a session with participants cannot be renewed; give a longer --lease");
        }
        loop {
            sleep_until(self.after(1, 4)).await;
            match timeout_at(self.after(3, 4), self.renew()).await {
                Ok(Ok(asked_at)) => self.renewed_at.set(Some(asked_at)),
                Ok(Err(refusal)) => {
                    self.renewed_at.set(None);
                    return refusal;
                }
                Err(_) => return Exit::Unavailable.because(anyhow!("no renewal came in time")),
            }
        }
    }

    /// Tries until there is a verdict.
    async fn renew(&self) -> anyhow::Result<Instant> {
        let body = json!({"leaseSeconds": self.length.as_secs()});
        loop {
            let (asked_at, call) =
                (Instant::now(), self.call(Method::POST, &["renew"]).json(&body));
            match timeout(self.length / 4, call.send()).await {
                Ok(Ok(_)) => return Ok(asked_at),
                Ok(Err(error)) if !is_outage(&error) => return Err(error),
                _ => sleep(PAUSE.min(self.length / 20)).await,
            }
        }
    }

    pub(super) async fn end(&self, action: &str, body: &Value) -> anyhow::Result<Value> {
        let ended = persist(|| self.call(Method::POST, &[action]).json(body)).await;
        ended.with_context(|| format!("the gate did not accept '{action}'"))
    }

    /// Ends the session because of an error, unless its lease runs out first.
    pub(super) async fn give_up(&self, action: &str, error: anyhow::Error) -> anyhow::Error {
        if self.renewed_at.get().is_some()
            && let Ok(Err(unended)) =
                timeout_at(self.after(1, 1), self.end(action, &json!({}))).await
        {
            eprintln!("warning: {unended:#}");
        }
        error
    }
}

/// For requests that are safe to repeat.
async fn persist<'a>(call: impl Fn() -> Call<'a>) -> anyhow::Result<Value> {
    let give_up_at = Instant::now() + PERSISTENCE;
    loop {
        match call().send_for_json().await {
            Err(error) if is_outage(&error) && Instant::now() < give_up_at => sleep(PAUSE).await,
            result => return result,
        }
    }
}

fn is_outage(error: &anyhow::Error) -> bool {
    let code = Problem::behind(error).map(|problem| text(&problem.json, "code"));
    matches!(Exit::split(error).0, Exit::Unavailable)
        && !matches!(code, Some("PARTICIPANT_FAILED" | "NOT_OFFERED"))
}
