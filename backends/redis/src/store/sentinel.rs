// SPDX-License-Identifier: BSD-3-Clause
//! Asks Sentinels where the primary is.

use std::time::Duration;

use velocity_backend_sdk::{Error, Reconnecting, Result};

use super::address::{Endpoint, Sentinels};
use super::link::Link;

/// A deposed primary goes on taking writes, which are then lost, until a Sentinel reaches it. So
/// the question is asked again this often.
pub(super) const ASK_EVERY: Duration = Duration::from_secs(1);

/// How long some replica may still write to a deposed primary: the above, and the two seconds in
/// which Sentinels tell one another.
pub(super) const LOSS_GOES_ON: Duration = Duration::from_secs(3);

/// Short, since a batch waits while a dead Sentinel is passed over.
const TIMEOUT: Duration = Duration::from_millis(500);

/// The link to whichever Sentinel answered last.
#[derive(Default)]
pub(super) struct SentinelLink {
    current: usize,
    link: Reconnecting<Link>,
}

impl SentinelLink {
    pub(super) fn primary(&mut self, sentinels: &Sentinels, is_tls: bool) -> Result<Endpoint> {
        let mut answer = self.ask(sentinels, is_tls);
        for _ in 1..sentinels.endpoints.len() {
            if answer.is_err() {
                self.current = (self.current + 1) % sentinels.endpoints.len();
                self.link.disconnect();
                answer = self.ask(sentinels, is_tls);
            }
        }
        answer
    }

    fn ask(&mut self, sentinels: &Sentinels, is_tls: bool) -> Result<Endpoint> {
        let (endpoint, service) = (&sentinels.endpoints[self.current], &sentinels.service);
        let link = self.link.get(|| Link::open(endpoint, is_tls, &sentinels.login, TIMEOUT))?;
        let primary: Option<(String, u16)> =
            link.run(redis::cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(service))?;
        primary.map(|(host, port)| Endpoint { host, port }).ok_or_else(|| {
            Error::misconfigured(format!("the Sentinel at {endpoint} does not know '{service}'"))
        })
    }
}
