//! Builds expressions, with Python's precedence.

use std::sync::LazyLock;

use pest::iterators::Pair;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Rule, ast::*, builder::Builder, composed, cursor::Cursor, text};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Scalar;

const COMPARISONS: [(Rule, Comparison); 8] = [
    (Rule::equal, Comparison::Equal),
    (Rule::unequal, Comparison::Unequal),
    (Rule::less, Comparison::Less),
    (Rule::at_most, Comparison::AtMost),
    (Rule::greater, Comparison::Greater),
    (Rule::at_least, Comparison::AtLeast),
    (Rule::kw_in, Comparison::In),
    (Rule::not_in, Comparison::NotIn),
];

/// Loosest first.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rules: &[Rule]| {
        rules
            .iter()
            .map(|rule| Op::infix(*rule, Assoc::Left))
            .reduce(|all, one| all | one)
            .expect("a level has operators")
    };
    PrattParser::new()
        .op(left(&[Rule::kw_or]))
        .op(left(&[Rule::kw_and]))
        .op(Op::prefix(Rule::kw_not))
        .op(left(&COMPARISONS.map(|(rule, _)| rule)))
        .op(left(&[Rule::range]))
        .op(left(&[Rule::plus, Rule::minus]))
        .op(left(&[Rule::times, Rule::divide, Rule::kw_div, Rule::remainder]))
        .op(Op::prefix(Rule::sign))
        .op(Op::infix(Rule::power, Assoc::Right))
        .op(Op::postfix(Rule::index))
});

impl Builder {
    pub fn expression(&mut self, node: Cursor<'_>) -> Expr {
        let span = node.span();
        let tokens: Vec<Pair<'_, Rule>> = node.flatten().map(Cursor::into_pair).collect();
        let built = self.nested(tokens.len().div_ceil(2), &span, |builder| {
            let builder = std::cell::RefCell::new(builder);
            let cursor = |pair| Cursor::new(pair, span.source());
            PRECEDENCE
                .map_primary(|primary| builder.borrow_mut().primary(cursor(primary)))
                .map_prefix(|operator, operand| prefixed(&cursor(operator), operand))
                .map_postfix(|base, index| {
                    let index = cursor(index);
                    let span = base.span.to(&index.span());
                    Expr { kind: ExprKind::Index(Box::new(base), builder.borrow_mut().expressions(&index)), span }
                })
                .map_infix(|left, operator, right| infixed(left, operator.as_rule(), right))
                .parse(tokens.into_iter())
        });
        built.unwrap_or(Expr { kind: ExprKind::Invalid, span })
    }

    pub fn next_expression(&mut self, node: &mut Cursor<'_>) -> Expr {
        self.expression(node.child(Rule::expression))
    }

    pub fn optional_expression(&mut self, node: &mut Cursor<'_>) -> Option<Expr> {
        node.optional(Rule::expression).map(|expression| self.expression(expression))
    }

    /// The expression inside an optional child, such as `cost 2`.
    pub fn expression_in(&mut self, node: &mut Cursor<'_>, rule: Rule) -> Option<Expr> {
        node.optional(rule).map(|mut child| self.next_expression(&mut child))
    }

    pub fn expressions(&mut self, node: &Cursor<'_>) -> Vec<Expr> {
        node.every(Rule::expression).map(|expression| self.expression(expression)).collect()
    }

    pub fn arguments(&mut self, list: &Cursor<'_>) -> Vec<Argument> {
        let arguments = list.every(Rule::argument).map(|mut argument| Argument {
            name: argument.optional(Rule::name).map(|name| name.as_name()),
            value: self.next_expression(&mut argument),
            generator: self.optional_generator(&mut argument),
        });
        arguments.collect()
    }

    pub fn pattern(node: &mut Cursor<'_>) -> Pattern {
        let pattern = node.child(Rule::pattern);
        Pattern { names: pattern.names(Rule::name), span: pattern.span() }
    }

    /// The binders among a node's children, each with the filter that follows it.
    pub fn binders(&mut self, node: &Cursor<'_>) -> Vec<Binder> {
        let mut binders: Vec<Binder> = Vec::new();
        if self.nested(node.every(Rule::binder).count(), &node.span(), |_| ()).is_none() {
            return binders;
        }
        for mut child in node.clone() {
            match (child.rule(), binders.last_mut()) {
                (Rule::binder, _) => binders.push(Binder {
                    pattern: Self::pattern(&mut child),
                    collection: self.next_expression(&mut child),
                    filter: None,
                }),
                (Rule::filter, Some(binder)) => binder.filter = Some(self.next_expression(&mut child)),
                _ => {}
            }
        }
        binders
    }

    pub fn optional_generator(&mut self, node: &mut Cursor<'_>) -> Generator {
        node.optional(Rule::generator).map(|generator| self.binders(&generator)).unwrap_or_default()
    }

    /// Text in double quotes, with its place. Its accents stay as typed, since a path must.
    pub fn quoted(&mut self, node: &Cursor<'_>) -> Name {
        let span = node.span();
        let text = text::unescape(&span).unwrap_or_else(|error| {
            self.errors.push(error);
            String::new()
        });
        Name { text: text.into(), span }
    }

