// SPDX-License-Identifier: BSD-3-Clause
//! The operator's settings for one backend.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Result};

/// A backend's `url` and `options`. It has no `Debug`, since both may hold credentials.
///
/// ```
/// use velocity_backend_sdk::Settings;
///
/// let mut settings = Settings::new(None, vec![("poolSize".into(), "4".into())]);
/// assert_eq!(settings.option::<u64>("poolSize")?.unwrap_or(1), 4);
/// let refusal = settings.required_url("mine://127.0.0.1:4000").unwrap_err();
/// assert_eq!(refusal.message, "`url` is required, as in mine://127.0.0.1:4000");
/// # Ok::<(), velocity_backend_sdk::Error>(())
/// ```
pub struct Settings {
    url: Option<String>,
    options: Vec<(String, String)>,
    known: Vec<&'static str>,
}

impl Settings {
    /// Settings as the host would pass them.
    pub fn new(url: Option<String>, options: Vec<(String, String)>) -> Self {
        Self { url, options, known: Vec::new() }
    }

    /// The URL, if the operator gave one.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// The URL, or an error that shows `example`.
    pub fn required_url(&self, example: &str) -> Result<&str> {
        self.url()
            .ok_or_else(|| Error::misconfigured(format!("`url` is required, as in {example}")))
    }

    /// Takes and parses an option, and so makes its name a known one.
    pub fn option<T: FromStr<Err: Display>>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.known.push(name);
        let given = self.options.iter().find(|(given, _)| given == name);
        given
            .map(|(_, value)| value.parse())
            .transpose()
            .map_err(|error| Error::misconfigured(format!("option `{name}`: {error}")))
    }

    /// Takes the option `timeoutMs`. It refuses 0, which elsewhere often means "no limit" and would
    /// here fail every call.
    pub fn timeout(&mut self, default: Duration) -> Result<Duration> {
        match self.option("timeoutMs")? {
            Some(0) => Err(Error::misconfigured("option `timeoutMs`: write 1 or more")),
            given => Ok(given.map_or(default, Duration::from_millis)),
        }
    }

    pub(crate) fn refuse_unknown_options(&self) -> Result<()> {
        let unknown = self.options.iter().find(|(name, _)| !self.known.contains(&name.as_str()));
        let Some((name, _)) = unknown else { return Ok(()) };
        let known = match self.known.as_slice() {
            [] => "this backend has none".to_owned(),
            names => format!("this backend has `{}`", names.join("`, `")),
        };
        Err(Error::misconfigured(format!("unknown option `{name}`; {known}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_parsed_and_strays_are_named() {
        let options = [("size", "7"), ("colour", "red")];
        let mut settings =
            Settings::new(None, options.map(|(name, value)| (name.into(), value.into())).into());
        assert_eq!(settings.option::<u32>("size"), Ok(Some(7)));
        assert_eq!(settings.option::<u32>("absent"), Ok(None));
        let stray = settings.refuse_unknown_options().unwrap_err();
        assert_eq!(stray.message, "unknown option `colour`; this backend has `size`, `absent`");
        assert!(settings.option::<u32>("colour").unwrap_err().message.contains("`colour`"));
    }
}
