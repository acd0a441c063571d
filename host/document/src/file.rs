// SPDX-License-Identifier: BSD-3-Clause
//! Reads the files that an operator names.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::File;

/// Why a file's content is not to be had.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused.
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        reason: io::Error,
    },
    /// The file is past its limit.
    #[error("{} is larger than the limit of {limit_bytes} bytes", path.display())]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// The most that it may hold.
        limit_bytes: usize,
    },
}

/// Reads a whole file, and gives up as soon as it passes `limit_bytes`.
///
/// The path is the operator's own, so it may be absolute, or lead through `..` and symbolic links,
/// as those of a Kubernetes ConfigMap do.
pub fn read_file(path: &Path, limit_bytes: usize) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open_ambient(path, ambient_authority())
        .and_then(|file| file.take(limit_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(|reason| FileError::Unreadable { path: path.to_owned(), reason })?;
    if bytes.len() > limit_bytes {
        return Err(FileError::TooLarge { path: path.to_owned(), limit_bytes });
    }
    Ok(bytes)
}
