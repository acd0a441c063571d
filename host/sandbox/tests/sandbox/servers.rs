// SPDX-License-Identifier: BSD-3-Clause
//! Loopback servers for the puppet to reach, or to fail to reach.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::puppet::PATIENCE;

pub(crate) async fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Serves each connection until the test's runtime ends, and gives the port.
pub(crate) async fn serve<Served>(handle: impl Fn(TcpStream) -> Served + Send + 'static) -> u16
where
    Served: Future<Output = std::io::Result<()>> + Send + 'static,
{
    let (listener, port) = listen().await;
    tokio::spawn(async move {
        loop {
            let (stream, _) = listener.accept().await.unwrap();
            tokio::spawn(handle(stream));
        }
    });
    port
}

pub(crate) async fn echo(stream: impl AsyncRead + AsyncWrite) -> std::io::Result<()> {
    let (mut reader, mut writer) = tokio::io::split(stream);
    tokio::io::copy(&mut reader, &mut writer).await.map(drop)
}

pub(crate) const HTTP_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n";

/// Answers each request with its number on the connection.
pub(crate) async fn http(stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
    let mut lines = BufReader::new(stream).lines();
    let mut requests = 0;
    while let Some(line) = lines.next_line().await? {
        if line.is_empty() {
            requests += 1;
            lines.get_mut().write_all(format!("{HTTP_HEAD}request {requests}").as_bytes()).await?;
        }
    }
    Ok(())
}

/// All that the peer sends before it closes, which it must do.
pub(crate) async fn until_closed(mut stream: TcpStream) -> String {
    let mut text = String::new();
    tokio::time::timeout(PATIENCE, stream.read_to_string(&mut text)).await.unwrap().unwrap();
    text
}
