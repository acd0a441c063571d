// SPDX-License-Identifier: BSD-3-Clause
//! The compiler and the imports that all components share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wasmtime::component::Linker;
use wasmtime::{Config, Engine};

use crate::guest::GuestState;
use crate::watchdog::Ticker;
use crate::{Component, LoadError, cache, files, imports};

/// Several times a component with a whole language runtime inside.
const MAX_COMPONENT_BYTES: u64 = 256 << 20;

/// This machine cannot run components.
#[derive(Debug, thiserror::Error)]
#[error("cannot start the WebAssembly sandbox: {0}")]
pub struct StartError(String);

/// Loads components. Clones share everything.
#[derive(Clone)]
pub struct Sandbox {
    linker: Arc<Linker<GuestState>>,
    ticker: Arc<Ticker>,
}

impl Sandbox {
    /// Keeps compiled components in `cache_directory`, if there is one.
    ///
    /// The directory is created for its owner alone. Whoever can write there can run code as this
    /// process, so one that another user could change is left unused, with a warning in the log.
    pub fn new(cache_directory: Option<&Path>) -> Result<Self, StartError> {
        let start = || -> wasmtime::Result<Self> {
            let mut config = Config::new();
            config.epoch_interruption(true);
            // A guest has no other threads, and wasmtime's limiter does not see shared memories.
            config.shared_memory(false);
            config.cache(cache_directory.and_then(cache::open));
            let engine = Engine::new(&config)?;
            Ok(Self {
                linker: Arc::new(imports::linker(&engine)?),
                ticker: Arc::new(Ticker::start(engine)?),
            })
        };
        start().map_err(|error| StartError(format!("{error:#}")))
    }

    /// `velocity` under `$XDG_CACHE_HOME`, or under `~/.cache`.
    pub fn default_cache_directory() -> Option<PathBuf> {
        let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let caches = configured.filter(|path| path.is_absolute());
        Some(caches.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("velocity"))
    }

    /// Compiles a component and checks it against the contract, without running it.
    /// Unless it is cached this takes seconds, so keep it off an async runtime that is serving.
    pub fn load(&self, bytes: &[u8]) -> Result<Component, LoadError> {
        Component::compile(bytes, &self.linker, self.ticker.clone())
    }

    /// As [`Self::load`], from a file of up to 256 MiB.
    pub fn load_file(&self, path: &Path) -> Result<Component, LoadError> {
        let unreadable = |source| LoadError::Unreadable { path: path.into(), source };
        self.load(&files::read(path, MAX_COMPONENT_BYTES).map_err(unreadable)?)
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Sandbox").finish_non_exhaustive()
    }
}
