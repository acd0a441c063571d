// SPDX-License-Identifier: BSD-3-Clause
//! Holds a feature against what its backend declares.

use velocity_document::{Fields, Value};
use velocity_sandbox::contract::Aggregation;
use velocity_sandbox::{Capabilities, WindowType};

use super::Known;
use crate::buckets::Buckets;
use crate::keyword::Keyword;
use crate::length::Length;

/// The backend that a feature names, or the only one.
pub(super) fn name(fields: &Fields, backends: &Known) -> Option<String> {
    let names = backends.keys().copied();
    if let Some(value) = fields.get("backend") {
        return value.one_of("backend", names);
    }
    match names.collect::<Vec<_>>()[..] {
        [only] => Some(only.to_owned()),
        ref names => fields.at("backend").reject(format!(
            "the field 'backend' is missing, and there is a choice: {}",
            names.join(", ")
        )),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Backend<'a> {
    name: &'a str,
    declared: &'a Capabilities,
}

impl<'a> Backend<'a> {
    /// `None` if the backend has not opened.
    pub(super) fn new(name: &'a str, backends: &Known<'a>) -> Option<Self> {
        Some(Self { name, declared: (*backends.get(name)?)? })
    }

    pub(super) fn check_kind(
        self,
        at: &Value,
        window_type: WindowType,
        aggregation: Aggregation,
    ) -> Option<()> {
        if self.declared.supports(window_type, aggregation) {
            return Some(());
        }
        let other =
            WindowType::ALL.iter().find(|&&other| self.declared.supports(other, aggregation));
        let fix = other.map(|other| format!("set 'windowType: {}', or ", other.keyword()));
        at.reject(format!(
            "backend '{}' does not support {} {}; {}choose another backend",
            self.name,
            window_type.keyword(),
            aggregation.keyword(),
            fix.unwrap_or_default()
        ))
    }

    pub(super) fn check_sliding(self, at: &Value, length_ms: u64) -> Option<()> {
        let retention = self.check_retention(at, Length::Millis(length_ms));
        self.check_granularity(at, WindowType::Sliding, length_ms).and(retention)
    }

    pub(super) fn check_tumbling(
        self,
        at: &Value,
        window: Length,
        buckets: &Buckets,
    ) -> Option<()> {
        let name = self.name;
        let grid = match buckets.fixed_ms() {
            Some(bucket_ms) => self.check_granularity(at, WindowType::Tumbling, bucket_ms),
            None => at.require(
                self.declared.calendar(),
                format_args!(
                    "backend '{name}' has no calendars, which weeks, months, years and time zones \
                     need; use buckets of UTC days or less, or choose another backend"
                ),
            ),
        };
        let most = self.declared.max_buckets().unwrap_or(1).min(u32::MAX.into());
        let count = at.require(
            buckets.count <= most,
            format_args!(
                "{} has {} buckets, and backend '{name}' allows {most}; use a longer bucket",
                at.quoted(),
                buckets.count
            ),
        );
        self.check_retention(at, window).and(grid).and(count)
    }

    fn check_retention(self, at: &Value, window: Length) -> Option<()> {
        let retention_ms = self.declared.retention_ms().unwrap_or(0);
        at.require(
            window.longest_ms() <= retention_ms,
            format_args!(
                "{} is longer than the retention of backend '{}', which is {}; \
                 shorten the window, or choose another backend",
                at.quoted(),
                self.name,
                Length::Millis(retention_ms)
            ),
        )
    }

    /// A backend that declares no granularity lacks the window type, which `check_kind` reports.
    fn check_granularity(self, at: &Value, window_type: WindowType, step_ms: u64) -> Option<()> {
        let granularity_ms = self.declared.granularity_ms(window_type).unwrap_or(1);
        at.require(
            step_ms.is_multiple_of(granularity_ms),
            format_args!(
                "{} is not a multiple of the granularity of backend '{}', which is {}; \
                 use {}, or choose another backend",
                Length::Millis(step_ms),
                self.name,
                Length::Millis(granularity_ms),
                Length::Millis(step_ms.next_multiple_of(granularity_ms))
            ),
        )
    }

    pub(super) fn exact_limit(self, threshold: Option<u64>) -> u32 {
        let default = self.declared.exact_limit_default();
        let most = self.declared.exact_limit_max().or(default).unwrap_or(0);
        threshold.or(default).unwrap_or(most).min(most).try_into().unwrap_or(u32::MAX)
    }
}
