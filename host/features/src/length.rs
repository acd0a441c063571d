// SPDX-License-Identifier: BSD-3-Clause
//! Lengths of time, as people write them.

use std::fmt;
use std::str::FromStr;

use jiff::{Span, SpanRelativeTo};

pub(crate) const DAY_MS: u64 = 86_400_000;
pub(crate) const WEEK_MS: u64 = 7 * DAY_MS;
const MAX_YEARS: u64 = 100;
const MAX_SPELLING_BYTES: usize = 40;

/// A positive length of time. Equal lengths are equal however they are spelled: `60s` is `1m`,
/// `24h` is `1d`, `7d` is `1w` and `12mo` is `1y`.
///
/// ```
/// use velocity_features::Length;
///
/// assert_eq!("PT1M30S".parse(), Ok(Length::Millis(90_000)));
/// assert_eq!("1y".parse(), Ok(Length::Months(12)));
/// assert_eq!(Length::Millis(120_000).to_string(), "2m");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// Anything up to weeks.
    Millis(u64),
    /// Months and years, whose days vary.
    Months(u32),
}

/// Why a text is no [`Length`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LengthError {
    /// It has no number, or no known unit.
    #[error("write a number and a unit, as in 500ms, 90s, 5m, 1h, 30d, 1w, 1mo, 1y or PT5M")]
    Malformed,
    /// It is like `1M`.
    #[error("a capital M could mean either unit; write m for minutes or mo for months")]
    Ambiguous,
    /// It is zero or negative.
    #[error("it must be longer than zero")]
    NotPositive,
    /// It has a fraction of a millisecond.
    #[error("it must be a whole number of milliseconds")]
    TooFine,
    /// It is like `1mo 3d`.
    #[error("months and years do not mix with shorter units")]
    Mixed,
    /// It is past the limit.
    #[error("it is longer than the limit of {MAX_YEARS} years")]
    TooLong,
}

impl Length {
    /// The most milliseconds that this length covers in UTC, or for months a little more.
    pub fn longest_ms(self) -> u64 {
        match self {
            Self::Millis(millis) => millis,
            Self::Months(months) => {
                (u64::from(months / 12) * 366 + u64::from(months % 12) * 31) * DAY_MS
            }
        }
    }

    /// How many times `part` fits, if it does so exactly, wherever in a calendar both lie.
    pub(crate) fn divided_by(self, part: Self) -> Option<u64> {
        let (whole, part) = match (self, part) {
            (Self::Millis(whole), Self::Millis(part)) => (whole, part),
            (Self::Months(whole), Self::Months(part)) => (whole.into(), part.into()),
            _ => return None,
        };
        whole.is_multiple_of(part).then(|| whole / part)
    }

    fn of_span(span: Span) -> Result<Self, LengthError> {
        if !span.is_positive() {
            return Err(LengthError::NotPositive);
        }
        let months = i32::from(span.get_years()) * 12 + span.get_months();
        let rest = span.years(0).months(0).to_duration(SpanRelativeTo::days_are_24_hours());
        let rest = rest.map_err(|_| LengthError::TooLong)?;
        match months {
            0 if rest.subsec_nanos() % 1_000_000 != 0 => Err(LengthError::TooFine),
            0 => rest.as_millis().try_into().map(Self::Millis).map_err(|_| LengthError::TooLong),
            _ if rest.is_zero() => Ok(Self::Months(months.unsigned_abs())),
            _ => Err(LengthError::Mixed),
        }
    }
}

impl FromStr for Length {
    type Err = LengthError;

    fn from_str(text: &str) -> Result<Self, LengthError> {
        // A clock time such as `1:30:00` is no length that anyone means for a window.
        if text.len() > MAX_SPELLING_BYTES || text.contains(':') {
            return Err(LengthError::Malformed);
        }
        let span = text.to_ascii_lowercase().parse().map_err(|_| LengthError::Malformed)?;
        let mut units = text.split(|character: char| !character.is_ascii_alphabetic());
        if !text.starts_with(['P', 'p']) && units.any(|unit| unit == "M") {
            return Err(LengthError::Ambiguous);
        }
        let length = Self::of_span(span)?;
        if length.longest_ms() > MAX_YEARS * 366 * DAY_MS {
            return Err(LengthError::TooLong);
        }
        Ok(length)
    }
}

/// The shortest spelling with one unit, where weeks are written as days.
impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, units, smallest): (u64, &[(u64, &str)], _) = match *self {
            Self::Millis(millis) => {
                (millis, &[(DAY_MS, "d"), (3_600_000, "h"), (60_000, "m"), (1_000, "s")], "ms")
            }
            Self::Months(months) => (months.into(), &[(12, "y")], "mo"),
        };
        let largest = units.iter().find(|(size, _)| amount.is_multiple_of(*size));
        let (size, unit) = largest.copied().unwrap_or((1, smallest));
        write!(f, "{}{unit}", amount / size)
    }
}