    fn primary(&mut self, mut node: Cursor<'_>) -> Expr {
        let span = node.span();
        let kind = match node.rule() {
            Rule::number => self.number(&span),
            Rule::text => ExprKind::Literal(Scalar::Text(composed(&self.quoted(&node).text))),
            Rule::long_text => ExprKind::Literal(Scalar::Text(composed(&text::dedent(node.text())))),
            Rule::kw_true | Rule::kw_false => ExprKind::Literal(Scalar::Bool(node.rule() == Rule::kw_true)),
            Rule::name => ExprKind::Name(composed(node.text())),
            Rule::call => ExprKind::Call(node.name(), self.arguments(&node.child(Rule::arguments))),
            Rule::conditional => ExprKind::If(Box::new(std::array::from_fn(|_| self.next_expression(&mut node)))),
            Rule::choose => ExprKind::Choose(self.arms(&node)),
            Rule::matching => ExprKind::Match(Box::new(self.next_expression(&mut node)), self.arms(&node)),
            Rule::parenthesised if !node.has(Rule::comma) => self.next_expression(&mut node).kind,
            Rule::parenthesised => ExprKind::Group(Grouping::Tuple, self.expressions(&node)),
            Rule::list => self.collection(Grouping::List, node),
            _ => self.collection(Grouping::Set, node),
        };
        Expr { kind, span }
    }

    fn number(&mut self, span: &Span) -> ExprKind {
        let digits = span.text().replace('_', "");
        let value = if digits.contains(['.', 'e', 'E']) {
            digits.parse().ok().filter(|real: &f64| real.is_finite()).map(Scalar::Real)
        } else {
            digits.parse().ok().map(Scalar::Int)
        };
        value.map(ExprKind::Literal).unwrap_or_else(|| {
            let error = Diagnostic::error("syntax", "this number is too large").at(span);
            self.errors.push(error.help("integers go up to about 9.2e18, and reals to about 1.8e308"));
            ExprKind::Invalid
        })
    }

    fn arms(&mut self, node: &Cursor<'_>) -> Vec<Arm> {
        let arms = node.every(Rule::arm).map(|arm| {
            let mut keys = self.expressions(&arm);
            Arm { value: keys.pop().expect("the grammar gives an arm a value"), keys }
        });
        arms.collect()
    }

    fn collection(&mut self, grouping: Grouping, mut node: Cursor<'_>) -> ExprKind {
        if node.has(Rule::generator) {
            return ExprKind::Comprehension(
                grouping,
                Box::new(self.next_expression(&mut node)),
                self.optional_generator(&mut node),
            );
        }
        let elements = self.expressions(&node);
        for element in &elements {
            if let (Grouping::Set, ExprKind::Name(name)) = (grouping, &element.kind) {
                self.symbols.push(name.clone());
            }
        }
        ExprKind::Group(grouping, elements)
    }
}

fn prefixed(operator: &Cursor<'_>, operand: Expr) -> Expr {
    let span = operator.span().to(&operand.span);
    let kind = match operator.text() {
        "not" => ExprKind::Not(Box::new(operand)),
        "+" => {
            let zero = Expr { kind: ExprKind::Literal(Scalar::Int(0)), span: operator.span() };
            ExprKind::Arithmetic(Arithmetic::Add, Box::new([zero, operand]))
        }
        _ => ExprKind::Negate(Box::new(operand)),
    };
    Expr { kind, span }
}

fn infixed(left: Expr, mark: Rule, right: Expr) -> Expr {
    let span = left.span.to(&right.span);
    if let Some(&(_, comparison)) = COMPARISONS.iter().find(|(rule, _)| *rule == mark) {
        let kind = match left.kind {
            // Brackets around the left comparison would start before its first operand.
            ExprKind::Compare(first, mut rest) if first.span.start() == left.span.start() => {
                rest.push((comparison, right));
                ExprKind::Compare(first, rest)
            }
            _ => ExprKind::Compare(Box::new(left), vec![(comparison, right)]),
        };
        return Expr { kind, span };
    }
    let operands = Box::new([left, right]);
    let kind = match mark {
        Rule::kw_or => ExprKind::Logic(Logic::Or, operands),
        Rule::kw_and => ExprKind::Logic(Logic::And, operands),
        Rule::range => ExprKind::Range(operands),
        Rule::plus => ExprKind::Arithmetic(Arithmetic::Add, operands),
        Rule::minus => ExprKind::Arithmetic(Arithmetic::Subtract, operands),
        Rule::times => ExprKind::Arithmetic(Arithmetic::Multiply, operands),
        Rule::divide => ExprKind::Arithmetic(Arithmetic::Divide, operands),
        Rule::kw_div => ExprKind::Arithmetic(Arithmetic::FloorDivide, operands),
        Rule::remainder => ExprKind::Arithmetic(Arithmetic::Remainder, operands),
        _ => ExprKind::Arithmetic(Arithmetic::Power, operands),
    };
    Expr { kind, span }
}
