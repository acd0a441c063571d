// SPDX-License-Identifier: BSD-3-Clause
//! The server's certificate, which can be replaced while it serves.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{self, ServerConfig};

/// Why a certificate cannot be served. No message repeats a file's content, which may be the key.
#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    /// The chain is missing or broken.
    #[error("the certificate file must hold whole certificates in PEM, the server's own first")]
    Certificate,
    /// The key is missing or broken.
    #[error("the key file must hold a private key in PEM, with no passphrase")]
    Key,
    /// Each is sound, but they are no pair.
    #[error("the key does not belong to the first certificate")]
    Mismatch,
    /// One of them is of a kind that is not supported.
    #[error("the certificate or its key cannot be used: {0}")]
    Unusable(rustls::Error),
}

/// TLS 1.2 and 1.3, with one certificate.
pub struct Tls(ArcSwap<ServerConfig>);

impl Tls {
    /// Serves this chain and key, both in PEM.
    ///
    /// # Errors
    /// If either is broken, or they do not belong together.
    pub fn new(chain: &[u8], key: &[u8]) -> Result<Self, TlsError> {
        config(chain, key).map(ArcSwap::from_pointee).map(Self)
    }

    /// Serves these from the next connection on.
    ///
    /// # Errors
    /// As for [`Self::new`]. Nothing changes then.
    pub fn replace(&self, chain: &[u8], key: &[u8]) -> Result<(), TlsError> {
        config(chain, key).map(|config| self.0.store(Arc::new(config)))
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.0.load_full().into()
    }
}

fn config(chain: &[u8], key: &[u8]) -> Result<ServerConfig, TlsError> {
    let chain = CertificateDer::pem_slice_iter(without_mark(chain)).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or(TlsError::Certificate)?;
    let key = PrivateKeyDer::from_pem_slice(without_mark(key)).map_err(|_| TlsError::Key)?;
    let config = ServerConfig::builder_with_provider(velocity_sandbox::crypto_provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    config.map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => TlsError::Mismatch,
        other => TlsError::Unusable(other),
    })
}

/// A byte order mark would hide the first section of the file.
fn without_mark(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}
