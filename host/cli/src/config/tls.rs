// SPDX-License-Identifier: BSD-3-Clause
//! The `tls` section.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use velocity_document::Value;
use velocity_server::Tls;

use super::{scalars, secret};

/// A sound certificate, with the files that it came from.
pub(crate) struct Certificate {
    pub(crate) tls: Arc<Tls>,
    pub(crate) chain: PathBuf,
    pub(crate) key: PathBuf,
}

pub(super) fn read(section: &Value, directory: &Path) -> Option<Certificate> {
    let fields = section.fields(&["certificateFile", "keyFile"])?;
    let file = |name| {
        let value = fields.required(name)?;
        let is_pem = value.text()?.contains("-----BEGIN");
        value.require(!is_pem, "write the path of a file, not its content")?;
        let path = secret::file_path(value, directory)?;
        let pem = scalars::read_pem(&path).map_err(|error| value.report(error)).ok()?;
        Some((path, pem))
    };
    let ((chain, chain_pem), (key, key_pem)) = file("certificateFile").zip(file("keyFile"))?;
    let tls = Tls::new(&chain_pem, &key_pem).map_err(|error| section.report(error)).ok()?;
    Some(Certificate { tls: Arc::new(tls), chain, key })
}
