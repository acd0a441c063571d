// SPDX-License-Identifier: BSD-3-Clause
//! Standard output and standard error, which go to the backend's log line by line.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use super::log::{self, Level};
use crate::Settings;

const WRITE_BYTES: usize = 64 << 10;

/// Only whole lines are logged, since a secret may arrive in several writes.
#[derive(Clone)]
pub(super) struct Output(Arc<Mutex<Line>>);

struct Line {
    settings: Arc<Settings>,
    level: Level,
    bytes: Vec<u8>,
}

impl Output {
    pub(super) fn new(settings: &Arc<Settings>, level: Level) -> Self {
        Self(Arc::new(Mutex::new(Line { settings: settings.clone(), level, bytes: Vec::new() })))
    }

    fn append(&self, bytes: &[u8]) {
        let mut line = self.0.lock();
        let kept_bytes = line.settings.examined_bytes();
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            let text = part.strip_suffix(b"\n").unwrap_or(part);
            let room = kept_bytes.saturating_sub(line.bytes.len());
            line.bytes.extend_from_slice(&text[..text.len().min(room)]);
            if text.len() < part.len() {
                line.end();
            }
        }
    }
}

impl Line {
    fn end(&mut self) {
        if !self.bytes.is_empty() {
            log::write(&self.settings, self.level, &String::from_utf8_lossy(&self.bytes));
            self.bytes.clear();
        }
    }
}

/// A crashing guest's last words may lack their line break.
impl Drop for Line {
    fn drop(&mut self) {
        self.end();
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

impl AsyncWrite for Output {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
