//! Marks each gap from the syntax around it: whether it holds a space, and whether a line may break there.

use super::document::{BreakKind, Document, Group, Indent};
use crate::syntax::{Rule, Tree};

pub(super) fn mark(document: &mut Document<'_>, file: &Tree<'_>) {
    let items: Vec<usize> = children(file).iter().map(|item| document.first(item)).collect();
    let top = document.join(BreakKind::Block, items, 0, Indent::Level);
    document.groups[top].expanded = true;
    for node in file.clone().into_inner().flatten() {
        document.mark_node(&node);
    }
    document.mark_spaces();
    document.mark_surroundings(top);
}

/// Without the separators, which belong to the tokens before them.
fn children<'a>(node: &Tree<'a>) -> Vec<Tree<'a>> {
    node.clone().into_inner().filter(|child| !matches!(child.as_rule(), Rule::comma | Rule::semicolon)).collect()
}

fn last_child<'a>(node: &Tree<'a>) -> Option<Tree<'a>> {
    node.clone().into_inner().next_back()
}

/// What an expression consists of, if it has no operator.
fn lone_operand<'a>(expression: &Tree<'a>) -> Option<Tree<'a>> {
    let operand = last_child(expression).filter(|_| expression.clone().into_inner().len() == 1)?;
    last_child(&operand)
}

fn break_kind_before(operator: &Tree<'_>) -> Option<BreakKind> {
    Some(match last_child(operator).filter(|_| operator.as_rule() == Rule::operator)?.as_rule() {
        Rule::kw_or => BreakKind::Or,
        Rule::kw_and => BreakKind::And,
        Rule::plus | Rule::minus => BreakKind::Sum,
        Rule::times | Rule::divide | Rule::kw_div | Rule::remainder => BreakKind::Product,
        Rule::range | Rule::power => return None,
        _ => BreakKind::Comparison,
    })
}

