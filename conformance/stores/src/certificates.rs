// SPDX-License-Identifier: BSD-3-Clause
//! A throwaway certificate authority and one server certificate.

use std::fs;
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

/// PEM files for a TLS server, signed by an authority that nobody else trusts.
#[derive(Debug)]
pub struct Certificates(TempDir);

impl Certificates {
    /// Issues a certificate for one host name or address.
    pub fn for_host(host: &str) -> Self {
        Self::issue(host).expect("test certificates")
    }

    /// The authority's certificate.
    pub fn authority(&self) -> PathBuf {
        self.0.path().join("authority.pem")
    }

    /// The server's certificate.
    pub fn certificate(&self) -> PathBuf {
        self.0.path().join("server.pem")
    }

    /// The server's private key.
    pub fn key(&self) -> PathBuf {
        self.0.path().join("server.key")
    }

    fn issue(host: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Velocity test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let key = KeyPair::generate()?;
        let server = CertificateParams::new([host.to_owned()])?.signed_by(&key, &authority)?;

        let files = Self(TempDir::new()?);
        fs::write(files.authority(), authority.pem())?;
        fs::write(files.certificate(), server.pem())?;
        fs::write(files.key(), key.serialize_pem())?;
        Ok(files)
    }
}
