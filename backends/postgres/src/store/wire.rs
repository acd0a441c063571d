// SPDX-License-Identifier: BSD-3-Clause
//! Runs `tokio-postgres` on a blocking stream, with no runtime.

use std::cell::{Cell, RefCell};
use std::io::{self, BufRead, Write};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use velocity_backend_sdk::Stream;

/// Well under what the sandbox lets one call of an import carry.
const SEND_LIMIT: usize = 4 << 20;

/// A stream that waits for bytes only when [`Wire::run`] has nothing else to do.
#[derive(Clone)]
pub(super) struct Wire(Rc<Shared>);

struct Shared {
    stream: RefCell<Stream>,
    may_wait: Cell<bool>,
    /// The last receive brought more than the reader had room for.
    has_rest: Cell<bool>,
    woken: Arc<Woken>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Wire {
    pub(super) fn new(stream: Stream) -> Self {
        Self(Rc::new(Shared {
            stream: RefCell::new(stream),
            may_wait: Cell::new(false),
            has_rest: Cell::new(false),
            woken: Arc::default(),
        }))
    }

    pub(super) fn is_idle(&self) -> bool {
        self.0.stream.borrow().is_idle()
    }

    /// Polls `work` to its end. Once it is pending and has not woken itself, all of its requests
    /// have been sent, and only the server can move it on.
    pub(super) fn run<T>(&self, work: impl Future<Output = T>) -> T {
        let waker = Waker::from(Arc::clone(&self.0.woken));
        let mut work = pin!(work);
        self.0.may_wait.set(false);
        loop {
            if let Poll::Ready(output) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return output;
            }
            self.0.may_wait.set(!self.0.woken.0.swap(false, Ordering::Relaxed));
        }
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.0.may_wait.take() && !self.0.has_rest.get() {
            return Poll::Pending;
        }
        let mut stream = self.0.stream.borrow_mut();
        let received = stream.fill_buf()?;
        let taken = received.len().min(buffer.remaining());
        buffer.put_slice(&received[..taken]);
        self.0.has_rest.set(taken < received.len());
        stream.consume(taken);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(self.0.stream.borrow_mut().write(&bytes[..bytes.len().min(SEND_LIMIT)]))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
