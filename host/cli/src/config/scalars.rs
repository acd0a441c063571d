// SPDX-License-Identifier: BSD-3-Clause
//! The kinds of single value that several parts of the configuration take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use velocity_document::{FileError, Value, read_file};
use velocity_features::Length;

const MAX_DEADLINE: Length = Length::Millis(60_000);
const MAX_PEM_BYTES: usize = 4 << 20;

/// Checks the name of a namespace or a backend, which goes into URLs, keys and logs as it is.
pub(super) fn check_name(name: &str, at: &Value) -> Option<()> {
    let message = "this name must be 1 to 64 characters of a-z, 0-9, '-' and '_'";
    at.require(velocity_engine::is_namespace_name(name), message)
}

pub(super) fn duration(value: &Value, most: Length) -> Option<Duration> {
    match (value.parse()?, most) {
        (Length::Millis(millis), Length::Millis(most)) if millis <= most => {
            Some(Duration::from_millis(millis))
        }
        _ => value.reject(format!("write a time of at most {most}, in days or shorter units")),
    }
}

pub(super) fn deadline(value: &Value) -> Option<Duration> {
    duration(value, MAX_DEADLINE)
}

/// A path, which starts from the configuration's directory unless it is absolute.
pub(super) fn path(value: &Value, directory: &Path) -> Option<PathBuf> {
    let path = value.text()?;
    value.require(!path.is_empty(), "the path is empty").map(|()| directory.join(path))
}

pub(crate) fn read_pem(path: &Path) -> Result<Vec<u8>, FileError> {
    read_file(path, MAX_PEM_BYTES)
}
