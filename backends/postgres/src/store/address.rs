// SPDX-License-Identifier: BSD-3-Clause
//! Where PostgreSQL is, and how to log in.

use std::net::IpAddr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use url::{Host, Url};
use velocity_backend_sdk::{Error, Result, Settings, secret};

const DEFAULT_PORT: u16 = 5432;
/// Longer than a wait for a lock may be, so that the server reports that as a certain failure.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4);
const EXAMPLE: &str = "postgres://user:password@host:5432/database";

pub(super) struct Address {
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
    pub timeout: Duration,
    /// Safe to write into SQL between double quotes.
    pub schema: String,
    login: Config,
}

impl Address {
    pub(super) fn from_settings(settings: &mut Settings) -> Result<Self> {
        let wrong =
            |what: &str| Error::misconfigured(format!("`url` {what}; write it as {EXAMPLE}"));
        let url = Url::parse(settings.required_url(EXAMPLE)?)
            .map_err(|error| wrong(&format!("is not valid ({error})")))?;
        if !matches!(url.scheme(), "postgres" | "postgresql") {
            return Err(wrong("has another scheme"));
        }
        if url.fragment().is_some() {
            return Err(wrong("has a `#`, which in a password is `%23`"));
        }
        let host = match url.host().ok_or_else(|| wrong("has no host"))? {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        };
        if url.username().is_empty() {
            return Err(wrong("has no user"));
        }

        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut login = Config::new();
        // The host does TLS below the protocol, which therefore need not ask for it.
        login.ssl_mode(SslMode::Disable).application_name("velocity").user(decode(url.username()));
        login.dbname(decode(url.path().trim_start_matches('/')));
        if let Some(password) = url.password() {
            login.password(percent_decode_str(password).collect::<Vec<u8>>());
        }
        let mut is_tls = !is_loopback(&host);
        for (name, value) in url.query_pairs() {
            match &*name {
                "sslmode" => is_tls = asks_for_tls(&value)?,
                "application_name" => _ = login.application_name(value),
                _ => return Err(unknown_parameter(&name)),
            }
        }

        let port = url.port().unwrap_or(DEFAULT_PORT);
        let timeout = settings.timeout(DEFAULT_TIMEOUT)?;
        let schema = checked_schema(settings.option("schema")?.unwrap_or("velocity".to_owned()))?;
        Ok(Self { host, port, is_tls, timeout, schema, login })
    }

    /// The secret `password` takes the place of the URL's, and is read anew for each login.
    pub(super) fn login(&self) -> Config {
        let mut login = self.login.clone();
        if let Some(password) = secret("password") {
            login.password(password);
        }
        login
    }
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// TLS is always verified in full, so `require` and `verify-ca` get more than they ask for.
fn asks_for_tls(mode: &str) -> Result<bool> {
    match mode {
        "disable" => Ok(false),
        "require" | "verify-ca" | "verify-full" => Ok(true),
        _ => Err(Error::misconfigured(format!(
            "`url` has sslmode={mode}; write `verify-full` or `disable`, \
             since a connection never falls back from TLS to plain text"
        ))),
    }
}

/// Passing over a parameter such as `sslcert` would give less protection than was asked for.
fn unknown_parameter(name: &str) -> Error {
    let advice = match name {
        "sslrootcert" => "give the certificate authority as the backend's `caFile`",
        "connect_timeout" => "use the option `timeoutMs`",
        "channel_binding" => "leave it out, since the server's certificate is verified in full",
        _ => "it takes only `sslmode` and `application_name`",
    };
    Error::misconfigured(format!("`url` has the parameter `{name}`; {advice}"))
}

fn checked_schema(name: String) -> Result<String> {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    if (1..=63).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(name);
    }
    Err(Error::misconfigured("option `schema`: write 1 to 63 characters of a-z, 0-9 and _"))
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
        let url = "postgresql://ap%70:p%40ss@[::1]:6432/my%20db?application_name=checkout";
        let Address { host, port, login, .. } = parse(url, &[]).unwrap();
        assert_eq!((host.as_str(), port), ("::1", 6432));
        assert_eq!((login.get_user(), login.get_dbname()), (Some("app"), Some("my db")));
        assert_eq!(login.get_password(), Some(&b"p@ss"[..]));
        assert_eq!(login.get_application_name(), Some("checkout"));
    }

    #[test]
    fn only_loopback_or_a_plain_no_goes_without_tls() {
        let is_tls = |rest: &str| parse(&format!("postgres://app@{rest}"), &[]).unwrap().is_tls;
        for plain in ["localhost/a", "127.0.0.1/a", "[::1]/a", "db/a?sslmode=disable"] {
            assert!(!is_tls(plain), "{plain}");
        }
        for secured in ["db/a", "10.0.0.1/a", "localhost.example/a", "[::1]/a?sslmode=require"] {
            assert!(is_tls(secured), "{secured}");
        }
    }

    #[test]
    fn what_would_be_weakened_or_passed_over_is_refused() {
        let refusal = |url, options| parse(url, options).err().expect(url).message;
        assert!(refusal("postgres://app@db/a?sslmode=prefer", &[]).contains("never falls back"));
        assert!(refusal("postgres://app@db/a?sslmode=allow", &[]).contains("never falls back"));
        assert!(refusal("postgres://app@db/a?sslrootcert=ca.pem", &[]).contains("`caFile`"));
        assert!(refusal("postgres://app@db/a?sslcert=me.pem", &[]).contains("`sslcert`"));
        assert!(refusal("mysql://app@db/a", &[]).contains("another scheme"));
        assert!(refusal("postgres://db/a", &[]).contains("no user"));
        assert!(refusal("postgres://app@db/a", &[("schema", "a\"; drop")]).contains("`schema`"));
    }
}
