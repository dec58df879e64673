//! Checks on numbers, and on rows of probabilities.

use super::findings::Findings;
use crate::diagnostic::{Diagnostic, rounded};
use crate::syntax::pomdp::Number;

/// How far from 1 a sum may be for every reader of the format.
const STANDARD_SLACK: f64 = 1e-5;
/// How far it may be if the digits written explain it.
const MOST_ROUNDING: f64 = 5e-3;

#[inline]
pub(super) fn check_spelling(number: Number<'_>, findings: &mut Findings<'_>) {
    if matches!(number.text.as_bytes(), [b'.', ..] | [b'-' | b'+', b'.', ..]) {
        findings.departure(number.text, "a number needs a digit before its point", "write `0.5` for `.5`");
    }
}

#[inline]
pub(super) fn probability(number: Number<'_>, findings: &mut Findings<'_>) -> Option<f64> {
    check_spelling(number, findings);
    if !(0.0..=1.0 + STANDARD_SLACK).contains(&number.value) {
        let message = format!("a probability must be from 0 to 1, but this is {}", number.text);
        return findings.refuse(findings.error("bad-probability", number.text, message));
    }
    if number.text.starts_with(['-', '+']) {
        findings.departure(number.text, "a probability takes no sign", "drop the sign");
    }
    Some(number.value)
}

#[inline]
pub(super) fn reward(number: Number<'_>, findings: &mut Findings<'_>) -> Option<f64> {
    check_spelling(number, findings);
    if !number.value.is_finite() {
        return findings.refuse(findings.error("bad-value", number.text, "this number is too large to compute with"));
    }
    Some(number.value)
}

pub(super) fn sum(row: &[(u32, f64)]) -> f64 {
    row.iter().fold(0.0, |sum, (_, probability)| sum + probability)
}

pub(super) fn rescale(row: &mut [(u32, f64)]) {
    let sum = sum(row);
    row.iter_mut().for_each(|(_, probability)| *probability /= sum);
}

/// Reports a row that does not sum to 1. `describe` is given the words that say so.
pub(super) fn check_sum(
    row: &[(u32, f64)],
    findings: &mut Findings<'_>,
    describe: impl FnOnce(&Findings<'_>, &str) -> Diagnostic,
) {
    let sum = sum(row);
    let miss = (sum - 1.0).abs();
    if miss <= STANDARD_SLACK {
        return;
    }
    let complaint = format!("sums to {}, not 1", rounded(sum, 7));
    if rounding_explains(miss, row) {
        findings.warn("rounded", |findings| {
            let mut warning = describe(findings, &complaint);
            warning.code = "nonstandard-pomdp";
            warning.help("it has been rescaled; other solvers need more digits")
        });
    } else {
        findings.refuse::<()>(describe(findings, &complaint));
    }
}

/// Each number may be out by half a unit in the last decimal place used. Under three places is not rounding.
fn rounding_explains(miss: f64, row: &[(u32, f64)]) -> bool {
    let is_whole = |scaled: f64| (scaled - scaled.round()).abs() < 1e-6;
    let scale = [1e2, 1e3, 1e4, 1e5, 1e6].into_iter().find(|scale| row.iter().all(|(_, p)| is_whole(p * scale)));
    miss <= MOST_ROUNDING && scale.is_some_and(|scale| scale > 1e2 && miss * scale < 0.499 * row.len() as f64)
}
