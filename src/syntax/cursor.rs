//! Reads the children of one node of pest's parse tree, in order.

use std::sync::Arc;

use pest::iterators::{Pair, Pairs};

use super::{Rule, ast::Name, composed};
use crate::diagnostic::{Source, Span};

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pair: Pair<'a, Rule>,
    children: Pairs<'a, Rule>,
    source: &'a Arc<Source>,
}

impl<'a> Cursor<'a> {
    pub fn new(pair: Pair<'a, Rule>, source: &'a Arc<Source>) -> Self {
        Self { children: pair.clone().into_inner(), pair, source }
    }

    pub fn into_pair(self) -> Pair<'a, Rule> {
        self.pair
    }

    pub fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    pub fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    /// Ends at the last token: pest's own span takes in the white space before an absent option.
    pub fn span(&self) -> Span {
        let mut last = self.pair.clone();
        while let Some(child) = last.clone().into_inner().next_back() {
            last = child;
        }
        self.source.span(self.pair.as_span().start()..last.as_span().end())
    }

    pub fn as_name(&self) -> Name {
        Name { text: composed(self.text()), span: self.span() }
    }

    /// The next child, which the grammar guarantees.
    pub fn any(&mut self) -> Self {
        self.next().expect("the grammar requires another child")
    }

    /// Skips to the next child of this kind, which the grammar guarantees.
    pub fn child(&mut self, rule: Rule) -> Self {
        self.find(|child| child.rule() == rule).expect("the grammar requires this child")
    }

    /// Skips to the next child of this kind if there is one, and otherwise stays put.
    pub fn optional(&mut self, rule: Rule) -> Option<Self> {
        self.children.clone().any(|child| child.as_rule() == rule).then(|| self.child(rule))
    }

    /// Every remaining child of this kind. The cursor stays put.
    pub fn every(&self, rule: Rule) -> impl Iterator<Item = Self> + use<'a> {
        let source = self.source;
        self.children.clone().filter(move |child| child.as_rule() == rule).map(|child| Self::new(child, source))
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.every(rule).next().is_some()
    }

    pub fn name(&mut self) -> Name {
        self.child(Rule::name).as_name()
    }

    pub fn names(&self, rule: Rule) -> Vec<Name> {
        self.every(rule).map(|name| name.as_name()).collect()
    }
}

impl Iterator for Cursor<'_> {
    type Item = Self;

    fn next(&mut self) -> Option<Self> {
        self.children.next().map(|child| Self::new(child, self.source))
    }
}
