// SPDX-License-Identifier: BSD-3-Clause
use proptest::prelude::*;
use velocity_features::{Length, LengthError};

use crate::{feature, seeded};

#[test]
fn spellings_of_one_length_agree() {
    for (length, spellings) in [
        (Length::Millis(500), &["500ms", "0.5s", "PT0.5S"][..]),
        (Length::Millis(60_000), &["1m", "60s", "60000ms", "PT1M", "pt60s", "60S", "1 minute"]),
        (Length::Millis(5_400_000), &["90m", "1h30m", "1.5h", "PT1H30M"]),
        (Length::Millis(604_800_000), &["1w", "7d", "168h", "P1W", "P7D", "P6DT24H"]),
        (Length::Months(1), &["1mo", "1MO", "P1M"]),
        (Length::Months(12), &["1y", "12mo", "P1Y"]),
    ] {
        for spelling in spellings {
            assert_eq!(spelling.parse(), Ok(length), "{spelling}");
        }
    }
}

#[test]
fn each_bad_spelling_has_its_reason() {
    for (error, spellings) in [
        (
            LengthError::Malformed,
            &["", "60", "m", "5x", "P", "01:00:00", "99999999999999999999s"][..],
        ),
        (LengthError::Ambiguous, &["1M", "1h5M"]),
        (LengthError::NotPositive, &["0s", "-5m", "PT0S", "5m ago"]),
        (LengthError::TooFine, &["1us", "1.5ms"]),
        (LengthError::Mixed, &["1mo1d", "P1Y1D"]),
        (LengthError::TooLong, &["101y", "40000d"]),
    ] {
        for spelling in spellings {
            assert_eq!(spelling.parse::<Length>(), Err(error), "{spelling}");
        }
    }
}

#[test]
fn a_caller_may_spell_a_window_another_way() {
    let feature = feature("windows: [5s, 1m]");
    let found =
        ["1m", "60s", "PT1M", "5000ms", "1mo", "nonsense"].map(|name| feature.window_index(name));
    assert_eq!(found, [Some(1), Some(1), Some(1), Some(0), None, None]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_length_parses_back_from_its_own_spelling(
        amount in 1..1_200_u32,
        unit_ms in prop::sample::select(&[1, 1_000, 60_000, 3_600_000, 86_400_000][..]),
    ) {
        for length in [Length::Millis(u64::from(amount) * unit_ms), Length::Months(amount)] {
            prop_assert_eq!(length.to_string().parse(), Ok(length));
        }
    }

    #[test]
    fn whatever_parses_is_positive(text in "-?P?T?([0-9]{1,12}(\\.[0-9])?(ms|mo|[smhdwyMD])){1,2}") {
        prop_assert!(!matches!(text.parse(), Ok(Length::Millis(0) | Length::Months(0))));
    }
}
