//! Registers, and the few shapes of code that everything else is made from.

use super::compute::{Binary, Unary};
use super::fault::{Bounds, FaultLocation, Role};
use super::op::{Code, Lookup, Op};
use super::register::Register;
use crate::compile::value::Array;
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Scalar, Values};

/// An instruction takes this much of the work budget, which so limits memory too.
pub(in crate::compile) const COST_OF_AN_OP: usize = 20;

impl Compiler<'_> {
    pub fn emit(&mut self, op: Op) {
        self.code.push(op);
    }

    pub fn register(&mut self) -> Register {
        self.registers([0])
    }

    /// Neighbouring registers with these first values.
    pub fn registers(&mut self, values: impl IntoIterator<Item = i64>) -> Register {
        let first = self.pool.registers.len() as Register;
        self.pool.registers.extend(values);
        first
    }

    /// For an array that is no part of the state.
    pub fn array_registers(&mut self, length: usize) -> Register {
        let first = self.registers(std::iter::repeat_n(0, length));
        self.pool.local_arrays.insert(first, length);
        first
    }

    pub fn location(&mut self, span: &Span) -> u32 {
        self.spend(COST_OF_AN_OP, span);
        self.add_location(FaultLocation::Expression(span.clone()))
    }

    fn add_location(&mut self, location: FaultLocation) -> u32 {
        self.pool.locations.push(location);
        self.pool.locations.len() as u32 - 1
    }

    /// The register that holds a single value.
    pub fn operand(&mut self, value: &Value) -> Register {
        let constant = match value {
            Value::Runtime(register, _) => return *register,
            Value::Known(scalar) => self.pool.encode(scalar),
            _ => 0,
        };
        if let Some(register) = self.constant_registers.get(&constant) {
            return *register;
        }
        let register = self.registers([constant]);
        self.constant_registers.insert(constant, register);
        register
    }

    pub fn copy(&mut self, to: Register, value: &Value) {
        let from = self.operand(value);
        self.emit(Op::Move { to, from });
    }

    /// Compiles something apart, to be placed later or dropped.
    pub fn capture<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Code, T) {
        let outer = std::mem::take(&mut self.code);
        let built = build(self);
        (std::mem::replace(&mut self.code, outer), built)
    }

    /// Checks what cannot run with these parameters, so that its mistakes show all the same.
    pub fn check_dead(&mut self, span: &Span, build: impl FnOnce(&mut Self)) {
        if self.checked.insert(span.clone()) {
            self.check_only(build);
        }
    }

    /// Compiles something for its types and errors alone.
    pub fn check_only<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let (dead, reads) = (std::mem::replace(&mut self.dead, true), self.reads);
        let (_, built) = self.capture(build);
        (self.dead, self.reads) = (dead, reads);
        built
    }

    /// A fault that is sure if this point is reached, as it may never be.
    pub fn fail(&mut self, error: Diagnostic) -> Value {
        if let Some(span) = error.span() {
            self.spend(4 * COST_OF_AN_OP, span);
        }
        let location = self.add_location(FaultLocation::Static(Box::new(error)));
        self.emit(Op::Fail(location));
        Value::Unknown
    }

    /// Runs `code` only if a condition has the given value.
    pub fn emit_if(&mut self, condition: &Value, is: bool, code: Code) {
        match condition {
            Value::Runtime(test, _) => self.emit(Op::SkipIf { test: *test, is: !is, count: code.len() as u32 }),
            known if *known == Value::bool(is) => {}
            _ => return,
        }
        self.code.extend(code);
    }

    /// Runs the arm whose position the register holds.
    pub fn emit_switch(&mut self, selector: Register, arms: Vec<Code>) {
        let count = arms.len();
        if count == 2 {
            self.emit(Op::SkipIf { test: selector, is: true, count: arms[0].len() as u32 + 1 });
        } else {
            self.emit(Op::SkipBy(selector));
            let mut before = 0;
            for (position, arm) in arms.iter().enumerate() {
                self.emit(Op::Skip((count - position - 1 + before) as u32));
                before += arm.len() + 1;
            }
        }
        let mut after: usize = arms.iter().map(|arm| arm.len() + 1).sum();
        for arm in arms {
            after -= arm.len() + 1;
            self.code.extend(arm);
            if after > 0 {
                self.emit(Op::Skip(after as u32 - 1));
            }
        }
    }

    pub fn unary(&mut self, function: Unary, operand: &Value, kind: Type, span: &Span) -> Value {
        match operand {
            Value::Known(scalar) => {
                let result = function.apply(self.pool.encode(scalar));
                self.folded(result, &kind, span)
            }
            Value::Runtime(from, _) => {
                let (to, location) = (self.register(), self.location(span));
                self.emit(Op::Unary { function, to, from: *from, location });
                Value::Runtime(to, kind)
            }
            _ => Value::Unknown,
        }
    }

    pub fn binary(&mut self, function: Binary, [left, right]: [&Value; 2], kind: Type, span: &Span) -> Value {
        match (left, right) {
            (Value::Unknown, _) | (_, Value::Unknown) => Value::Unknown,
            (Value::Known(left), Value::Known(right)) => {
                let result = function.apply(self.pool.encode(left), self.pool.encode(right));
                self.folded(result, &kind, span)
            }
            _ if function == Binary::RealPower && *right == Value::real(2.0) => {
                self.binary(Binary::RealMultiply, [left, left], kind, span)
            }
            _ => {
                let (left, right, to, location) =
                    (self.operand(left), self.operand(right), self.register(), self.location(span));
                self.emit(Op::Binary { function, to, left, right, location });
                Value::Runtime(to, kind)
            }
        }
    }

    fn folded(&mut self, result: Result<i64, crate::compile::FaultCause>, kind: &Type, span: &Span) -> Value {
        match result {
            Ok(value) => Value::Known(self.pool.decode(value, kind)),
            Err(cause) => self.fail(cause.at(span)),
        }
    }

    /// Makes a real of an integer, where `kind` is real.
    pub fn promoted(&mut self, value: &Value, kind: &Type, span: &Span) -> Value {
        match (kind, value) {
            (Type::Real, Value::Known(Scalar::Int(_)) | Value::Runtime(_, Type::Int(..))) => {
                self.unary(Unary::ToReal, value, Type::Real, span)
            }
            _ => value.clone(),
        }
    }

    fn lookup(&mut self, values: &Values) -> u32 {
        let lookup = match values {
            Values::Listed(listed) => {
                // Reversed, so that the first of two equal members wins.
                let positions = listed.iter().enumerate().rev();
                Lookup::Among(positions.map(|(position, scalar)| (self.pool.encode(scalar), position as i64)).collect())
            }
            Values::Integers(least, most) => Lookup::Between(*least, *most),
            Values::Reals => Lookup::Between(i64::MIN, i64::MAX),
        };
        self.pool.lookups.push(lookup);
        self.pool.lookups.len() as u32 - 1
    }

    /// Where a value of the right kind stands among `values`, with a fault if it is none of them.
    pub fn position(&mut self, value: &Value, values: &Values, role: &Role, span: &Span) -> Value {
        let bounds = |kind| Bounds { span: span.clone(), role: role.clone(), kind, values: values.clone() };
        match (value, values) {
            (Value::Known(scalar), _) => match values.reading(scalar) {
                Some(position) => Value::int(position),
                None => self.fail(bounds(Type::of(scalar)).exceeded(scalar)),
            },
            (Value::Runtime(_, Type::Int(0.., most)), Values::Integers(0, last)) if most <= last => value.clone(),
            (Value::Runtime(register, Type::Bool), _) if *values == booleans() => {
                Value::Runtime(*register, Type::Int(0, 1))
            }
            (Value::Runtime(from, kind), _) => {
                self.spend(COST_OF_AN_OP + if let Values::Listed(listed) = values { listed.len() } else { 0 }, span);
                let (to, lookup) = (self.register(), self.lookup(values));
                let location = self.add_location(FaultLocation::Bounds(Box::new(bounds(kind.clone()))));
                self.emit(Op::Position { to, from: *from, lookup, location });
                Value::Runtime(to, Type::Int(0, values.bounds().1))
            }
            _ => Value::Unknown,
        }
    }

    /// Where a register's value stands among `keys`, or their number if it is none of them.
    pub fn find(&mut self, from: Register, keys: Vec<Scalar>) -> Register {
        let absent = keys.len() as u32;
        let (to, lookup) = (self.register(), self.lookup(&Values::Listed(keys.into())));
        self.emit(Op::Find { to, from, lookup, absent });
        to
    }

    /// As `snapshot`, but copies a whole array too. Only statements need that, since an expression assigns nothing.
    pub fn duplicate(&mut self, value: &Value, span: &Span) -> Value {
        let Value::Array(array) = value else { return self.snapshot(value) };
        if !self.spend(array.length * COST_OF_AN_OP, span) {
            return Value::Unknown;
        }
        let first = self.array_registers(array.length);
        self.code.extend(
            (0..array.length as Register).map(|offset| Op::Move { to: first + offset, from: array.first + offset }),
        );
        Value::Array(Array { first, ..Array::clone(array) }.into())
    }

    /// The value as it is now, safe from later assignments.
    pub fn snapshot(&mut self, value: &Value) -> Value {
        let mut preserved = |register: Register| {
            if !self.mutable.contains(&register) {
                return register;
            }
            let to = self.register();
            self.emit(Op::Move { to, from: register });
            to
        };
        match value {
            Value::Runtime(register, kind) => Value::Runtime(preserved(*register), kind.clone()),
            _ if value.is_constant() => value.clone(),
            Value::OneOf(selector, options) => {
                Value::OneOf(preserved(*selector), options.iter().map(|option| self.snapshot(option)).collect())
            }
            Value::Group(grouping, items) => {
                Value::Group(*grouping, items.iter().map(|item| self.snapshot(item)).collect())
            }
            Value::Range(ends) => Value::Range(ends.each_ref().map(|end| self.snapshot(end)).into()),
            _ => value.clone(),
        }
    }
}

pub(crate) fn booleans() -> Values {
    Values::Listed([Scalar::Bool(false), Scalar::Bool(true)].into())
}
