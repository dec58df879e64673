//! XML, with the places that messages point to.

use std::sync::Arc;

use roxmltree::{Document, Node};

use super::words::part;
use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source, Span};

const DEEPEST: usize = 200;
/// The parser copies those in scope for each element that declares another.
const MOST_NAMESPACES: usize = 1000;
/// Of tags, attributes and runs of text, each of which takes about 70 bytes. It grows with the limit on a file's size.
const MOST_PIECES: u64 = 32_000_000;

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    node: Node<'a, 'a>,
    source: &'a Arc<Source>,
}

/// A document type is refused, so no entity can expand.
pub(super) fn parse<'a>(
    source: &'a Arc<Source>,
    code: &'static str,
    capacity: Capacity,
) -> Result<Document<'a>, Diagnostic> {
    let text = source.text();
    let error = |cause: &str, offset: usize| {
        let offset = text.floor_char_boundary(offset);
        let span = source.span(offset..text.ceil_char_boundary(offset + 1));
        Diagnostic::error(code, format!("cannot read {}: {cause}", source.name())).at(&span)
    };
    let most_pieces = capacity.scaled(Quota::FileSize, MOST_PIECES);
    if let Some(offset) = pieces(text).nth(most_pieces as usize) {
        let cause = format!("it has more than {most_pieces} tags, attributes and runs of text");
        return Err(error(&cause, offset).help(Quota::FileSize.remedy()));
    }
    check_tags(text).map_err(|(cause, offset)| error(&cause, offset))?;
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

/// Where each may begin. The parser sets memory aside for these marks, even inside a comment.
fn pieces(text: &str) -> impl Iterator<Item = usize> {
    let pairs = text.as_bytes().windows(2).enumerate();
    pairs.filter(|(_, pair)| matches!(pair[0], b'<' | b'=') || pair[0] == b'>' && pair[1] != b'<').map(|(at, _)| at)
}

/// An error has its cause and its offset. What is not well-formed is left to the parser.
fn check_tags(text: &str) -> Result<(), (String, usize)> {
    let (mut depth, mut namespaces, mut next) = (0_usize, 0, 0);
    while let Some(start) = text[next..].find('<').map(|skipped| next + skipped) {
        let rest = &text[start..];
        let asides = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((opening, closing)) = asides.into_iter().find(|(opening, _)| rest.starts_with(opening)) {
            next = rest[opening.len()..].find(closing).map_or(text.len(), |length| start + opening.len() + length);
            continue;
        }
        let mut quote = None;
        let length = rest.bytes().position(|byte| {
            match quote {
                None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
                Some(opening) if byte == opening => quote = None,
                _ => {}
            }
            quote.is_none() && byte == b'>'
        });
        let tag = &rest[..length.unwrap_or(rest.len())];
        depth = if tag.starts_with("</") { depth.saturating_sub(1) } else { depth + usize::from(!tag.ends_with('/')) };
        (namespaces, next) = (namespaces + tag.matches("xmlns:").count(), start + tag.len());
        if depth > DEEPEST {
            return Err((format!("its elements go more than {DEEPEST} deep"), start));
        } else if namespaces > MOST_NAMESPACES {
            return Err((format!("it declares more than {MOST_NAMESPACES} namespaces"), start));
        }
    }
    Ok(())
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
        let place = |text: Span| Some(part(&text, text.text().split_whitespace().find(|written| *written == word)?));
        texts.filter_map(place).next().unwrap_or_else(|| self.span())
    }
}
