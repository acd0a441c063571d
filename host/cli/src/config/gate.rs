// SPDX-License-Identifier: BSD-3-Clause
//! The Version Gate's settings: `snapshots`, `gate` and `participants`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hyper::header::HeaderValue;
use url::Url;
use velocity_document::{Fields, Mistake, Site, Value, all};
use velocity_engine::Backend;
use velocity_features::Length;
use velocity_gate::{NAME_RULE, Settings, is_name};
use velocity_sandbox::{Durability, Interface, Trust};
use velocity_server::{GateSettings, Participant};

use super::{keys, scalars, secret};
use crate::client::is_loopback;

const LIMITS: &[&str] =
    &["maxLease", "maxReads", "maxParticipants", "retention", "callbackTimeout", "transferBytes"];
const DAY_MS: u64 = 24 * 3_600_000;

/// What the file says. Whether the snapshot backend is fit shows only once it has opened.
pub(crate) struct Gate {
    settings: GateSettings,
    snapshots_site: Site,
}

pub(super) fn read<'a>(
    fields: &Fields,
    backends: impl Iterator<Item = &'a str> + Clone,
    directory: &Path,
) -> Gate {
    let mut settings = GateSettings::default();
    fields.set("snapshots", &mut settings.snapshots, |name| {
        name.one_of("backend", backends).map(Some)
    });
    fields.set("participants", &mut settings.participants, |section| {
        all(section.entries()?.iter().map(|(name, entry)| participant(name, entry, directory)))
    });
    if let Some(section) = fields.get("gate").and_then(|section| section.fields(LIMITS)) {
        read_limits(&section, &mut settings);
    }
    Gate { settings, snapshots_site: fields.at("snapshots").site() }
}

fn read_limits(section: &Fields, GateSettings { limits, transfer_bytes, .. }: &mut GateSettings) {
    let time = |most_ms| {
        move |value: &Value| {
            let time = scalars::duration(value, Length::Millis(most_ms))?;
            value.require(time.as_secs() > 0, "write a time of at least 1s").map(|()| time)
        }
    };
    let count = |most| move |value: &Value| value.number(1..=most);
    section.set("maxLease", &mut limits.max_lease, time(7 * DAY_MS));
    section.set("maxReads", &mut limits.max_reads, count(Settings::MAX_READS));
    section.set("maxParticipants", &mut limits.max_participants, count(Settings::MAX_PARTICIPANTS));
    section.set("retention", &mut limits.retention, time(365 * DAY_MS));
    section.set("callbackTimeout", &mut limits.callback_timeout, time(DAY_MS / 24));
    section.set("transferBytes", transfer_bytes, |value| value.number(1 << 20..=1 << 40));
}

fn participant(name: &str, entry: &Value, directory: &Path) -> Option<Participant> {
    let is_named = entry.require(is_name(name), format_args!("this name {NAME_RULE}"));
    let fields = entry.fields(&["url", "namespaces", "token", "caFile", "allowHttp"])?;
    let allows_http = fields.or("allowHttp", false, Value::flag).unwrap_or(true);
    let url = fields.required("url").and_then(|value| url(value, allows_http));
    let namespaces = fields.required("namespaces");
    let namespaces = namespaces.and_then(|list| all(list.list()?.iter().map(keys::namespace)));
    let authorization = fields.optional("token", |value| bearer(value, directory));
    let trust = fields.or("caFile", Trust::System, |value| trust(value, directory));
    is_named?;
    Some(Participant {
        name: name.to_owned(),
        url: url?,
        namespaces: namespaces?,
        authorization: authorization?,
        trust: Arc::new(trust?),
    })
}

fn url(value: &Value, allows_http: bool) -> Option<Url> {
    let url: Url = value.parse()?;
    let is_plain = url.username().is_empty()
        && url.password().or(url.query()).or(url.fragment()).is_none()
        && matches!(url.scheme(), "http" | "https");
    value.require(is_plain, "write http:// or https://, a host, and perhaps a port and a path")?;
    value.require(
        url.scheme() == "https" || allows_http || is_loopback(&url),
        "tokens would cross the network without TLS; use https://, or set 'allowHttp: true'",
    )?;
    Some(url)
}

fn bearer(value: &Value, directory: &Path) -> Option<HeaderValue> {
    let header = HeaderValue::try_from(format!("Bearer {}", secret::text(value, directory)?));
    let mut header = header.ok().or_else(|| value.reject("a token is one line of text"))?;
    header.set_sensitive(true);
    Some(header)
}

fn trust(value: &Value, directory: &Path) -> Option<Trust> {
    let pem = scalars::read_pem(&scalars::path(value, directory)?);
    let trust = Trust::new(Some(&pem.map_err(|error| value.report(error)).ok()?));
    trust.ok().or_else(|| value.reject("the file holds no certificates in PEM"))
}

impl Gate {
    pub(crate) fn check(
        self,
        backends: &BTreeMap<String, Option<Backend>>,
    ) -> Result<GateSettings, Mistake> {
        let name = self.settings.snapshots.as_ref();
        // A backend that did not open has a mistake of its own.
        let Some((name, Some(backend))) = name.and_then(|name| backends.get_key_value(name)) else {
            return Ok(self.settings);
        };
        if !backend.has(Interface::Blobs) {
            let message = format!("backend '{name}' does not export `blobs`; name another");
            return Err(self.snapshots_site.mistake(message));
        }
        if backend.capabilities().durability() == Durability::Instance {
            tracing::warn!(backend = name, "published snapshots are lost when the server stops");
        }
        Ok(self.settings)
    }
}
