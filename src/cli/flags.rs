//! The values that flags take.

use crate::api::ranges::{FRACTION, NOT_NEGATIVE, POSITIVE, Range, SHARE};

pub(super) fn fraction(text: &str) -> Result<f64, &'static str> {
    within(&FRACTION, text)
}

pub(super) fn not_negative(text: &str) -> Result<f64, &'static str> {
    within(&NOT_NEGATIVE, text)
}

pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    within(&POSITIVE, text)
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    within(&SHARE, text)
}

fn within(range: &Range, text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (range.holds)(*value)).ok_or(range.complaint)
}

pub(super) fn at_least_one(text: &str) -> Result<u64, &'static str> {
    Some(any_count(text)?).filter(|number| *number > 0).ok_or("expected at least 1")
}

/// As `whole_number`, but plain digits may go up to the largest count, which stands for no limit.
pub(super) fn any_count(text: &str) -> Result<u64, &'static str> {
    text.parse().or_else(|_| whole_number(text))
}

/// As a file would have it: `5000`, `5_000` or `5e3`.
pub(super) fn whole_number(text: &str) -> Result<u64, &'static str> {
    let number = text
        .replace('_', "")
        .parse::<f64>()
        .ok()
        .filter(|number| (0.0..9e15).contains(number) && number.fract() == 0.0);
    number.map(|number| number as u64).ok_or("expected a whole number, such as 5000 or 1e6")
}
