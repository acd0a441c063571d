// SPDX-License-Identifier: BSD-3-Clause
//! Secrets, given as text or as `{file: path}`.

use std::path::{Path, PathBuf};

use velocity_document::{Fields, Value};
use velocity_engine::Secret;
use velocity_sandbox::Secret as Origin;

use super::scalars;

/// The secret behind the hashes.
pub(super) fn read(fields: &Fields, directory: &Path) -> Option<Secret> {
    let value = fields.required("secret")?;
    Secret::new(&text(value, directory)?)
        .map_err(|error| value.report(format!("{error}; `openssl rand -hex 32` makes one")))
        .ok()
}

pub(super) fn text(value: &Value, directory: &Path) -> Option<String> {
    let origin = origin(value, directory)?;
    match &origin {
        Origin::Literal(text) => Some(text.clone()),
        Origin::File(path) => origin
            .current()
            .map_err(|error| value.report(format_args!("cannot read {}: {error}", path.display())))
            .ok(),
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
