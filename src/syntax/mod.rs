//! Text to a syntax tree with spans.
//!
//! `brackets` and `limits` look the text over, the grammar parses it, and `builder` turns pest's tree into the `ast`.
//! After an error, `explain` words it and `recovery` tries again without its line.

pub(crate) mod ast;
mod brackets;
mod builder;
mod cursor;
mod error;
mod experiment;
mod explain;
mod expression;
mod item;
pub(crate) mod keywords;
mod limits;
mod partial;
mod pasted;
pub(crate) mod pomdp;
mod recovery;
mod scan;
mod statement;
mod text;
mod word;

use std::sync::Arc;

use pest::Parser;

use crate::diagnostic::{Checked, Diagnostic, Source};
use builder::Builder;
use cursor::Cursor;
pub(crate) use limits::count_tokens;
pub(crate) use partial::parse_partially;
pub(crate) use scan::{code_characters, comments, is_word_character, tokens};
pub(crate) use word::{composed, words_in};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/task.pest"]
struct Grammar;

/// A node of the grammar's own tree, which keeps every token.
pub(crate) type Tree<'a> = pest::iterators::Pair<'a, Rule>;

/// Parses as much of a file as can be, leaving out the lines that have syntax errors.
pub(crate) fn parse_file(source: &Arc<Source>) -> (ast::File, Vec<Diagnostic>) {
    let mut builder = Builder::default();
    let (file, mut errors) =
        recovery::recover(source, |root, lost_words| ast::File { lost_words, ..builder.file(root) });
    errors.append(&mut builder.errors);
    (file.unwrap_or_default(), errors)
}

/// The tree of a file that has no syntax error.
pub(crate) fn parse_tree(source: &Arc<Source>) -> Checked<Tree<'_>> {
    let root = parse(Rule::file, source, source.text());
    let root = root.map_err(|error| if error.fatal { vec![*error.diagnostic] } else { parse_file(source).1 })?;
    Builder::build(|builder| builder.file(root.clone())).map(|_| root.into_pair())
}

/// Parses something like `TMaze(length = 9)`.
pub(crate) fn parse_reference(source: &Arc<Source>) -> Checked<ast::Reference> {
    let mut root = parse(Rule::lone_reference, source, source.text()).map_err(|error| *error.diagnostic)?;
    Builder::build(|builder| builder.reference(root.any()))
}

/// Parses something like `length = 9`.
pub(crate) fn parse_assignment(source: &Arc<Source>) -> Checked<ast::Constant> {
    let root = parse(Rule::lone_assignment, source, source.text()).map_err(|error| *error.diagnostic)?;
    Builder::build(|builder| builder.constant(root))
}

/// Parses something like `length in [3, 9]`.
pub(crate) fn parse_sweep(source: &Arc<Source>) -> Checked<(ast::Name, ast::Expr)> {
    let root = parse(Rule::lone_sweep, source, source.text()).map_err(|error| *error.diagnostic)?;
    Builder::build(|builder| builder.constant(root)).map(|swept| (swept.name, swept.value))
}

/// `text` is the source's own, perhaps with some lines erased.
fn parse<'a>(rule: Rule, source: &'a Arc<Source>, text: &'a str) -> Result<Cursor<'a>, error::SyntaxError> {
    error::check_format(source, text)?;
    brackets::check(source, text)?;
    limits::check_chains(source, text)?;
    match Grammar::parse(rule, text) {
        Ok(mut pairs) => Ok(Cursor::new(pairs.next().expect("a successful parse has a root"), source)),
        Err(error) => Err(explain::explain(&error, source, text)),
    }
}
