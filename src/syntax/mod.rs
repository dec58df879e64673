//! Text to a syntax tree with spans.

pub(crate) mod ast;
mod brackets;
mod cursor;
mod experiment;
mod expression;
mod extent;
mod item;
mod mistake;
pub(crate) mod pomdp;
mod recovery;
mod statement;
mod text;

use std::sync::Arc;

use pest::Parser;

use crate::diagnostic::{Checked, Diagnostic, Source};
use cursor::Cursor;
pub(crate) use extent::count_tokens;
use item::Builder;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/task.pest"]
struct Grammar;

/// How deep brackets, branches and chains of operators may go.
const DEEPEST_NESTING: usize = 500;

/// A file with more syntax errors than this is probably not a `.task` file.
const MOST_ERRORS: usize = 20;

/// Parses as much of a file as can be, leaving out the lines that have syntax errors.
pub(crate) fn parse_file(source: &Arc<Source>) -> (ast::File, Vec<Diagnostic>) {
    if let Err(error) = extent::check_chains(source) {
        return (ast::File::default(), vec![error]);
    }
    let mut draft = recovery::Draft::new(source.text());
    let mut errors = Vec::new();
    for _ in 0..4 * MOST_ERRORS {
        let mistake = match parse(Rule::file, source, draft.text()) {
            Ok(root) => {
                let mut builder = Builder::default();
                let mut file = builder.file(root);
                file.lost_words = draft.lost_words(source.text());
                errors.append(&mut builder.errors);
                return (file, errors);
            }
            Err(mistake) => mistake,
        };
        if !draft.caused(mistake.offset) {
            errors.push(*mistake.diagnostic);
        }
        if mistake.fatal || errors.len() == MOST_ERRORS || !draft.erase_around(mistake.offset) {
            break;
        }
    }
    (ast::File::default(), errors)
}

/// Parses something like `TMaze(length = 9)`.
pub(crate) fn parse_reference(source: &Arc<Source>) -> Checked<ast::Reference> {
    let mut root = parse(Rule::lone_reference, source, source.text()).map_err(|mistake| *mistake.diagnostic)?;
    let mut builder = Builder::default();
    let reference = builder.reference(root.any());
    if builder.errors.is_empty() { Ok(reference) } else { Err(builder.errors) }
}

/// Parses something like `length = 9`.
pub(crate) fn parse_assignment(source: &Arc<Source>) -> Checked<ast::Constant> {
    let root = parse(Rule::lone_assignment, source, source.text()).map_err(|mistake| *mistake.diagnostic)?;
    let mut builder = Builder::default();
    let constant = builder.constant(root);
    if builder.errors.is_empty() { Ok(constant) } else { Err(builder.errors) }
}

/// `text` is the source's own, perhaps with some lines erased.
fn parse<'a>(rule: Rule, source: &'a Arc<Source>, text: &'a str) -> Result<Cursor<'a>, mistake::Mistake> {
    brackets::check(source, text)?;
    match Grammar::parse(rule, text) {
        Ok(mut pairs) => Ok(Cursor::new(pairs.next().expect("a successful parse has a root"), source)),
        Err(error) => Err(mistake::explain(&error, source, text)),
    }
}
