//! The functions that are built in.

use super::aggregate::Aggregate;
use crate::compile::bytecode::compute::{Binary, Unary};
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span, rounded};
use crate::interface::Scalar;
use crate::syntax::ast::{Argument, Arithmetic, Comparison, Expr, Logic, Name};

#[derive(Clone, Copy)]
enum Builtin {
    Aggregate(Aggregate),
    Uniform,
    /// A statement.
    Shuffle,
    NormalCdf,
    Text,
    /// Takes this many plain arguments.
    Plain(usize, Plain),
}

#[derive(Clone, Copy)]
enum Plain {
    OfReal(Unary),
    Whole(Unary),
    Abs,
    Sign,
    Clamp,
    Atan2,
    Len,
    Rows,
    Columns,
    Join,
    Bernoulli,
    Binomial,
    Poisson,
    Categorical,
    Beta,
    UniformReal,
    Normal,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("any", Builtin::Aggregate(Aggregate::Logic(Logic::Or))),
    ("all", Builtin::Aggregate(Aggregate::Logic(Logic::And))),
    ("count", Builtin::Aggregate(Aggregate::Count)),
    ("sum", Builtin::Aggregate(Aggregate::Sum)),
    ("min", Builtin::Aggregate(Aggregate::Extreme(Arithmetic::Min))),
    ("max", Builtin::Aggregate(Aggregate::Extreme(Arithmetic::Max))),
    ("argmin", Builtin::Aggregate(Aggregate::IndexOf(Comparison::Less))),
    ("argmax", Builtin::Aggregate(Aggregate::IndexOf(Comparison::Greater))),
    ("first", Builtin::Aggregate(Aggregate::First)),
    ("mean", Builtin::Aggregate(Aggregate::Mean)),
    ("median", Builtin::Aggregate(Aggregate::Median)),
    ("uniform", Builtin::Uniform),
    ("bernoulli", Builtin::Plain(1, Plain::Bernoulli)),
    ("binomial", Builtin::Plain(2, Plain::Binomial)),
    ("poisson", Builtin::Plain(2, Plain::Poisson)),
    ("categorical", Builtin::Plain(1, Plain::Categorical)),
    ("shuffle", Builtin::Shuffle),
    ("beta", Builtin::Plain(2, Plain::Beta)),
    ("normal_cdf", Builtin::NormalCdf),
    ("uniform_real", Builtin::Plain(2, Plain::UniformReal)),
    ("normal", Builtin::Plain(2, Plain::Normal)),
    ("abs", Builtin::Plain(1, Plain::Abs)),
    ("sign", Builtin::Plain(1, Plain::Sign)),
    ("clamp", Builtin::Plain(3, Plain::Clamp)),
    ("floor", Builtin::Plain(1, Plain::Whole(Unary::Floor))),
    ("ceil", Builtin::Plain(1, Plain::Whole(Unary::Ceil))),
    ("round", Builtin::Plain(1, Plain::Whole(Unary::Round))),
    ("int", Builtin::Plain(1, Plain::Whole(Unary::Truncate))),
    ("sqrt", Builtin::Plain(1, Plain::OfReal(Unary::Sqrt))),
    ("exp", Builtin::Plain(1, Plain::OfReal(Unary::Exp))),
    ("log", Builtin::Plain(1, Plain::OfReal(Unary::Log))),
    ("sin", Builtin::Plain(1, Plain::OfReal(Unary::Sin))),
    ("cos", Builtin::Plain(1, Plain::OfReal(Unary::Cos))),
    ("tan", Builtin::Plain(1, Plain::OfReal(Unary::Tan))),
    ("tanh", Builtin::Plain(1, Plain::OfReal(Unary::Tanh))),
    ("atan", Builtin::Plain(1, Plain::OfReal(Unary::Atan))),
    ("atan2", Builtin::Plain(2, Plain::Atan2)),
    ("len", Builtin::Plain(1, Plain::Len)),
    ("rows", Builtin::Plain(1, Plain::Rows)),
    ("columns", Builtin::Plain(1, Plain::Columns)),
    ("text", Builtin::Text),
    ("join", Builtin::Plain(2, Plain::Join)),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|(name, _)| *name)
}

