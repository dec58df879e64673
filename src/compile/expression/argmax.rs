//! `argmax` and `argmin`. Of items that tie, the first wins.

use super::aggregate::AggregateCall;
use crate::compile::{Compiler, Context, Value};
use crate::diagnostic::Span;
use crate::syntax::ast::{Argument, Binder, Comparison, Expr, Grouping};

/// Is given the indices of a list or an array, and its elements.
type IndexedBody<'b, C> = dyn FnMut(&mut C, &[Value], &[Value]) -> Value + 'b;

/// A tuple, unless there is just one.
fn index_made_of(mut parts: Vec<Value>) -> Value {
    if parts.len() == 1 { parts.remove(0) } else { Value::Group(Grouping::Tuple, parts.into()) }
}

impl Compiler<'_> {
    /// Of a loop, it gives the values of the counters.
    pub(super) fn index_of(&mut self, side: Comparison, call: &AggregateCall<'_>, argument: &Argument) -> Value {
        let (item, binders) = (&argument.value, &argument.generator[..]);
        if binders.is_empty() {
            let whole = self.expression(item);
            return self.over_indexed(&whole, &item.span, &mut |compiler, indices, items| {
                compiler.best_index(side, call, indices, items)
            });
        }
        if self.context != Context::Constant {
            return self.best_counters(side, call, item, binders);
        }
        let (outer, mut indices, mut items) = (self.scope.locals.len(), Vec::new(), Vec::new());
        let is_complete = self.unroll(binders, &mut |compiler| {
            indices.push(compiler.counters(outer));
            items.push(compiler.number(item));
            !compiler.exhausted()
        });
        if is_complete { self.best_index(side, call, &indices, &items) } else { Value::Unknown }
    }

    pub(super) fn over_indexed(&mut self, whole: &Value, span: &Span, body: &mut IndexedBody<'_, Self>) -> Value {
        let indices: Vec<Value> = match whole {
            Value::OneOf(selector, options) => {
                return self.distribute(*selector, options, span, |compiler, option| {
                    compiler.over_indexed(option, span, body)
                });
            }
            Value::Group(Grouping::List | Grouping::Tuple, items) => (0..items.len() as i64).map(Value::int).collect(),
            Value::Array(array) => {
                let index = |offset| index_made_of(array.indices(offset).into_iter().map(Value::Known).collect());
                (0..array.length).map(index).collect()
            }
            _ => return self.mismatch("a list or an array", whole, span),
        };
        self.items(whole, span).map_or(Value::Unknown, |items| body(self, &indices, &items))
    }

    /// What the loops around have bound, beyond so many outer locals.
    fn counters(&self, outer: usize) -> Value {
        index_made_of(self.scope.locals[outer..].iter().map(|local| local.value.clone()).collect())
    }

    fn best_index(&mut self, side: Comparison, call: &AggregateCall<'_>, indices: &[Value], items: &[Value]) -> Value {
        let span = call.span;
        let items: Vec<Value> = items.iter().map(|item| self.expect_number(item.clone(), span)).collect();
        let Some(first) = items.first() else { return self.empty_aggregate(call) };
        let (mut best, mut position) = (first.clone(), Value::int(0));
        for (next, item) in (1..).zip(&items[1..]) {
            let is_better = self.order(side, [item, &best], span);
            let is_better = self.zero_or_one(&is_better);
            best = self.select(&is_better, &[best, item.clone()], span);
            position = self.select(&is_better, &[position, Value::int(next)], span);
        }
        self.select(&position, indices, span)
    }

    fn best_counters(&mut self, side: Comparison, call: &AggregateCall<'_>, item: &Expr, binders: &[Binder]) -> Value {
        let (span, outer, mut indices, mut items) = (call.span, self.scope.locals.len(), Vec::new(), Vec::new());
        // A first pass finds the types, before any code that stores them is emitted.
        self.check_only(|compiler| {
            compiler.repeat(binders, &item.span, |compiler, _, _| {
                indices.push(compiler.counters(outer));
                items.push(compiler.number(item));
            });
        });
        if items.iter().all(Value::is_unknown) {
            return self.empty_aggregate(call);
        }
        let (index, best, found) = (self.storage_for(&indices, span), self.storage_for(&items, span), self.register());
        self.copy(found, &Value::bool(false));
        self.repeat(binders, &item.span, |compiler, _, _| {
            let (counters, value) = (compiler.counters(outer), compiler.number(item));
            let is_better = compiler.distribute(found, &[false, true], span, |compiler, found| match found {
                true => compiler.order(side, [&value, &best], span),
                false => Value::bool(true),
            });
            let (keep, ()) = compiler.capture(|compiler| {
                compiler.store_into(&index, &counters, span);
                compiler.store_into(&best, &value, span);
                compiler.copy(found, &Value::bool(true));
            });
            compiler.emit_if(&is_better, true, keep);
        });
        self.distribute(found, &[false, true], span, |compiler, found| match found {
            true => index.clone(),
            false => compiler.empty_aggregate(call),
        })
    }
}
