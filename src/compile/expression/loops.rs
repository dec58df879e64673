//! Loops. One over a range runs as a loop; one over listed items is written out for each.

use std::sync::Arc;

use crate::compile::bytecode::op::Op;
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::Scalar;
use crate::syntax::ast::{Binder, Comparison, Expr, Grouping, Logic};

/// Compiles a loop's body. It is told at most how often this copy of the body can run.
pub(crate) type Body<'b, C> = dyn FnMut(&mut C, i128) + 'b;

/// Each member that changes as the task runs doubles the forms that its set can take.
const MOST_CHANGING_MEMBERS: usize = 8;

impl Compiler<'_> {
    /// Something to count or go through. Members of a set that turn out equal as the task runs then come once.
    pub fn collection(&mut self, expr: &Expr) -> Value {
        let (value, span) = (self.expression(expr), &expr.span);
        let Value::Group(Grouping::Set, members) = &value else { return value };
        let (fixed, mutable): (Vec<Value>, Vec<Value>) = members.iter().cloned().partition(Value::is_constant);
        if mutable.len() > MOST_CHANGING_MEMBERS {
            let message = format!("more than {MOST_CHANGING_MEMBERS} members of this set change as the task runs");
            return self.error(
                Diagnostic::error("too-large", message).at(span).help("use a list, `[…]`, which keeps repeats"),
            );
        }
        if mutable.is_empty() { value } else { self.distinct(fixed, &mutable, span) }
    }

    fn distinct(&mut self, kept: Vec<Value>, more: &[Value], span: &Span) -> Value {
        let Some((member, rest)) = more.split_first() else { return Value::list(kept) };
        let repeats = self.fold_logic(Logic::Or, &kept, span, |compiler, other| compiler.equal(member, other, span));
        let options = [[&kept[..], std::slice::from_ref(member)].concat(), kept];
        match repeats {
            Value::Runtime(repeats, _) => {
                self.distribute(repeats, &options, span, |compiler, kept| compiler.distinct(kept.clone(), rest, span))
            }
            known => self.distinct(options[usize::from(known == Value::bool(true))].clone(), rest, span),
        }
    }

    /// The members of a collection whose size is known.
    pub fn items(&mut self, collection: &Value, span: &Span) -> Option<Arc<[Value]>> {
        match collection {
            Value::Group(_, items) => return Some(items.clone()),
            Value::Array(array) => {
                return self
                    .spend(array.length, span)
                    .then(|| (0..array.length).map(|offset| array.element(offset)).collect());
            }
            Value::Family(family) => return Some(family.members.iter().map(|(_, member)| member.clone()).collect()),
            Value::Range(ends) if collection.is_constant() => {
                let (least, most) = (ends[0].as_whole()?, ends[1].as_whole()?);
                let length = usize::try_from((i128::from(most) - i128::from(least) + 1).max(0)).unwrap_or(usize::MAX);
                return self.spend(length.saturating_mul(3), span).then(|| (least..=most).map(Value::int).collect());
            }
            Value::Range(_) | Value::OneOf(..) => {
                let message = "the size of this must be known before the task runs";
                self.error(Diagnostic::error("not-constant", message).at(span))
            }
            Value::Known(Scalar::Int(count)) => {
                let error =
                    Diagnostic::error("type", "expected a range, a set or a list, but this is an integer").at(span);
                self.error(error.help(format!("ranges include both ends: write `1..{count}`")))
            }
            _ => self.mismatch("a range, a set or a list", collection, span),
        };
        None
    }

    /// Visits every binding while `visit` returns true. Returns false if the bindings are not all known.
    pub fn unroll(&mut self, binders: &[Binder], visit: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        let mut complete = true;
        self.unroll_from(binders, &mut complete, visit);
        complete
    }

    fn unroll_from(
        &mut self,
        binders: &[Binder],
        complete: &mut bool,
        visit: &mut dyn FnMut(&mut Self) -> bool,
    ) -> bool {
        let Some((binder, inner)) = binders.split_first() else { return visit(self) };
        let collection = self.expression(&binder.collection);
        let Some(items) = self.items(&collection, &binder.collection.span) else {
            *complete = false;
            return false;
        };
        items.iter().all(|item| {
            if !self.spend(1, &binder.collection.span) {
                *complete = false;
                return false;
            }
            self.scoped(|compiler| {
                compiler.bind(&binder.pattern, item);
                match binder.filter.as_ref().map(|filter| (compiler.condition(filter), &filter.span)) {
                    None | Some((Value::Known(Scalar::Bool(true)), _)) => compiler.unroll_from(inner, complete, visit),
                    Some((Value::Known(_), _)) => true,
                    Some((undecided, span)) => {
                        if !undecided.is_unknown() {
                            let error = Diagnostic::error(
                                "not-constant",
                                "the length of a list cannot change as the task runs",
                            );
                            compiler.error(
                                error
                                    .at(span)
                                    .help("give the loop straight to `count`, `first`, `uniform` or the like"),
                            );
                        }
                        *complete = false;
                        false
                    }
                }
            })
        })
    }

    /// Checks the body of a loop that never runs it.
    pub fn check_body(&mut self, binders: &[Binder], span: &Span, body: impl FnOnce(&mut Self)) {
        self.check_dead(span, |compiler| {
            compiler.scoped(|compiler| {
                for binder in binders {
                    compiler.expression(&binder.collection);
                    compiler.bind(&binder.pattern, &Value::Unknown);
                    binder.filter.as_ref().map(|filter| compiler.condition(filter));
                }
                body(compiler);
            });
        });
    }

    /// Emits the loops around a body, which may leave them all by the instruction that it is given.
    pub fn repeat(&mut self, binders: &[Binder], span: &Span, mut body: impl FnMut(&mut Self, i128, Op)) {
        // A fresh register's number is a label that no other loop has.
        let label = self.register();
        let mut ran = false;
        let (code, ()) = self.capture(|compiler| {
            compiler.nest(binders, 1, &mut |compiler, iterations| {
                ran = true;
                body(compiler, iterations, Op::Leave(label));
            });
        });
        if !ran {
            self.check_body(binders, span, |compiler| body(compiler, 0, Op::Leave(label)));
        }
        let length = code.len();
        self.code.extend(code.into_iter().enumerate().map(|(at, op)| match op {
            Op::Leave(target) if target == label => Op::Skip((length - at - 1) as u32),
            other => other,
        }));
    }

    fn nest(&mut self, binders: &[Binder], iterations: i128, body: &mut Body<'_, Self>) {
        let Some(binder) = binders.first() else { return body(self, iterations) };
        let collection = self.collection(&binder.collection);
        let collection = self.snapshot(&collection);
        self.over(&collection, binders, iterations, body);
    }

    fn over(&mut self, collection: &Value, binders: &[Binder], iterations: i128, body: &mut Body<'_, Self>) {
        let span = &binders[0].collection.span;
        match collection {
            Value::OneOf(selector, options) => {
                let arms = options
                    .iter()
                    .map(|option| self.capture(|compiler| compiler.over(option, binders, iterations, body)).0);
                let arms = arms.collect();
                self.emit_switch(*selector, arms);
            }
            Value::Range(ends) if self.context != Context::Constant => {
                let (Some(Type::Int(least, _)), Some(Type::Int(_, most))) = (ends[0].kind(), ends[1].kind()) else {
                    return;
                };
                if least > most {
                    return;
                }
                let entered = self.order(Comparison::AtMost, ends.each_ref(), span);
                let (counter, last, location) = (self.register(), self.operand(&ends[1]), self.location(span));
                let iterations = iterations.saturating_mul(i128::from(most) - i128::from(least) + 1);
                let (code, ()) = self.capture(|compiler| {
                    compiler.copy(counter, &ends[0]);
                    compiler.iteration(&Value::Runtime(counter, Type::Int(least, most)), binders, iterations, body);
                    compiler.emit(Op::Repeat { counter, last, back: compiler.code.len() as u32, location });
                });
                self.emit_if(&entered, true, code);
            }
            _ => {
                let items = self.items(collection, span).unwrap_or_default();
                for item in items.iter().map(|item| self.snapshot(item)).collect::<Vec<_>>() {
                    if self.spend(1, span) {
                        self.iteration(&item, binders, iterations, body);
                    }
                }
            }
        }
    }

    fn iteration(&mut self, item: &Value, binders: &[Binder], iterations: i128, body: &mut Body<'_, Self>) {
        self.scoped(|compiler| {
            compiler.bind(&binders[0].pattern, item);
            let wanted = binders[0].filter.as_ref().map_or(Value::bool(true), |filter| compiler.condition(filter));
            if !wanted.is_constant() || wanted == Value::bool(true) {
                let (code, ()) = compiler.capture(|compiler| compiler.nest(&binders[1..], iterations, body));
                compiler.emit_if(&wanted, true, code);
            }
        });
    }
}
