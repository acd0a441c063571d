// SPDX-License-Identifier: BSD-3-Clause
//! Where Redis is, and how to log in.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use url::{Host, Url};
use velocity_backend_sdk::{Error, Result, Settings};

const DEFAULT_PORT: u16 = 6379;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const EXAMPLE: &str = "redis://127.0.0.1:6379, or rediss://user:password@host:6379/0 for TLS";

pub(crate) struct Address {
    /// The server, one node of the cluster, or a Sentinel.
    pub endpoint: Endpoint,
    pub is_tls: bool,
    pub login: Login,
    pub database: u32,
    pub timeout: Duration,
    pub sentinel: Option<Sentinels>,
}

pub(crate) struct Sentinels {
    pub service: String,
    pub endpoints: Vec<Endpoint>,
    pub login: Login,
}

pub(crate) struct Login {
    pub user: Option<String>,
    password: Option<String>,
    /// The secret that takes the place of `password`, if the configuration names it.
    secret: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Address {
    pub(crate) fn from_settings(settings: &mut Settings) -> Result<Self> {
        let wrong =
            |what: &str| Error::misconfigured(format!("`url` {what}; write it as {EXAMPLE}"));
        let url = Url::parse(settings.required_url(EXAMPLE)?)
            .map_err(|error| wrong(&format!("is not valid ({error})")))?;
        let is_tls = match url.scheme() {
            "redis" => false,
            "rediss" => true,
            _ => return Err(wrong("has another scheme")),
        };
        // A parameter such as `ssl=true` must not be passed over.
        if url.query().is_some() || url.fragment().is_some() {
            return Err(wrong("takes no parameters"));
        }
        let host = match url.host().ok_or_else(|| wrong("has no host"))? {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        };
        let endpoint = Endpoint { host, port: url.port().unwrap_or(DEFAULT_PORT) };
        let database = match url.path().trim_matches('/') {
            "" => 0,
            number => number.parse().map_err(|_| wrong("has a path that is no database number"))?,
        };
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = Some(decode(url.username())).filter(|user| !user.is_empty());
        let login = Login { user, password: url.password().map(decode), secret: "password" };
        let timeout = settings.timeout(DEFAULT_TIMEOUT)?;
        let sentinel = Sentinels::from_settings(settings, &endpoint)?;
        Ok(Self { endpoint, is_tls, login, database, timeout, sentinel })
    }
}

impl Sentinels {
    fn from_settings(settings: &mut Settings, first: &Endpoint) -> Result<Option<Self>> {
        let service = settings.option("sentinelService")?;
        let others: Option<String> = settings.option("sentinels")?;
        let login = Login {
            user: settings.option("sentinelUser")?,
            password: None,
            secret: "sentinelPassword",
        };
        let Some(service) = service else {
            let is_stray = others.is_some() || login.user.is_some();
            let stray = Error::misconfigured("the Sentinel options need `sentinelService` too");
            return if is_stray { Err(stray) } else { Ok(None) };
        };
        let others = others.iter().flat_map(|list| list.split(',')).map(|one| one.trim().parse());
        let endpoints = std::iter::once(Ok(first.clone())).chain(others).collect::<Result<_>>()?;
        Ok(Some(Self { service, endpoints, login }))
    }
}

impl Login {
    pub(crate) fn password(&self) -> Option<String> {
        velocity_backend_sdk::secret(self.secret).or_else(|| self.password.clone())
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    /// Redis writes an IPv6 address with no brackets, and people with them.
    fn from_str(text: &str) -> Result<Self> {
        let parts = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) =
            parts.ok_or_else(|| Error::misconfigured(format!("`{text}` is not host:port")))?;
        Ok(Self { host: host.trim_matches(['[', ']']).to_owned(), port })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, options: &[(&str, &str)]) -> Result<Address> {
        let options = options.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Address::from_settings(&mut Settings::new(Some(url.into()), options))
    }

    #[test]
    fn every_part_of_a_url_is_read() {
        let address = parse("rediss://ap%70:p%40ss@[::1]:7000/3", &[]).unwrap();
        assert_eq!(address.endpoint, "[::1]:7000".parse().unwrap());
        assert_eq!((address.is_tls, address.database), (true, 3));
        assert_eq!(address.login.user.as_deref(), Some("app"));
        assert_eq!(address.login.password.as_deref(), Some("p@ss"));
        assert_eq!(parse("redis://cache", &[]).unwrap().endpoint.to_string(), "cache:6379");
    }

    #[test]
    fn what_would_be_passed_over_is_refused() {
        let refusal = |url, options| parse(url, options).err().expect(url).message;
        assert!(refusal("http://cache", &[]).contains("another scheme"));
        assert!(refusal("redis://cache?ssl=true", &[]).contains("no parameters"));
        assert!(refusal("redis://cache/counts", &[]).contains("database number"));
        assert!(refusal("redis://cache", &[("sentinels", "b:1")]).contains("sentinelService"));
        assert!(refusal("redis://cache", &[("timeoutMs", "0")]).contains("`timeoutMs`"));
    }
}
