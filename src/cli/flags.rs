//! The values that flags take.

use crate::compile::Limit;

pub(super) fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("expected a number from 0 to 1")
}

pub(super) fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| *value >= 0.0).ok_or("expected a number of at least 0")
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

pub(super) fn limit(steps: Option<u64>) -> Option<Limit> {
    steps.map(|steps| Limit { steps, overt: false })
}
