//! The least HTTP client that will do, since it shares the machine with what it measures.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub(crate) const API_KEY: &str = "a-key-for-the-benchmark";

pub(crate) fn post(path: &str, body: &str) -> Vec<u8> {
    let length = body.len();
    format!(
        "POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-API-Key: {API_KEY}\r\n\
         Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
    )
    .into_bytes()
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

    /// Sends a request, and gives the body of its reply, which must be a 200.
    pub(crate) async fn exchange(&mut self, request: &[u8]) -> Result<&[u8]> {
        self.socket.write_all(request).await?;
        self.received.clear();
        loop {
            ensure!(self.socket.read_buf(&mut self.received).await? > 0, "the server hung up");
            let mut headers = [httparse::EMPTY_HEADER; 8];
            let mut reply = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(start) = reply.parse(&self.received)? else { continue };
            let length =
                reply.headers.iter().find(|one| one.name.eq_ignore_ascii_case("content-length"));
            let length: usize =
                str::from_utf8(length.context("a reply has no length")?.value)?.parse()?;
            if self.received.len() == start + length {
                ensure!(reply.code == Some(200), "{}", String::from_utf8_lossy(&self.received));
                return Ok(&self.received[start..]);
            }
        }
    }
}
