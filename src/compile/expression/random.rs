//! Random expressions.

use super::aggregate::as_loop;
use crate::compile::bytecode::compute::{leftover, probability};
use crate::compile::bytecode::op::Op;
use crate::compile::{Compiler, FaultCause, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Argument, Arm, Binder, Expr, Name};

impl Compiler<'_> {
    pub fn bernoulli(&mut self, argument: &Expr) -> Value {
        let chance = self.typed(argument, &Type::Real);
        match chance.as_real().map(probability) {
            Some(Ok(certain)) if certain == 0.0 || certain == 1.0 => Value::bool(certain == 1.0),
            Some(Err(cause)) => self.wrong_constant(cause.at(&argument.span)),
            _ if chance.is_unknown() => Value::Unknown,
            _ => {
                let (to, probability, location) =
                    (self.register(), self.operand(&chance), self.location(&argument.span));
                self.emit(Op::Coin { to, probability, location });
                Value::Runtime(to, Type::Bool)
            }
        }
    }

    /// Wrong probabilities are a mistake even where no state reaches them.
    fn wrong_constant(&mut self, error: Diagnostic) -> Value {
        if self.dead { Value::Unknown } else { self.error(error) }
    }

    pub fn draw_real(&mut self, normal: bool, operands: &[Value; 2], span: &Span) -> Value {
        if operands.iter().any(Value::is_unknown) {
            return Value::Unknown;
        }
        // Without spread there is no draw, and the task may be finite after all.
        if operands[1].is_constant() && operands[1] == if normal { Value::real(0.0) } else { operands[0].clone() } {
            return operands[0].clone();
        }
        let (to, [first, second], location) =
            (self.register(), operands.each_ref().map(|operand| self.operand(operand)), self.location(span));
        self.emit(match normal {
            true => Op::Normal { to, mean: first, deviation: second, location },
            false => Op::UniformReal { to, least: first, most: second, location },
        });
        Value::Runtime(to, Type::Real)
    }

    pub fn choose(&mut self, arms: &[Arm], span: &Span) -> Value {
        if let Some(extra) = arms.iter().find_map(|arm| arm.keys.get(1)) {
            let error = Diagnostic::error("syntax", "an arm of `choose` has one probability").at(&extra.span);
            return self.error(error.help("write a fraction with a point, as in `0.5`"));
        }
        let chances: Vec<_> = arms.iter().map(|arm| (arm.keys.first(), &arm.value.span)).collect();
        let selector = self.draw_arm(&chances, span);
        self.pick(&selector, &arms.iter().map(|arm| &arm.value).collect::<Vec<_>>(), span)
    }

    /// Draws the position of an arm. The one without a probability is `else`.
    pub fn draw_arm(&mut self, arms: &[(Option<&Expr>, &Span)], span: &Span) -> Value {
        let chances: Vec<Value> =
            arms.iter().filter_map(|(chance, _)| Some(self.typed((*chance)?, &Type::Real))).collect();
        let rest = chances.len() < arms.len();
        if !self.check_else_is_last(arms.iter().map(|(chance, span)| (chance.is_none(), *span)))
            || chances.iter().any(Value::is_unknown)
        {
            return Value::Unknown;
        }
        if let Some(known) = chances.iter().map(Value::as_real).collect::<Option<Vec<f64>>>() {
            let left = match leftover(known.iter().copied(), rest) {
                Ok(left) => left,
                Err(cause) => return self.wrong_constant(cause.at(span)),
            };
            let mut possible = known.iter().chain([&left]).enumerate().filter(|(_, chance)| **chance > 0.0);
            if let (Some((sure, _)), None) = (possible.next(), possible.next()) {
                return Value::int(sure as i64);
            }
        }
        let first = self.registers(
            chances.iter().map(|chance| crate::compile::bytecode::register::bits(chance.as_real().unwrap_or(0.0))),
        );
        for (to, chance) in (first..).zip(&chances).filter(|(_, chance)| !chance.is_constant()) {
            self.copy(to, chance);
        }
        let (to, location) = (self.register(), self.location(span));
        self.emit(Op::Weighted { to, first, count: chances.len() as u32, rest, location });
        Value::Runtime(to, Type::Int(0, arms.len() as i64 - 1))
    }

    pub fn uniform(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Value {
        match arguments {
            [only] if only.name.is_none() => match as_loop(only) {
                Some((item, binders)) => self.uniform_over_loop(item, binders, span),
                None => {
                    let collection = self.collection(&only.value);
                    self.uniform_among(&collection, &only.value.span)
                }
            },
            _ => {
                let error = Diagnostic::error("type", format!("`{}` takes one set, range or loop", name.text)).at(span);
                self.error(error.help("write `uniform({a, b})`, `uniform(1..6)`, or `uniform_real(a, b)` for a real"))
            }
        }
    }

    fn uniform_among(&mut self, collection: &Value, span: &Span) -> Value {
        match collection {
            Value::OneOf(selector, options) => {
                self.distribute(*selector, options, span, |compiler, option| compiler.uniform_among(option, span))
            }
            Value::Range(ends) => self.uniform_between(ends.each_ref(), span),
            _ => self.items(collection, span).map_or(Value::Unknown, |items| {
                let position = self.uniform_between([&Value::int(0), &Value::int(items.len() as i64 - 1)], span);
                self.select(&position, &items, span)
            }),
        }
    }

    fn uniform_between(&mut self, ends: [&Value; 2], span: &Span) -> Value {
        let (Some(Type::Int(low, _)), Some(Type::Int(_, high))) = (ends[0].kind(), ends[1].kind()) else {
            return Value::Unknown;
        };
        if low > high {
            return self.fail(FaultCause::NothingToDraw.at(span));
        }
        if ends[0] == ends[1] {
            return ends[0].clone();
        }
        let (to, [least, most], location) = (self.register(), ends.map(|end| self.operand(end)), self.location(span));
        self.emit(Op::Uniform { to, least, most, location });
        Value::Runtime(to, Type::Int(low, high))
    }

    /// Counts the candidates, draws one number, and loops again to that candidate.
    fn uniform_over_loop(&mut self, item: &Expr, binders: &[Binder], span: &Span) -> Value {
        let mut samples = Vec::new();
        self.check_only(|compiler| {
            compiler.repeat(binders, &item.span, |compiler, _, _| samples.push(compiler.expression(item)))
        });
        let (result, count) = (self.storage_for(&samples, span), self.register());
        self.copy(count, &Value::int(0));
        let (counting, ()) = self.capture(|compiler| {
            compiler.repeat(binders, &item.span, |compiler, _, _| compiler.increment(count, 1, span))
        });
        if counting.iter().any(Op::draws) {
            return self
                .error(Diagnostic::error("misplaced", "the loop of a `uniform` cannot itself be random").at(span));
        }
        self.code.extend(counting);
        let drawn = self.uniform_between([&Value::int(1), &Value::Runtime(count, Type::ANY_INT)], span);
        self.copy(count, &drawn);
        self.repeat(binders, &item.span, |compiler, _, leave| {
            compiler.increment(count, -1, span);
            let (take, ()) = compiler.capture(|compiler| {
                let value = compiler.expression(item);
                compiler.store_into(&result, &value, span);
                compiler.emit(leave);
            });
            compiler.emit_if(&Value::Runtime(count, Type::Bool), false, take);
        });
        result
    }
}
