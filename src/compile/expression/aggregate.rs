//! Searching and counting: `any`, `all`, `count`, `sum`, `min`, `max`, `first`, `mean` and `median`.

use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::register::Register;
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Argument, Arithmetic, Binder, Comparison, Expr, ExprKind, Grouping, Logic, Name};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aggregate {
    Logic(Logic),
    Count,
    Sum,
    Extreme(Arithmetic),
    /// Of the least item or the greatest.
    IndexOf(Comparison),
    First,
    Mean,
    Median,
}

/// The item and the loops of an argument such as `x for x in r`, with or without square brackets.
pub(crate) fn as_loop(argument: &Argument) -> Option<(&Expr, &[Binder])> {
    match &argument.value.kind {
        _ if !argument.generator.is_empty() => Some((&argument.value, &argument.generator)),
        ExprKind::Comprehension(Grouping::List, item, generator) => Some((item, generator)),
        _ => None,
    }
}

impl Compiler<'_> {
    pub fn aggregate(&mut self, how: Aggregate, name: &Name, mut arguments: &[Argument], span: &Span) -> Value {
        let mut default = None;
        if let (Aggregate::First | Aggregate::Extreme(_) | Aggregate::IndexOf(_), Some((last, rest))) =
            (how, arguments.split_last())
            && last.name.as_ref().is_some_and(|name| &*name.text == "default")
        {
            (default, arguments) = (Some(&last.value), rest);
        }
        let call = AggregateCall { how, name, default, span };
        match arguments {
            [only]
                if only.name.is_none()
                    && let Aggregate::IndexOf(side) = how =>
            {
                self.index_of(side, &call, only)
            }
            [only] if only.name.is_none() => match as_loop(only) {
                Some((item, binders)) if self.context == Context::Constant || matches!(how, Aggregate::Median) => {
                    self.unrolled(&call, item, binders)
                }
                Some((item, binders)) => self.accumulated(&call, item, binders),
                None => {
                    let collection = self.collection(&only.value);
                    self.over_collection(&call, &collection, &only.value.span)
                }
            },
            [_, _, ..] if matches!(how, Aggregate::Extreme(_)) => {
                let Some(items) = self.plain_arguments(name, arguments, arguments.len(), span) else {
                    return Value::Unknown;
                };
                let items: Vec<Value> = items.into_iter().map(|item| self.number(item)).collect();
                self.fold(&call, &items, span)
            }
            _ => {
                let error = Diagnostic::error("type", format!("`{}` takes one loop or one list", name.text)).at(span);
                self.error(error.help(format!("for example, `{}(f(i) for i in 0..9 if i != 3)`", name.text)))
            }
        }
    }

    fn over_collection(&mut self, call: &AggregateCall<'_>, collection: &Value, span: &Span) -> Value {
        match collection {
            Value::OneOf(selector, options) => self
                .distribute(*selector, options, span, |compiler, option| compiler.over_collection(call, option, span)),
            _ => self.items(collection, span).map_or(Value::Unknown, |items| self.fold(call, &items, span)),
        }
    }

    fn unrolled(&mut self, call: &AggregateCall<'_>, item: &Expr, binders: &[Binder]) -> Value {
        let mut items = Vec::new();
        let complete = self.unroll(binders, &mut |compiler| {
            let value = compiler.expression(item);
            let is_affordable = compiler.charge_item(&value, &item.span);
            let goes_on = match call.how {
                _ if !is_affordable => false,
                Aggregate::Logic(logic) => value != Value::bool(logic == Logic::Or),
                how => how != Aggregate::First,
            };
            items.push(value);
            goes_on
        });
        if items.is_empty() {
            self.check_body(binders, &item.span, |compiler| drop(compiler.expression(item)));
        }
        if complete && !self.exhausted() { self.fold(call, &items, &item.span) } else { Value::Unknown }
    }

    fn fold(&mut self, call: &AggregateCall<'_>, items: &[Value], span: &Span) -> Value {
        let items: Vec<Value> = items.iter().map(|item| self.contribution(call.how, item.clone(), span)).collect();
        let mut reduce = |operator, first: &Value, rest: &[Value]| {
            rest.iter().fold(first.clone(), |total, item| self.arithmetic(operator, [&total, item], call.span))
        };
        match (call.how, items.first()) {
            (Aggregate::Logic(logic), _) => self.fold_logic(logic, &items, span, |_, item| item.clone()),
            (Aggregate::Count | Aggregate::Sum, _) => reduce(Arithmetic::Add, &Value::int(0), &items),
            (_, None) => self.empty_aggregate(call),
            (Aggregate::Extreme(operator), Some(first)) => reduce(operator, first, &items[1..]),
            (Aggregate::IndexOf(_), _) => unreachable!("it has code of its own"),
            (Aggregate::First, Some(first)) => first.clone(),
            (Aggregate::Mean, Some(first)) => {
                let total = reduce(Arithmetic::Add, first, &items[1..]);
                self.arithmetic(Arithmetic::Divide, [&total, &Value::int(items.len() as i64)], span)
            }
            (Aggregate::Median, _) => match items.iter().map(Value::as_real).collect::<Option<Vec<f64>>>() {
                Some(sample) => Value::real(crate::stats::median(&sample)),
                None if items.iter().any(Value::is_unknown) => Value::Unknown,
                None => self.error(Diagnostic::error("not-constant", "`median` takes only constants").at(span)),
            },
        }
    }

    /// What one item brings. `count` counts the conditions that hold, and every other item.
    fn contribution(&mut self, how: Aggregate, item: Value, span: &Span) -> Value {
        match how {
            Aggregate::Logic(_) => self.expect(item, &Type::Bool, span),
            Aggregate::Count if item.kind() == Some(Type::Bool) => self.zero_or_one(&item),
            Aggregate::Count if !item.is_unknown() => Value::int(1),
            Aggregate::Count | Aggregate::First => item,
            _ => self.expect_number(item, span),
        }
    }

    pub(super) fn empty_aggregate(&mut self, call: &AggregateCall<'_>) -> Value {
        if let Some(default) = call.default {
            return self.expression(default);
        }
        let error = Diagnostic::error("fault", format!("`{}` finds nothing", call.name.text)).at(call.span);
        let defaults = matches!(call.how, Aggregate::First | Aggregate::Extreme(_) | Aggregate::IndexOf(_));
        self.fail(if defaults { error.help("add `, default = …` to say what it gives then") } else { error })
    }

    fn accumulated(&mut self, call: &AggregateCall<'_>, item: &Expr, binders: &[Binder]) -> Value {
        let AggregateCall { how, span, .. } = *call;
        let contribute = |compiler: &mut Self| {
            let value = compiler.expression(item);
            compiler.contribution(how, value, &item.span)
        };
        if let Aggregate::Logic(logic) = how {
            let (result, decisive) = (self.register(), logic == Logic::Or);
            self.copy(result, &Value::bool(!decisive));
            self.repeat(binders, &item.span, |compiler, _, leave| {
                let holds = contribute(compiler);
                let from = compiler.operand(&Value::bool(decisive));
                compiler.emit_if(&holds, decisive, vec![Op::Move { to: result, from }, leave]);
            });
            return Value::Runtime(result, Type::Bool);
        }

        // A first pass finds the type of the result before any code that stores it is emitted.
        let (mut samples, mut least, mut most) = (Vec::new(), 0i128, 0i128);
        self.check_only(|compiler| {
            compiler.repeat(binders, &item.span, |compiler, iterations, _| {
                let sample = contribute(compiler);
                if let Some(Type::Int(low, high)) = sample.kind() {
                    least = least.saturating_add(iterations.saturating_mul(low.min(0).into()));
                    most = most.saturating_add(iterations.saturating_mul(high.max(0).into()));
                }
                samples.push(sample);
            });
        });
        let adds = matches!(how, Aggregate::Count | Aggregate::Sum | Aggregate::Mean);
        samples.extend(adds.then_some(Value::Runtime(0, Type::between(least, most))));
        let (result, seen) = (self.storage_for(&samples, span), self.register());
        self.copy(seen, &Value::int(0));
        if adds {
            self.store_into(&result, &Value::int(0), span);
        }
        self.repeat(binders, &item.span, |compiler, _, leave| {
            let value = contribute(compiler);
            let updated = match how {
                Aggregate::First => value,
                Aggregate::Extreme(operator) => {
                    let (start, ()) = compiler.capture(|compiler| compiler.store_into(&result, &value, span));
                    compiler.emit_if(&Value::Runtime(seen, Type::Bool), false, start);
                    compiler.arithmetic(operator, [&result, &value], span)
                }
                _ => compiler.arithmetic(Arithmetic::Add, [&result, &value], span),
            };
            compiler.store_into(&result, &updated, span);
            if !matches!(how, Aggregate::Count | Aggregate::Sum) {
                compiler.increment(seen, 1, span);
            }
            compiler.code.extend((how == Aggregate::First).then_some(leave));
        });
        if matches!(how, Aggregate::Count | Aggregate::Sum) {
            return result;
        }
        let seen = Value::Runtime(seen, Type::ANY_INT);
        let Value::Runtime(found, _) = self.order(Comparison::Greater, [&seen, &Value::int(0)], span) else {
            return Value::Unknown;
        };
        self.distribute(found, &[false, true], span, |compiler, found| match how {
            _ if !found => compiler.empty_aggregate(call),
            Aggregate::Mean => compiler.arithmetic(Arithmetic::Divide, [&result, &seen], span),
            _ => result.clone(),
        })
    }

    pub fn increment(&mut self, counter: Register, by: i64, span: &Span) {
        let (right, location) = (self.operand(&Value::int(by)), self.location(span));
        self.emit(Op::Binary {
            function: crate::compile::bytecode::compute::Binary::Add,
            to: counter,
            left: counter,
            right,
            location,
        });
    }

    /// Registers that could hold any of these values.
    pub fn storage_for(&mut self, samples: &[Value], span: &Span) -> Value {
        let first = samples.iter().find(|sample| !sample.is_unknown());
        match (self.common_type(samples, span, "items"), first.and_then(tuple_length)) {
            (Ok(Some(kind)), _) => Value::Runtime(self.register(), kind),
            (Ok(None), Some(length)) => {
                let parts: Vec<Vec<Value>> = self
                    .check_only(|compiler| samples.iter().map(|sample| compiler.parts(sample, length, span)).collect());
                let column = |position: usize| parts.iter().map(|parts| parts[position].clone()).collect::<Vec<_>>();
                Value::Group(
                    Grouping::Tuple,
                    (0..length).map(|position| self.storage_for(&column(position), span)).collect(),
                )
            }
            (Ok(None), None) => self.mismatch("a single value or a tuple", first.unwrap_or(&Value::Unknown), span),
            (Err(()), _) => Value::Unknown,
        }
    }

    /// Stores a value in the registers made for it.
    pub fn store_into(&mut self, storage: &Value, value: &Value, span: &Span) {
        match storage {
            Value::Runtime(to, kind) => {
                let value = self.expect(value.clone(), kind, span);
                self.copy(*to, &value);
            }
            Value::Group(_, parts_storage) => {
                let value = self.snapshot(value);
                for (storage, part) in parts_storage.iter().zip(self.parts(&value, parts_storage.len(), span)) {
                    self.store_into(storage, &part, span);
                }
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct AggregateCall<'e> {
    how: Aggregate,
    name: &'e Name,
    default: Option<&'e Expr>,
    pub span: &'e Span,
}

fn tuple_length(value: &Value) -> Option<usize> {
    match value {
        Value::Group(Grouping::Tuple, items) => Some(items.len()),
        Value::OneOf(_, options) => options.iter().find_map(tuple_length),
        _ => None,
    }
}
