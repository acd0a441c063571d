// SPDX-License-Identifier: BSD-3-Clause
//! The endpoints that a backend may connect to.
//!
//! Names are matched as names and addresses as addresses. Resolving a name to see whether it falls
//! in a granted network would let a backend send data to any DNS server.

use std::num::NonZeroU16;
use std::str::FromStr;

use ipnet::IpNet;
use url::Url;

use super::{Endpoint, Host, SettingsError};

/// What is wrong with an entry of `allow`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum GrantError {
    /// It has a scheme.
    #[error("write HOST:PORT, not a URL")]
    Url,
    /// Its port is missing or out of range.
    #[error("it must end in `:PORT`, from 1 to 65535, or in `:*`")]
    Port,
    /// It has an IPv6 address or network outside brackets.
    #[error("IPv6 goes in brackets, as in `[::1]:6379` or `[fd00::/8]:6379`")]
    Brackets,
    /// Its network does not parse, or has bits set after the prefix.
    #[error("a network is its first address and a prefix length, as in `10.0.0.0/8`")]
    Network,
    /// Its host does not parse.
    #[error("the host must be a name, `*.` and a name, an IP address or a network")]
    Host,
}

enum Hosts {
    One(Host),
    /// With its leading dot.
    Suffix(String),
    Network(IpNet),
}

impl FromStr for Hosts {
    type Err = GrantError;

    fn from_str(text: &str) -> Result<Self, GrantError> {
        let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if bracketed.is_none() && text.contains(':') {
            Err(GrantError::Brackets)
        } else if text.contains('/') {
            let network = bracketed.unwrap_or(text).parse().ok();
            let network = network.filter(|network: &IpNet| *network == network.trunc());
            network.map(Self::Network).ok_or(GrantError::Network)
        } else if let Some(parent) = text.strip_prefix("*.") {
            match Host::parse(parent) {
                Some(Host::Name(parent)) => Ok(Self::Suffix(format!(".{parent}"))),
                _ => Err(GrantError::Host),
            }
        } else {
            Host::parse(text).map(Self::One).ok_or(GrantError::Host)
        }
    }
}

struct Grant {
    hosts: Hosts,
    /// Any, if absent.
    port: Option<u16>,
}

impl FromStr for Grant {
    type Err = GrantError;

    fn from_str(entry: &str) -> Result<Self, GrantError> {
        if entry.contains("://") {
            return Err(GrantError::Url);
        }
        let (hosts, port) = entry.rsplit_once(':').ok_or(GrantError::Port)?;
        let port = match port {
            "*" => None,
            number => Some(NonZeroU16::from_str(number).map_err(|_| GrantError::Port)?.get()),
        };
        Ok(Self { hosts: hosts.parse()?, port })
    }
}

impl Grant {
    fn covers(&self, endpoint: &Endpoint) -> bool {
        let covers_host = match (&self.hosts, &endpoint.host) {
            (Hosts::One(granted), host) => granted == host,
            (Hosts::Suffix(suffix), Host::Name(name)) => name.ends_with(suffix),
            (Hosts::Network(network), Host::Address(address)) => network.contains(address),
            _ => false,
        };
        covers_host && self.port.is_none_or(|port| port == endpoint.port)
    }
}

pub(super) struct Grants(Vec<Grant>);

