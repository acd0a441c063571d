// SPDX-License-Identifier: BSD-3-Clause
//! The only way from a guest to the network. `tcp` and `wasi:http` both go through it.

mod link;
mod tap;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use self::link::Link;
use self::tap::Tap;
use crate::settings::{Endpoint, Host};
use crate::{Links, Settings};

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// A connection, with or without TLS.
pub(crate) type Stream = Box<dyn Duplex>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DialError {
    #[error("the host to connect to is neither a name nor an IP address")]
    NotAHost,
    #[error("{0} is not granted; to grant it, add \"{0}\" to this backend's `allow`")]
    Denied(Endpoint),
    #[error("the instance already has its limit of {0} connections")]
    TooMany(usize),
    #[error("cannot resolve {0}: {1}")]
    Resolve(Endpoint, io::Error),
    #[error("cannot connect to {0}: {1}")]
    Connect(Endpoint, io::Error),
    #[error("the TLS handshake with {0} failed: {1}")]
    Tls(Endpoint, io::Error),
    #[error("connecting to {0} timed out")]
    TimedOut(Endpoint),
}

/// An endpoint that has passed the grants. Nothing else can be dialled.
pub(crate) struct Granted(Endpoint);

impl Granted {
    pub(crate) fn endpoint(&self) -> Endpoint {
        self.0.clone()
    }
}

/// Opens one instance's connections.
#[derive(Clone)]
pub(crate) struct Dialer {
    pub(crate) settings: Arc<Settings>,
    links: Option<Links>,
    slots: Arc<Semaphore>,
}

impl Dialer {
    pub(crate) fn new(settings: Arc<Settings>, links: Option<Links>) -> Self {
        let slots = Semaphore::new(settings.limits().connections.min(Semaphore::MAX_PERMITS));
        Self { settings, links, slots: Arc::new(slots) }
    }

    pub(crate) fn authorize(&self, host: &str, port: u16) -> Result<Granted, DialError> {
        let endpoint = Endpoint::parse(host, port).ok_or(DialError::NotAHost)?;
        if self.settings.grants(&endpoint) {
            Ok(Granted(endpoint))
        } else {
            Err(DialError::Denied(endpoint))
        }
    }

    pub(crate) async fn dial(&self, Granted(endpoint): &Granted) -> Result<Stream, DialError> {
        let slot = self.slots.clone().try_acquire_owned();
        let slot = slot.map_err(|_| DialError::TooMany(self.settings.limits().connections))?;
        let (addresses, slot) = match &endpoint.host {
            Host::Address(address) => (vec![SocketAddr::new(*address, endpoint.port)], slot),
            Host::Name(name) => {
                // A lookup cannot be cancelled. Holding the slot keeps abandoned ones from piling up.
                let target = (name.clone(), endpoint.port);
                let look_up = move || Ok((target.to_socket_addrs()?.collect(), slot));
                let found = async { tokio::task::spawn_blocking(look_up).await? };
                found.await.map_err(|error| DialError::Resolve(endpoint.clone(), error))?
            }
        };
        let connect = async {
            let tap = match &self.links {
                Some(links) => Some(Tap::attach(links).await?),
                None => None,
            };
            let socket = TcpStream::connect(addresses.as_slice()).await?;
            socket.set_nodelay(true)?;
            Ok(Box::new(Link::new(socket, tap, slot)) as Stream)
        };
        connect.await.map_err(|error| DialError::Connect(endpoint.clone(), error))
    }

    /// Verifies the certificate against the name that was dialled.
    pub(crate) async fn secure(
        &self,
        Granted(endpoint): &Granted,
        stream: Stream,
    ) -> Result<TlsStream<Stream>, DialError> {
        let name = match &endpoint.host {
            Host::Name(name) => {
                ServerName::try_from(name.clone()).map_err(|_| DialError::NotAHost)?
            }
            Host::Address(address) => ServerName::from(*address),
        };
        let handshake = TlsConnector::from(self.settings.tls()).connect(name, stream);
        handshake.await.map_err(|error| DialError::Tls(endpoint.clone(), error))
    }
}