impl Document<'_> {
    fn mark_node(&mut self, node: &Tree<'_>) {
        let parts = children(node);
        let Some(last) = parts.last() else { return };
        let (rule, start) = (node.as_rule(), self.first(node));
        self.mark_brackets(rule, start, &parts);
        let marks_value = |part: &Tree<'_>| {
            matches!(part.as_rule(), Rule::equals | Rule::add_equals | Rule::subtract_equals | Rule::colon)
        };
        if rule == Rule::function && parts.iter().any(|part| part.as_rule() == Rule::local) {
            let lines = parts.iter().filter(|part| matches!(part.as_rule(), Rule::local | Rule::expression));
            self.join_before(BreakKind::Entries, lines, start, Indent::Deeper);
        } else if parts.iter().any(marks_value) && !matches!(rule, Rule::argument | Rule::parameter | Rule::annotation)
        {
            self.mark_value(start, last);
        }
        match rule {
            Rule::expression => {
                for kind in [BreakKind::Or, BreakKind::And, BreakKind::Comparison, BreakKind::Sum, BreakKind::Product] {
                    let operators = parts.iter().filter(|part| break_kind_before(part) == Some(kind));
                    self.join_before(kind, operators, start, Indent::Under);
                }
            }
            Rule::conditional => self.mark_conditional(node),
            Rule::branch => self.mark_branch(node),
            Rule::procedure | Rule::init | Rule::action | Rule::step | Rule::observe | Rule::repeat => {
                self.mark_blocks(start, &[children(last)]);
            }
            Rule::task | Rule::policy | Rule::experiment => {
                let body = parts.iter().skip_while(|part| part.as_rule() != Rule::open_brace);
                self.mark_blocks(start, &[body.cloned().collect()]);
            }
            Rule::names | Rule::allow | Rule::tasks | Rule::agents | Rule::evaluate_at | Rule::evaluate_on => {
                self.join_commas(BreakKind::Items, &parts, start);
            }
            Rule::arm => self.join_commas(BreakKind::Binders, &parts, start),
            Rule::generator => {
                self.join_commas(BreakKind::Binders, &parts, start);
                let filters = parts[1..].iter().filter(|part| matches!(part.as_rule(), Rule::filter | Rule::kw_for));
                self.join_before(BreakKind::Filter, filters, start, Indent::Under);
            }
            Rule::arrows => {
                let arrows = parts.iter().filter(|part| part.as_rule() == Rule::arrow);
                self.join_before(BreakKind::Items, arrows.skip(1), start, Indent::Deeper);
            }
            _ => {}
        }
        let (anchor, indent, clauses): (_, _, &[Rule]) = match rule {
            Rule::argument => (start, Indent::Under, &[Rule::generator]),
            Rule::list | Rule::set => (start + 1, Indent::Under, &[Rule::generator]),
            Rule::require | Rule::exhibit => (start, Indent::Deeper, &[Rule::generator, Rule::kw_else]),
            Rule::show => (start, Indent::Deeper, &[Rule::colour, Rule::kw_when, Rule::generator]),
            Rule::action | Rule::reward | Rule::task => (start, Indent::Deeper, &[Rule::kw_when, Rule::kw_extends]),
            _ => return,
        };
        self.join_before(
            BreakKind::Clause,
            parts.iter().filter(|part| clauses.contains(&part.as_rule())),
            anchor,
            indent,
        );
    }

    /// Any brackets among a node's parts, unless they hold statements.
    fn mark_brackets(&mut self, rule: Rule, start: usize, parts: &[Tree<'_>]) {
        let bracket = |rules: [Rule; 3]| parts.iter().position(|part| rules.contains(&part.as_rule()));
        let opener = bracket([Rule::open_paren, Rule::open_bracket, Rule::open_brace]);
        let closer = bracket([Rule::close_paren, Rule::close_bracket, Rule::close_brace]);
        let (Some(opener), Some(closer)) = (opener, closer) else { return };
        if matches!(rule, Rule::block | Rule::task | Rule::policy | Rule::experiment) {
            return;
        }
        let (open, close, items) = (self.first(&parts[opener]), self.first(&parts[closer]), &parts[opener + 1..closer]);
        let anchor = if rule == Rule::exhibit { start } else { open };
        let gaps = if items.is_empty() { Vec::new() } else { vec![open + 1, close] };
        let group = self.join(BreakKind::Brackets, gaps, anchor, Indent::Deeper);
        self.enclose(group, open, close, anchor);

        let is_collection = matches!(rule, Rule::list | Rule::set);
        self.join_commas(if is_collection { BreakKind::Items } else { BreakKind::Entries }, items, anchor);
        // The comma of `(a,)` makes it a tuple.
        if let Some(item) = items.last().filter(|_| rule != Rule::parenthesised || items.len() > 1) {
            let is_loop = |node: &Tree<'_>| node.as_rule() == Rule::generator;
            let ends_in_loop = is_loop(item) || last_child(item).is_some_and(|part| is_loop(&part));
            self.tokens[close - 1].separator = "";
            self.groups[group].last_item = (!ends_in_loop).then_some(close - 1);
        }
        match rule {
            Rule::set => [open + 1, close].into_iter().for_each(|inside| self.tokens[inside].gap.tight = true),
            Rule::arguments | Rule::inputs | Rule::parameters | Rule::action | Rule::indices | Rule::index => {
                self.tokens[open].gap.tight = true;
            }
            _ => {}
        }
    }

    fn mark_value(&mut self, start: usize, value: &Tree<'_>) {
        let has_brackets = match value.as_rule() {
            Rule::expression => lone_operand(value)
                .is_some_and(|operand| !matches!(operand.as_rule(), Rule::conditional | Rule::text | Rule::name)),
            _ => true,
        };
        let kind = if has_brackets { BreakKind::BracketedValue } else { BreakKind::Value };
        self.join(kind, vec![self.first(value)], start, Indent::Deeper);
    }

    /// A whole chain of `else if` breaks as one.
    fn mark_conditional(&mut self, node: &Tree<'_>) {
        let start = self.first(node);
        let mut elses = Vec::new();
        let mut link = Some(node.clone());
        while let Some(parts) = link.filter(|link| link.as_rule() == Rule::conditional).map(|link| children(&link)) {
            if self.tokens[self.first(&parts[4])].gap.group.is_some() {
                return;
            }
            self.join(BreakKind::Then, vec![self.first(&parts[2])], start, Indent::Under);
            elses.push(self.first(&parts[4]));
            link = lone_operand(&parts[5]);
        }
        self.join(BreakKind::Else, elses, start, Indent::Under);
    }

    /// So do the blocks of an `if` statement.
    fn mark_branch(&mut self, node: &Tree<'_>) {
        let mut blocks = Vec::new();
        let mut link = Some(node.clone());
        while let Some(branch) = link.filter(|link| link.as_rule() == Rule::branch) {
            let parts = branch.clone().into_inner();
            blocks.extend(parts.filter(|part| part.as_rule() == Rule::block).map(|block| children(&block)));
            if self.tokens[self.first(&blocks[0][0])].opens.is_some() {
                return;
            }
            link = last_child(&branch);
        }
        self.mark_blocks(self.first(node), &blocks);
    }

    /// Each block is given as its braces with what is between them. Only statements may share a line.
    fn mark_blocks(&mut self, start: usize, blocks: &[Vec<Tree<'_>>]) {
        let filled = blocks.iter().filter(|block| block.len() > 2);
        let gaps = filled.flat_map(|block| &block[1..]).map(|part| self.first(part)).collect();
        let group = self.join(BreakKind::Block, gaps, start, Indent::Deeper);
        for block in blocks {
            if let [open, statements @ .., close] = &block[..] {
                let (open, close) = (self.first(open), self.first(close));
                self.enclose(group, open, close, start);
                // Only a comment breaks the line before these, and they are no part of what the braces hold.
                let otherwise = Some(close + 1).filter(|next| self.tokens[*next].rule == Rule::kw_else);
                otherwise
                    .into_iter()
                    .chain([open])
                    .for_each(|position| self.tokens[position].gap.indent = Indent::Level);
                for statement in statements.iter().skip(1) {
                    let first = self.first(statement);
                    self.tokens[first - 1].separator = ";";
                    self.groups[group].expanded |= statement.as_rule() != Rule::statement;
                }
            }
        }
    }

    fn enclose(&mut self, group: usize, open: usize, close: usize, anchor: usize) {
        self.tokens[open].opens = Some(group);
        let gap = &mut self.tokens[close].gap;
        (gap.anchor, gap.indent) = (anchor, Indent::Level);
    }

    fn join_commas(&mut self, kind: BreakKind, parts: &[Tree<'_>], anchor: usize) {
        let starts = parts.iter().skip(1).map(|part| self.first(part));
        let gaps: Vec<usize> = starts.filter(|start| self.tokens[start - 1].separator == ",").collect();
        if !gaps.is_empty() {
            self.join(kind, gaps, anchor, Indent::Deeper);
        }
    }

    fn join_before<'t>(
        &mut self,
        kind: BreakKind,
        parts: impl Iterator<Item = &'t Tree<'t>>,
        anchor: usize,
        indent: Indent,
    ) {
        let gaps: Vec<usize> = parts.map(|part| self.first(part)).collect();
        if !gaps.is_empty() {
            self.join(kind, gaps, anchor, indent);
        }
    }

    fn join(&mut self, kind: BreakKind, gaps: Vec<usize>, anchor: usize, indent: Indent) -> usize {
        let group = self.groups.len();
        for &position in &gaps {
            let gap = &mut self.tokens[position].gap;
            (gap.group, gap.anchor, gap.indent) = (Some(group), anchor, indent);
        }
        self.groups.push(Group { kind, gaps, expanded: false, last_item: None, block: None });
        group
    }

    fn mark_spaces(&mut self) {
        for position in 1..self.tokens.len() {
            let (before, token) = (&self.tokens[position - 1], &self.tokens[position]);
            // `1. ..2` would read as `1.. .2`.
            let tight =
                matches!(before.rule, Rule::open_paren | Rule::open_bracket | Rule::sign | Rule::dot | Rule::range)
                    || matches!(
                        token.rule,
                        Rule::close_paren | Rule::close_bracket | Rule::colon | Rule::dot | Rule::end_of_let
                    )
                    || token.rule == Rule::range && !before.text.ends_with('.');
            self.tokens[position].gap.tight |= tight;
        }
    }

    /// Tells each gap and each group what lies around it.
    fn mark_surroundings(&mut self, top: usize) {
        // For each open bracket: its group, and the token that began the latest statement or entry in it.
        let mut open = vec![(top, 0)];
        for (position, token) in self.tokens.iter_mut().enumerate() {
            let depth = open.len() - 1;
            let (within, latest) = open[depth];
            (token.gap.within, token.gap.depth) = (Some(within), depth);
            match token.gap.group.map(|group| self.groups[group].kind) {
                _ if token.is_closer() => drop(open.pop()),
                Some(BreakKind::Block | BreakKind::Brackets | BreakKind::Entries) => open[depth].1 = position,
                Some(_) => {}
                None => token.gap.anchor = latest,
            }
            if let Some(group) = token.opens {
                let around = &self.groups[within];
                self.groups[group].block = if around.kind == BreakKind::Block { Some(within) } else { around.block };
                open.push((group, position));
            }
        }
    }
}
