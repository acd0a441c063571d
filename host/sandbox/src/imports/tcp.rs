// SPDX-License-Identifier: BSD-3-Clause
//! `tcp`: connections to granted endpoints.

use std::io;
use std::pin::pin;
use std::task::{Context, Waker};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::task::coop::unconstrained;
use wasmtime::component::Resource;

use crate::alarm::Alarm;
use crate::bindings::velocity::backend::tcp::{self, Failure, FailureKind};
use crate::guest::GuestState;
use crate::net::{DialError, Dialer, Granted, Stream};

/// The most that one `receive` gives.
const BUFFER_BYTES: usize = 64 << 10;

/// The host's side of the `connection` resource.
#[expect(unreachable_pub, reason = "the generated bindings re-export it")]
pub struct Connection {
    granted: Granted,
    /// Gone after a failed send or handshake, when nobody knows what the peer has seen.
    stream: Option<BufReader<Stream>>,
    is_secure: bool,
    alarm: Alarm,
}

impl Connection {
    async fn open(
        dialer: &Dialer,
        host: &str,
        port: u16,
        timeout: Duration,
    ) -> Result<Self, DialError> {
        let granted = dialer.authorize(host, port)?;
        let mut alarm = Alarm::default();
        let dialled = alarm.within(timeout, dialer.dial(&granted)).await;
        let stream = dialled.ok_or_else(|| DialError::TimedOut(granted.endpoint()))??;
        let stream = Some(BufReader::with_capacity(BUFFER_BYTES, stream));
        Ok(Self { granted, stream, is_secure: false, alarm })
    }

    async fn start_tls(&mut self, dialer: &Dialer, timeout: Duration) -> Result<Vec<u8>, Failure> {
        let plain = self.stream.take().ok_or_else(closed)?;
        if std::mem::replace(&mut self.is_secure, true) {
            return Err(failure(FailureKind::Tls, "TLS has already started"));
        }
        // Anyone on the path could have sent these bytes, and they would pass for the server's.
        if !plain.buffer().is_empty() {
            return Err(failure(
                FailureKind::Tls,
                "unencrypted bytes arrived just before the handshake",
            ));
        }
        let handshake = dialer.secure(&self.granted, plain.into_inner());
        let secure = self.alarm.within(timeout, handshake).await;
        let secure = secure.ok_or_else(|| self.timed_out("the TLS handshake with"))??;
        let certificate = secure.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let certificate = certificate
            .ok_or_else(|| failure(FailureKind::Tls, "the server has no certificate"))?
            .to_vec();
        self.stream = Some(BufReader::with_capacity(BUFFER_BYTES, Box::new(secure)));
        Ok(certificate)
    }

    async fn send(&mut self, bytes: &[u8], timeout: Duration) -> Result<(), Failure> {
        let stream = self.stream.as_mut().ok_or_else(closed)?;
        let send = async {
            stream.write_all(bytes).await?;
            stream.flush().await
        };
        let failure = match self.alarm.within(timeout, send).await {
            Some(Ok(())) => return Ok(()),
            Some(Err(error)) => self.failed("sending to", &error),
            None => self.timed_out("sending to"),
        };
        self.stream = None;
        Err(failure)
    }

    async fn receive(&mut self, limit: usize, timeout: Duration) -> Result<Vec<u8>, Failure> {
        let stream = self.stream.as_mut().ok_or_else(closed)?;
        if limit == 0 {
            return Err(failure(FailureKind::Other, "the limit of a receive must be at least 1"));
        }
        match self.alarm.within(timeout, stream.fill_buf()).await {
            Some(Ok(arrived)) => {
                let bytes = arrived[..arrived.len().min(limit)].to_vec();
                stream.consume(bytes.len());
                Ok(bytes)
            }
            // Many servers close without TLS's farewell; their protocols frame their own replies.
            Some(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Vec::new()),
            Some(Err(error)) => Err(self.failed("receiving from", &error)),
            None => Err(self.timed_out("receiving from")),
        }
    }

    /// Reads through TLS, which takes in session tickets without counting them as arrivals. There is
    /// no system call unless tokio has seen the socket become readable.
    fn is_idle(&mut self) -> bool {
        self.stream.as_mut().is_some_and(|stream| {
            // A task that has used up tokio's budget would find every socket idle.
            let arrival = pin!(unconstrained(stream.fill_buf()));
            arrival.poll(&mut Context::from_waker(Waker::noop())).is_pending()
        })
    }

    fn failed(&self, action: &str, error: &io::Error) -> Failure {
        failure(FailureKind::Other, format!("{action} {} failed: {error}", self.granted.endpoint()))
    }

    fn timed_out(&self, action: &str) -> Failure {
        failure(FailureKind::TimedOut, format!("{action} {} timed out", self.granted.endpoint()))
    }
}

fn failure(kind: FailureKind, message: impl Into<String>) -> Failure {
    Failure { kind, message: message.into() }
}

fn closed() -> Failure {
    failure(FailureKind::Other, "an earlier failure closed the connection")
}

impl From<DialError> for Failure {
    fn from(error: DialError) -> Self {
        let kind = match error {
            DialError::NotAHost | DialError::Denied(_) => FailureKind::Denied,
            DialError::TimedOut(_) => FailureKind::TimedOut,
            DialError::Tls(..) => FailureKind::Tls,
            _ => FailureKind::Other,
        };
        failure(kind, error.to_string())
    }
}

type Handle = Resource<Connection>;
/// The outer error traps. The inner one is the guest's to handle.
type Attempt<T> = wasmtime::Result<Result<T, Failure>>;

fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

impl tcp::Host for GuestState {}

impl tcp::HostConnection for GuestState {
    async fn connect(&mut self, host: String, port: u16, timeout_ms: u32) -> Attempt<Handle> {
        Ok(match Connection::open(&self.dialer, &host, port, milliseconds(timeout_ms)).await {
            Ok(connection) => Ok(self.resources.push(connection)?),
            Err(error) => Err(error.into()),
        })
    }

    async fn start_tls(&mut self, handle: Handle, timeout_ms: u32) -> Attempt<Vec<u8>> {
        let connection = self.resources.get_mut(&handle)?;
        Ok(connection.start_tls(&self.dialer, milliseconds(timeout_ms)).await)
    }

    async fn send(&mut self, handle: Handle, bytes: Vec<u8>, timeout_ms: u32) -> Attempt<()> {
        Ok(self.resources.get_mut(&handle)?.send(&bytes, milliseconds(timeout_ms)).await)
    }

    async fn receive(&mut self, handle: Handle, limit: u32, timeout_ms: u32) -> Attempt<Vec<u8>> {
        let connection = self.resources.get_mut(&handle)?;
        Ok(connection.receive(limit as usize, milliseconds(timeout_ms)).await)
    }

    fn is_idle(&mut self, handle: Handle) -> wasmtime::Result<bool> {
        Ok(self.resources.get_mut(&handle)?.is_idle())
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        self.resources.delete(handle)?;
        Ok(())
    }
}
