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
pub(crate) use brackets::comments;
use cursor::Cursor;
pub(crate) use extent::count_tokens;
use item::Builder;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/task.pest"]
struct Grammar;

/// A node of the grammar's own tree, which keeps every token.
pub(crate) type Tree<'a> = pest::iterators::Pair<'a, Rule>;

/// How deep brackets, branches and chains of operators may go.
const DEEPEST_NESTING: usize = 500;

/// A file with more syntax errors than this is probably not a `.task` file.
const MOST_ERRORS: usize = 20;

/// Parses as much of a file as can be, leaving out the lines that have syntax errors.
pub(crate) fn parse_file(source: &Arc<Source>) -> (ast::File, Vec<Diagnostic>) {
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

/// The tree of a file that has no syntax error.
pub(crate) fn parse_tree(source: &Arc<Source>) -> Checked<Tree<'_>> {
    let root = parse(Rule::file, source, source.text()).map_err(|_| parse_file(source).1)?;
    let mut builder = Builder::default();
    builder.file(root.clone());
    if builder.errors.is_empty() { Ok(root.into_pair()) } else { Err(builder.errors) }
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
    extent::check_chains(source, text)?;
    match Grammar::parse(rule, text) {
        Ok(mut pairs) => Ok(Cursor::new(pairs.next().expect("a successful parse has a root"), source)),
        Err(error) => Err(mistake::explain(&error, source, text)),
    }
}
