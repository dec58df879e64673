//! XML, with the places that messages point to.

use std::sync::Arc;

use roxmltree::{Document, Node};

use super::history::split;
use crate::diagnostic::{Diagnostic, Source, Span};

/// The parser goes one call deeper for each element that is open.
const DEEPEST: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    node: Node<'a, 'a>,
    source: &'a Arc<Source>,
}

/// A document type is refused, so no entity can expand.
pub(super) fn parse<'a>(source: &'a Arc<Source>, code: &'static str) -> Result<Document<'a>, Diagnostic> {
    let text = source.text();
    let error = |cause: &str, offset: usize| {
        let offset = text.floor_char_boundary(offset);
        let span = source.span(offset..text.ceil_char_boundary(offset + 1));
        Diagnostic::error(code, format!("cannot read {}: {cause}", source.name())).at(&span)
    };
    if let Some(offset) = too_deep(text) {
        return Err(error(&format!("its elements go more than {DEEPEST} deep"), offset));
    }
    Document::parse(text).map_err(|cause| match cause {
        roxmltree::Error::DtdDetected => {
            error("a document type, and so any entity of its own, is not allowed", text.find("<!DOCTYPE").unwrap_or(0))
        }
        roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
            error("it ends before its elements are closed", text.trim_end().len().saturating_sub(1))
        }
        _ => {
            let line: usize = text.split_inclusive('\n').take(cause.pos().row as usize - 1).map(str::len).sum();
            let column = text[line..].char_indices().nth(cause.pos().col as usize - 1).map_or(0, |(offset, _)| offset);
            error(&format!("it is not well-formed XML ({cause})"), line + column)
        }
    })
}

fn too_deep(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let offsets = text.match_indices(['<', '>']).map(|(offset, _)| offset);
    offsets.into_iter().find(|&offset| {
        match (text[..offset].ends_with('/'), &text.as_bytes()[offset..]) {
            (true, [b'>', ..]) | (_, [b'<', b'/', ..]) => depth = depth.saturating_sub(1),
            (_, [b'>', ..] | [b'<', b'!' | b'?', ..]) => {}
            _ => depth += 1,
        }
        depth > DEEPEST
    })
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>, source: &'a Arc<Source>) -> Self {
        Self { node: document.root_element(), source }
    }

    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// Of its name.
    pub fn span(self) -> Span {
        let start = self.node.range().start + 1;
        let length = self.source.text()[start..].find(|next: char| next.is_whitespace() || "/>".contains(next));
        self.source.span(start..start + length.unwrap_or(0))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn every(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).map(str::trim)
    }

    pub fn attribute_span(self, name: &str) -> Option<Span> {
        self.node.attribute_node(name).map(|attribute| self.source.span(attribute.range_value()))
    }

    /// Those of its text, with references replaced and comments left out.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        self.node.children().filter(Node::is_text).filter_map(|node| node.text()).flat_map(str::split_whitespace)
    }

    /// Where one of its words is written, or else its name.
    pub fn place_of(self, word: &str) -> Span {
        let texts = self.node.children().filter(Node::is_text).map(|node| self.source.span(node.range()));
        let mut words = texts.flat_map(|text| split(&text, char::is_whitespace));
        words.find(|written| written.text() == word).unwrap_or_else(|| self.span())
    }
}
