//! Small pieces of English that messages share.

use std::fmt::Display;

/// Comparing two words takes the product of their lengths.
const LONGEST_GUESSED: usize = 100;

/// The candidate that `word` most likely misspells.
pub(crate) fn closest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    let lower = word.to_lowercase();
    let length = Some(word.chars().count()).filter(|length| *length <= LONGEST_GUESSED)?;
    // Any two names of one letter are one edit apart, which suggests nothing.
    let tolerance = if length < 2 { 0 } else { (length / 3).max(1) };
    candidates
        .into_iter()
        .filter(|candidate| {
            candidate.as_ref() != word && candidate.as_ref().chars().count().abs_diff(length) <= tolerance
        })
        .map(|candidate| {
            (strsim::osa_distance(&lower, &candidate.as_ref().to_lowercase()), candidate.as_ref().to_owned())
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// `a, b and c`, with the conjunction given.
pub(crate) fn listed<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `a, b and 7 more`, naming at most `most`.
pub(crate) fn abridged<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut named: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => named.push(format!("{more} more")),
    }
    listed(named, "and")
}

/// On one line, and with an ellipsis if it has more than so many letters.
pub(crate) fn shortened(text: &str, letters: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= letters { text } else { text.chars().take(letters - 1).chain(['…']).collect() }
}

/// `1 state`, `2 states`.
pub(crate) fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let plural = if count == N::from(1) { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// A number to `digits` significant digits, without trailing zeros. Whole digits are never lost.
pub(crate) fn rounded(value: f64, digits: i32) -> String {
    if value != 0.0 && !(1e-6..1e15).contains(&value.abs()) {
        return format!("{value:.*e}", digits as usize - 1);
    }
    let magnitude = if value == 0.0 { 0 } else { libm::log10(value.abs()).floor() as i32 };
    let text = format!("{:.*}", (digits - 1 - magnitude).max(0) as usize, value + 0.0);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// `from 1 to 2`, `at least 1` or `at most 2`, by which ends are known.
pub(crate) fn spanned(ends: [Option<String>; 2]) -> String {
    match ends {
        [Some(lower), Some(upper)] => format!("from {lower} to {upper}"),
        [Some(lower), None] => format!("at least {lower}"),
        [None, Some(upper)] => format!("at most {upper}"),
        [None, None] => "not bounded".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_words() {
        assert_eq!(closest("rihgt", ["left", "right"]).as_deref(), Some("right"));
        assert_eq!(closest("banana", ["left", "right"]), None);
        assert_eq!(closest("x", ["y"]), None);
    }

    #[test]
    fn rounds_to_significant_digits() {
        let cases = [(0.425456, "0.4255"), (1310.72, "1311"), (50000.4, "50000"), (-0.0, "0"), (2.5e-9, "2.500e-9")];
        for (value, text) in cases {
            assert_eq!(rounded(value, 4), text);
        }
    }
}
