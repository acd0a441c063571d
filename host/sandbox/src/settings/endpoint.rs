// SPDX-License-Identifier: BSD-3-Clause
//! A host and port, in one spelling, so that what is checked is what is dialled.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use url::Url;

/// The longest name that DNS allows.
const MAX_NAME_BYTES: usize = 253;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Host {
    /// In lower-case ASCII.
    Name(String),
    Address(IpAddr),
}

impl Host {
    /// Takes an IPv6 address with or without brackets.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_NAME_BYTES || text.contains('*') {
            return None;
        }
        let address = match text.parse() {
            Ok(address) => address,
            Err(_) => match url::Host::parse(text).ok()? {
                url::Host::Domain(name) => return Some(Self::Name(name)),
                url::Host::Ipv4(address) => IpAddr::V4(address),
                url::Host::Ipv6(address) => IpAddr::V6(address),
            },
        };
        Some(Self::Address(address.to_canonical()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

impl Endpoint {
    pub(crate) fn parse(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: Host::parse(host)?, port })
    }

    /// `None` if the URL has no host, or neither a port nor a scheme that implies one.
    pub(super) fn of_url(url: &Url) -> Option<Self> {
        let port = url.port_or_known_default().or(match url.scheme() {
            "redis" | "rediss" => Some(6379),
            "postgres" | "postgresql" => Some(5432),
            _ => None,
        });
        Self::parse(url.host_str()?, port?)
    }
}

/// As an entry of `allow` spells it.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Name(name) => write!(formatter, "{name}:{}", self.port),
            Host::Address(address) => SocketAddr::new(*address, self.port).fmt(formatter),
        }
    }
}
