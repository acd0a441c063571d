// SPDX-License-Identifier: BSD-3-Clause
//! A request to a server that may be killed at any moment, which `Client` takes for a failure.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde_json::Value;

use super::ADMIN_KEY;

/// Asks on a connection of its own. Gives the status and the body, if a whole reply comes.
pub(crate) fn attempt(
    server: SocketAddr,
    method: &str,
    target: &str,
    header: Option<(&str, &str)>,
    body: &Value,
) -> Option<(u16, Value)> {
    let header = header.map(|(name, value)| format!("{name}: {value}\r\n")).unwrap_or_default();
    let body = body.to_string();
    let request = format!(
        "{method} {target} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\
         X-API-Key: {ADMIN_KEY}\r\n{header}Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut reply) = (TcpStream::connect(server).ok()?, String::new());
    stream.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).ok()?;
    let (head, body) = reply.split_once("\r\n\r\n")?;
    Some((head.split(' ').nth(1)?.parse().ok()?, serde_json::from_str(body).ok()?))
}
