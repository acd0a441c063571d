// SPDX-License-Identifier: BSD-3-Clause
//! Prints instants. A reply has two for each window, but few different seconds among them, and
//! the next reply has the same ones. So jiff prints each second once, and the text is kept.

use std::cell::Cell;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

type Text = [u8; "2027-01-02T16:34:04.123Z".len()];

/// A prime, so that instants which lie whole minutes, hours or days apart get different slots.
const SLOTS: usize = 127;
const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));

thread_local! {
    static SECONDS: [Cell<Option<(i64, Text)>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

/// The sandbox has checked that the instant is within the years 0 to 9999.
pub(crate) fn format(instant_ms: i64) -> Text {
    let (second, ms) = (instant_ms.div_euclid(1_000), instant_ms.rem_euclid(1_000));
    let mut text = SECONDS.with(|seconds| {
        let slot = &seconds[second as usize % SLOTS];
        match slot.get() {
            Some((kept, text)) if kept == second => text,
            _ => {
                let text = print(second);
                slot.set(Some((second, text)));
                text
            }
        }
    });
    let [.., hundreds, tens, ones, _] = &mut text;
    [*hundreds, *tens, *ones] = [ms / 100, ms / 10 % 10, ms % 10].map(|digit| b'0' + digit as u8);
    text
}

#[cold]
fn print(second: i64) -> Text {
    // jiff's range ends a day before the year 9999 does.
    let timestamp = Timestamp::from_second(second).unwrap_or(Timestamp::MAX);
    let text = PRINTER.timestamp_to_string(&timestamp);
    text.as_bytes().try_into().expect("a year from 0 to 9999 has four digits")
}

#[cfg(test)]
mod tests {
    use super::*;

    const YEAR_0_MS: i64 = -62_167_219_200_000;
    const YEAR_9999_MS: i64 = 253_370_764_800_000;

    proptest::proptest! {
        #[test]
        fn kept_seconds_print_as_fresh_ones_do(instant_ms in YEAR_0_MS..YEAR_9999_MS) {
            let same_slot_ms = instant_ms + SLOTS as i64 * 1_000;
            for instant_ms in [instant_ms, instant_ms + 1, same_slot_ms, instant_ms] {
                let expected = format!("{:.3}", Timestamp::from_millisecond(instant_ms).unwrap());
                assert_eq!(format(instant_ms), expected.as_bytes());
            }
        }
    }
}
