//! Tells code from comments and quoted text without the grammar, and so in a file that does not parse.

/// Cuts text into whole comments, whole quoted texts and single characters, each with its offset.
fn pieces(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = &text[offset..];
        let character = rest.chars().next()?;
        let length = match character {
            '#' => Some(rest.find('\n').unwrap_or(rest.len())),
            '"' if rest.starts_with("\"\"\"") => rest[3..].find("\"\"\"").map(|length| length + 6),
            '"' => quoted_length(rest),
            _ => None,
        };
        let piece = (offset, &rest[..length.unwrap_or(character.len_utf8())]);
        offset += piece.1.len();
        Some(piece)
    })
}

/// A character outside comments and quoted text, or a quote that is never closed.
pub(crate) fn code_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    pieces(text).filter_map(|(offset, piece)| Some((offset, piece.parse().ok().filter(|character| *character != '#')?)))
}

/// Each with its offset.
pub(crate) fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pieces(text).map(|(offset, piece)| (offset, piece.trim_end())).filter(|(_, piece)| piece.starts_with('#'))
}

/// Each word, number, quoted text and mark, with its offset. This only approximates the grammar, but is far quicker.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    pieces(text).filter_map(move |(offset, piece)| {
        if offset < end || piece.starts_with(|first: char| first == '#' || first.is_whitespace()) {
            return None;
        }
        let rest = &text[offset..];
        let length = match rest.as_bytes() {
            [b'.', b'.', ..] | [b'-', b'>', ..] | [b'=' | b'!' | b'<' | b'>' | b'+' | b'-', b'=', ..] => 2,
            _ => {
                let goes_on = |(at, next): &(usize, char)| {
                    is_word_character(*next) || *next == '.' && !rest[*at..].starts_with("..")
                };
                rest.char_indices().find(|next| !goes_on(next)).map_or(rest.len(), |(end, _)| end).max(piece.len())
            }
        };
        end = offset + length;
        Some((offset, &rest[..length]))
    })
}

pub(crate) fn is_word_character(character: char) -> bool {
    if character.is_ascii() {
        character.is_ascii_alphanumeric() || character == '_'
    } else {
        pest::unicode::XID_CONTINUE(character)
    }
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (offset, character) in text.char_indices().skip(1).take_while(|(_, character)| *character != '\n') {
        if character == '"' && !escaped {
            return Some(offset + 1);
        }
        escaped = character == '\\' && !escaped;
    }
    None
}
