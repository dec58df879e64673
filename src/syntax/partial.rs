//! Gets what it can from a file that is being typed.

use std::sync::Arc;

use super::keywords::ITEM_WORDS;
use super::scan::{code_characters, is_word_character};
use super::{Tree, recovery::recover};
use crate::diagnostic::Source;

/// Gives `read` one tree for the whole file, or else one for each item, with the offset at which its text starts.
pub(crate) fn parse_partially(source: &Arc<Source>, mut read: impl FnMut(Tree<'_>, usize)) {
    let mut attempt = |part: &Arc<Source>, start| recover(part, |root, _| read(root.into_pair(), start)).0.is_some();
    if attempt(source, 0) {
        return;
    }
    let text = source.text();
    let opens_item = |start: &usize| {
        text[*start..].split(|next| !is_word_character(next)).next().is_some_and(|word| ITEM_WORDS.contains(&word))
    };
    let line_starts = code_characters(text).filter(|(_, character)| *character == '\n').map(|(end, _)| end + 1);
    let mut start = 0;
    for end in line_starts.filter(opens_item).chain([text.len()]) {
        attempt(&Source::new(source.name(), with_braces_closed(&text[start..end])), start);
        start = end;
    }
}

fn with_braces_closed(item: &str) -> String {
    let count = |brace| code_characters(item).filter(|(_, character)| *character == brace).count();
    format!("{item}\n{}", "}".repeat(count('{').saturating_sub(count('}'))))
}
