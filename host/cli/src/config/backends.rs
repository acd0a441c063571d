// SPDX-License-Identifier: BSD-3-Clause
//! The `backends` section.

use std::mem::replace;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use velocity_document::{Site, Value};
use velocity_engine::PoolSettings;
use velocity_features::Length;
use velocity_sandbox::{Limits, Settings, SettingsBuilder, SettingsError};

use super::{scalars, secret};

const FIELDS: &[&str] =
    &["component", "url", "allow", "options", "secrets", "caFile", "instances", "queue", "limits"];
const MAX_INSTANCES: usize = 256;
const MAX_WAITING: usize = 10_000_000;
const MAX_CALL_TIME: Length = Length::Millis(600_000);
/// All that a 32-bit component can address.
const MAX_MEBIBYTES: usize = 4_096;

pub(crate) struct Backend {
    pub(crate) code: Code,
    pub(crate) settings: Arc<Settings>,
    pub(crate) pool: PoolSettings,
    /// Where to report a component that does not load, or refuses its settings.
    pub(crate) site: Site,
}

/// Where a backend's component is.
#[derive(PartialEq)]
pub(crate) enum Code {
    BuiltIn(&'static [u8]),
    File(PathBuf),
}

/// Every backend's name, with the backend if it is sound.
pub(super) fn read(section: &Value, directory: &Path) -> Option<Vec<(String, Option<Backend>)>> {
    let entries = section.entries()?;
    section.require(!entries.is_empty(), "name a backend, such as 'ram: {component: memory}'")?;
    let read = |(name, value): &(&str, Value)| ((*name).into(), backend(name, value, directory));
    Some(entries.iter().map(read).collect())
}

fn backend(name: &str, value: &Value, directory: &Path) -> Option<Backend> {
    scalars::check_name(name, value);
    let fields = value.fields(FIELDS)?;
    let code = fields.required("component").and_then(|value| code(value, directory));
    let mut pool = PoolSettings::default();
    fields.set("instances", &mut pool.instances, |value| {
        value.number(1..=MAX_INSTANCES).map(NonZeroUsize::new)
    });
    if let Some(queue) = fields.get("queue").and_then(|at| at.fields(&["requests", "features"])) {
        let count = |value: &Value| value.number(1..=MAX_WAITING);
        queue.set("requests", &mut pool.max_waiting_requests, count);
        queue.set("features", &mut pool.max_waiting_touches, count);
    }

    let mut draft = Draft { settings: Settings::builder(name), is_sound: true };
    if let Some(value) = fields.get("url") {
        draft.add(value, value.text(), SettingsBuilder::url);
    }
    for entry in fields.get("allow").and_then(Value::list).unwrap_or_default() {
        draft.add(&entry, entry.text(), SettingsBuilder::allow);
    }
    for (name, value) in fields.get("options").and_then(Value::entries).unwrap_or_default() {
        draft.add(&value, value.text(), |settings, text| settings.option(name, text));
    }
    for (name, value) in fields.get("secrets").and_then(Value::entries).unwrap_or_default() {
        let origin = secret::origin(&value, directory);
        draft.add(&value, origin, |settings, origin| settings.secret(name, origin));
    }
    if let Some(value) = fields.get("caFile") {
        draft.add(value, ca_pem(value, directory), SettingsBuilder::ca_pem);
    }
    if let Some(value) = fields.get("limits") {
        draft.add(value, limits(value), SettingsBuilder::limits);
    }
    let settings = draft.is_sound.then(|| build(draft.settings, value))??;
    Some(Backend { code: code?, settings: Arc::new(settings), pool, site: value.site() })
}

/// Tries each setting on its own, so that every bad one is reported, and at its own line.
struct Draft {
    settings: SettingsBuilder,
    is_sound: bool,
}

impl Draft {
    fn add<T: Clone>(
        &mut self,
        at: &Value,
        setting: Option<T>,
        apply: impl Fn(SettingsBuilder, T) -> SettingsBuilder,
    ) {
        let blank = || Settings::builder("");
        match setting.filter(|setting| build(apply(blank(), setting.clone()), at).is_some()) {
            Some(setting) => self.settings = apply(replace(&mut self.settings, blank()), setting),
            None => self.is_sound = false,
        }
    }
}

fn build(settings: SettingsBuilder, at: &Value) -> Option<Settings> {
    match settings.build() {
        Ok(settings) => Some(settings),
        // The entry's text is left out, since it may be a URL with a password.
        Err(SettingsError::Allow { reason, .. }) => at.reject(reason),
        Err(error) => at.reject(error),
    }
}

fn code(value: &Value, directory: &Path) -> Option<Code> {
    let text = value.text()?;
    if let Some(bytes) = velocity_builtins::get(&text) {
        return Some(Code::BuiltIn(bytes));
    }
    let is_path = !text.contains("://") && (text.contains('/') || text.ends_with(".wasm"));
    let built_in = velocity_builtins::names().collect::<Vec<_>>().join(", ");
    value.require(
        is_path,
        format_args!("expected a built-in component ({built_in}) or a path, such as ./mine.wasm"),
    )?;
    Some(Code::File(directory.join(text)))
}

fn ca_pem(value: &Value, directory: &Path) -> Option<Vec<u8>> {
    scalars::read_pem(&scalars::path(value, directory)?).map_err(|e| value.report(e)).ok()
}

fn limits(value: &Value) -> Option<Limits> {
    let fields =
        value.fields(&["memoryMib", "replyMib", "callTime", "connections", "logBytesPerSecond"])?;
    let mebibytes = |value: &Value| Some(value.number(1..=MAX_MEBIBYTES)?.saturating_mul(1 << 20));
    let mut limits = Limits::default();
    fields.set("memoryMib", &mut limits.memory_bytes, mebibytes);
    fields.set("replyMib", &mut limits.reply_bytes, mebibytes);
    fields.set("callTime", &mut limits.call_time, |value| scalars::duration(value, MAX_CALL_TIME));
    fields.set("connections", &mut limits.connections, |value| value.number(0..=limits.resources));
    fields.set("logBytesPerSecond", &mut limits.log_bytes_per_second, |value| {
        value.number(0..=1 << 30)
    });
    Some(limits)
}
