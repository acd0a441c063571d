// SPDX-License-Identifier: BSD-3-Clause
//! TCP through the host, as `std::io`.

use std::io::{self, BufRead, Cursor, Read, Write};
use std::time::Duration;

use crate::bindings::tcp::{Connection, Failure, FailureKind};
use crate::{Error, Result};

const RECEIVE_LIMIT: u32 = 256 * 1024;

/// A connection to an endpoint that the operator granted. Each write is one send, so write a
/// request whole.
#[derive(Debug)]
pub struct Stream {
    connection: Connection,
    timeout_ms: u32,
    received: Cursor<Vec<u8>>,
}

impl Stream {
    /// Connects. `timeout` bounds this, and each later read, write and handshake.
    pub fn connect(host: &str, port: u16, timeout: Duration) -> Result<Self> {
        let timeout_ms = timeout.as_millis().try_into().unwrap_or(u32::MAX);
        let connection = Connection::connect(host, port, timeout_ms)?;
        Ok(Self { connection, timeout_ms, received: Cursor::default() })
    }

    /// Goes on in TLS, verified by the host, and returns the server's certificate in DER.
    pub fn start_tls(&mut self) -> Result<Vec<u8>> {
        if self.has_unread() {
            // They would be read as if they had come over TLS.
            return Err(Error::other("the server sent unexpected bytes before the TLS handshake"));
        }
        Ok(self.connection.start_tls(self.timeout_ms)?)
    }

    /// Whether nothing has arrived that is still unread, not even the peer's close.
    pub fn is_idle(&self) -> bool {
        !self.has_unread() && self.connection.is_idle()
    }

    fn has_unread(&self) -> bool {
        self.received.position() < self.received.get_ref().len() as u64
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !self.has_unread() {
            self.received = Cursor::new(self.connection.receive(RECEIVE_LIMIT, self.timeout_ms)?);
        }
        self.received.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.received.consume(amount);
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.received.read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.connection.send(bytes, self.timeout_ms)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure.kind {
            FailureKind::Denied | FailureKind::Tls => Error::misconfigured(failure.message),
            FailureKind::TimedOut | FailureKind::Other => Error::unavailable(failure.message),
        }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        let timed_out = failure.kind == FailureKind::TimedOut;
        let kind = if timed_out { io::ErrorKind::TimedOut } else { io::ErrorKind::Other };
        io::Error::new(kind, failure.message)
    }
}

/// A session with a store, on a [`Stream`].
pub trait Connected {
    /// Whether a request can be sent: the last one was answered whole, and the stream is idle.
    fn is_usable(&self) -> bool;
}

/// Holds a session, and replaces it before use if it has broken. A write therefore never goes down
/// a connection that is known to be dead, where its outcome would be unknown.
///
/// ```
/// use std::io::{BufRead, Write};
/// use std::time::Duration;
///
/// use velocity_backend_sdk::{Connected, Error, Reconnecting, Result, Stream};
///
/// struct Session {
///     stream: Stream,
///     /// An answer that comes late must not be taken for the next request's.
///     awaits_answer: bool,
/// }
///
/// impl Connected for Session {
///     fn is_usable(&self) -> bool {
///         !self.awaits_answer && self.stream.is_idle()
///     }
/// }
///
/// fn ping(sessions: &mut Reconnecting<Session>) -> Result<()> {
///     let session = sessions.get(|| {
///         let mut stream = Stream::connect("db.internal", 4000, Duration::from_secs(1))?;
///         stream.start_tls()?;
///         Ok(Session { stream, awaits_answer: false })
///     })?;
///     session.awaits_answer = true;
///     session.stream.write_all(b"PING\n").map_err(Error::unavailable)?;
///     let mut answer = String::new();
///     session.stream.read_line(&mut answer).map_err(Error::unavailable)?;
///     if answer != "PONG\n" {
///         return Err(Error::unavailable("the store did not answer a ping"));
///     }
///     session.awaits_answer = false;
///     Ok(())
/// }
/// ```
#[derive(Debug)]
pub struct Reconnecting<S>(Option<S>);

impl<S> Default for Reconnecting<S> {
    fn default() -> Self {
        Self(None)
    }
}

impl<S: Connected> Reconnecting<S> {
    /// The session, made by `connect` if there is no usable one.
    pub fn get(&mut self, connect: impl FnOnce() -> Result<S>) -> Result<&mut S> {
        self.0.take_if(|session| !session.is_usable());
        match &mut self.0 {
            Some(session) => Ok(session),
            vacant => Ok(vacant.insert(connect()?)),
        }
    }

    /// The session as it is, even in the middle of an exchange.
    pub fn current(&mut self) -> Option<&mut S> {
        self.0.as_mut()
    }

    /// Closes the session, so that the next use makes a new one.
    pub fn disconnect(&mut self) {
        self.0 = None;
    }
}
