// SPDX-License-Identifier: BSD-3-Clause
//! The counting engine inside a program, with no server: it watches logins for password spraying.
//!
//! `VELOCITY_SECRET=$(openssl rand -hex 32) cargo run -p velocity-example-embedded`

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use velocity_engine::{Backend, Deadline, Engine, Event, NamespaceSettings, PoolSettings, Secret};
use velocity_features::{FeatureSet, Source};
use velocity_sandbox::{Sandbox, Settings};

const FEATURES: &str = "
features:
  - {name: user.logins, subject: user, aggregation: count, windows: [1h]}
  - {name: ip.users, subject: ip, from: ip, aggregation: distinct, dimension: user, windows: [1h]}
";

const LOGINS: [(&str, &str); 3] =
    [("ada", "203.0.113.7"), ("ada", "198.51.100.2"), ("bob", "203.0.113.7")];

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let secret = std::env::var("VELOCITY_SECRET").context("set VELOCITY_SECRET")?;
    let engine = start(&secret).await?;
    for (user, ip) in LOGINS {
        let (logins, users) = log_in(&engine, user, ip).await?;
        println!("login {logins} of {user}, who is user {users} of {ip}");
    }
    Ok(())
}

async fn start(secret: &str) -> anyhow::Result<Engine> {
    // Any other component goes here too, with its address given to the `Settings`.
    let bytes = velocity_builtins::get("memory").context("memory is built in")?;
    let component = Sandbox::new(Sandbox::default_cache_directory().as_deref())?.load(bytes)?;
    let settings = Arc::new(Settings::builder("main").build()?);
    let backend = Backend::open(component, settings, PoolSettings::default()).await?;

    let builder = Engine::builder(Secret::new(secret)?).backend(backend);
    let features = FeatureSet::parse(&Source::new("features", FEATURES), &builder.backends())?;
    Ok(builder.namespace("logins", features, NamespaceSettings::default()).start().await?)
}

/// The user's logins, and the address's users, in the last hour and with this one.
async fn log_in(engine: &Engine, user: &str, ip: &str) -> anyhow::Result<(i128, i128)> {
    let namespace = engine.namespace("logins").context("it was added at the start")?;
    let event = Event::new(format!("user:{user}")).with("user", user).with("ip", ip);
    let answer = namespace.record(&event, Deadline::start(Some(Duration::from_secs(30)))).await?;
    // A failure gives no number, never a zero. `Answer::features` has the reason for each.
    let value = |name| answer.value(name, "1h").with_context(|| format!("{name} has no value"));
    Ok((value("user.logins")?, value("ip.users")?))
}

#[tokio::test]
async fn each_login_sees_itself_and_those_before() -> anyhow::Result<()> {
    let engine = start("a-secret-of-at-least-thirty-two-characters").await?;
    for ((user, ip), expected) in LOGINS.into_iter().zip([(1, 1), (2, 1), (1, 2)]) {
        assert_eq!(log_in(&engine, user, ip).await?, expected);
    }
    Ok(())
}
