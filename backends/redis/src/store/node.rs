// SPDX-License-Identifier: BSD-3-Clause
//! One Redis server, and the checks that it must pass before it is trusted with counts.

use redis::InfoDict;
use velocity_backend_sdk::{Connected, Error, Reconnecting, Result};

use super::address::{Address, Endpoint};
use super::link::Link;
use crate::scripts::Script;

const OLDEST_MAJOR_VERSION: u32 = 7;

pub(super) struct Node {
    pub endpoint: Endpoint,
    session: Reconnecting<Session>,
}

pub(super) struct Session {
    pub link: Link,
    pub facts: Facts,
}

/// What `INFO` said.
pub(super) struct Facts {
    pub is_cluster: bool,
    /// Identifies the server's process.
    pub run_id: String,
    /// Changes whenever the server may have lost writes in some way other than a flush.
    pub lineage: String,
}

impl Node {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, session: Reconnecting::default() }
    }

    pub(super) fn session(&mut self, address: &Address) -> Result<&mut Session> {
        self.session.get(|| {
            let mut link =
                Link::open(&self.endpoint, address.is_tls, &address.login, address.timeout)?;
            let facts = Facts::ask(&mut link, &self.endpoint)?;
            if address.database != 0 {
                link.run::<()>(redis::cmd("SELECT").arg(address.database))?;
            }
            Ok(Session { link, facts })
        })
    }

    /// The session as it is, even with replies outstanding.
    pub(super) fn open_session(&mut self) -> Option<&mut Session> {
        self.session.current()
    }

    pub(super) fn is_connected(&mut self) -> bool {
        self.open_session().is_some_and(|session| session.is_usable())
    }

    /// Checks the server again, and gives its lineage.
    pub(super) fn inspect(&mut self, address: &Address) -> Result<String> {
        let endpoint = self.endpoint.clone();
        let session = self.session(address)?;
        match Facts::ask(&mut session.link, &endpoint) {
            Ok(facts) => {
                session.facts = facts;
                Ok(session.facts.lineage.clone())
            }
            Err(error) => {
                self.disconnect();
                Err(error)
            }
        }
    }

    pub(super) fn load_scripts(&mut self, address: &Address) -> Result<()> {
        let link = &mut self.session(address)?.link;
        Script::loading().try_for_each(|command| link.run(&command))
    }

    pub(super) fn disconnect(&mut self) {
        self.session.disconnect();
    }
}

impl Connected for Session {
    fn is_usable(&self) -> bool {
        self.link.is_usable()
    }
}

impl Facts {
    fn ask(link: &mut Link, endpoint: &Endpoint) -> Result<Self> {
        let info: InfoDict = link.run(&redis::cmd("INFO"))?;
        let field = |name| info.get::<String>(name).unwrap_or_default();
        let unfit = |why: String| Err(Error::misconfigured(format!("Redis at {endpoint} {why}")));
        let (version, policy) = (field("redis_version"), field("maxmemory_policy"));
        let is_cluster = field("cluster_enabled") == "1";

        if [field("redis_mode"), field("server_mode")].contains(&"sentinel".to_owned()) {
            return unfit("is a Sentinel; name its primary in the option `sentinelService`".into());
        }
        if version.split('.').next().and_then(|major| major.parse().ok())
            < Some(OLDEST_MAJOR_VERSION)
        {
            return unfit(format!(
                "is version {version}; {OLDEST_MAJOR_VERSION}.0 or later is needed"
            ));
        }
        if !["noeviction", ""].contains(&policy.as_str()) {
            return unfit(format!(
                "has the eviction policy {policy}, which would drop live counters; \
                 set `maxmemory-policy noeviction`"
            ));
        }
        // Any node of a cluster can say where the primaries are.
        if field("role") != "master" && !is_cluster {
            return Err(Error::unavailable(format!(
                "Redis at {endpoint} is a replica, not a primary"
            )));
        }
        if field("loading") == "1" {
            return Err(Error::unavailable(format!("Redis at {endpoint} is loading its data")));
        }
        Ok(Self {
            is_cluster,
            run_id: field("run_id"),
            lineage: format!("{}-{}", field("master_replid"), field("evicted_keys")),
        })
    }
}
