//! What a glance at a text says of its size, so that one too large is refused before the grammar spends memory on it.

use std::sync::Arc;

use super::DEEPEST_NESTING;
use super::brackets::{code_characters, too_deep};
use super::mistake::Mistake;
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source};

/// Where each word, number and mark begins, with its first character. Comments and quoted text are left out.
fn tokens(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut end_of_word = None;
    code_characters(text).filter(move |&(offset, character)| {
        let goes_on = is_in_word(character) && end_of_word == Some(offset);
        end_of_word = is_in_word(character).then(|| offset + character.len_utf8());
        !goes_on && !character.is_whitespace()
    })
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

/// Adds a text's tokens to the `earlier` ones, unless that makes too many.
pub(crate) fn count_tokens(source: &Arc<Source>, earlier: usize, capacity: Capacity) -> Result<usize, Diagnostic> {
    let most = capacity.of(Quota::Tokens);
    tokens(source.text()).try_fold(earlier, |count, (offset, _)| {
        if count < most {
            return Ok(count + 1);
        }
        let error = Diagnostic::error("too-large", format!("the source has more than {most} words and marks"));
        Err(error.at(&source.span(offset..offset)).help(Quota::Tokens.remedy()))
    })
}

/// Refuses a chain of arithmetic that is far too long. The exact limit is applied as the tree is built.
pub(super) fn check_chains(source: &Arc<Source>, text: &str) -> Result<(), Mistake> {
    let (mut operators, mut outer, mut follows_operand) = (0, Vec::new(), false);
    for (offset, character) in tokens(text) {
        match character {
            '+' | '-' | '*' | '/' | '%' | '^' => operators += 1,
            '(' | '[' => outer.push(std::mem::take(&mut operators)),
            ')' | ']' => operators = outer.pop().unwrap_or(0),
            _ if is_in_word(character) && !follows_operand => {}
            _ => operators = 0,
        }
        if operators > 10 * DEEPEST_NESTING {
            return Err(Mistake {
                diagnostic: Box::new(too_deep(&source.span(offset..offset + 1))),
                offset,
                fatal: true,
            });
        }
        follows_operand = is_in_word(character) || matches!(character, ')' | ']');
    }
    Ok(())
}
