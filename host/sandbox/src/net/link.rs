// SPDX-License-Identifier: BSD-3-Clause
//! A socket that counts against its instance's connections.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;

use super::tap::{Break, Tap};

pub(super) struct Link {
    /// Breaking a link closes its socket at once, so that the store notices too.
    socket: Result<TcpStream, Break>,
    tap: Option<Tap>,
    _slot: OwnedSemaphorePermit,
}

impl Link {
    pub(super) fn new(socket: TcpStream, tap: Option<Tap>, slot: OwnedSemaphorePermit) -> Self {
        Self { socket: Ok(socket), tap, _slot: slot }
    }
}

impl AsyncRead for Link {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let link = self.get_mut();
        let how = match (&mut link.socket, &mut link.tap) {
            (Ok(socket), None) => return Pin::new(socket).poll_read(context, buffer),
            (Ok(socket), Some(tap)) => match tap.read(socket, context, buffer) {
                Ok(progress) => return progress,
                Err(how) => how,
            },
            (Err(how), _) => *how,
        };
        link.socket = Err(how);
        Poll::Ready(match how {
            Break::Reset => Err(io::ErrorKind::ConnectionReset.into()),
            Break::Close => Ok(()),
        })
    }
}

impl AsyncWrite for Link {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let link = self.get_mut();
        match (&mut link.socket, &mut link.tap) {
            (Ok(socket), None) => return Pin::new(socket).poll_write(context, bytes),
            (Ok(socket), Some(tap)) => match tap.write(socket, context, bytes) {
                Ok(progress) => return progress,
                Err(how) => link.socket = Err(how),
            },
            (Err(_), _) => {}
        }
        Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.get_mut().socket {
            Ok(socket) => Pin::new(socket).poll_shutdown(context),
            Err(_) => Poll::Ready(Ok(())),
        }
    }
}
