// SPDX-License-Identifier: BSD-3-Clause
//! What a sum adds up.

use std::str::FromStr;

use rust_decimal::Decimal;

const MAX_DIGITS: u32 = 28;

/// A whole number of cents, or of any other unit, with at most 28 digits. It may be negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount(i128);

/// Why something is no [`Amount`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    /// It has a decimal point. `100.00` is refused too: its sender most likely means 10000 cents.
    #[error("must be a whole number; send money in cents, so 149.50 as \"14950\"")]
    Fraction,
    /// It is too large to be added up exactly.
    #[error("must have at most {MAX_DIGITS} digits")]
    TooManyDigits,
    /// It is not digits with an optional minus sign.
    #[error("must be an integer in plain digits, such as \"14950\" or \"-200\"")]
    NotAnInteger,
}

impl FromStr for Amount {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        match digits.bytes().find(|byte| !byte.is_ascii_digit()) {
            Some(b'.') => Err(AmountError::Fraction),
            None if !digits.is_empty() => {
                text.parse::<i128>().map_err(|_| AmountError::TooManyDigits)?.try_into()
            }
            _ => Err(AmountError::NotAnInteger),
        }
    }
}

impl TryFrom<i128> for Amount {
    type Error = AmountError;

    fn try_from(units: i128) -> Result<Self, AmountError> {
        if units.unsigned_abs() < 10u128.pow(MAX_DIGITS) {
            Ok(Self(units))
        } else {
            Err(AmountError::TooManyDigits)
        }
    }
}

impl TryFrom<Decimal> for Amount {
    type Error = AmountError;

    fn try_from(units: Decimal) -> Result<Self, AmountError> {
        if units.scale() > 0 {
            return Err(AmountError::Fraction);
        }
        units.mantissa().try_into()
    }
}

impl From<i64> for Amount {
    fn from(units: i64) -> Self {
        Self(units.into())
    }
}

impl From<Amount> for i128 {
    fn from(amount: Amount) -> Self {
        amount.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Result<i128, AmountError> {
        text.parse::<Amount>().map(i128::from)
    }

    #[test]
    fn twenty_eight_digits_are_exact_and_twenty_nine_are_refused() {
        let largest = 10i128.pow(28) - 1;
        for sign in [1, -1] {
            assert_eq!(parse(&(sign * largest).to_string()), Ok(sign * largest));
            assert_eq!(parse(&(sign * (largest + 1)).to_string()), Err(AmountError::TooManyDigits));
        }
        assert_eq!(parse(&"9".repeat(400)), Err(AmountError::TooManyDigits));
        assert_eq!(parse(&format!("{}7", "0".repeat(400))), Ok(7));
    }

    #[test]
    fn only_plain_integers_are_amounts() {
        for text in ["1.5", "100.00", "-0.1", ".5"] {
            assert_eq!(parse(text), Err(AmountError::Fraction), "{text}");
        }
        for text in ["", "-", "+5", " 5", "5 ", "1e3", "1_000", "1,000", "0x10", "--1", "٣"] {
            assert_eq!(parse(text), Err(AmountError::NotAnInteger), "{text}");
        }
    }

    #[test]
    fn decimals_follow_the_same_rules() {
        assert_eq!(Amount::try_from(Decimal::new(-14950, 0)), Ok(Amount::from(-14950)));
        assert_eq!(Amount::try_from(Decimal::new(10000, 2)), Err(AmountError::Fraction));
        assert_eq!(Amount::try_from(Decimal::MAX), Err(AmountError::TooManyDigits));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_amount_reads_back_exactly_or_is_too_long(text in "-?[1-9][0-9]{0,44}") {
            let fits = text.trim_start_matches('-').len() <= 28;
            let read = parse(&text).map(|units| units.to_string());
            prop_assert_eq!(read, if fits { Ok(text) } else { Err(AmountError::TooManyDigits) });
        }

        #[test]
        fn one_stray_character_is_refused(text in "-?[0-9]{1,9}[^0-9][0-9]{0,9}") {
            prop_assert!(parse(&text).is_err());
        }
    }
}
