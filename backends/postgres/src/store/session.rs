// SPDX-License-Identifier: BSD-3-Clause
//! One connection, on which the schema's functions are called.

use std::future::poll_fn;
use std::io::{Read, Write};
use std::pin::{Pin, pin};
use std::task::Poll;

use futures_util::future::try_join;
use tokio_postgres::tls::NoTlsStream;
use tokio_postgres::types::FromSql;
use tokio_postgres::{Client, Connection, NoTls, Row};
use velocity_backend_sdk::{Connected, Error, Result, Stream};

use super::address::Address;
use super::argument::Argument;
use super::failure::{WriteFailure, explain};
use super::wire::Wire;

/// The protocol's `SSLRequest`: its length, and the code 80877103.
const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// Each statement after a lock must see what the lock's last holder wrote. A holder that falls
/// silent loses its locks before those who wait for them give up.
pub(super) const BEGIN: &str =
    "begin isolation level read committed; set local idle_in_transaction_session_timeout = '2s'";

pub(crate) struct Session {
    client: Client,
    connection: Connection<Wire, NoTlsStream>,
    wire: Wire,
    pub(super) schema: String,
    is_in_transaction: bool,
    /// After any error the session is replaced, which also rolls its transaction back.
    is_broken: bool,
}

/// The one row that a function returns. Lists come as arrays, which cost less than rows.
pub(crate) struct Answer(Row);

impl Answer {
    pub(crate) fn get<'a, T: FromSql<'a>>(&'a self, column: &str) -> Result<T> {
        self.0.try_get(column).map_err(explain)
    }

    /// An aggregate of no rows is null.
    pub(crate) fn list<'a, T: FromSql<'a>>(&'a self, column: &str) -> Result<Vec<T>> {
        Ok(self.get::<Option<_>>(column)?.unwrap_or_default())
    }
}

impl Connected for Session {
    fn is_usable(&self) -> bool {
        !self.is_broken && !self.is_in_transaction && self.wire.is_idle()
    }
}

impl Session {
    pub(super) fn connect(address: &Address) -> Result<Self> {
        let mut stream = Stream::connect(&address.host, address.port, address.timeout)?;
        if address.is_tls {
            start_tls(&mut stream)?;
        }
        let wire = Wire::new(stream);
        let (client, connection) =
            wire.run(address.login().connect_raw(wire.clone(), NoTls)).map_err(explain)?;
        let schema = address.schema.clone();
        Ok(Self { client, connection, wire, schema, is_in_transaction: false, is_broken: false })
    }

    /// Calls a function that commits nothing.
    pub(crate) fn read(&mut self, function: &str, arguments: &[&dyn Argument]) -> Result<Answer> {
        self.query(&self.call_of(function, arguments), arguments)
    }

    /// Begins a transaction and calls a function that takes locks, in one round trip.
    pub(crate) fn begin(&mut self, function: &str, arguments: &[&dyn Argument]) -> Result<Answer> {
        let call = self.call_of(function, arguments);
        self.is_in_transaction = true;
        let begun = self.exchange(async |client| {
            Ok(try_join(client.batch_execute(BEGIN), one_row(client, &call, arguments)).await?.1)
        });
        begun.map_err(explain)
    }

    /// Ends the transaction, if there is one. If that fails the session is replaced, which ends it too.
    pub(crate) fn roll_back(&mut self) {
        if std::mem::take(&mut self.is_in_transaction) && !self.is_broken {
            let _ = self.run_script("rollback");
        }
    }

    /// Calls a function and commits, in one round trip.
    pub(crate) fn write(
        &mut self,
        function: &str,
        arguments: &[&dyn Argument],
    ) -> Result<Answer, WriteFailure> {
        if !self.wire.is_idle() {
            return Err(Error::unavailable("PostgreSQL has closed the connection").into());
        }
        let call = self.call_of(function, arguments);
        let written = if std::mem::take(&mut self.is_in_transaction) {
            self.exchange(async |client| {
                let commit = client.batch_execute("commit");
                Ok(try_join(one_row(client, &call, arguments), commit).await?.0)
            })
        } else {
            self.exchange(async |client| one_row(client, &call, arguments).await)
        };
        written.map_err(WriteFailure::of_sent)
    }

    pub(super) fn query(&mut self, sql: &str, arguments: &[&dyn Argument]) -> Result<Answer> {
        self.exchange(async |client| one_row(client, sql, arguments).await).map_err(explain)
    }

    pub(super) fn run_script(&mut self, sql: &str) -> Result<()> {
        self.exchange(async |client| client.batch_execute(sql).await).map_err(explain)
    }

    fn call_of(&self, function: &str, arguments: &[&dyn Argument]) -> String {
        let places: Vec<_> = (1..=arguments.len()).map(|place| format!("${place}")).collect();
        format!("select * from \"{}\".{function}({})", self.schema, places.join(","))
    }

    /// Polls the requests and the connection that carries them in turn.
    fn exchange<T>(
        &mut self,
        requests: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T, tokio_postgres::Error> {
        let mut requests = pin!(requests(&self.client));
        let outcome = self.wire.run(poll_fn(|context| {
            if let Poll::Ready(outcome) = requests.as_mut().poll(context) {
                return Poll::Ready(outcome);
            }
            match Pin::new(&mut self.connection).poll(context) {
                // The server's last words explain more than the closed connection does.
                Poll::Ready(Err(ended)) => match requests.as_mut().poll(context) {
                    Poll::Ready(outcome) => Poll::Ready(outcome),
                    Poll::Pending => Poll::Ready(Err(ended)),
                },
                // It ends well only once the client has been dropped.
                Poll::Ready(Ok(())) | Poll::Pending => Poll::Pending,
            }
        }));
        self.is_broken |= outcome.is_err();
        outcome
    }
}

/// An unnamed statement, parsed and run in one round trip, leaves nothing behind in the session.
async fn one_row(
    client: &Client,
    sql: &str,
    arguments: &[&dyn Argument],
) -> Result<Answer, tokio_postgres::Error> {
    let typed: Vec<_> = arguments.iter().map(|argument| argument.typed()).collect();
    client.query_typed_one(sql, &typed).await.map(Answer)
}

fn start_tls(stream: &mut Stream) -> Result<()> {
    let mut answer = [0];
    let asked = stream.write_all(&TLS_REQUEST).and_then(|()| stream.read_exact(&mut answer));
    asked.map_err(|error| Error::unavailable(format!("PostgreSQL: {error}")))?;
    match &answer {
        b"S" => stream.start_tls().map(drop),
        b"N" => Err(Error::misconfigured(
            "PostgreSQL does not offer TLS; turn its `ssl` on, \
             or add `?sslmode=disable` to `url` to send everything in plain text",
        )),
        _ => Err(Error::unavailable("the server did not answer PostgreSQL's request for TLS")),
    }
}
