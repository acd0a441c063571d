// SPDX-License-Identifier: BSD-3-Clause
//! The least HTTP client that will do, since it shares the machine with what it measures.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub(crate) const API_KEY: &str = "a-key-for-the-benchmark";

/// A request up to its body. Each line of `headers` ends with CRLF.
pub(crate) fn head(method: &str, path: &str, headers: &str, length: usize) -> String {
    format!(
        "{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-API-Key: {API_KEY}\r\n\
         {headers}Content-Length: {length}\r\n\r\n"
    )
}

pub(crate) fn request(method: &str, path: &str, body: &str) -> Vec<u8> {
    (head(method, path, "Content-Type: application/json\r\n", body.len()) + body).into_bytes()
}

/// Runs a client's work on this thread.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(work)
}

pub(crate) struct Connection {
    socket: TcpStream,
    received: Vec<u8>,
}

impl Connection {
    pub(crate) async fn open(port: u16) -> Result<Self> {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        socket.set_nodelay(true)?;
        Ok(Self { socket, received: Vec::with_capacity(8192) })
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.socket.write_all(bytes).await?)
    }

    /// Sends a request, or the rest of one, and gives the status and the body of its reply.
    pub(crate) async fn attempt(&mut self, request: &[u8]) -> Result<(u16, &[u8])> {
        let (status, start, length) = self.start(request).await?;
        while self.received.len() < start + length {
            self.receive().await?;
        }
        Ok((status, &self.received[start..]))
    }

    /// The body of a reply that must be a success.
    pub(crate) async fn exchange(&mut self, request: &[u8]) -> Result<&[u8]> {
        let (status, body) = self.attempt(request).await?;
        ensure!(status < 300, "{status}: {:.500}", String::from_utf8_lossy(body));
        Ok(body)
    }

    pub(crate) async fn json(&mut self, request: &[u8]) -> Result<Value> {
        Ok(serde_json::from_slice(self.exchange(request).await?)?)
    }

    /// Reads a reply of any size without keeping it, and gives its body's length.
    pub(crate) async fn download(&mut self, request: &[u8]) -> Result<usize> {
        self.received.reserve(1 << 20);
        let (status, start, length) = self.start(request).await?;
        ensure!(status == 200, "{}", String::from_utf8_lossy(&self.received));
        let mut left = start + length - self.received.len();
        while left > 0 {
            self.received.clear();
            left -= self.receive().await?;
        }
        Ok(length)
    }

    /// Gives the reply's status, where its body starts, and how long that is.
    async fn start(&mut self, request: &[u8]) -> Result<(u16, usize, usize)> {
        self.write(request).await?;
        self.received.clear();
        loop {
            self.receive().await?;
            let mut headers = [httparse::EMPTY_HEADER; 24];
            let mut reply = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(start) = reply.parse(&self.received)? else { continue };
            let length =
                reply.headers.iter().find(|one| one.name.eq_ignore_ascii_case("content-length"));
            let length = str::from_utf8(length.context("a reply has no length")?.value)?.parse()?;
            return Ok((reply.code.unwrap_or_default(), start, length));
        }
    }

    async fn receive(&mut self) -> Result<usize> {
        let length = self.socket.read_buf(&mut self.received).await?;
        ensure!(length > 0, "the server hung up");
        Ok(length)
    }
}
