// SPDX-License-Identifier: BSD-3-Clause
//! The on-disk cache of compiled components. It holds native code that this process will run.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::Mode;
use wasmtime::{Cache, CacheConfig};

/// wasmtime deletes what it does not recognise in its directory, so it gets one of its own.
const SUBDIRECTORY: &str = "compiled-components";

/// The cache only saves time, so a directory that will not do is reported and left alone.
pub(crate) fn open(directory: &Path) -> Option<Cache> {
    let open = || -> wasmtime::Result<Cache> {
        let mut config = CacheConfig::new();
        config.with_directory(private_directory(&directory.join(SUBDIRECTORY))?);
        Cache::new(config)
    };
    open()
        .inspect_err(|error| {
            tracing::warn!(?directory, "not caching compiled components: {error:#}");
        })
        .ok()
}

/// Creates the directory, and checks that no other user can enter it or swap it for another.
fn private_directory(path: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let path = path.canonicalize()?;
    let operator = rustix::process::geteuid().as_raw();
    for directory in path.ancestors() {
        let metadata = directory.metadata()?;
        let mode = Mode::from_bits_truncate(metadata.mode() as _);
        let exposed = if directory == path {
            // The files inside follow the umask, so even the right to enter could be too much.
            mode.intersects(Mode::RWXG | Mode::RWXO)
        } else {
            // In a sticky directory, such as /tmp, nobody can rename another user's entry.
            mode.intersects(Mode::WGRP | Mode::WOTH) && !mode.contains(Mode::SVTX)
        };
        if exposed || ![operator, 0].contains(&metadata.uid()) {
            let reason = format!("{} is open to another user", directory.display());
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        }
    }
    Ok(path)
}
