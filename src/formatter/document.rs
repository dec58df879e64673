//! A file as a row of tokens, each with the gap before it.

use super::INDENT;
use crate::syntax::{Rule, Tree};

pub(super) struct Document<'a> {
    /// The last is the end of the file.
    pub tokens: Vec<Token<'a>>,
    pub groups: Vec<Group>,
}

pub(super) struct Token<'a> {
    pub rule: Rule,
    pub text: &'a str,
    /// The `,` or `;` after it, which no comment or break may come before.
    pub separator: &'static str,
    pub offset: usize,
    pub trivia: Trivia<'a>,
    pub gap: Gap,
    /// The group that this bracket begins.
    pub opens: Option<usize>,
    /// Of the line that the token is on.
    pub indentation: usize,
}

/// What the author put before a token.
#[derive(Default)]
pub(super) struct Trivia<'a> {
    /// The comment that ends the line of the token before.
    pub trailing_comment: Option<&'a str>,
    /// Whole lines of comment, with an empty one for each run of blank lines.
    pub lines: Vec<&'a str>,
    pub line_break: bool,
}

/// What the formatter puts before a token.
#[derive(Default)]
pub(super) struct Gap {
    pub tight: bool,
    pub broken: bool,
    /// Without a group, only a comment breaks the line here.
    pub group: Option<usize>,
    /// The group of the nearest brackets around it.
    pub within: Option<usize>,
    /// How many brackets lie around it.
    pub depth: usize,
    /// A line that starts here is indented from the line of this token.
    pub anchor: usize,
    pub indent: Indent,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Indent {
    Level,
    #[default]
    Deeper,
    /// Level if the anchor starts its line, and otherwise deeper.
    Under,
}

/// Gaps that do one job in one construct, such as those before the `or`s of a condition.
pub(super) struct Group {
    pub kind: BreakKind,
    /// By the token that follows each.
    pub gaps: Vec<usize>,
    pub expanded: bool,
    /// The token that takes a trailing comma when the brackets are expanded.
    pub last_item: Option<usize>,
    /// The nearest block around it.
    pub block: Option<usize>,
}

/// The kinds of place where a line may break, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BreakKind {
    Block,
    /// After the commas between arguments, arms or columns.
    Entries,
    /// After the commas of a list, or before arrows.
    Items,
    /// After an `=` or a `:`.
    Value,
    /// Before a word such as `for` or `when`.
    Clause,
    Filter,
    Binders,
    Else,
    Then,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    /// Just inside a pair of brackets.
    Brackets,
    /// Before a value that has brackets of its own to expand.
    BracketedValue,
}

impl<'a> Document<'a> {
    pub fn read(tree: &Tree<'a>) -> Self {
        let mut tokens: Vec<Token<'a>> = Vec::new();
        let mut end = 0;
        for leaf in tree.clone().into_inner().flatten().filter(|node| node.clone().into_inner().peek().is_none()) {
            let (rule, span) = (leaf.as_rule(), leaf.as_span());
            match (rule, tokens.last_mut()) {
                (Rule::comma, Some(last)) => last.separator = ",",
                (Rule::semicolon, _) => {}
                _ => {
                    tokens.push(Token {
                        rule,
                        text: if rule == Rule::not_in { "not in" } else { leaf.as_str() },
                        separator: "",
                        offset: span.start(),
                        trivia: Trivia::read(&tree.get_input()[end..span.start()], !tokens.is_empty()),
                        gap: Gap::default(),
                        opens: None,
                        indentation: 0,
                    });
                    end = span.end();
                }
            }
        }
        Self { tokens, groups: Vec::new() }
    }

    /// The position of a node's first token.
    pub fn first(&self, node: &Tree<'_>) -> usize {
        self.tokens.partition_point(|token| token.offset < node.as_span().start())
    }

    /// The token that starts the line after that of `start`.
    pub fn line_end(&self, start: usize) -> usize {
        (start + 1..self.tokens.len()).find(|&next| self.tokens[next].gap.broken).unwrap_or(self.tokens.len())
    }

    /// Of a line that starts with this token, given that of the lines above.
    pub fn indentation_at(&self, position: usize) -> usize {
        let gap = &self.tokens[position].gap;
        let anchor = &self.tokens[gap.anchor];
        match gap.indent {
            Indent::Level => anchor.indentation,
            Indent::Under if anchor.gap.broken => anchor.indentation,
            Indent::Under | Indent::Deeper => anchor.indentation + INDENT,
        }
    }
}

impl Token<'_> {
    pub fn is_opener(&self) -> bool {
        matches!(self.rule, Rule::open_paren | Rule::open_bracket | Rule::open_brace)
    }

    pub fn is_closer(&self) -> bool {
        matches!(self.rule, Rule::close_paren | Rule::close_bracket | Rule::close_brace)
    }
}

impl<'a> Trivia<'a> {
    fn read(between: &'a str, follows_token: bool) -> Self {
        let comment = |line: &'a str| line.find('#').map(|start| line[start..].trim_end());
        let mut lines = between.split('\n').peekable();
        let trailing_comment = lines.next_if(|_| follows_token).and_then(comment);
        let mut trivia = Self { trailing_comment, lines: Vec::new(), line_break: between.contains('\n') };
        while let Some(line) = lines.next() {
            let is_blank = line.trim().is_empty() && lines.peek().is_some() && trivia.lines.last() != Some(&"");
            trivia.lines.extend(comment(line).or(is_blank.then_some("")));
        }
        trivia
    }

    pub fn has_comment(&self) -> bool {
        self.trailing_comment.is_some() || self.lines.iter().any(|line| !line.is_empty())
    }
}
