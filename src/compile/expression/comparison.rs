//! Equality, order and membership.

use std::mem::discriminant;

use crate::compile::bytecode::compute::{Binary, Unary};
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span, abridged};
use crate::interface::Scalar;
use crate::syntax::ast::{Comparison, Expr, ExprKind, Grouping, Logic};

impl Compiler<'_> {
    /// A chain such as `a < b <= c`, given the value of its first operand.
    pub fn comparisons(&mut self, left: &Value, left_expr: &Expr, rest: &[(Comparison, Expr)]) -> Value {
        let Some(((comparison, right_expr), rest)) = rest.split_first() else { return Value::bool(true) };
        let right = self.expression(right_expr);
        let span = left_expr.span.to(&right_expr.span);
        let holds = match comparison {
            Comparison::Equal | Comparison::Unequal => {
                let right = self.unshadowed(right.clone(), &right_expr.span, left.broad_kind().as_ref());
                let left = &self.unshadowed(left.clone(), &left_expr.span, right.broad_kind().as_ref());
                self.check_can_hold(left, right_expr, &right);
                self.check_can_hold(&right, left_expr, left);
                self.equal(left, &right, &span)
            }
            Comparison::In | Comparison::NotIn => {
                if let (ExprKind::Group(_, written), Value::Group(_, members)) = (&right_expr.kind, &right) {
                    written
                        .iter()
                        .zip(members.iter())
                        .for_each(|(expr, member)| self.check_can_hold(left, expr, member));
                }
                self.contains(&right, left, &span)
            }
            _ => {
                let left = self.expect_number(left.clone(), &left_expr.span);
                let right = self.expect_number(right.clone(), &right_expr.span);
                self.order(*comparison, [&left, &right], &span)
            }
        };
        let negated = matches!(comparison, Comparison::Unequal | Comparison::NotIn);
        let holds = if negated { self.unary(Unary::Not, &holds, Type::Bool, &span) } else { holds };
        match rest.first() {
            Some((_, next)) => {
                self.logic(Logic::And, holds, &next.span, |compiler| compiler.comparisons(&right, right_expr, rest))
            }
            None => holds,
        }
    }

    /// A variable compared with a symbol that it can never hold is surely a slip.
    pub fn check_can_hold(&mut self, holder: &Value, expr: &Expr, value: &Value) {
        if let (Value::Runtime(register, Type::Symbol(Some(words))), Value::Known(Scalar::Symbol(word))) =
            (holder, value)
            && matches!(&expr.kind, ExprKind::Name(written) if written == word)
            && self.mutable.contains(register)
            && !self
                .matches_of(word)
                .iter()
                .any(|member| matches!(member, Scalar::Symbol(member) if words.contains(member)))
        {
            let error = Diagnostic::error("type", format!("this is compared with something that is never `{word}`"));
            let error = error.at(&expr.span).suggest(word, words.iter());
            self.error(error.help(format!("its values are {}", abridged(words.iter(), 12))));
        }
    }

    /// The symbols that equal this one: `open` stands for `open(left)` and `open(right)` too.
    fn matches_of(&self, word: &crate::interface::Word) -> Vec<Scalar> {
        let members = self.names.families.get(word).into_iter().flat_map(|family| &family.members);
        members.filter_map(|(_, member)| member.scalar().cloned()).chain([Scalar::Symbol(word.clone())]).collect()
    }

    pub fn order(&mut self, comparison: Comparison, [left, right]: [&Value; 2], span: &Span) -> Value {
        let operands =
            if matches!(comparison, Comparison::Less | Comparison::AtMost) { [left, right] } else { [right, left] };
        let kind = Type::join(operands.iter().filter_map(|operand| operand.kind())).unwrap_or(Type::Real);
        let function = match (matches!(comparison, Comparison::Less | Comparison::Greater), kind == Type::Real) {
            (true, false) => Binary::Less,
            (false, false) => Binary::AtMost,
            (true, true) => Binary::RealLess,
            (false, true) => Binary::RealAtMost,
        };
        let operands = operands.map(|operand| self.promoted(operand, &kind, span));
        self.binary(function, operands.each_ref(), Type::Bool, span)
    }

    pub fn equal(&mut self, left: &Value, right: &Value, span: &Span) -> Value {
        if !self.spend(1, span) {
            return Value::Unknown;
        }
        match (left, right) {
            (Value::Known(ours), Value::Known(theirs)) if discriminant(ours) == discriminant(theirs) => {
                Value::bool(ours == theirs)
            }
            (Value::Unknown, _) | (_, Value::Unknown) => Value::Unknown,
            (Value::OneOf(selector, options), other) | (other, Value::OneOf(selector, options)) => {
                self.distribute(*selector, options, span, |compiler, option| compiler.equal(option, other, span))
            }
            (Value::Group(Grouping::Set, ours), Value::Group(Grouping::Set, theirs)) => {
                let pairs: Vec<_> =
                    ours.iter().map(|item| (right, item)).chain(theirs.iter().map(|item| (left, item))).collect();
                self.fold_logic(Logic::And, &pairs, span, |compiler, (set, item)| compiler.contains(set, item, span))
            }
            (Value::Group(_, ours), Value::Group(_, theirs)) if ours.len() != theirs.len() => Value::bool(false),
            (Value::Group(_, ours), Value::Group(_, theirs)) => {
                let pairs: Vec<_> = ours.iter().zip(theirs.iter()).collect();
                self.fold_logic(Logic::And, &pairs, span, |compiler, (ours, theirs)| compiler.equal(ours, theirs, span))
            }
            (Value::Known(Scalar::Symbol(word)), Value::Runtime(register, Type::Symbol(_)))
            | (Value::Runtime(register, Type::Symbol(_)), Value::Known(Scalar::Symbol(word)))
                if self.names.families.contains_key(word) =>
            {
                self.is_among(*register, self.matches_of(word), span)
            }
            _ => match (left.kind(), right.kind()) {
                (Some(ours), Some(theirs)) if ours.accepts(&theirs) || theirs.accepts(&ours) => {
                    let operands = [self.promoted(left, &theirs, span), self.promoted(right, &ours, span)];
                    self.binary(Binary::Equal, operands.each_ref(), Type::Bool, span)
                }
                _ => {
                    let message = format!("this compares {} with {}", left.noun(), right.noun());
                    self.error(Diagnostic::error("type", message.replace("true or false", "a condition")).at(span))
                }
            },
        }
    }

    fn is_among(
        &mut self,
        register: crate::compile::bytecode::register::Register,
        keys: Vec<Scalar>,
        span: &Span,
    ) -> Value {
        let absent = Value::int(keys.len() as i64);
        let position = Value::Runtime(self.find(register, keys), Type::ANY_INT);
        self.binary(Binary::Unequal, [&position, &absent], Type::Bool, span)
    }

    fn contains(&mut self, collection: &Value, item: &Value, span: &Span) -> Value {
        match (collection, item) {
            (Value::Group(_, members), Value::Known(wanted))
                if members
                    .iter()
                    .map_while(Value::scalar)
                    .take_while(|member| discriminant(*member) == discriminant(wanted))
                    .any(|member| member == wanted) =>
            {
                self.spend(members.len() / 4, span);
                Value::bool(true)
            }
            (Value::OneOf(selector, options), _) => {
                self.distribute(*selector, options, span, |compiler, option| compiler.contains(option, item, span))
            }
            (Value::Range(ends), _) => {
                let item = self.expect(item.clone(), &Type::ANY_INT, span);
                let pairs = [[&ends[0], &item], [&item, &ends[1]]];
                self.fold_logic(Logic::And, &pairs, span, |compiler, pair| {
                    compiler.order(Comparison::AtMost, *pair, span)
                })
            }
            _ => {
                let Some(members) = self.items(collection, span) else { return Value::Unknown };
                self.fold_logic(Logic::Or, &members, span, |compiler, member| compiler.equal(item, member, span))
            }
        }
    }
}
