//! Names and text in one spelling, however their accents were typed.

use unicode_normalization::UnicodeNormalization;

use super::scan::is_word_character;
use crate::interface::Word;

/// `é` may be saved as one character or as two, and both look the same.
pub(crate) fn composed(text: &str) -> Word {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// Everything in some code that could be a name.
pub(crate) fn words_in(code: &str) -> impl Iterator<Item = Word> {
    code.split(|character| !is_word_character(character)).filter(|word| !word.is_empty()).map(composed)
}
