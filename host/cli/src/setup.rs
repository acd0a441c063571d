// SPDX-License-Identifier: BSD-3-Clause
//! From a configuration to everything that a server needs, with no store reached yet.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use velocity_document::{MAX_DOCUMENT_BYTES, Mistake, Mistakes, Source, read_file};
use velocity_engine::{Backend, NamespaceSettings, Origin, Secret};
use velocity_features::{Backends, FeatureSet};
use velocity_sandbox::{Component, Durability, LoadError, Sandbox, StartError};
use velocity_server::{ApiKey, GateSettings, ServerSettings};

use crate::config::{self, Certificate, Code};
use crate::reload::KeyFile;

/// Open backends and valid features. `check` stops here, and `serve` goes on.
pub(crate) struct Setup {
    /// The configuration, which is watched for its keys.
    pub(crate) file: Option<KeyFile>,
    pub(crate) listen: SocketAddr,
    pub(crate) certificate: Option<Certificate>,
    pub(crate) metrics: Option<SocketAddr>,
    pub(crate) http: ServerSettings,
    pub(crate) secret: Secret,
    pub(crate) keys: Vec<ApiKey>,
    pub(crate) backends: Vec<Backend>,
    pub(crate) control: Option<String>,
    pub(crate) gate: GateSettings,
    pub(crate) namespaces: Vec<Namespace>,
}

pub(crate) struct Namespace {
    pub(crate) name: String,
    pub(crate) settings: NamespaceSettings,
    pub(crate) features: FeatureSet,
    pub(crate) origin: Origin,
}

impl Setup {
    /// Fails with the [`Mistakes`] of the configuration, its backends and its feature files together.
    pub(crate) async fn from_file(path: &Path) -> anyhow::Result<Self> {
        let directory = path.parent().unwrap_or(Path::new(""));
        let content = read_file(path, MAX_DOCUMENT_BYTES)?;
        let source = Source::new(path.display().to_string(), &*content);
        let (config, mut mistakes) = config::read(&source, directory, &config::environment);
        let Some(config) = config else { return Err(mistakes.into()) };

        let mut loader = Loader::new()?;
        let mut backends = BTreeMap::new();
        for (name, backend) in config.backends {
            let opened = match backend {
                Some(backend) => {
                    loader.open(backend).await.map_err(|found| mistakes.push(found)).ok()
                }
                None => None,
            };
            backends.insert(name, opened);
        }
        let control = config.control.map(|control| control.choose(&backends));
        let control =
            control.and_then(|chosen| chosen.map_err(|found| mistakes.push(found)).ok()?);
        let gate = config.gate.check(&backends).map_err(|found| mistakes.push(found));
        if let Ok(GateSettings { snapshots: Some(name), .. }) = &gate
            && let Some(Some(backend)) = backends.get_mut(name)
        {
            backend.keep_payloads();
        }
        let namespaces = namespaces(config.namespaces, &backends, &mut mistakes);
        let setup = config.listen.zip(config.secret).map(|(listen, secret)| Self {
            file: Some(KeyFile { path: path.to_owned(), content, keys: config.keys.clone() }),
            listen,
            certificate: config.certificate,
            metrics: config.metrics,
            http: config.http,
            secret,
            keys: config.keys,
            backends: backends.into_values().flatten().collect(),
            control,
            gate: gate.unwrap_or_default(),
            namespaces,
        });
        let setup = mistakes.or(setup)?;
        setup.warn();
        Ok(setup)
    }

    /// Points out what is valid, but seldom meant.
    fn warn(&self) {
        if self.keys.is_empty() {
            tracing::warn!("the configuration has no `keys`, so every caller will be refused");
        }
        if self.control.is_none() {
            tracing::warn!("no backend keeps records, so whatever must be audited will be refused");
        }
        for ApiKey { principal, .. } in &self.keys {
            let is_configured =
                |name: &String| self.namespaces.iter().any(|each| each.name == *name);
            for namespace in principal.namespaces.iter().filter(|name| !is_configured(name)) {
                tracing::warn!(key = principal.name, namespace, "a key names an unknown namespace");
            }
        }
        for backend in &self.backends {
            if backend.capabilities().durability() == Durability::Instance {
                tracing::warn!(backend = backend.name(), "counts end when the server stops");
            }
        }
    }
}

fn namespaces(
    namespaces: Vec<config::Namespace>,
    backends: &BTreeMap<String, Option<Backend>>,
    mistakes: &mut Mistakes,
) -> Vec<Namespace> {
    let known: BTreeMap<_, _> = backends
        .iter()
        .map(|(name, backend)| (name.as_str(), backend.as_ref().map(Backend::capabilities)))
        .collect();
    let complete: Option<Backends> =
        known.iter().map(|(&name, &declared)| Some((name.to_owned(), declared?.clone()))).collect();
    let read = |config::Namespace { name, settings, features, origin }| {
        let features = match (features, &complete) {
            (None, _) => Ok(FeatureSet::default()),
            (Some(source), Some(backends)) => {
                FeatureSet::parse_within(&source, backends, settings.allowed_windows.as_deref())
            }
            (Some(source), None) => Err(FeatureSet::check(&source, &known)),
        };
        let features = features.map_err(|found| mistakes.append(found)).ok()?;
        Some(Namespace { name, settings, features, origin })
    };
    namespaces.into_iter().filter_map(read).collect()
}

/// Compiles each component once, however many backends run it.
pub(crate) struct Loader {
    sandbox: Sandbox,
    loaded: Vec<(Code, Component)>,
}

impl Loader {
    pub(crate) fn new() -> Result<Self, StartError> {
        let sandbox = Sandbox::new(Sandbox::default_cache_directory().as_deref())?;
        Ok(Self { sandbox, loaded: Vec::new() })
    }

    pub(crate) fn load(&mut self, code: Code) -> Result<Component, LoadError> {
        if let Some((_, component)) = self.loaded.iter().find(|(loaded, _)| *loaded == code) {
            return Ok(component.clone());
        }
        let component = match &code {
            Code::BuiltIn(bytes) => self.sandbox.load(bytes),
            Code::File(path) => self.sandbox.load_file(path),
        }?;
        self.loaded.push((code, component.clone()));
        Ok(component)
    }

    async fn open(&mut self, backend: config::Backend) -> Result<Backend, Mistake> {
        let config::Backend { code, settings, pool, site } = backend;
        let component = self.load(code).map_err(|error| site.mistake(error))?;
        Backend::open(component, settings, pool).await.map_err(|fault| site.mistake(fault))
    }
}
