//! Random expressions.

use super::aggregate::as_loop;
use crate::compile::bytecode::compute::{leftover, probability, total_weight};
use crate::compile::bytecode::counts::Counts;
use crate::compile::bytecode::fault::LARGEST_COUNT;
use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::register::{Register, bits};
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
        let first = self.row_of(&chances);
        let (to, location) = (self.register(), self.location(span));
        self.emit(Op::Weighted { to, first, count: chances.len() as u32, rest, location });
        Value::Runtime(to, Type::Int(0, arms.len() as i64 - 1))
    }

    /// Puts reals in neighbouring registers.
    fn row_of(&mut self, reals: &[Value]) -> Register {
        let first = self.registers(reals.iter().map(|real| bits(real.as_real().unwrap_or(0.0))));
        for (to, real) in (first..).zip(reals).filter(|(_, real)| !real.is_constant()) {
            self.copy(to, real);
        }
        first
    }

    pub fn categorical(&mut self, weights: &Value, span: &Span) -> Value {
        self.over_indexed(weights, span, &mut |compiler, indices, weights| {
            let weights: Vec<Value> =
                weights.iter().map(|weight| compiler.expect(weight.clone(), &Type::Real, span)).collect();
            let position = compiler.draw_weighted(&weights, span);
            compiler.select(&position, indices, span)
        })
    }

    fn draw_weighted(&mut self, weights: &[Value], span: &Span) -> Value {
        if weights.iter().any(Value::is_unknown) {
            return Value::Unknown;
        }
        if let Some(known) = weights.iter().map(Value::as_real).collect::<Option<Vec<f64>>>() {
            if let Err(cause) = total_weight(known.iter().copied()) {
                return self.wrong_constant(cause.at(span));
            }
            let mut possible = (0..).zip(known).filter(|(_, weight)| *weight > 0.0);
            if let (Some((sure, _)), None) = (possible.next(), possible.next()) {
                return Value::int(sure);
            }
        }
        let (first, to, location) = (self.row_of(weights), self.register(), self.location(span));
        self.emit(Op::Categorical { to, first, count: weights.len() as u32, location });
        Value::Runtime(to, Type::Int(0, weights.len() as i64 - 1))
    }

    pub fn binomial(&mut self, [trials, chance]: [&Expr; 2], span: &Span) -> Value {
        let operands = [self.typed(trials, &Type::ANY_INT), self.typed(chance, &Type::Real)];
        let known = operands[0].as_whole().zip(operands[1].as_real()).map(|(n, p)| Counts::binomial(n, p));
        let Some(Type::Int(_, most)) = operands[0].kind() else { return Value::Unknown };
        self.draw_count(&operands, known, most.min(LARGEST_COUNT), span, |to, [trials, chance], location| {
            Op::Binomial { to, trials, chance, location }
        })
    }

    pub fn poisson(&mut self, [mean, most]: [&Expr; 2], span: &Span) -> Value {
        let operands = [self.typed(mean, &Type::Real), self.typed(most, &Type::ANY_INT)];
        let known = operands[0].as_real().zip(operands[1].as_whole()).map(|(mean, most)| Counts::poisson(mean, most));
        let Some(Type::Int(_, most)) = operands[1].kind() else { return Value::Unknown };
        self.draw_count(&operands, known, most, span, |to, [mean, most], location| Op::Poisson {
            to,
            mean,
            most,
            location,
        })
    }

    /// The distribution is `known` where both operands are constants.
    fn draw_count(
        &mut self,
        operands: &[Value; 2],
        known: Option<Result<Counts, FaultCause>>,
        most: i64,
        span: &Span,
        op: impl FnOnce(Register, [Register; 2], u32) -> Op,
    ) -> Value {
        match known.map(|counts| counts.map(Counts::support)) {
            Some(Err(cause)) => self.wrong_constant(cause.at(span)),
            Some(Ok(support)) if support.start() == support.end() => Value::int(*support.start()),
            _ if operands.iter().any(Value::is_unknown) => Value::Unknown,
            _ => {
                let operands = operands.each_ref().map(|operand| self.operand(operand));
                let (to, location) = (self.register(), self.location(span));
                self.emit(op(to, operands, location));
                Value::Runtime(to, Type::Int(0, most.max(0)))
            }
        }
    }

    pub fn beta(&mut self, shapes: [&Expr; 2], span: &Span) -> Value {
        let shapes = shapes.map(|shape| self.typed(shape, &Type::Real));
        if let Some(wrong) = shapes.iter().filter_map(Value::as_real).find(|shape| *shape <= 0.0) {
            return self.wrong_constant(FaultCause::BadShape(wrong).at(span));
        }
        if shapes.iter().any(Value::is_unknown) {
            return Value::Unknown;
        }
        let (shapes, to, location) = (shapes.map(|shape| self.operand(&shape)), self.register(), self.location(span));
        self.emit(Op::Beta { to, shapes, location });
        Value::Runtime(to, Type::Real)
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

    pub fn uniform_between(&mut self, ends: [&Value; 2], span: &Span) -> Value {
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

    fn uniform_over_loop(&mut self, item: &Expr, binders: &[Binder], span: &Span) -> Value {
        let mut samples = Vec::new();
        self.check_only(|compiler| {
            compiler.repeat(binders, &item.span, |compiler, _, _| samples.push(compiler.expression(item)))
        });
        let result = self.storage_for(&samples, span);
        let (by_rank, drawn) = self.capture(|compiler| compiler.draw_by_rank(item, binders, result, span));
        match self.priority_flag.filter(|_| !drawn.is_unknown() && binders.iter().any(|binder| binder.filter.is_some()))
        {
            Some(flag) => {
                let (by_priority, ()) = self.capture(|compiler| compiler.draw_by_priority(item, binders, &drawn, span));
                self.emit_switch(flag, vec![by_rank, by_priority]);
            }
            None => self.code.extend(by_rank),
        }
        drawn
    }

    /// Counts the candidates, draws one number, and loops again to that candidate.
    fn draw_by_rank(&mut self, item: &Expr, binders: &[Binder], result: Value, span: &Span) -> Value {
        let count = self.register();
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
