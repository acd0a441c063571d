// SPDX-License-Identifier: BSD-3-Clause
//! Reads the configuration file. What is sound in a faulty file is kept, so that its backends and
//! feature files are checked in the same run.

mod backends;
mod control;
mod gate;
mod http;
mod keys;
mod listen;
mod namespaces;
mod scalars;
mod secret;
#[cfg(test)]
mod tests;
mod tls;

use std::net::SocketAddr;
use std::path::Path;

use velocity_document::{Mistakes, Source, Value, Variables};
use velocity_engine::{NamespaceSettings, Secret};
use velocity_server::{ApiKey, ServerSettings};

pub(crate) use self::backends::{Backend, Code};
pub(crate) use self::control::Control;
use self::gate::Gate;
pub(crate) use self::listen::{DEFAULT_LISTEN, is_loopback, parse_address};
pub(crate) use self::namespaces::Namespace;
pub(crate) use self::scalars::read_pem;
pub(crate) use self::tls::Certificate;

const FIELDS: &[&str] = &[
    "listen",
    "tls",
    "behindTlsProxy",
    "metrics",
    "http",
    "secret",
    "keys",
    "backends",
    "control",
    "snapshots",
    "participants",
    "gate",
    "namespaces",
    "defaultDeadline",
];

/// A configuration. Each `None` stands for a mistake that has been reported.
pub(crate) struct Config {
    pub(crate) listen: Option<SocketAddr>,
    pub(crate) certificate: Option<Certificate>,
    pub(crate) metrics: Option<SocketAddr>,
    pub(crate) http: ServerSettings,
    pub(crate) secret: Option<Secret>,
    pub(crate) keys: Vec<ApiKey>,
    pub(crate) backends: Vec<(String, Option<Backend>)>,
    pub(crate) control: Option<Control>,
    pub(crate) gate: Gate,
    pub(crate) namespaces: Vec<Namespace>,
}

/// Reads `source`, whose relative paths start from `directory`.
pub(crate) fn read(
    source: &Source,
    directory: &Path,
    variables: Variables,
) -> (Option<Config>, Mistakes) {
    source.read_partly(Some(variables), |root| config(&root, directory))
}

/// Reads only the keys, so that trouble with a backend or a feature file cannot keep a revoked key
/// in service. A file that lacks a required section is taken to be half written.
pub(crate) fn read_keys(source: &Source, variables: Variables) -> Result<Vec<ApiKey>, Mistakes> {
    let (keys, mistakes) = source.read_partly(Some(variables), |root| {
        let fields = root.fields(FIELDS)?;
        for section in ["secret", "backends", "namespaces"] {
            fields.required(section);
        }
        fields.required("keys").and_then(keys::read)
    });
    mistakes.or(keys)
}

pub(crate) fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn config(root: &Value, directory: &Path) -> Option<Config> {
    let fields = root.fields(FIELDS)?;
    let backends = fields.required("backends").and_then(|all| backends::read(all, directory));
    let backends = backends.unwrap_or_default();
    let names = backends.iter().map(|(name, _)| name.as_str());
    let mut defaults = NamespaceSettings::default();
    fields.set("defaultDeadline", &mut defaults.default_deadline, scalars::deadline);
    Some(Config {
        listen: listen::read(&fields),
        certificate: fields.get("tls").and_then(|section| tls::read(section, directory)),
        metrics: fields.get("metrics").and_then(listen::metrics),
        http: fields.get("http").and_then(http::read).unwrap_or_default(),
        secret: secret::read(&fields, directory),
        keys: fields.get("keys").and_then(keys::read).unwrap_or_default(),
        gate: gate::read(&fields, names.clone(), directory),
        control: control::read(&fields, names),
        namespaces: fields
            .required("namespaces")
            .and_then(|all| namespaces::read(all, &defaults, directory))
            .unwrap_or_default(),
        backends,
    })
}
