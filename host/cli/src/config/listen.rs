// SPDX-License-Identifier: BSD-3-Clause
//! Where the server listens.

use std::net::{AddrParseError, IpAddr, Ipv4Addr, SocketAddr};

use velocity_document::{Fields, Value};

pub(crate) const DEFAULT_LISTEN: SocketAddr =
    SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

#[derive(Debug, thiserror::Error)]
#[error("write an IP address and a port, such as 127.0.0.1:8080 or [::1]:8080")]
pub(crate) struct NotAnAddress(#[from] AddrParseError);

/// No name but `localhost` is taken, so that whether an address is loopback never depends on DNS.
pub(crate) fn parse_address(text: &str) -> Result<SocketAddr, NotAnAddress> {
    Ok(match text.strip_prefix("localhost:") {
        Some(port) => format!("127.0.0.1:{port}").parse()?,
        None => text.parse()?,
    })
}

pub(crate) fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

pub(super) fn read(fields: &Fields) -> Option<SocketAddr> {
    let behind_proxy = fields.or("behindTlsProxy", false, Value::flag);
    let address = fields.or("listen", DEFAULT_LISTEN, address)?;
    fields.at("listen").require(
        is_loopback(address) || fields.get("tls").is_some() || behind_proxy?,
        "beyond loopback, API keys and subjects would cross the network without TLS; \
         set 'tls', or put a proxy that does TLS in front and set 'behindTlsProxy: true'",
    )?;
    Some(address)
}

/// The `metrics` section. They hold no keys and no subjects, so any address will do.
pub(super) fn metrics(section: &Value) -> Option<SocketAddr> {
    address(section.fields(&["listen"])?.required("listen")?)
}

fn address(value: &Value) -> Option<SocketAddr> {
    parse_address(&value.text()?).map_err(|error| value.report(error)).ok()
}
