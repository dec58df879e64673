//! The limits on a text's size and depth. Most are seen at a glance, before the grammar spends memory on the text.

use std::sync::Arc;

use super::error::SyntaxError;
use super::scan::{is_word_character, tokens};
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source, Span};

/// How deep brackets, branches and chains of operators may go.
pub(super) const DEEPEST_NESTING: usize = 500;

pub(super) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error("too-large", format!("brackets, branches and operators go more than {DEEPEST_NESTING} deep here"))
        .at(span)
        .help("name the parts with `const` or `fn`, or use `sum`, `any` or `match`")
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

/// Refuses a chain of operators that is far too long. The exact limit is applied as the tree is built.
pub(super) fn check_chains(source: &Arc<Source>, text: &str) -> Result<(), SyntaxError> {
    let (mut operators, mut outer, mut follows_operand) = (0, Vec::new(), false);
    for (offset, token) in tokens(text) {
        let is_operator = matches!(
            token,
            "+" | "-"
                | "−"
                | "*"
                | "/"
                | "%"
                | "^"
                | ".."
                | "<"
                | "<="
                | ">"
                | ">="
                | "=="
                | "!="
                | "and"
                | "or"
                | "not"
                | "in"
                | "div"
        );
        let is_operand =
            !is_operator && token.starts_with(|first| is_word_character(first) || matches!(first, '"' | '.'));
        match token {
            _ if is_operator => operators += 1,
            "(" | "[" | "{" => {
                outer.push(std::mem::take(&mut operators) + usize::from(token == "[" && follows_operand))
            }
            ")" | "]" | "}" => operators = outer.pop().unwrap_or(0),
            _ if is_operand && !follows_operand => {}
            _ => operators = 0,
        }
        if operators > 10 * DEEPEST_NESTING {
            return Err(SyntaxError::new(too_deep(&source.span(offset..offset + token.len())), true));
        }
        follows_operand = is_operand || matches!(token, ")" | "]" | "}");
    }
    Ok(())
}
