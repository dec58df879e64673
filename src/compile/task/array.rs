//! Statements on whole arrays: making a local one, assigning one at once, and shuffling.

use std::sync::Arc;

use crate::compile::bytecode::emit::COST_OF_AN_OP;
use crate::compile::bytecode::op::Op;
use crate::compile::names::scope::{Entity, Local, Meaning};
use crate::compile::value::Array;
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::interface::Values;
use crate::syntax::ast::{Expr, ExprKind, Grouping, Name, Reference};

/// The one built-in procedure.
pub(super) const SHUFFLE: &str = "shuffle";

/// The indices that an array would need to hold this value. There are none for a single value.
pub(super) fn dimensions_of(value: &Value) -> Vec<Values> {
    match value {
        Value::Array(array) => array.dimensions.clone(),
        Value::Group(Grouping::List, items) => {
            let inner = items.first().map(dimensions_of).unwrap_or_default();
            [Values::Integers(0, items.len() as i64 - 1)].into_iter().chain(inner).collect()
        }
        Value::OneOf(_, options) => {
            options.iter().map(dimensions_of).find(|found| !found.is_empty()).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

fn lengths(dimensions: &[Values]) -> Vec<usize> {
    dimensions.iter().map(|dimension| (dimension.bounds().1 + 1) as usize).collect()
}

impl Compiler<'_> {
    /// A copy of a list or an array, which later statements may change.
    pub(super) fn local_array(&mut self, name: &Name, value: &Value, span: &Span) -> Value {
        let dimensions = dimensions_of(value);
        let Some(elements) = self.elements(value, &lengths(&dimensions), span) else { return Value::Unknown };
        let Ok(kind) = self.common_type(&elements, span, "items") else { return Value::Unknown };
        let array = Array {
            name: name.text.clone(),
            dimensions,
            // Like any local, it may hold whatever is of its kind.
            values: Values::Reals,
            kind: kind.unwrap_or(Type::ANY_INT).widened(),
            first: self.array_registers(elements.len()),
            length: elements.len(),
            attention: true,
        };
        self.mutable.extend((array.first..).take(array.length));
        self.store_all(&array, elements, span);
        Value::Array(array.into())
    }

    /// All the new elements are worked out before any is stored. A single value is worked out anew for each.
    pub(super) fn assign_whole(&mut self, array: &Array, expr: &Expr) {
        let value = self.expression(expr);
        let elements = if value.kind().is_some() {
            [value].into_iter().chain((1..array.length).map(|_| self.expression(expr))).take(array.length).collect()
        } else {
            self.elements(&value, &lengths(&array.dimensions), &expr.span).unwrap_or_default()
        };
        self.store_all(array, elements, &expr.span);
    }

    fn store_all(&mut self, array: &Array, elements: Vec<Value>, span: &Span) {
        if !self.spend(elements.len() * COST_OF_AN_OP, span) {
            return;
        }
        let elements: Vec<Value> = elements.iter().map(|element| self.snapshot(element)).collect();
        for (offset, element) in (0..).zip(elements) {
            self.store_element(array, &Value::int(offset), element, span);
        }
    }

    /// The single values in an array or in lists of lists, which must have these lengths.
    fn elements(&mut self, value: &Value, wanted: &[usize], span: &Span) -> Option<Vec<Value>> {
        match (value, wanted) {
            _ if value.is_unknown() || !self.spend(1, span) => None,
            (_, []) if value.kind().is_some() => Some(vec![value.clone()]),
            (_, []) => {
                self.mismatch("a single value for each element of an array", value, span);
                None
            }
            (Value::Array(array), _) if lengths(&array.dimensions) == wanted => Some(self.items(value, span)?.to_vec()),
            (Value::Group(Grouping::List, items), [length, inner @ ..]) if items.len() == *length => {
                let rows = items.iter().map(|item| self.elements(item, inner, span));
                Some(rows.collect::<Option<Vec<_>>>()?.concat())
            }
            (Value::OneOf(selector, options), _) => {
                let unknown = || vec![Value::Unknown; wanted.iter().product()];
                let each = |option: &Value| match option {
                    Value::Unknown => Some(unknown()),
                    _ => self.elements(option, wanted, span),
                };
                let options = options.iter().map(each).collect::<Option<Vec<_>>>()?;
                let element = |at: usize| self.distribute(*selector, &options, span, |_, option| option[at].clone());
                Some((0..wanted.iter().product()).map(element).collect())
            }
            _ => {
                let size = |lengths: &[usize]| match lengths {
                    [] => value.noun().to_owned(),
                    [length] => counted(*length, "element"),
                    _ => Vec::from_iter(lengths.iter().map(usize::to_string)).join(" by ") + " elements",
                };
                let message =
                    format!("expected {}, but this is {}", size(wanted), size(&lengths(&dimensions_of(value))));
                self.error(Diagnostic::error("type", message).at(span));
                None
            }
        }
    }

    /// By Fisher and Yates's method: each element in turn swaps with one that is no later.
    pub(super) fn shuffle(&mut self, call: &Reference) -> Value {
        let Some(array) = self.shuffled(call).filter(|array| array.length > 1) else { return Value::Unknown };
        let (span, last) = (&call.span, array.length as i64 - 1);
        let (counter, end, location) = (self.register(), self.operand(&Value::int(last)), self.location(span));
        self.copy(counter, &Value::int(1));
        let (swap, ()) = self.capture(|compiler| {
            let here = Value::Runtime(counter, Type::Int(1, last));
            let there = compiler.uniform_between([&Value::int(0), &here], span);
            let [ours, theirs] = [&here, &there].map(|offset| compiler.element_at(&array, offset));
            for (offset, element) in [(here, theirs), (there, ours)] {
                let [offset, from] = [offset, element].map(|value| compiler.operand(&value));
                compiler.emit(Op::Store { base: array.first, length: array.length as u32, offset, from });
            }
            compiler.emit(Op::Repeat { counter, last: end, back: compiler.code.len() as u32 + 1, location });
        });
        self.code.extend(swap);
        Value::Unknown
    }

    fn shuffled(&mut self, call: &Reference) -> Option<Arc<Array>> {
        let argument = self.plain_arguments(&call.name, &call.arguments, 1, &call.span)?[0];
        let (value, span) = (self.expression(argument), &argument.span);
        let meaning = match &argument.kind {
            ExprKind::Name(word) => self.meaning(&Name { text: word.clone(), span: span.clone() }),
            _ => None,
        };
        match (value, meaning) {
            (Value::Unknown, _) => None,
            (
                Value::Array(array),
                Some(Meaning::Defined(Entity::Variable(..), _) | Meaning::Local(Local { assignable: true, .. })),
            ) => {
                self.check_may_change(&array, span);
                Some(array)
            }
            _ => {
                let error = Diagnostic::error("type", "`shuffle` takes the name of an array that may change").at(span);
                self.error(error.help(format!("to shuffle a copy, first write `let copy = {}`", span.one_line())));
                None
            }
        }
    }
}
