// SPDX-License-Identifier: BSD-3-Clause
//! Which certificate authorities a TLS client trusts.

use std::error::Error;
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
use rustls::{ClientConfig, RootCertStore};

/// Reading the system's roots takes a while, and many deployments never need them.
static SYSTEM: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        tracing::warn!("cannot load some of the system's certificate authorities: {error}");
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    trusting(roots)
});

/// The authorities whose certificates are accepted.
pub enum Trust {
    /// The system's.
    System,
    /// Those of one file.
    Custom(Arc<ClientConfig>),
}

impl Trust {
    /// Trusts the authorities in `ca_pem`, or else the system's.
    ///
    /// # Errors
    /// If the text holds no certificate, or a broken one.
    pub fn new(ca_pem: Option<&[u8]>) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let Some(ca_pem) = ca_pem else {
            return Ok(Self::System);
        };
        // A byte order mark would hide the first certificate.
        let ca_pem = ca_pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(ca_pem);
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(ca_pem) {
            roots.add(certificate?)?;
        }
        if roots.is_empty() {
            return Err(pem::Error::NoItemsFound.into());
        }
        Ok(Self::Custom(trusting(roots)))
    }

    /// The settings for a connection.
    pub fn client_config(&self) -> Arc<ClientConfig> {
        match self {
            Self::System => SYSTEM.clone(),
            Self::Custom(config) => config.clone(),
        }
    }
}

/// The cryptography behind all TLS. Naming it keeps a program that embeds us, and links another
/// provider, from panicking.
pub fn crypto_provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    Arc::new(rustls::crypto::ring::default_provider())
}

fn trusting(roots: RootCertStore) -> Arc<ClientConfig> {
    let config = ClientConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions of TLS")
        .with_root_certificates(roots)
        .with_no_client_auth();
    Arc::new(config)
}
