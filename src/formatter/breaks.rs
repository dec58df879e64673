//! Chooses where lines break.
//!
//! Every break that is added stands where an author's would be kept, so formatting twice changes nothing.

use std::{cmp::Reverse, ops::Range};

use textwrap::core::display_width;

use super::WIDTH;
use super::document::{BreakKind, Document, Token};
use crate::syntax::Rule;

pub(super) fn choose(document: &mut Document<'_>) {
    for group in 0..document.groups.len() {
        if std::mem::take(&mut document.groups[group].expanded) {
            document.expand(group);
        }
    }
    for position in 0..document.tokens.len() {
        document.keep_written_break(position);
    }
    // Expanding brackets may push lines that were already measured further right.
    while document.wrap_long_lines() {}
}

/// Whether the statement that starts here needs a `;` before it, since line breaks are plain white space.
fn would_run_on(tokens: &[Token<'_>], start: usize) -> bool {
    ["and", "or", "in", "div", "when", "pays"].contains(&tokens[start].text)
        || matches!(&tokens[..start], [.., drop, part] if drop.rule == Rule::kw_drop && ["sensor", "action"].contains(&part.text))
}

impl Document<'_> {
    fn keep_written_break(&mut self, position: usize) {
        let token = &self.tokens[position];
        let kind = token.gap.group.map(|group| self.groups[group].kind);
        // A break just after a word such as `and` moves to before it.
        let leads = kind
            .is_some_and(|kind| (BreakKind::Clause..=BreakKind::Product).contains(&kind) && kind != BreakKind::Binders);
        let moves_here = leads && {
            let next = &self.tokens[position + 1];
            next.trivia.line_break && !next.trivia.has_comment()
        };
        if token.trivia.has_comment() || kind.is_some() && token.trivia.line_break || moves_here {
            self.break_at(position);
        }
        let token = &self.tokens[position];
        if let Some(within) = token.gap.within.filter(|_| token.text.contains('\n')) {
            let around = &self.groups[within];
            self.expand(around.block.filter(|_| around.kind != BreakKind::Block).unwrap_or(within));
        }
    }

    /// Brackets with a break directly inside them are expanded.
    fn break_at(&mut self, position: usize) {
        let gap = &mut self.tokens[position].gap;
        gap.broken = true;
        if let Some(within) = gap.within {
            self.expand(within);
        }
    }

    /// Puts what is in brackets on lines of its own, and likewise for the blocks around them.
    fn expand(&mut self, group: usize) {
        let mut next = Some(group);
        while let Some(group) = next.map(|group| &mut self.groups[group]).filter(|group| !group.expanded) {
            group.expanded = true;
            for &position in &group.gaps {
                self.tokens[position].gap.broken = true;
                if group.kind == BreakKind::Block && position > 0 && !would_run_on(&self.tokens, position) {
                    self.tokens[position - 1].separator = "";
                }
            }
            if let Some(last) = group.last_item {
                self.tokens[last].separator = ",";
            }
            next = group.block;
        }
    }

    /// Indents every line as well. Returns whether it added a break.
    fn wrap_long_lines(&mut self) -> bool {
        let (mut start, mut wrapped) = (0, false);
        while start < self.tokens.len() {
            let line = start..self.line_end(start);
            let indentation = self.indentation_at(start);
            self.tokens[line.clone()].iter_mut().for_each(|token| token.indentation = indentation);
            match self.best_group(&line) {
                Some(group) => {
                    self.wrap(&line, group);
                    wrapped = true;
                }
                None => start = line.end,
            }
        }
        wrapped
    }

    /// Where to break a line, if it is too long: the outermost place, then the best kind, then the widest construct.
    fn best_group(&self, line: &Range<usize>) -> Option<usize> {
        let ends: Vec<usize> = self.columns(line.clone(), self.tokens[line.start].indentation).collect();
        let longest = *ends.iter().max().filter(|&&longest| longest > WIDTH)?;
        let candidates = (line.start + 1..line.end).zip(ends).filter_map(|(position, column)| {
            let gap = &self.tokens[position].gap;
            let group = &self.groups[gap.group?];
            let depth = gap.depth - usize::from(gap.group == gap.within && gap.depth > 0);
            // Where one operand is too long by itself, it is better expanded than set apart.
            let rest_overflows = group.gaps.len() == 1 && self.indentation_at(position) + longest - column > WIDTH;
            let is_useless = (BreakKind::Comparison..=BreakKind::Product).contains(&group.kind)
                && (column > WIDTH || rest_overflows);
            let extent = group.gaps[group.gaps.len() - 1] - group.gaps[0];
            Some(((is_useless, depth, group.kind, Reverse(extent)), gap.group?))
        });
        candidates.min().map(|(_, group)| group)
    }

    fn wrap(&mut self, line: &Range<usize>, group: usize) {
        let all = &self.groups[group].gaps;
        let gaps =
            all[all.partition_point(|&gap| gap <= line.start)..all.partition_point(|&gap| gap < line.end)].to_vec();
        if !matches!(
            self.groups[group].kind,
            BreakKind::Items | BreakKind::Binders | BreakKind::Sum | BreakKind::Product
        ) {
            return gaps.into_iter().for_each(|position| self.break_at(position));
        }
        // Each line takes as many as fit.
        let (mut start, mut indentation) = (line.start, self.tokens[line.start].indentation);
        for (&position, &next) in gaps.iter().zip(gaps[1..].iter().chain([&line.end])) {
            if self.columns(start..next, indentation).any(|column| column > WIDTH) {
                self.break_at(position);
                (start, indentation) = (position, self.indentation_at(position));
            }
        }
    }

    /// The column at which each token ends, if all stand on one line. Text of several lines counts for its last.
    pub fn columns(&self, tokens: Range<usize>, indentation: usize) -> impl Iterator<Item = usize> {
        self.tokens[tokens].iter().enumerate().scan(indentation, |column, (count, token)| {
            *column = match token.text.rsplit_once('\n') {
                Some((_, last_line)) => display_width(last_line),
                None => *column + usize::from(count > 0 && !token.gap.tight) + display_width(token.text),
            } + token.separator.len();
            Some(*column)
        })
    }
}
