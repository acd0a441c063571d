// SPDX-License-Identifier: BSD-3-Clause
//! A feature's windows, with their bucket and time zone.

use std::collections::HashMap;

use velocity_document::{Fields, Value, all};
use velocity_sandbox::WindowType;

use super::at_most;
use super::backend::Backend;
use crate::buckets::Buckets;
use crate::feature::Window;
use crate::length::Length;
use crate::zone::Zone;

const MAX_WINDOWS: usize = 32;

pub(super) struct Timing {
    pub(super) windows: Vec<Window>,
    pub(super) bucket: Option<Window>,
    pub(super) zone: Zone,
}

pub(super) fn read(
    fields: &Fields,
    window_type: Option<WindowType>,
    backend: Option<Backend>,
    allowed: Option<&[Length]>,
) -> Option<Timing> {
    let tumbling_only = |value: &Value| {
        value.require(
            window_type != Some(WindowType::Sliding),
            "this is only for tumbling windows; remove it, or set 'windowType: tumbling'",
        )
    };
    let bucket = fields.optional("bucket", |value| tumbling_only(value).and(window(value)));
    let zone =
        fields.or("timezone", Zone::UTC, |value| tumbling_only(value).and(Zone::read(value)));

    let list = fields.required("windows")?;
    let items = at_most(MAX_WINDOWS, "windows", list, list.one_or_more()?)?;
    let mut spellings = HashMap::new();
    let windows = all(items.iter().map(|item| {
        let window = window(item)?;
        if let Some(other) = spellings.insert(window.length, item.quoted()) {
            return item
                .reject(format!("{} is the same window as {other}; remove one", item.quoted()));
        }
        if let Some(allowed) = allowed.filter(|allowed| !allowed.contains(&window.length)) {
            let allowed: Vec<_> = allowed.iter().map(Length::to_string).collect();
            return item.reject(format!(
                "{} is not among this namespace's allowedWindows, which are {}",
                item.quoted(),
                allowed.join(", ")
            ));
        }
        match window_type? {
            WindowType::Sliding => check_sliding(item, window.length, backend),
            WindowType::Tumbling => {
                let bucket = bucket.as_ref()?.as_ref().unwrap_or(&window);
                check_tumbling(
                    item,
                    window.length,
                    bucket,
                    zone.as_ref().unwrap_or(&Zone::UTC),
                    backend,
                )
            }
        }?;
        Some(window)
    }));
    Some(Timing { windows: windows?, bucket: bucket?, zone: zone? })
}

fn window(value: &Value) -> Option<Window> {
    let spelling = value.text()?;
    match spelling.parse() {
        Ok(length) => Some(Window { spelling, length }),
        Err(error) => value.reject(format!("{} is not a valid length: {error}", value.quoted())),
    }
}

fn check_sliding(at: &Value, window: Length, backend: Option<Backend>) -> Option<()> {
    let Length::Millis(length_ms) = window else {
        return at.reject(format!(
            "{} cannot slide, since months and years vary in length; \
             write it in days, such as 30d, or set 'windowType: tumbling'",
            at.quoted()
        ));
    };
    backend?.check_sliding(at, length_ms)
}

fn check_tumbling(
    at: &Value,
    window: Length,
    bucket: &Window,
    zone: &Zone,
    backend: Option<Backend>,
) -> Option<()> {
    let Some(buckets) = Buckets::of(window, bucket.length, zone) else {
        return at.reject(format!(
            "the bucket '{}' does not divide the window {}; choose a window of whole buckets, \
             with months and years in both or in neither",
            bucket.spelling,
            at.quoted()
        ));
    };
    backend?.check_tumbling(at, window, &buckets)
}
