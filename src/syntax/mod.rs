//! Text to a syntax tree with spans.

pub(crate) mod ast;
mod brackets;
mod cursor;
mod experiment;
mod expression;
mod extent;
mod item;
pub(crate) mod keywords;
mod mistake;
pub(crate) mod pomdp;
mod recovery;
mod salvage;
mod statement;
mod text;

use std::sync::Arc;

use pest::Parser;

use crate::diagnostic::{Checked, Diagnostic, Source};
pub(crate) use brackets::{code_characters, comments};
use cursor::Cursor;
pub(crate) use extent::count_tokens;
use item::Builder;
pub(crate) use salvage::salvage;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/task.pest"]
struct Grammar;

/// A node of the grammar's own tree, which keeps every token.
pub(crate) type Tree<'a> = pest::iterators::Pair<'a, Rule>;

/// How deep brackets, branches and chains of operators may go.
const DEEPEST_NESTING: usize = 500;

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

pub(crate) fn is_word_character(character: char) -> bool {
    character == '_' || pest::unicode::XID_CONTINUE(character)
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
