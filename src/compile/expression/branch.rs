//! Expressions that evaluate only what they need: `and`, `or`, `if` and `match`.

use crate::compile::bytecode::op::{Code, Op};
use crate::compile::bytecode::register::Register;
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Arm, Expr, Logic};
use crate::syntax::composed;

impl Compiler<'_> {
    pub fn logic(
        &mut self,
        logic: Logic,
        left: Value,
        right_span: &Span,
        right: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let decisive = logic == Logic::Or;
        match left {
            Value::Runtime(..) => {
                let to = self.register();
                self.copy(to, &left);
                let (code, ()) = self.capture(|compiler| {
                    let right = right(compiler);
                    compiler.copy(to, &right);
                });
                let result = Value::Runtime(to, Type::Bool);
                self.emit_if(&result, !decisive, code);
                result
            }
            _ if left == Value::bool(!decisive) => right(self),
            _ => {
                self.check_dead(right_span, |compiler| drop(right(compiler)));
                left
            }
        }
    }

    /// Joins a test of each item by `and` or by `or`.
    pub fn fold_logic<T>(
        &mut self,
        logic: Logic,
        items: &[T],
        span: &Span,
        mut test: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        let undecided = Value::bool(logic == Logic::And);
        let mut result = undecided.clone();
        for item in items {
            if result.is_constant() && result != undecided {
                break;
            }
            result = self.logic(logic, result, span, |compiler| test(compiler, item));
        }
        result
    }

    pub fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Value {
        let selector = self.condition(condition);
        self.pick(&selector, &[otherwise, then], &then.span.to(&otherwise.span))
    }

    /// The arm that a position or a condition selects.
    pub fn pick(&mut self, selector: &Value, arms: &[&Expr], span: &Span) -> Value {
        let chosen = match selector {
            Value::Runtime(selector, _) => {
                return self.distribute(*selector, arms, span, |compiler, arm| compiler.expression(arm));
            }
            Value::Known(scalar) => Some(self.pool.encode(scalar) as usize),
            _ => None,
        };
        for (_, arm) in arms.iter().enumerate().filter(|(position, _)| Some(*position) != chosen) {
            self.check_dead(&arm.span, |compiler| drop(compiler.expression(arm)));
        }
        chosen.map_or(Value::Unknown, |chosen| self.expression(arms[chosen]))
    }

    /// Compiles something for each option, and runs the one that the register selects.
    pub fn distribute<T>(
        &mut self,
        selector: Register,
        options: &[T],
        span: &Span,
        mut build: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        if !self.spend(options.len(), span) {
            return Value::Unknown;
        }
        let (mut arms, values): (Vec<Code>, Vec<Value>) =
            options.iter().map(|option| self.capture(|compiler| build(compiler, option))).unzip();
        let idle = arms.iter().all(Vec::is_empty);
        let Ok(kind) = self.common_type(&values, span, "alternatives") else { return Value::Unknown };
        let Some(kind) = kind else {
            if !idle {
                self.emit_switch(selector, arms);
            }
            return if values.iter().all(Value::is_unknown) || !self.charge_nested(&values, span) {
                Value::Unknown
            } else {
                Value::OneOf(selector, values.into())
            };
        };
        let to = self.register();
        if idle && values.iter().all(|value| value.scalar().is_some()) {
            let values: Vec<Value> = values.iter().map(|value| self.promoted(value, &kind, span)).collect();
            let table: Vec<i64> = values.iter().filter_map(|value| Some(self.pool.encode(value.scalar()?))).collect();
            let (length, base) = (table.len() as u32, self.registers(table));
            self.emit(Op::Load { to, base, length, offset: selector });
        } else {
            for (arm, value) in arms.iter_mut().zip(&values) {
                let (finish, ()) = self.capture(|compiler| {
                    let value = compiler.promoted(value, &kind, span);
                    compiler.copy(to, &value);
                });
                arm.extend(finish);
            }
            self.emit_switch(selector, arms);
        }
        Value::Runtime(to, kind)
    }

    /// The option at a position that is known to be in range.
    pub fn select(&mut self, position: &Value, options: &[Value], span: &Span) -> Value {
        self.build_selected(position, options, span, |_, option| option.clone())
    }

    /// As `distribute`, but a position that is known already spares the other options.
    pub fn build_selected<T>(
        &mut self,
        position: &Value,
        options: &[T],
        span: &Span,
        mut build: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        match position {
            Value::Runtime(selector, _) => self.distribute(*selector, options, span, build),
            _ => position.as_whole().map_or(Value::Unknown, |position| build(self, &options[position as usize])),
        }
    }

    pub fn matching(&mut self, subject_expr: &Expr, arms: &[Arm], span: &Span) -> Value {
        let subject = self.expression(subject_expr);
        if !self.check_else_is_last(arms.iter().map(|arm| (arm.keys.is_empty(), &arm.value.span))) {
            return Value::Unknown;
        }
        let mut keys: Vec<(Value, &Span, usize)> = Vec::new();
        let mut seen = rustc_hash::FxHashMap::default();
        for (position, arm) in arms.iter().enumerate() {
            for key in &arm.keys {
                let value = self.expression(key);
                let value = self.unshadowed(value, &key.span, subject.kind().as_ref());
                self.check_can_hold(&subject, key, &value);
                if let (Some(scalar), true) = (value.scalar(), *composed(key.span.text()) == value.to_string())
                    && let Some(first) = seen.insert(scalar.to_string(), &key.span)
                {
                    let error = Diagnostic::error("duplicate-name", format!("`{scalar}` has two arms"));
                    self.error(error.label(&key.span, "again here").label(first, "first here"));
                }
                keys.push((value, &key.span, position));
            }
        }
        let fallback = arms.iter().position(|arm| arm.keys.is_empty());
        let position = self.first_equal(&subject, &keys, span);
        let targets: Vec<Option<usize>> = keys.iter().map(|(_, _, arm)| Some(*arm)).chain([fallback]).collect();
        let unmatched = |compiler: &mut Self| {
            let value = subject.scalar().map_or("this value".to_owned(), |scalar| format!("`{scalar}`"));
            let error =
                Diagnostic::error("fault", format!("no arm of this `match` takes {value}")).at(&subject_expr.span);
            compiler.fail(error.help("add an arm, or `else: …`"))
        };
        let selector = self.build_selected(&position, &targets, span, |compiler, target| {
            target.map_or_else(|| unmatched(compiler), |arm| Value::int(arm as i64))
        });
        self.pick(&selector, &arms.iter().map(|arm| &arm.value).collect::<Vec<_>>(), span)
    }

    /// The position of the first key that equals the subject, or the number of keys.
    pub fn first_equal(&mut self, subject: &Value, keys: &[(Value, &Span, usize)], span: &Span) -> Value {
        let plain = |key: &Value| match (key.scalar()?, subject.kind()?) {
            (crate::interface::Scalar::Symbol(word), _) if self.names.families.contains_key(word) => None,
            (scalar, kind) => kind.same_kind(&Type::of(scalar)).then(|| scalar.clone()),
        };
        if let (Value::Runtime(from, _), Some(scalars)) = (subject, keys.iter().map(|(key, ..)| plain(key)).collect()) {
            return Value::Runtime(self.find(*from, scalars), Type::ANY_INT);
        }
        let mut position = Value::int(keys.len() as i64);
        for (at, (key, key_span, _)) in keys.iter().enumerate().rev() {
            let same = match self.equal(subject, key, key_span) {
                Value::Known(same) => Value::int(self.pool.encode(&same)),
                other => other,
            };
            position = self.select(&same, &[position, Value::int(at as i64)], span);
        }
        position
    }

    pub fn check_else_is_last<'s>(&mut self, arms: impl DoubleEndedIterator<Item = (bool, &'s Span)>) -> bool {
        let early = arms.rev().skip(1).find(|(is_else, _)| *is_else);
        early
            .map(|(_, span)| self.error(Diagnostic::error("misplaced", "`else` must be the last arm").at(span)))
            .is_none()
    }
}