pub(crate) fn is_aggregate(name: &str) -> bool {
    BUILTINS.iter().any(|(own, builtin)| *own == name && matches!(builtin, Builtin::Aggregate(_)))
}

impl Compiler<'_> {
    pub fn builtin(&mut self, name: &Name, arguments: &[Argument], span: &Span) -> Option<Value> {
        let (_, builtin) = BUILTINS.iter().find(|(builtin, _)| **builtin == *name.text)?;
        Some(match *builtin {
            Builtin::Aggregate(how) => self.aggregate(how, name, arguments, span),
            Builtin::Uniform => self.uniform(name, arguments, span),
            Builtin::Shuffle => {
                let error = Diagnostic::error("type", "`shuffle` is a statement, and gives no value").at(span);
                self.error(
                    error.help("put the items in an array, and then write `shuffle(array)` in `init` or an action"),
                )
            }
            Builtin::NormalCdf => self
                .plain_arguments(name, arguments, if arguments.len() > 1 { 3 } else { 1 }, span)
                .map_or(Value::Unknown, |arguments| self.normal_cdf(&arguments, span)),
            Builtin::Text => {
                self.plain_arguments(name, arguments, arguments.len(), span).map_or(Value::Unknown, |parts| {
                    let parts: Vec<Value> = parts.into_iter().map(|part| self.expression(part)).collect();
                    self.joined(&parts, "", span)
                })
            }
            Builtin::Plain(count, plain) => self
                .plain_arguments(name, arguments, count, span)
                .map_or(Value::Unknown, |arguments| self.plain(plain, &arguments, span)),
        })
    }

    fn plain(&mut self, plain: Plain, arguments: &[&Expr], span: &Span) -> Value {
        let first = arguments[0];
        match plain {
            Plain::OfReal(function) => {
                let operand = self.typed(first, &Type::Real);
                self.unary(function, &operand, Type::Real, span)
            }
            Plain::Whole(function) => match self.expression(first) {
                value if value.kind() == Some(Type::Bool) && function == Unary::Truncate => self.zero_or_one(&value),
                value if value.kind() == Some(Type::Real) => self.unary(function, &value, Type::ANY_INT, span),
                value => self.expect_number(value, &first.span),
            },
            Plain::Abs => {
                let value = self.number(first);
                if value.kind() == Some(Type::Real) {
                    return self.unary(Unary::RealAbs, &value, Type::Real, span);
                }
                let negated = self.arithmetic(Arithmetic::Subtract, [&Value::int(0), &value], span);
                match self.arithmetic(Arithmetic::Max, [&value, &negated], span) {
                    Value::Runtime(register, Type::Int(least, most)) => {
                        Value::Runtime(register, Type::Int(least.max(0), most))
                    }
                    other => other,
                }
            }
            Plain::Sign => {
                let value = self.number(first);
                let sides = [Comparison::Greater, Comparison::Less].map(|side| {
                    let holds = self.order(side, [&value, &Value::int(0)], span);
                    self.zero_or_one(&holds)
                });
                self.arithmetic(Arithmetic::Subtract, sides.each_ref(), span)
            }
            Plain::Clamp => {
                let [value, least, most] = [0, 1, 2].map(|position| self.number(arguments[position]));
                let raised = self.arithmetic(Arithmetic::Max, [&value, &least], span);
                self.arithmetic(Arithmetic::Min, [&raised, &most], span)
            }
            Plain::Atan2 | Plain::UniformReal | Plain::Normal => {
                let operands = [0, 1].map(|position| self.typed(arguments[position], &Type::Real));
                match plain {
                    Plain::Atan2 => self.binary(Binary::Atan2, operands.each_ref(), Type::Real, span),
                    _ => self.draw_real(matches!(plain, Plain::Normal), &operands, span),
                }
            }
            Plain::Bernoulli => self.bernoulli(first),
            Plain::Binomial => self.binomial([first, arguments[1]], span),
            Plain::Poisson => self.poisson([first, arguments[1]], span),
            Plain::Beta => self.beta([first, arguments[1]], span),
            Plain::Categorical => {
                let weights = self.expression(first);
                self.categorical(&weights, &first.span)
            }
            Plain::Len => {
                let collection = self.collection(first);
                self.length(&collection, &first.span)
            }
            Plain::Rows | Plain::Columns => match self.expression(first) {
                Value::Known(Scalar::Text(text)) => {
                    let Some(grid) = self.grid(&text, span) else { return Value::Unknown };
                    Value::int(if matches!(plain, Plain::Rows) { grid.rows.len() } else { grid.columns } as i64)
                }
                other => self.mismatch("constant text", &other, &first.span),
            },
            Plain::Join => {
                let (parts, separator) = (self.expression(first), self.typed(arguments[1], &Type::Text(None)));
                match (self.items(&parts, &first.span), separator) {
                    (Some(parts), Value::Known(Scalar::Text(separator))) => self.joined(&parts, &separator, span),
                    (Some(_), separator) => self.mismatch("constant text", &separator, &arguments[1].span),
                    _ => Value::Unknown,
                }
            }
        }
    }

    fn normal_cdf(&mut self, arguments: &[&Expr], span: &Span) -> Value {
        let mut given = arguments.iter().map(|argument| self.typed(argument, &Type::Real));
        let [x, mean, deviation] = [0.0, 0.0, 1.0].map(|standard| given.next().unwrap_or(Value::real(standard)));
        let distance = self.arithmetic(Arithmetic::Subtract, [&x, &mean], span);
        self.binary(Binary::NormalCdf, [&distance, &deviation], Type::Real, span)
    }

    pub fn zero_or_one(&mut self, condition: &Value) -> Value {
        match condition {
            Value::Runtime(register, _) => Value::Runtime(*register, Type::Int(0, 1)),
            Value::Known(scalar) => Value::int(self.pool.encode(scalar)),
            _ => Value::Unknown,
        }
    }

    fn length(&mut self, collection: &Value, span: &Span) -> Value {
        match collection {
            Value::Known(Scalar::Text(text)) => Value::int(text.chars().count() as i64),
            Value::OneOf(selector, options) => {
                self.distribute(*selector, options, span, |compiler, option| compiler.length(option, span))
            }
            Value::Range(ends) => {
                let gap = self.arithmetic(Arithmetic::Subtract, [&ends[1], &ends[0]], span);
                let length = self.arithmetic(Arithmetic::Add, [&gap, &Value::int(1)], span);
                self.arithmetic(Arithmetic::Max, [&length, &Value::int(0)], span)
            }
            _ => self.items(collection, span).map_or(Value::Unknown, |items| Value::int(items.len() as i64)),
        }
    }

    fn joined(&mut self, parts: &[Value], separator: &str, span: &Span) -> Value {
        if !parts.iter().all(Value::is_constant) {
            return self.error(Diagnostic::error("not-constant", "text is made only from constants").at(span));
        }
        let mut text = String::new();
        for (position, part) in parts.iter().enumerate() {
            let written = match part {
                Value::Unknown => return Value::Unknown,
                Value::Known(Scalar::Text(text)) => text.to_string(),
                Value::Known(Scalar::Real(real)) => rounded(*real, 4),
                other => other.to_string(),
            };
            let separator = if position == 0 { "" } else { separator };
            if !self.spend(separator.len() + written.len(), span) {
                return Value::Unknown;
            }
            text.extend([separator, &written]);
        }
        Value::text(text)
    }
}
