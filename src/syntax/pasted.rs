//! Names the characters that come with text pasted from a typeset page, which may look like ones that are allowed.

use std::sync::Arc;

use super::scan::is_word_character;
use crate::diagnostic::{Diagnostic, Source};

/// Whether it is neither plain ASCII nor fit for a name.
pub(super) fn is_odd(character: char) -> bool {
    !character.is_ascii_graphic() && !matches!(character, ' ' | '\t' | '\n') && !is_word_character(character)
}

/// Whether it is odd, and not one of the few that the `.task` grammar takes.
pub(super) fn is_foreign(character: char) -> bool {
    is_odd(character) && !character.is_whitespace() && character != '−'
}

/// The error for the character at an offset. `user` is what has no use for it.
pub(super) fn refusal(source: &Arc<Source>, offset: usize, user: &str) -> Diagnostic {
    let character = source.text()[offset..].chars().next().unwrap_or_default();
    let (name, advice) = describe(character);
    let code = format!("U+{:04X}", u32::from(character));
    let shown =
        if character.is_whitespace() || is_invisible(character) { code } else { format!("`{character}` ({code})") };
    let error = Diagnostic::error("syntax", format!("{shown} is {name} that {user} does not use"));
    error.at(&source.span(offset..offset + character.len_utf8())).help(advice)
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
}

fn describe(character: char) -> (&'static str, String) {
    let (name, plain) = match character {
        '“' | '”' | '„' | '‘' | '’' => ("a curly quote", "\""),
        '«' | '»' => ("an angle quote", "\""),
        '−' => ("a typographic minus", "-"),
        '–' | '—' | '‐' | '‑' | '‒' => ("a dash", "-"),
        '×' | '·' | '⋅' | '∗' => ("a multiplication sign", "*"),
        '÷' => ("a division sign", "/"),
        '→' => ("an arrow", "->"),
        '≤' => ("a typeset comparison", "<="),
        '≥' => ("a typeset comparison", ">="),
        '≠' => ("a typeset comparison", "!="),
        '…' => ("an ellipsis", ".."),
        '²' => ("a superscript", "^ 2"),
        '³' => ("a superscript", "^ 3"),
        '！'..='～' => {
            let narrow = char::from((u32::from(character) - u32::from('！')) as u8 + b'!');
            return ("a full-width character", format!("write `{narrow}`"));
        }
        '\u{a0}' | '\u{2007}' | '\u{202f}' => return ("a non-breaking space", "write a plain space".to_owned()),
        _ if character.is_whitespace() => return ("a kind of space", "write a plain space".to_owned()),
        _ if is_invisible(character) => return ("an invisible character", "delete it".to_owned()),
        _ => return ("a character", "it may stand in a comment".to_owned()),
    };
    (name, format!("write `{plain}`"))
}