impl Grants {
    pub(super) fn new(url: Option<&Url>, allow: &[String]) -> Result<Self, SettingsError> {
        let own = url.and_then(Endpoint::of_url);
        let own =
            own.map(|Endpoint { host, port }| Grant { hosts: Hosts::One(host), port: Some(port) });
        let allowed = allow.iter().enumerate().map(|(index, entry)| {
            entry.parse().map_err(|reason| SettingsError::Allow {
                index,
                entry: without_credentials(entry).into(),
                reason,
            })
        });
        own.map(Ok).into_iter().chain(allowed).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn cover(&self, endpoint: &Endpoint) -> bool {
        self.0.iter().any(|grant| grant.covers(endpoint))
    }
}

/// An entry that is wrong may well be a pasted URL, whose password must not reach the error.
fn without_credentials(entry: &str) -> &str {
    let before_query = entry.split_once('?').map_or(entry, |(before, _)| before);
    before_query.rsplit_once('@').map_or(before_query, |(_, after)| after)
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_entry_covers_exactly_what_it_says() {
        for (entry, host, port, covered) in [
            ("db.test:4000", "DB.Test", 4000, true),
            ("db.test:4000", "db.test", 4001, false),
            ("db.test:4000", "a.db.test", 4000, false),
            ("db.test:*", "db.test", 1, true),
            ("*.db.test:1", "a.b.db.test", 1, true),
            ("*.db.test:1", "db.test", 1, false),
            ("*.db.test:1", "otherdb.test", 1, false),
            ("*.db.test:1", "a.db.test.example", 1, false),
            ("192.0.2.0/25:1", "192.0.2.127", 1, true),
            ("192.0.2.0/25:1", "192.0.2.128", 1, false),
            ("192.0.2.0/25:1", "::ffff:192.0.2.1", 1, true),
            ("127.0.0.0/8:*", "localhost", 1, false),
            ("[::1]:1", "::1", 1, true),
            ("[::1]:1", "[0:0::1]", 1, true),
            ("[2001:db8::/32]:*", "2001:db8::7", 9, true),
            ("[::/0]:*", "::ffff:192.0.2.1", 9, false),
        ] {
            let endpoint = Endpoint::parse(host, port).unwrap();
            assert_eq!(
                entry.parse::<Grant>().unwrap().covers(&endpoint),
                covered,
                "{entry} {host}"
            );
        }
    }

    #[test]
    fn a_bad_entry_says_what_is_wrong() {
        for (entry, reason) in [
            ("redis://db.test:6379", GrantError::Url),
            ("db.test", GrantError::Port),
            ("db.test:0", GrantError::Port),
            ("db.test:65536", GrantError::Port),
            ("[::1]", GrantError::Port),
            ("::1:6379", GrantError::Brackets),
            ("192.0.2.1/8:1", GrantError::Network),
            ("192.0.2.0/33:1", GrantError::Network),
            ("*:1", GrantError::Host),
            ("a.*.test:1", GrantError::Host),
            (":1", GrantError::Host),
        ] {
            assert_eq!(entry.parse::<Grant>().err(), Some(reason), "{entry}");
        }
    }

    #[test]
    fn the_error_for_a_pasted_url_omits_its_password() {
        let allow = ["db.test:1".into(), "redis://app:hush@db.test:2?password=hush".into()];
        let error = Grants::new(None, &allow).err().unwrap();
        assert!(
            matches!(error, SettingsError::Allow { index: 1, entry, .. } if entry == "db.test:2")
        );
    }

    #[test]
    fn a_url_grants_its_endpoint() {
        for (url, endpoint) in [
            ("redis://user:pw@Cache.test/2", Some("cache.test:6379")),
            ("rediss://[::1]", Some("[::1]:6379")),
            ("postgres://127.0.0.1/app", Some("127.0.0.1:5432")),
            ("postgresql://db.test:6432", Some("db.test:6432")),
            ("http://db.test", Some("db.test:80")),
            ("https://db.test", Some("db.test:443")),
            ("novel://db.test", None),
        ] {
            let granted = Endpoint::of_url(&url.parse().unwrap());
            assert_eq!(granted.map(|granted| granted.to_string()).as_deref(), endpoint);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// A denial prints the endpoint as the entry that would allow it.
        #[test]
        fn an_endpoint_as_an_entry_covers_it_and_no_other_port(
            host in prop_oneof![
                "[a-wA-W][a-w0-9-]{0,8}(\\.[a-w]{1,8}){0,3}",
                any::<std::net::IpAddr>().prop_map(|address| address.to_string()),
            ],
            port in 1..u16::MAX,
        ) {
            let endpoint = Endpoint::parse(&host, port).unwrap();
            let grant: Grant = endpoint.to_string().parse().unwrap();
            prop_assert!(grant.covers(&endpoint));
            prop_assert!(!grant.covers(&Endpoint::parse(&host, port + 1).unwrap()));
        }

        #[test]
        fn a_network_covers_the_addresses_with_its_prefix(bits: u32, prefix in 1..=32u32, flipped in 0..32u32) {
            let network = Ipv4Addr::from(bits & (u32::MAX << (32 - prefix)));
            let grant: Grant = format!("{network}/{prefix}:*").parse().unwrap();
            let address = Ipv4Addr::from(bits ^ (1 << (31 - flipped))).to_string();
            prop_assert_eq!(grant.covers(&Endpoint::parse(&address, 1).unwrap()), flipped >= prefix);
        }

        #[test]
        fn noise_grants_no_host_that_it_does_not_name(entry in "[a1*.:/\\[\\]%@ é]{0,6}:\\*") {
            let other = Endpoint::parse("db.test", 1).unwrap();
            prop_assert!(!entry.parse().is_ok_and(|grant: Grant| grant.covers(&other)));
        }
    }
}
