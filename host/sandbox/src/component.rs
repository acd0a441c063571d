// SPDX-License-Identifier: BSD-3-Clause
//! A compiled backend that fits the contract.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wasmtime::component::{InstancePre, Linker};

use crate::exports::{ExportIndices, PACKAGE, VERSION};
use crate::guest::{Guest, GuestState};
use crate::watchdog::Ticker;
use crate::{Fault, Hooks, Instance, Interface, Settings};

/// Why a file cannot serve as a backend.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The file cannot be read.
    #[error("cannot read the component {}: {source}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        source: std::io::Error,
    },
    /// The bytes are empty, text, or anything else but WebAssembly.
    #[error("expected a WebAssembly component (a .wasm file), but this is not WebAssembly")]
    NotWebAssembly,
    /// The bytes are a core module.
    #[error(
        "expected a WebAssembly component, but this is a core module; build it for wasm32-wasip2"
    )]
    CoreModule,
    /// The component does not compile.
    #[error("expected a valid WebAssembly component, but this one is damaged or unsupported: {0}")]
    Malformed(String),
    /// The component is not a backend.
    #[error(
        "expected a component that exports {}, but this one exports {exports:?}",
        Interface::Lifecycle
    )]
    NoLifecycle {
        /// What it does export.
        exports: Vec<String>,
    },
    /// The component names an interface of an incompatible version of the contract.
    #[error("expected a component built for {PACKAGE}@{VERSION}, but this one uses {found:?}")]
    OtherVersion {
        /// The interface, with its version.
        found: String,
    },
    /// An export has the contract's name, but other functions or types.
    #[error(
        "expected {interface} as the contract defines it, but it was built from other WIT: {reason}"
    )]
    OtherShape {
        /// The export.
        interface: Interface,
        /// The difference.
        reason: String,
    },
    /// The component imports something that the sandbox does not offer.
    #[error(
        "expected imports only from {PACKAGE}@{VERSION} and WASI 0.2, as they define them: {0}"
    )]
    UnknownImport(String),
}

/// A backend's code, ready to open any number of times. Clones share it.
#[derive(Clone)]
pub struct Component(Arc<Compiled>);

pub(crate) struct Compiled {
    pub(crate) linked: InstancePre<GuestState>,
    pub(crate) indices: ExportIndices,
    pub(crate) ticker: Arc<Ticker>,
    sha256: String,
    imports: Vec<String>,
    exports: Vec<String>,
}

impl Component {
    pub(crate) fn compile(
        bytes: &[u8],
        linker: &Linker<GuestState>,
        ticker: Arc<Ticker>,
    ) -> Result<Self, LoadError> {
        match bytes {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWebAssembly),
        }
        let engine = linker.engine();
        let component = wasmtime::component::Component::from_binary(engine, bytes)
            .map_err(|error| LoadError::Malformed(format!("{error:#}")))?;

        let shape = component.component_type();
        let imports: Vec<_> = shape.imports(engine).map(|(name, _)| name.to_owned()).collect();
        let exports: Vec<_> = shape.exports(engine).map(|(name, _)| name.to_owned()).collect();
        if let Some(found) = exports.iter().chain(&imports).find(|name| is_other_version(name)) {
            return Err(LoadError::OtherVersion { found: found.clone() });
        }
        if !Interface::Lifecycle.is_exported_by(&component) {
            return Err(LoadError::NoLifecycle { exports });
        }
        let linked = linker
            .instantiate_pre(&component)
            .map_err(|error| LoadError::UnknownImport(format!("{error:#}")))?;

        Ok(Self(Arc::new(Compiled {
            indices: ExportIndices::probe(&linked)?,
            sha256: hex::encode(Sha256::digest(bytes)),
            linked,
            ticker,
            imports,
            exports,
        })))
    }

    /// The SHA-256 of the component's bytes, in lower-case hex.
    pub fn sha256(&self) -> &str {
        &self.0.sha256
    }

    /// The names of all that it imports.
    pub fn imports(&self) -> &[String] {
        &self.0.imports
    }

    /// The names of all that it exports.
    pub fn exports(&self) -> &[String] {
        &self.0.exports
    }

    /// Whether it exports this interface of the contract.
    pub fn has(&self, interface: Interface) -> bool {
        interface.is_exported_by(self.0.linked.component())
    }

    /// The interfaces of the contract that it exports.
    pub fn interfaces(&self) -> impl Iterator<Item = Interface> {
        Interface::ALL.iter().copied().filter(|interface| self.has(*interface))
    }

    /// Starts an instance and gives it the settings. The backend does no I/O yet.
    pub async fn open(&self, settings: &Arc<Settings>) -> Result<Instance, Fault> {
        self.open_with(settings, &Hooks::default()).await
    }

    /// As [`Self::open`], in surroundings that a test can disturb.
    pub async fn open_with(
        &self,
        settings: &Arc<Settings>,
        hooks: &Hooks,
    ) -> Result<Instance, Fault> {
        let guest = Guest::instantiate(&self.0, settings, hooks).await?;
        Instance::open(guest, settings.clone()).await
    }
}

/// Whether the name is from the contract, in a version that semver does not let ours stand for.
fn is_other_version(name: &str) -> bool {
    let (path, version) = name.split_once('@').unwrap_or((name, ""));
    path.split('/').next() == Some(PACKAGE)
        && version.split('.').next() != VERSION.split('.').next()
}

impl fmt::Debug for Component {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Component").field("sha256", &self.sha256()).finish_non_exhaustive()
    }
}
