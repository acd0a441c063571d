// SPDX-License-Identifier: BSD-3-Clause
//! A connection to the server, with TLS if its URL asks for it.

use std::io;
use std::time::Duration;

use anyhow::{Context, anyhow};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::{TlsConnector, rustls};
use velocity_sandbox::Trust;

use super::Client;
use super::call::Body;
use crate::config::read_pem;
use crate::exit::Exit;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) async fn connect(client: &Client) -> anyhow::Result<SendRequest<Body>> {
    let tls = (client.url.scheme() == "https").then(|| connector(client)).transpose()?;
    let opened = timeout(CONNECT_TIMEOUT, open(client, tls)).await;
    opened.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(|error| {
        let (exit, hint) = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
                (Exit::Failed, "; --ca-file names the authority to trust")
            }
            // What `openssl req -x509` makes by default. The verifier's error has no type here.
            Some(other) if other.to_string().contains("CaUsedAsEndEntity") => (
                Exit::Failed,
                "; the server's certificate is an authority's, so make it with basicConstraints=CA:FALSE",
            ),
            Some(rustls::Error::InvalidMessage(_)) => (Exit::Failed, "; it may not speak TLS"),
            Some(_) => (Exit::Failed, ""),
            None => (Exit::Unavailable, ""),
        };
        exit.because(anyhow!("cannot connect to {}: {error}{hint}", client.url))
    })
}

fn connector(client: &Client) -> anyhow::Result<TlsConnector> {
    let ca_pem = client.ca_file.as_deref().map(read_pem).transpose()?;
    let trust = Trust::new(ca_pem.as_deref()).map_err(anyhow::Error::from_boxed);
    Ok(trust.context("--ca-file holds no certificates in PEM")?.client_config().into())
}

async fn open(client: &Client, tls: Option<TlsConnector>) -> io::Result<SendRequest<Body>> {
    let host = client.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let port = client.url.port_or_known_default().unwrap_or_default();
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    let Some(tls) = tls else { return speak_http(stream).await };
    let name = host.to_owned().try_into().map_err(io::Error::other)?;
    speak_http(tls.connect(name, stream).await?).await
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> io::Result<SendRequest<Body>> {
    let handshake = http1::handshake(TokioIo::new(stream)).await;
    let (sender, connection) = handshake.map_err(io::Error::other)?;
    // Its errors reach the caller through the request.
    tokio::spawn(connection);
    Ok(sender)
}
