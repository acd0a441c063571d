// SPDX-License-Identifier: BSD-3-Clause
//! One logged-in connection, on which commands are pipelined.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use redis::{Cmd, FromRedisValue, Parser, ServerError, Value};
use velocity_backend_sdk::{Connected, Error, ErrorKind, Result, Stream};

use super::address::{Endpoint, Login};

pub(super) struct Link {
    endpoint: Endpoint,
    stream: Stream,
    parser: Parser,
    unsent: Vec<u8>,
    unanswered: usize,
    broken_by: Option<Error>,
}

impl Link {
    pub(super) fn open(
        endpoint: &Endpoint,
        is_tls: bool,
        login: &Login,
        timeout: Duration,
    ) -> Result<Self> {
        let mut stream = Stream::connect(&endpoint.host, endpoint.port, timeout)?;
        if is_tls {
            stream.start_tls()?;
        }
        let (endpoint, parser) = (endpoint.clone(), Parser::new());
        let mut link =
            Self { endpoint, stream, parser, unsent: Vec::new(), unanswered: 0, broken_by: None };
        let password = login.password();
        if login.user.is_some() || password.is_some() {
            link.run::<()>(redis::cmd("AUTH").arg(&login.user).arg(password.unwrap_or_default()))?;
        }
        Ok(link)
    }

    /// Adds a command to the next [`Link::flush`].
    pub(super) fn queue(&mut self, command: &Cmd) {
        command.write_packed_command(&mut self.unsent);
        self.unanswered += 1;
    }

    /// Sends what is queued. A failure shows in [`Link::receive`].
    pub(super) fn flush(&mut self) {
        if !self.unsent.is_empty() {
            self.broken_by =
                self.stream.write_all(&self.unsent).err().map(|error| self.lost(error));
            self.unsent.clear();
        }
    }

    /// The next reply, which may be a refusal. After an error, nothing is known of its command.
    pub(super) fn receive(&mut self) -> Result<Value> {
        if let Some(error) = &self.broken_by {
            return Err(error.clone());
        }
        let reply = self.parser.parse_value(&mut self.stream).map_err(|error| self.lost(error));
        self.broken_by = reply.as_ref().err().cloned();
        self.unanswered -= 1;
        reply
    }

    pub(super) fn run<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        self.queue(command);
        self.flush();
        match self.receive()? {
            Value::ServerError(refusal) => Err(error_of(&refusal)),
            value => convert(value),
        }
    }

    fn lost(&self, cause: impl Display) -> Error {
        Error::unavailable(format!("lost the connection to Redis at {}: {cause}", self.endpoint))
    }
}

impl Connected for Link {
    fn is_usable(&self) -> bool {
        self.broken_by.is_none() && self.unanswered == 0 && self.stream.is_idle()
    }
}

pub(crate) fn convert<T: FromRedisValue>(value: Value) -> Result<T> {
    // The parser's own message would quote the reply, and so put stored data in a log.
    T::from_redis_value(value).map_err(|_| unexpected_reply())
}

pub(crate) fn unexpected_reply() -> Error {
    Error::other("Redis gave a reply of an unexpected shape")
}

pub(super) fn error_of(refusal: &ServerError) -> Error {
    let (code, details) = (refusal.code(), refusal.details().unwrap_or_default());
    let kind = match code {
        "OOM" => return Error::full("Redis is full: it has reached its `maxmemory`"),
        "NOAUTH" | "WRONGPASS" | "NOPERM" | "DENIED" => ErrorKind::Misconfigured,
        "ERR" | "WRONGTYPE" => ErrorKind::Other,
        _ => ErrorKind::Unavailable,
    };
    Error::new(kind, format!("Redis answered {code} {details}"))
}
