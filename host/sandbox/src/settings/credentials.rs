// SPDX-License-Identifier: BSD-3-Clause
//! Finds the credentials that an operator wrote into a backend's URL and options.

use percent_encoding::percent_decode_str;
use url::{Url, form_urlencoded};

const TELLING_PARTS: [&str; 6] =
    ["password", "passwd", "passphrase", "secret", "token", "credential"];
/// These only count at the end of a name: `apiKey` is a credential, and `keyPrefix` is not.
const TELLING_ENDINGS: [&str; 5] = ["key", "keyid", "pass", "pwd", "auth"];

/// Each credential, in every spelling that a backend is likely to repeat.
pub(super) fn within(url: Option<&str>, options: &[(String, String)]) -> Vec<String> {
    let secret_options = options.iter().filter(|(name, _)| looks_secret(name));
    let mut found: Vec<_> = secret_options.map(|(_, value)| value.clone()).collect();
    let Some(typed) = url else { return found };

    // Parsing encodes some characters, so the URL has two spellings before any decoding.
    for url in [typed.to_owned()].into_iter().chain(Url::parse(typed).map(String::from)) {
        for encoded in password(&url).into_iter().chain(secret_parameters(&url)) {
            found.push(encoded.to_owned());
            found.push(percent_decode_str(encoded).decode_utf8_lossy().into_owned());
        }
        let parameters = form_urlencoded::parse(query(&url).as_bytes());
        found.extend(
            parameters.filter(|(name, _)| looks_secret(name)).map(|(_, value)| value.into_owned()),
        );
    }
    found
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    TELLING_PARTS.iter().any(|part| name.contains(part))
        || TELLING_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn password(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

fn query(url: &str) -> &str {
    let before_fragment = url.split_once('#').map_or(url, |(before, _)| before);
    before_fragment.split_once('?').map_or("", |(_, query)| query)
}

fn secret_parameters(url: &str) -> impl Iterator<Item = &str> {
    let parameters = query(url).split('&').filter_map(|pair| pair.split_once('='));
    parameters.filter(|(name, _)| looks_secret(name)).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_its_credentials_as_typed_as_parsed_and_as_decoded() {
        let found = within(
            Some("postgres://app:p@ss%2Fw@db/velocity?sslpassword=a+b%21&sslmode=require"),
            &[],
        );
        for spelling in ["p@ss%2Fw", "p%40ss%2Fw", "p@ss/w", "a+b%21", "a+b!", "a b!"] {
            assert!(found.iter().any(|value| value == spelling), "{spelling} in {found:?}");
        }
        assert!(!found.iter().any(|value| value == "require" || value == "app"));
    }

    #[test]
    fn options_are_judged_by_name() {
        for name in ["password", "secretAccessKey", "accessKeyId", "session_token", "API-KEY"] {
            assert!(looks_secret(name), "{name}");
        }
        for name in ["keyPrefix", "table", "region", "bucket"] {
            assert!(!looks_secret(name), "{name}");
        }
    }
}
