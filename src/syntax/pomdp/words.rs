//! Splits the long tokens of the grammar: addresses, lists of names and runs of numbers.

use std::iter;

/// The words of a token, without its colons and comments.
#[inline]
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    let bytes = text.as_bytes();
    let mut end = 0;
    iter::from_fn(move || {
        loop {
            let start = end;
            let first = *bytes.get(start)?;
            end += 1;
            match first {
                b' ' | b'\n' | b'\t' | b':' => {}
                b'#' => end = text[start..].find('\n').map_or(text.len(), |length| start + length),
                b'*' => return Some(&text[start..end]),
                _ => {
                    while !matches!(bytes.get(end), None | Some(b' ' | b'\n' | b'\t' | b':' | b'#' | b'*')) {
                        end += 1;
                    }
                    return Some(&text[start..end]);
                }
            }
        }
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Number<'a> {
    pub text: &'a str,
    /// Not a number where the text is a name, and infinite where it is too large.
    pub value: f64,
}

/// The words of a token as numbers. A sign may stand apart from its digits.
#[inline]
pub(crate) fn numbers(text: &str) -> impl Iterator<Item = Number<'_>> {
    // Rust would also read `inf` and `nan`, which here are names.
    let value = |word: &str| match word.as_bytes()[0] {
        b'0'..=b'9' | b'.' | b'-' | b'+' => word.parse().unwrap_or(f64::NAN),
        _ => f64::NAN,
    };
    let mut words = words(text);
    iter::from_fn(move || {
        let word = words.next()?;
        if !matches!(word, "-" | "+") {
            return Some(Number { text: word, value: value(word) });
        }
        let digits = words.next()?;
        let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        let whole = &text[offset(word)..offset(digits) + digits.len()];
        Some(Number { text: whole, value: if word == "-" { -value(digits) } else { value(digits) } })
    })
}
