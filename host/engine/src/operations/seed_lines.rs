// SPDX-License-Identifier: BSD-3-Clause
//! Checks what a seed is sent against a feature, and turns it into what the backend stores.

use std::borrow::Cow;

use jiff::Timestamp;
use velocity_features::{Aggregation, Feature};
use velocity_sandbox::contract::{Content, Entry, Grid, Series, Window};

use super::transfer;
use crate::event::{Dimensions, Event};
use crate::hashing::Hasher;
use crate::rejection::Rejection;
use crate::settings::Limits;

/// Totals have at most 38 digits.
const TOTAL_BOUND: u128 = 10u128.pow(38);

/// What one feature had for one subject, in a bucket or, if its windows slide, at a moment.
///
/// It has no `Debug`, so that personal data cannot reach a log by accident.
#[derive(Clone)]
pub struct Bucket<'a> {
    /// The feature's name.
    pub feature: Cow<'a, str>,
    /// Of the feature's own subject type, also if the feature has `from`.
    pub subject: Cow<'a, str>,
    /// Exactly those of the feature's `per`.
    pub dimensions: Dimensions<'a>,
    /// Every window that reaches back to this time includes the content.
    pub start: Timestamp,
    /// What the bucket holds.
    pub content: BucketContent<'a>,
}

/// What a [`Bucket`] holds.
#[derive(Clone)]
pub enum BucketContent<'a> {
    /// A count or a sum. It replaces one that was seeded for the same bucket.
    Total(i128),
    /// The values of a distinct feature's dimension. They join those that were seeded before.
    Members(Vec<Cow<'a, str>>),
}

impl Bucket<'_> {
    pub(super) fn entry(
        self,
        feature: &Feature,
        hasher: &Hasher,
        limits: &Limits,
    ) -> Result<Entry, Rejection> {
        let event = Event { dimensions: self.dimensions, ..Event::new(self.subject) };
        let facts = event.facts(limits)?;
        if facts.subject.kind != feature.subject {
            return Err(Rejection::invalid("subject", "is not of the feature's subject type"));
        }
        if !facts.dimensions.iter().map(|(name, _)| name).eq(&feature.per) {
            return Err(Rejection::invalid("dimensions", "must be those of the feature's 'per'"));
        }
        let hash = |member: &Cow<'_, str>| match member.len() {
            0 => Err(Rejection::invalid("members", "must not hold an empty value")),
            bytes if bytes > limits.max_text_bytes => {
                Err(Rejection::too_large("members", limits.max_text_bytes, "bytes in a value"))
            }
            _ => Ok(hasher.member(member)),
        };
        Ok(Entry {
            series: 0,
            subject: hasher.subject(facts.subject),
            per: (!feature.per.is_empty()).then(|| hasher.per(facts.dimensions.iter().copied())),
            at: self.start.as_millisecond(),
            content: match self.content {
                BucketContent::Total(total) => Content::Total(total.into()),
                BucketContent::Members(members) => {
                    Content::Members(members.iter().map(hash).collect::<Result<_, _>>()?)
                }
            },
        })
    }
}

impl transfer::Entry {
    pub(super) fn entry(self, feature: &Feature) -> Result<Entry, Rejection> {
        if self.per_hash.is_some() == feature.per.is_empty() {
            return Err(Rejection::invalid(
                "perHash",
                "belongs to features with 'per', and to all",
            ));
        }
        let content = match (self.value, self.member_hashes) {
            (Some(total), None) => Content::Total(total.0.into()),
            (None, Some(members)) => Content::Members(members.iter().map(|hex| hex.0).collect()),
            _ => return Err(Rejection::invalid("entry", "needs 'value' or 'memberHashes'")),
        };
        let (subject, per) = (self.subject_hash.0, self.per_hash.map(|hex| hex.0));
        Ok(Entry { series: 0, subject, per, at: self.start.0.as_millisecond(), content })
    }
}

/// Checks an entry against its series. It may not begin after `latest_ms`.
pub(super) fn check(
    entry: &Entry,
    series: &Series,
    latest_ms: i64,
    has_expired: bool,
) -> Result<(), Rejection> {
    let refuse = |field, rule| Err(Rejection::invalid(field, rule));
    match (&entry.content, series.aggregation) {
        (Content::Total(_), Aggregation::Distinct) => {
            return refuse("value", "does not fit a distinct feature, which takes 'members'");
        }
        (Content::Total(total), Aggregation::Count) if i128::from(*total) < 0 => {
            return refuse("value", "must not be negative, since the feature is a count");
        }
        (Content::Total(total), _) if i128::from(*total).unsigned_abs() >= TOTAL_BOUND => {
            return refuse("value", "must have at most 38 digits");
        }
        (Content::Total(_), _) | (_, Aggregation::Distinct) => {}
        _ => return refuse("members", "does not fit a count or a sum, which takes 'value'"),
    }
    if entry.at > latest_ms {
        return refuse("start", "lies in the future");
    }
    if !series.windows.iter().any(|window| fits(entry.at, window, has_expired)) {
        return refuse("start", "is not where a bucket begins, in the feature's time zone");
    }
    Ok(())
}

/// Calendars do not list boundaries for ever, so they take any time that no window reaches.
fn fits(start_ms: i64, window: &Window, has_expired: bool) -> bool {
    let Window::Tumbling(tumbling) = window else { return true };
    match &tumbling.grid {
        Grid::Fixed(bucket_ms) => start_ms.rem_euclid(*bucket_ms as i64) == 0,
        Grid::Calendar(calendar) => match calendar.starts.binary_search(&start_ms) {
            Err(0) => has_expired,
            found => found.is_ok(),
        },
    }
}
