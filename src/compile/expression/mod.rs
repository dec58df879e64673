//! Checks and compiles an expression.

pub(super) mod aggregate;
mod argmax;
mod arithmetic;
mod branch;
pub(super) mod builtin;
mod comparison;
pub(super) mod index;
mod loops;
mod random;

use std::sync::Arc;

use crate::compile::budget::DEEPEST_CALLS;
use crate::compile::bytecode::compute::Unary;
use crate::compile::names::scope::{Entity, Local, Meaning, Namespace};
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::interface::Scalar;
use crate::syntax::ast::{Argument, Arithmetic, Expr, ExprKind, Function, Generator, Grouping, Name};

const COST_OF_A_CALL: usize = 4;
const COST_OF_A_SET_MEMBER: usize = 8;

impl Compiler<'_> {
    pub fn expression(&mut self, expr: &Expr) -> Value {
        if !self.spend(1, &expr.span) {
            return Value::Unknown;
        }
        stacker::maybe_grow(256 << 10, 4 << 20, || self.dispatch(expr))
    }

    fn dispatch(&mut self, expr: &Expr) -> Value {
        let span = &expr.span;
        match &expr.kind {
            ExprKind::Invalid => Value::Unknown,
            ExprKind::Literal(scalar) => Value::Known(scalar.clone()),
            ExprKind::Name(word) => self.name(word, span),
            ExprKind::Call(name, arguments) => self.call(name, arguments, span),
            ExprKind::Index(base, indices) => self.indexed(base, indices),
            ExprKind::Not(operand) => {
                let operand = self.condition(operand);
                self.unary(Unary::Not, &operand, Type::Bool, span)
            }
            ExprKind::Negate(operand) => {
                let operand = self.number(operand);
                self.arithmetic(Arithmetic::Subtract, [&Value::int(0), &operand], span)
            }
            ExprKind::Arithmetic(operator, operands) => {
                let operands = operands.each_ref().map(|operand| self.number(operand));
                self.arithmetic(*operator, operands.each_ref(), span)
            }
            ExprKind::Logic(logic, operands) => {
                let left = self.condition(&operands[0]);
                self.logic(*logic, left, &operands[1].span, |compiler| compiler.condition(&operands[1]))
            }
            ExprKind::Compare(first, rest) => {
                let left = self.expression(first);
                self.comparisons(&left, first, rest)
            }
            ExprKind::Range(ends) => self.range(ends, span),
            ExprKind::If(parts) => self.conditional(parts),
            ExprKind::Choose(arms) => self.choose(arms, span),
            ExprKind::Match(subject, arms) => self.matching(subject, arms, span),
            ExprKind::Group(grouping, items) => {
                let values: Vec<Value> = items.iter().map(|item| self.expression(item)).collect();
                let symbol = values
                    .iter()
                    .filter_map(Value::broad_kind)
                    .find(|kind| matches!(kind, Type::Symbol(_)) && *grouping == Grouping::Set);
                let values = values
                    .into_iter()
                    .zip(items)
                    .map(|(value, item)| self.unshadowed(value, &item.span, symbol.as_ref()));
                self.group(*grouping, values.collect(), span)
            }
            ExprKind::Comprehension(grouping, item, generator) => self.comprehension(*grouping, item, generator, span),
        }
    }

    fn range(&mut self, ends: &[Expr; 2], span: &Span) -> Value {
        let values = ends.each_ref().map(|end| self.number(end));
        if values.iter().any(|end| end.kind() == Some(Type::Real)) {
            let error = Diagnostic::error("type", "a range runs between integers, but this has a real end").at(span);
            let error = error.help("the type of a real is `real`, and `uniform_real(a, b)` draws one");
            return self.error(if span.text().contains('/') {
                error.help("`/` always gives a real, and `div` an integer")
            } else {
                error
            });
        }
        if values.iter().any(Value::is_unknown) { Value::Unknown } else { Value::Range(Arc::new(values)) }
    }

    pub fn comprehension(&mut self, grouping: Grouping, item: &Expr, generator: &Generator, span: &Span) -> Value {
        let mut items = Vec::new();
        let complete = self.unroll(generator, &mut |compiler| {
            let value = compiler.expression(item);
            let is_affordable = compiler.charge_item(&value, span);
            items.push(if is_affordable { value } else { Value::Unknown });
            is_affordable
        });
        if items.is_empty() {
            self.check_body(generator, &item.span, |compiler| drop(compiler.expression(item)));
        }
        if complete { self.group(grouping, items, span) } else { Value::Unknown }
    }

    /// A set keeps one of equal constants. Its members, like a list's, are of one kind.
    fn group(&mut self, grouping: Grouping, mut items: Vec<Value>, span: &Span) -> Value {
        if items.iter().any(Value::is_unknown) || !self.charge_nested(&items, span) {
            return Value::Unknown;
        }
        if grouping != Grouping::Tuple {
            if !self.are_of_one_kind(&items, span, "items") {
                return Value::Unknown;
            }
            if items.iter().any(|item| item.broad_kind() == Some(Type::Real)) {
                items = items.iter().map(|item| self.promoted(item, &Type::Real, span)).collect();
            }
        }
        if grouping == Grouping::Set {
            if !self.spend(COST_OF_A_SET_MEMBER * items.len(), span) {
                return Value::Unknown;
            }
            let mut seen = rustc_hash::FxHashSet::default();
            items.retain(|item| !item.is_constant() || seen.insert(item.to_string()));
        }
        Value::Group(grouping, items.into())
    }

    /// The type that holds all these values, or `None` where they are groups.
    pub fn common_type(&mut self, values: &[Value], span: &Span, plural: &str) -> Result<Option<Type>, ()> {
        self.are_of_one_kind(values, span, plural).then(|| Type::join(values.iter().filter_map(Value::kind))).ok_or(())
    }

    fn are_of_one_kind(&mut self, values: &[Value], span: &Span, plural: &str) -> bool {
        let mut known = values.iter().filter(|value| !value.is_unknown());
        let Some(first) = known.next() else { return true };
        let fits = |other: &&Value| match (first.broad_kind(), other.broad_kind()) {
            (Some(first), Some(other)) => first.accepts(&other) || other.accepts(&first),
            (first, other) => first.is_none() && other.is_none(),
        };
        let Some(odd) = known.find(|other| !fits(other)) else { return true };
        let (first, odd) = (first.noun(), odd.noun());
        let message = format!("these {plural} must be of one kind, but one is {first} and another is {odd}");
        self.error(Diagnostic::error("type", message).at(span));
        false
    }

    /// The value as one of `kind`, which an integer is of real.
    pub fn expect(&mut self, value: Value, kind: &Type, span: &Span) -> Value {
        match value.broad_kind() {
            Some(found) if kind.accepts(&found) => self.promoted(&value, kind, span),
            _ => self.mismatch(if *kind == Type::Real { "a number" } else { kind.noun() }, &value, span),
        }
    }

    pub fn typed(&mut self, expr: &Expr, kind: &Type) -> Value {
        let value = self.expression(expr);
        self.expect(value, kind, &expr.span)
    }

    pub fn condition(&mut self, expr: &Expr) -> Value {
        self.typed(expr, &Type::Bool)
    }

    pub fn number(&mut self, expr: &Expr) -> Value {
        let value = self.expression(expr);
        self.expect_number(value, &expr.span)
    }

    pub fn expect_number(&mut self, value: Value, span: &Span) -> Value {
        match value {
            Value::Known(Scalar::Int(_) | Scalar::Real(_)) | Value::Runtime(_, Type::Int(..) | Type::Real) => value,
            _ => self.mismatch("a number", &value, span),
        }
    }

    fn call(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Value {
        let meaning = self.meaning(name);
        if let Some(Meaning::Defined(Entity::Function(function), namespace)) = meaning {
            let body = |compiler: &mut Self| compiler.function_body(function);
            return self.expand((&function.name, &function.inputs, namespace), arguments, span, body);
        }
        if let Some(family) = self.names.families.get(&name.text).cloned() {
            // A function that is built in keeps its meaning wherever the action's arguments do not fit.
            let arity = family.members.first().map_or(0, |(indices, _)| indices.len());
            let fits = arguments.len() == arity && arguments.iter().all(|argument| argument.generator.is_empty());
            if fits || !builtin::names().any(|builtin| *builtin == *name.text) {
                let Some(arguments) = self.plain_arguments(name, arguments, arity, span) else { return Value::Unknown };
                return self.member(&family, &arguments, span);
            }
        }
        if let Some(value) = self.host_call(name, arguments, span).or_else(|| self.builtin(name, arguments, span)) {
            return value;
        }
        let error =
            |noun| Diagnostic::error("type", format!("`{}` is {noun}, not a function", name.text)).at(&name.span);
        match meaning {
            Some(Meaning::Defined(Entity::Procedure(_), _)) => {
                self.error(error("a procedure".to_owned()).help("it gives no value, so call it as a statement"))
            }
            Some(Meaning::Defined(Entity::Variable(..), _)) => {
                self.error(error("a variable".to_owned()).help(format!("an array is indexed as `{}[…]`", name.text)))
            }
            Some(Meaning::Defined(Entity::Other(item), _)) if self.host.is_some() => {
                let error = error(format!("the name of a {}", Entity::of(item).noun()));
                self.error(error.help(format!("give its bare name, or its text in quotes: \"{}\"", span.one_line())))
            }
            Some(Meaning::Defined(entity, _)) => self.error(error(format!("the name of a {}", entity.noun()))),
            Some(Meaning::Local(local)) if local.value.is_unknown() => Value::Unknown,
            Some(Meaning::Local(local)) => self.error(error(local.value.noun().to_owned())),
            // The actions of a task are not known to a function checked apart from it.
            None if self.dead && self.is_symbol(&name.text) => Value::Unknown,
            None => self.unknown(name, "function"),
        }
    }

    pub fn function_body(&mut self, function: &Function) -> Value {
        for (pattern, value) in &function.locals {
            let value = self.expression(value);
            self.bind(pattern, &value);
            pattern.names.iter().for_each(|name| self.library.note_definition(name, "local"));
        }
        self.expression(&function.body)
    }

    /// Arguments that are neither named nor loops, and as many as wanted.
    pub fn plain_arguments<'e>(
        &mut self,
        name: &Name,
        arguments: &'e [Argument],
        wanted: usize,
        span: &Span,
    ) -> Option<Vec<&'e Expr>> {
        let (name, given) = (&name.text, arguments.len());
        let error = |message: String, span| Diagnostic::error("type", message).at(span);
        if let Some(label) = arguments.iter().find_map(|argument| argument.name.as_ref()) {
            self.error(error(format!("`{name}` takes its arguments in order, without names"), &label.span));
        } else if let Some(looped) = arguments.iter().find(|argument| !argument.generator.is_empty()) {
            self.error(
                error(format!("`{name}` does not take a loop"), &looped.value.span)
                    .help("put it in `[…]` to make a list"),
            );
        } else if given != wanted {
            self.error(error(format!("`{name}` takes {}, but is given {given}", counted(wanted, "argument")), span));
        } else {
            return Some(arguments.iter().map(|argument| &argument.value).collect());
        }
        None
    }

    /// Compiles the body of a function or procedure where it is called.
    pub fn expand(
        &mut self,
        (name, inputs, namespace): (&Name, &[Name], Namespace),
        arguments: &[Argument],
        span: &Span,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.library.note_use(&name.span);
        let Some(arguments) = self.plain_arguments(name, arguments, inputs.len(), span) else { return Value::Unknown };
        let mut locals = Vec::new();
        for (input, argument) in inputs.iter().zip(arguments) {
            let value = self.expression(argument);
            locals.push(Local { name: input.clone(), value: self.snapshot(&value), assignable: false });
        }
        if self.calls.iter().any(|(callee, _)| *callee == name.span) {
            let error = Diagnostic::error("cycle", format!("`{}` calls itself", name.text)).at(span);
            return self.error(error.help("so that every step ends, nothing may recurse: use a loop"));
        }
        if self.calls.len() == DEEPEST_CALLS {
            return self.error(
                Diagnostic::error("too-large", format!("calls go more than {DEEPEST_CALLS} deep here")).at(span),
            );
        }
        // Deep calls cost more, so that functions which double their work at each level are refused soon.
        if !self.spend(COST_OF_A_CALL + 2 * self.calls.len(), span) {
            return Value::Unknown;
        }
        self.checked.insert(name.span.clone());
        self.calls.push((name.span.clone(), span.clone()));
        let value = self.in_namespace(namespace, locals, body);
        self.calls.pop();
        value
    }
}
