// SPDX-License-Identifier: BSD-3-Clause
//! Credentials, from the one source that the operator configured. Nothing is ever probed.

mod issuers;
mod keys;

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use velocity_backend_sdk::{Error, Level, Result, Settings, log, secret};

use self::issuers::{Container, WebIdentity};
use self::keys::{KeyFile, Keys};
use crate::time::Deadline;

/// How often keys that state no expiry are read again.
const REREAD: Duration = Duration::from_secs(10);
/// Credentials are renewed this long before they expire, or half way if their life is short.
const RENEWAL_MARGIN: Duration = Duration::from_secs(300);
/// The wait after a renewal has failed, while the credentials in hand still work.
const RENEWAL_PAUSE: Duration = Duration::from_secs(5);

trait Source {
    fn fetch(&self, deadline: Deadline) -> Result<Credentials>;
}

/// Keeps current credentials at hand.
pub(crate) struct Keyring {
    source: Box<dyn Source>,
    held: Option<Credentials>,
    renewal: Deadline,
}

impl Keyring {
    pub(crate) fn open(settings: &mut Settings) -> Result<Self> {
        let sources = [
            boxed(Keys::open(settings)?),
            boxed(KeyFile::open(settings)?),
            boxed(WebIdentity::open(settings)?),
            boxed(Container::open(settings)?),
        ];
        let mut configured = sources.into_iter().flatten();
        let (Some(source), None) = (configured.next(), configured.next()) else {
            return Err(Error::misconfigured(
                "give exactly one source of credentials: `accessKeyId` with `secretAccessKey`, \
                 the secret `credentials`, `roleArn` or `containerUrl`",
            ));
        };
        Ok(Self { source, held: None, renewal: Deadline::after(Duration::ZERO) })
    }

    /// Credentials to sign with now.
    pub(crate) fn current(&mut self, deadline: Deadline) -> Result<Credentials> {
        let usable = self.held.clone().filter(|held| life_left(held) != Some(Duration::ZERO));
        let deadline = match &usable {
            Some(held) if !self.renewal.has_passed() => return Ok(held.clone()),
            // An issuer that hangs must leave time for the requests themselves.
            Some(_) => Deadline::after(deadline.left() / 8),
            None => deadline,
        };
        match self.source.fetch(deadline) {
            Ok(fresh) => {
                let early = |life: Duration| life - RENEWAL_MARGIN.min(life / 2);
                self.renewal = Deadline::after(life_left(&fresh).map_or(REREAD, early));
                Ok(self.held.insert(fresh).clone())
            }
            Err(error) => {
                let held = usable.ok_or_else(|| error.clone())?;
                log(Level::Warn, &format!("cannot renew the credentials yet: {}", error.message));
                self.renewal = Deadline::after(RENEWAL_PAUSE);
                Ok(held)
            }
        }
    }

    /// Drops credentials that the service has refused.
    pub(crate) fn distrust(&mut self) {
        self.held = None;
    }
}

fn boxed(source: Option<impl Source + 'static>) -> Option<Box<dyn Source>> {
    source.map(|source| Box::new(source) as _)
}

fn life_left(credentials: &Credentials) -> Option<Duration> {
    Some(credentials.expiry()?.duration_since(SystemTime::now()).unwrap_or_default())
}

/// Text less what an editor or a paste may have put around it.
fn tidy(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

fn required_secret(name: &str) -> Result<String> {
    let value = secret(name).map(|value| tidy(&value).to_owned()).filter(|value| !value.is_empty());
    value.ok_or_else(|| Error::misconfigured(format!("the secret `{name}` is missing or empty")))
}
