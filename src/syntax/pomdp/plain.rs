//! A short cut past the grammar for the one-line statements that make up nearly all of a large file.
//!
//! pest spends about two microseconds on each. Whatever is at all unusual is left to it, mistakes included.

use super::{Entry, is_standard_name, opens_entry};

/// Reads the like of `T: 0 : left : 2 0.5` if another entry follows, and gives the text from there on.
#[inline]
pub(super) fn entry(text: &str) -> Option<(Entry<'_>, &str)> {
    let bytes = text.as_bytes();
    let skip = |from: usize, wanted: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| wanted(b)).count();
    let (space, digit) = (|byte| byte == b' ', |byte: u8| byte.is_ascii_digit());
    if !opens_entry(bytes) {
        return None;
    }
    let (mut end_of_address, mut next) = (1, skip(1, space));
    while bytes.get(next) == Some(&b':') {
        let field = skip(next + 1, space);
        end_of_address = match bytes.get(field)? {
            b'*' => field + 1,
            b'0'..=b'9' => skip(field, digit),
            _ => Some(skip(field, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')))
                .filter(|&end| is_standard_name(&text[field..end]))?,
        };
        next = skip(end_of_address, space);
    }
    let digits = next + usize::from(bytes.get(next) == Some(&b'-'));
    let point = skip(digits, digit);
    let end = if bytes.get(point) == Some(&b'.') { skip(point + 1, digit) } else { point };
    let following = skip(end, |byte| matches!(byte, b' ' | b'\n'));
    let is_whole = next > end_of_address && point > digits && following > end && opens_entry(&bytes[following..]);
    is_whole.then(|| {
        let entry = Entry { address: &text[..end_of_address], data: &text[next..end], colon_before_data: false };
        (entry, &text[following..])
    })
}

#[cfg(test)]
mod tests {
    use pest::Parser;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::{Grammar, Rule};

    const FIELD: &str = "( {0,2}: {0,2}(0|12|\\*|left|a-1|T|reset|cost|1a|0\\.5|é))";

    proptest! {
        #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_short_cut_agrees_with_the_grammar(
            text in proptest::string::string_regex(&format!("[TOR]{FIELD}{{1,3}} ?-?[0-9]{{0,2}}\\.?[0-9]?( |\n|e|\n1 )T: 0")).unwrap()
        ) {
            if let Some((entry, rest)) = super::entry(&text) {
                let tokens: Vec<_> = Grammar::parse(Rule::file, &text).unwrap().flatten().skip(1).collect();
                let tokens: Vec<_> = tokens.iter().map(|token| (token.as_rule(), token.as_str())).collect();
                prop_assert_eq!(tokens, [(Rule::address, entry.address), (Rule::numbers, entry.data), (Rule::address, rest)]);
            }
        }
    }
}
