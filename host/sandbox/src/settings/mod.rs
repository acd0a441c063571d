// SPDX-License-Identifier: BSD-3-Clause
//! What the operator tells a backend, and allows it.

mod credentials;
mod endpoint;
mod grants;
mod redactor;
mod secret;
mod trust;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use url::Url;

pub(crate) use self::endpoint::{Endpoint, Host};
pub use self::grants::GrantError;
use self::grants::Grants;
use self::redactor::Redactor;
pub use self::secret::Secret;
pub use self::trust::{Trust, crypto_provider};
use crate::Limits;
use crate::bindings::exports::velocity::backend::lifecycle;
use crate::imports::log::LogBudget;

/// A setting that cannot be used. No case repeats the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// `url` does not parse.
    #[error("`url` is not a URL: {0}")]
    Url(#[from] url::ParseError),
    /// An entry of `allow` does not parse.
    #[error("`allow` entry {entry:?} is not valid: {reason}")]
    Allow {
        /// Its place in the list.
        index: usize,
        /// Its text, less any credentials.
        entry: String,
        /// What is wrong with it.
        reason: GrantError,
    },
    /// The custom certificate authority is not usable.
    #[error("the CA must be one or more certificates in PEM: {0}")]
    Ca(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// A secret's file cannot be read.
    #[error("cannot read the file of secret {name:?}: {source}")]
    SecretFile {
        /// The secret's name.
        name: String,
        /// What went wrong.
        source: std::io::Error,
    },
}

/// Collects [`Settings`].
#[derive(Clone)]
#[must_use]
pub struct SettingsBuilder {
    name: String,
    url: Option<String>,
    options: Vec<(String, String)>,
    secrets: BTreeMap<String, Secret>,
    allow: Vec<String>,
    ca_pem: Option<Vec<u8>>,
    limits: Limits,
}

impl SettingsBuilder {
    /// Passes the URL to the backend, and grants its endpoint.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.url = Some(url.into());
        self
    }

    /// Passes an option to the backend.
    pub fn option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.push((name.into(), value.into()));
        self
    }

    /// Lets the backend ask for a secret by this name.
    pub fn secret(mut self, name: impl Into<String>, secret: Secret) -> Self {
        self.secrets.insert(name.into(), secret);
        self
    }

    /// Grants `host:port`, `*.suffix:port`, `10.0.0.0/8:port`, `[::1]:port` or `[fd00::/8]:port`.
    /// The port may be `*`.
    pub fn allow(mut self, entry: impl Into<String>) -> Self {
        self.allow.push(entry.into());
        self
    }

    /// Trusts only these certificate authorities, in place of the system's.
    pub fn ca_pem(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.ca_pem = Some(pem.into());
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Checks the settings, and that each secret's file can be read. It uses no network.
    pub fn build(self) -> Result<Settings, SettingsError> {
        let url = self.url.as_deref().map(Url::parse).transpose()?;
        let mut sensitive = credentials::within(self.url.as_deref(), &self.options);
        for (name, secret) in &self.secrets {
            let unreadable = |source| SettingsError::SecretFile { name: name.clone(), source };
            sensitive.push(secret.current().map_err(unreadable)?);
        }
        Ok(Settings {
            grants: Grants::new(url.as_ref(), &self.allow)?,
            trust: Trust::new(self.ca_pem.as_deref()).map_err(SettingsError::Ca)?,
            log_budget: LogBudget::new(self.limits.log_bytes_per_second),
            redactor: Redactor::new(&sensitive),
            given: self,
        })
    }
}

/// One backend's configuration, shared by all of its instances.
pub struct Settings {
    given: SettingsBuilder,
    redactor: Redactor,
    trust: Trust,
    grants: Grants,
    pub(crate) log_budget: LogBudget,
}

impl Settings {
    /// Starts from no grants and the default limits. `name` is the operator's name for the backend.
    pub fn builder(name: impl Into<String>) -> SettingsBuilder {
        SettingsBuilder {
            name: name.into(),
            url: None,
            options: Vec::new(),
            secrets: BTreeMap::new(),
            allow: Vec::new(),
            ca_pem: None,
            limits: Limits::default(),
        }
    }

    /// The operator's name for the backend.
    pub fn name(&self) -> &str {
        &self.given.name
    }

    /// The caps on each instance.
    pub fn limits(&self) -> &Limits {
        &self.given.limits
    }

    pub(crate) fn for_guest(&self) -> lifecycle::Settings {
        lifecycle::Settings { url: self.given.url.clone(), options: self.given.options.clone() }
    }

    /// A secret's current value, which is from then on removed from the backend's text.
    pub(crate) fn reveal(&self, name: &str) -> std::io::Result<Option<String>> {
        let value = self.given.secrets.get(name).map(Secret::current).transpose()?;
        Ok(value.inspect(|value| self.redactor.learn(value)))
    }

    /// The backend's text as one bounded line, without secrets.
    pub(crate) fn printable(&self, text: &str) -> String {
        self.redactor.printable(text)
    }

    /// How much of a text [`Self::printable`] looks at.
    pub(crate) fn examined_bytes(&self) -> usize {
        self.redactor.examined_bytes()
    }

    pub(crate) fn grants(&self, endpoint: &Endpoint) -> bool {
        self.grants.cover(endpoint)
    }

    pub(crate) fn tls(&self) -> Arc<rustls::ClientConfig> {
        self.trust.client_config()
    }
}

impl fmt::Debug for SettingsBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options: Vec<_> = self.options.iter().map(|(name, _)| name).collect();
        formatter
            .debug_struct("Settings")
            .field("name", &self.name)
            .field("options", &options)
            .field("secrets", &self.secrets)
            .field("allow", &self.allow)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.given.fmt(formatter)
    }
}
