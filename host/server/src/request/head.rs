// SPDX-License-Identifier: BSD-3-Clause
//! Headers and query parameters.

use std::borrow::Cow;
use std::num::NonZeroU64;
use std::time::Duration;

use http::{HeaderMap, HeaderName, Uri};
use jiff::Timestamp;
use url::form_urlencoded;
use velocity_engine::Deadline;

use crate::problem::Problem;

/// A header that may come once, with the spelling that messages use.
pub(crate) struct Header {
    name: HeaderName,
    pub(crate) label: &'static str,
}

pub(crate) static IDEMPOTENCY_KEY: Header = Header::new("idempotency-key", "Idempotency-Key");
static DEADLINE: Header = Header::new("x-deadline-ms", "X-Deadline-Ms");

impl Header {
    pub(crate) const fn new(name: &'static str, label: &'static str) -> Self {
        Self { name: HeaderName::from_static(name), label }
    }
}

pub(crate) fn header<'a>(
    headers: &'a HeaderMap,
    header: &Header,
) -> Result<Option<&'a str>, Problem> {
    let mut values = headers.get_all(&header.name).into_iter();
    let Some(value) = values.next() else { return Ok(None) };
    if values.next().is_some() {
        return Err(Problem::invalid(header.label, "is given twice"));
    }
    match str::from_utf8(value.as_bytes()) {
        Ok("") => Err(Problem::invalid(header.label, "must not be empty")),
        Ok(text) => Ok(Some(text)),
        Err(_) => Err(Problem::invalid(header.label, "is not valid UTF-8")),
    }
}

/// Starts the request's clock.
pub(crate) fn deadline(headers: &HeaderMap, max: Duration) -> Result<Deadline, Problem> {
    let parse = |text: &str| match text.parse::<NonZeroU64>() {
        Ok(limit_ms) => Ok(Duration::from_millis(limit_ms.get()).min(max)),
        Err(_) => Err(Problem::invalid(
            DEADLINE.label,
            "must be a whole number of milliseconds, at least 1",
        )),
    };
    Ok(Deadline::start(header(headers, &DEADLINE)?.map(parse).transpose()?))
}

pub(crate) fn check_parameters(uri: &Uri, valid: &[&str]) -> Result<(), Problem> {
    let mut seen = Vec::new();
    for (name, _) in parameters(uri) {
        if !valid.contains(&&*name) {
            return Err(Problem::unknown("query parameter", &name, valid));
        }
        if seen.contains(&name) {
            return Err(Problem::invalid(name, "is given twice"));
        }
        seen.push(name);
    }
    Ok(())
}

pub(crate) fn parameter<'a>(uri: &'a Uri, wanted: &str) -> Option<Cow<'a, str>> {
    parameters(uri).find_map(|(name, value)| (name == wanted).then_some(value))
}

/// A parameter as `parse` reads it. If that gives up, the parameter breaks `rule`.
pub(crate) fn parsed<T>(
    uri: &Uri,
    name: &str,
    rule: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Problem> {
    let read = |text: Cow<'_, str>| parse(&text).ok_or_else(|| Problem::invalid(name, rule));
    parameter(uri, name).map(read).transpose()
}

/// A parameter that is false unless it is given.
pub(crate) fn flag(uri: &Uri, name: &str) -> Result<bool, Problem> {
    let parse = |text: &str| text.to_ascii_lowercase().parse().ok();
    Ok(parsed(uri, name, "must be true or false", parse)?.unwrap_or(false))
}

pub(crate) fn time(uri: &Uri, name: &str) -> Result<Option<Timestamp>, Problem> {
    // An offset's plus sign that was not escaped arrives as a space.
    let read = |text: Cow<'_, str>| match text.rsplit_once(' ') {
        Some((time, offset)) if time.contains(':') => parse_time(name, &format!("{time}+{offset}")),
        _ => parse_time(name, &text),
    };
    parameter(uri, name).map(read).transpose()
}

pub(super) fn parse_time(field: &str, text: &str) -> Result<Timestamp, Problem> {
    let rule = "must be a date and a time with its offset, such as 2027-01-01T00:00:00Z";
    text.parse().map_err(|_| Problem::invalid(field, rule))
}

fn parameters(uri: &Uri) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
}
