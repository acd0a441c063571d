// SPDX-License-Identifier: BSD-3-Clause
//! Secrets, given as text or as `{file: path}`.

use std::path::{Path, PathBuf};

use velocity_document::{Fields, Value, read_file};
use velocity_engine::Secret;
use velocity_sandbox::Secret as Origin;

use super::scalars;

const MAX_FILE_BYTES: usize = 64 << 10;

/// The secret behind the hashes.
pub(super) fn read(fields: &Fields, directory: &Path) -> Option<Secret> {
    let value = fields.required("secret")?;
    Secret::new(&text(value, directory)?)
        .map_err(|error| value.report(format!("{error}; `openssl rand -hex 32` makes one")))
        .ok()
}

pub(super) fn text(value: &Value, directory: &Path) -> Option<String> {
    match origin(value, directory)? {
        Origin::Literal(text) => Some(text),
        Origin::File(path) => from_file(&path, value),
    }
}

pub(super) fn origin(value: &Value, directory: &Path) -> Option<Origin> {
    if !value.is_mapping() {
        return value.text().map(Origin::Literal);
    }
    // Any other key may be the secret itself, as in `{hunter2}`, so it is never named.
    match &value.entries()?[..] {
        [("file", path)] => file_path(path, directory).map(Origin::File),
        _ => value.reject("write the secret as text, as \"${NAME}\", or as {file: path}"),
    }
}

/// Other messages name the path, which must not happen if a variable put the secret in its place.
pub(super) fn file_path(value: &Value, directory: &Path) -> Option<PathBuf> {
    let path = scalars::path(value, directory)?;
    value.require(
        !value.has_variable() || path.exists(),
        format_args!(
            "{} is not the path of a file; if it is the secret itself, leave out 'file'",
            value.quoted()
        ),
    )?;
    Some(path)
}

fn from_file(path: &Path, at: &Value) -> Option<String> {
    let bytes = read_file(path, MAX_FILE_BYTES).map_err(|error| at.report(error)).ok()?;
    match str::from_utf8(&bytes) {
        Ok(text) => {
            Some(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
        }
        Err(_) => at.reject(format!("{} is not UTF-8 text; write it in hex", path.display())),
    }
}
