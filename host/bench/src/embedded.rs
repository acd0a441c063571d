// SPDX-License-Identifier: BSD-3-Clause
//! An engine in this process, on the memory backend.

use std::sync::Arc;

use anyhow::{Context, Result};
use velocity_engine::{Backend, Engine, Namespace, PoolSettings, Secret};
use velocity_features::{FeatureSet, Source};
use velocity_sandbox::{Component, Sandbox, Settings};

/// The memory component, and its default settings.
pub fn memory() -> Result<(Component, Arc<Settings>)> {
    let sandbox = Sandbox::new(Sandbox::default_cache_directory().as_deref())?;
    let component = sandbox.load(velocity_builtins::get("memory").context("it is built in")?)?;
    Ok((component, Arc::new(Settings::builder("store").build()?)))
}

/// Starts an engine with these features in one namespace.
pub async fn start(features: &str) -> Result<Arc<Engine>> {
    let (component, settings) = memory()?;
    let backend = Backend::open(component, settings, PoolSettings::default()).await?;
    let secret = Secret::new("a secret for the benchmark, and for nothing else")?;
    let builder = Engine::builder(secret).backend(backend);
    let features = FeatureSet::parse(&Source::new("features", features), &builder.backends())?;
    Ok(Arc::new(builder.namespace("acme", features, Default::default()).start().await?))
}

/// That namespace.
pub fn acme(engine: &Engine) -> &Namespace {
    engine.namespace("acme").expect("the engine was started with it")
}
