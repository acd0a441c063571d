// SPDX-License-Identifier: BSD-3-Clause
//! TLS, which the host does and always verifies.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use tokio::io::AsyncWriteExt;
use tokio_rustls::TlsAcceptor;
use velocity_sandbox::{SettingsBuilder, SettingsError};

use crate::puppet::{Puppet, settings};
use crate::servers::{self, listen, serve};

/// Servers whose certificate, from a fresh authority, is for `localhost` alone.
struct Site {
    ca_pem: String,
    certificate: Vec<u8>,
    echo_port: u16,
    http_port: u16,
}

impl Site {
    async fn start() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(["localhost".into()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        #[expect(deprecated, reason = "the sandbox uses ring too")]
        let provider = rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![leaf.der().clone()],
                PrivateKeyDer::Pkcs8(key.serialize_der().into()),
            )
            .unwrap();
        assert!(config.send_tls13_tickets > 0);

        let for_echo = TlsAcceptor::from(Arc::new(config));
        let for_http = for_echo.clone();
        let echo_port = serve(move |stream| {
            let handshake = for_echo.accept(stream);
            async { servers::echo(handshake.await?).await }
        });
        let http_port = serve(move |stream| {
            let handshake = for_http.accept(stream);
            async { servers::http(handshake.await?).await }
        });
        Self {
            ca_pem: authority.pem(),
            certificate: leaf.der().to_vec(),
            echo_port: echo_port.await,
            http_port: http_port.await,
        }
    }
}

fn loopback() -> SettingsBuilder {
    settings().allow("localhost:*").allow("127.0.0.1:*")
}

#[tokio::test]
async fn a_trusted_server_works_and_its_session_tickets_are_not_arrivals() {
    let site = Site::start().await;
    let mut puppet = Puppet::open(loopback().ca_pem(site.ca_pem)).await;
    // The second handshake resumes the first, and must still give the certificate.
    for _ in 0..2 {
        puppet.does(&format!("tcp connect localhost {}", site.echo_port)).await;
        assert_eq!(puppet.does("tcp start-tls").await, format!("{:?}", site.certificate));
        puppet.does("sleep 50").await;
        assert_eq!(puppet.does("tcp is-idle").await, "true");
        puppet.echoes("hello").await;
        puppet.does("tcp send again").await;
        puppet.notices_an_arrival().await;
        assert_eq!(puppet.does("tcp receive 100 60000").await, "again");
    }
    let get = format!("http https localhost:{} 60000", site.http_port);
    assert_eq!(puppet.does(&get).await, "request 1");
}

#[tokio::test]
async fn a_bundle_as_windows_saves_it_keeps_its_first_authority() {
    let (site, other) = (Site::start().await, Site::start().await);
    let bundle = format!("\u{feff}{}{}", site.ca_pem, other.ca_pem).replace('\n', "\r\n");
    let mut puppet = Puppet::open(loopback().ca_pem(bundle)).await;
    let get = format!("http https localhost:{} 60000", site.http_port);
    assert_eq!(puppet.does(&get).await, "request 1");
}

#[tokio::test]
async fn another_name_or_another_authority_is_refused() {
    let (site, other) = (Site::start().await, Site::start().await);
    for (trusting, host, reason) in [
        (loopback().ca_pem(site.ca_pem), "127.0.0.1", "not valid for name"),
        (loopback().ca_pem(other.ca_pem), "localhost", "invalid peer certificate"),
        (loopback(), "localhost", "UnknownIssuer"),
    ] {
        let mut puppet = Puppet::open(trusting).await;
        puppet.does(&format!("tcp connect {host} {}", site.echo_port)).await;
        puppet.is_refused("tcp start-tls", reason).await;
        puppet.is_refused("tcp send password", "closed the connection").await;
        puppet
            .is_refused(&format!("http https {host}:{} 60000", site.http_port), "TlsProtocolError")
            .await;
    }
}

#[tokio::test]
async fn plain_bytes_cannot_be_carried_into_tls() {
    let (listener, port) = listen().await;
    let mut puppet = Puppet::open(loopback()).await;
    puppet.connects(port).await;
    let (mut peer, _) = listener.accept().await.unwrap();
    peer.write_all(b"Sextra").await.unwrap();
    assert_eq!(puppet.does("tcp receive 1 60000").await, "S");
    puppet.is_refused("tcp start-tls", "unencrypted bytes").await;
}

#[test]
fn a_ca_without_a_certificate_is_refused() {
    for pem in ["", "text", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"] {
        assert!(matches!(settings().ca_pem(pem).build(), Err(SettingsError::Ca(_))), "{pem}");
    }
}
