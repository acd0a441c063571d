// SPDX-License-Identifier: BSD-3-Clause
//! `velocity dev`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use tracing::Level;
use velocity_document::{Source, Value};
use velocity_engine::{Backend, NamespaceSettings, Origin, PoolSettings, Secret};
use velocity_features::FeatureSet;
use velocity_sandbox::Settings;
use velocity_server::{ApiKey, GateSettings, Principal, Role, ServerSettings};

use crate::config::{self, Code};
use crate::credentials::{self, FreshKey};
use crate::logging::{self, Format};
use crate::sample::{self, NAMESPACE};
use crate::service;
use crate::setup::{Loader, Namespace, Setup};

const COMPONENT: &str = "memory";

#[derive(clap::Args)]
pub(crate) struct Dev {
    /// Features to serve in place of the examples; every backend that they name is memory
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// A loopback address; port 0 takes any free port
    #[arg(long, value_name = "ADDR", default_value_t = config::DEFAULT_LISTEN, value_parser = config::parse_address)]
    listen: SocketAddr,
}

impl Dev {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        ensure!(
            config::is_loopback(self.listen),
            "`velocity dev` has no TLS, so it listens only on loopback, such as 127.0.0.1:8080"
        );
        logging::start(Format::Plain, Level::WARN);
        let source = match &self.features {
            Some(path) => Source::open(path)?,
            None => Source::new("examples", sample::FEATURES),
        };
        let backends = open_in_memory(backend_names(&source)).await?;
        let declared =
            backends.iter().map(|each| (each.name().into(), each.capabilities().clone()));
        let features = FeatureSet::parse(&source, &declared.collect())?;

        let key = FreshKey::new()?;
        let principal = Principal {
            name: "dev".to_owned(),
            namespaces: [NAMESPACE.to_owned()].into(),
            roles: Role::ALL.into(),
        };
        let control = backends.first().map(|backend| backend.name().to_owned());
        let mut gate = GateSettings { snapshots: control.clone(), ..GateSettings::default() };
        gate.limits.allows_volatile_store = true;
        let setup = Setup {
            file: None,
            listen: self.listen,
            certificate: None,
            metrics: None,
            http: ServerSettings::default(),
            secret: Secret::new(&credentials::random_text()?)?,
            keys: vec![ApiKey { sha256: key.sha256, principal }],
            control,
            gate,
            backends,
            namespaces: vec![Namespace {
                name: NAMESPACE.to_owned(),
                settings: NamespaceSettings::default(),
                features: features.clone(),
                origin: self.features.map_or(Origin::Control, Origin::File),
            }],
        };
        service::run(setup, |address| greet(address, &key.text, &features)).await
    }
}

fn greet(address: SocketAddr, key: &str, features: &FeatureSet) -> io::Result<()> {
    let curl = sample::curl_line(address, key, features.features());
    let url = sample::shell_word(&format!("http://{address}"));
    let greeting = format!(
        "Velocity is listening on http://{address} with the namespace '{NAMESPACE}'.\n\
         It counts in memory, so nothing is kept when you stop it with Ctrl-C.\n\n\
         API key: {key}\n\n\
         For the other commands, such as `velocity query card:1234`:\n\n\
         export VELOCITY_URL={url} VELOCITY_NAMESPACE={NAMESPACE} VELOCITY_KEY={key}\n\n\
         Record an event and get its velocities:\n\n{curl}\n\n"
    );
    io::stdout().write_all(greeting.as_bytes())
}

/// The backends that a feature file names, so that a production file runs here as it is.
/// Its mistakes are left to [`FeatureSet::parse`].
fn backend_names(source: &Source) -> BTreeSet<String> {
    let (names, _) = source.read_partly(None, |root| {
        let features = root.fields(&["features"])?.get("features")?.list()?;
        let backend = |feature: &Value| feature.fields(&["backend"])?.get("backend")?.text();
        Some(features.iter().filter_map(backend).collect::<BTreeSet<_>>())
    });
    names.filter(|names| !names.is_empty()).unwrap_or_else(|| [COMPONENT.to_owned()].into())
}

async fn open_in_memory(names: BTreeSet<String>) -> anyhow::Result<Vec<Backend>> {
    let bytes = velocity_builtins::get(COMPONENT).context("the memory backend is not built in")?;
    let component = Loader::new()?.load(Code::BuiltIn(bytes))?;
    let mut backends = Vec::new();
    for name in names {
        let settings = Arc::new(Settings::builder(name).build()?);
        backends.push(Backend::open(component.clone(), settings, PoolSettings::default()).await?);
    }
    Ok(backends)
}
