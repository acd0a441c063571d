// SPDX-License-Identifier: BSD-3-Clause
//! The way to PostgreSQL: one session, replaced whenever it breaks.

mod address;
mod argument;
mod failure;
mod schema;
mod session;
mod wire;

use velocity_backend_sdk::{Reconnecting, Result, Settings};

use self::address::Address;
pub(crate) use self::argument::{Place, Writer};
pub(crate) use self::failure::WriteFailure;
pub(crate) use self::session::{Answer, Session};

pub(crate) struct Store {
    address: Address,
    session: Reconnecting<Session>,
}

impl Store {
    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Self> {
        Ok(Self { address: Address::from_settings(settings)?, session: Reconnecting::default() })
    }

    /// A session in no transaction, on a database that has this version's schema.
    pub(crate) fn session(&mut self) -> Result<&mut Session> {
        self.session.get(|| {
            let mut session = Session::connect(&self.address)?;
            schema::ensure(&mut session)?;
            Ok(session)
        })
    }

    /// Checks that the server is fit to keep counts, and that no newer version has taken over.
    pub(crate) fn check(&mut self) -> Result<()> {
        let checked = schema::check(self.session()?);
        checked.inspect_err(|_| self.session.disconnect())
    }
}
