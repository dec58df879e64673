//! Registers, and the few shapes of code that everything else is made from.

use super::compute::{Binary, Unary};
use super::fault::{Bounds, Role, Site};
use super::op::{Code, Lookup, Op};
use super::register::Register;
use super::value::Array;
use super::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Scalar, Values};

/// An instruction takes this much of the work budget, which so limits memory too.
const COST_OF_AN_OP: usize = 20;

impl Compiler<'_> {
    pub(super) fn emit(&mut self, op: Op) {
        self.code.push(op);
    }

    pub(super) fn register(&mut self) -> Register {
        self.registers([0])
    }

    /// Neighbouring registers with these first values.
    pub(super) fn registers(&mut self, values: impl IntoIterator<Item = i64>) -> Register {
        let first = self.store.registers.len() as Register;
        self.store.registers.extend(values);
        first
    }

    pub(super) fn site(&mut self, span: &Span) -> u32 {
        self.spend(COST_OF_AN_OP, span);
        self.add_site(Site::Expression(span.clone()))
    }

    fn add_site(&mut self, site: Site) -> u32 {
        self.store.sites.push(site);
        self.store.sites.len() as u32 - 1
    }

    /// The register that holds a single value.
    pub(super) fn operand(&mut self, value: &Value) -> Register {
        let constant = match value {
            Value::Held(register, _) => return *register,
            Value::Known(scalar) => self.store.encode(scalar),
            _ => 0,
        };
        if let Some(register) = self.constant_registers.get(&constant) {
            return *register;
        }
        let register = self.registers([constant]);
        self.constant_registers.insert(constant, register);
        register
    }

    pub(super) fn copy(&mut self, to: Register, value: &Value) {
        let from = self.operand(value);
        self.emit(Op::Move { to, from });
    }

    /// Compiles something apart, to be placed later or dropped.
    pub(super) fn capture<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Code, T) {
        let outer = std::mem::take(&mut self.code);
        let built = build(self);
        (std::mem::replace(&mut self.code, outer), built)
    }

    /// Checks what cannot run with these parameters, so that its mistakes show all the same.
    pub(super) fn check_dead(&mut self, span: &Span, build: impl FnOnce(&mut Self)) {
        if self.checked.insert(span.clone()) {
            self.rehearse(build);
        }
    }

    /// Compiles something for its types and errors alone.
    pub(super) fn rehearse<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let (dead, reads) = (std::mem::replace(&mut self.dead, true), self.reads);
        let (_, built) = self.capture(build);
        (self.dead, self.reads) = (dead, reads);
        built
    }

    /// A fault that is sure if this point is reached, as it may never be.
    pub(super) fn fail(&mut self, error: Diagnostic) -> Value {
        if let Some(span) = error.span() {
            self.spend(4 * COST_OF_AN_OP, span);
        }
        let site = self.add_site(Site::Foreseen(Box::new(error)));
        self.emit(Op::Fail(site));
        Value::Unknown
    }

    /// Runs `code` only if a condition has the given value.
    pub(super) fn emit_if(&mut self, condition: &Value, is: bool, code: Code) {
        match condition {
            Value::Held(test, _) => self.emit(Op::SkipIf { test: *test, is: !is, count: code.len() as u32 }),
            known if *known == Value::bool(is) => {}
            _ => return,
        }
        self.code.extend(code);
    }

    /// Runs the arm whose position the register holds.
    pub(super) fn emit_switch(&mut self, selector: Register, arms: Vec<Code>) {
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

    pub(super) fn unary(&mut self, function: Unary, operand: &Value, kind: Type, span: &Span) -> Value {
        match operand {
            Value::Known(scalar) => {
                let result = function.apply(self.store.encode(scalar));
                self.folded(result, &kind, span)
            }
            Value::Held(from, _) => {
                let (to, site) = (self.register(), self.site(span));
                self.emit(Op::Unary { function, to, from: *from, site });
                Value::Held(to, kind)
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn binary(&mut self, function: Binary, [left, right]: [&Value; 2], kind: Type, span: &Span) -> Value {
        match (left, right) {
            (Value::Unknown, _) | (_, Value::Unknown) => Value::Unknown,
            (Value::Known(left), Value::Known(right)) => {
                let result = function.apply(self.store.encode(left), self.store.encode(right));
                self.folded(result, &kind, span)
            }
            _ if function == Binary::RealPower && *right == Value::real(2.0) => {
                self.binary(Binary::RealMultiply, [left, left], kind, span)
            }
            _ => {
                let (left, right, to, site) =
                    (self.operand(left), self.operand(right), self.register(), self.site(span));
                self.emit(Op::Binary { function, to, left, right, site });
                Value::Held(to, kind)
            }
        }
    }

    fn folded(&mut self, result: Result<i64, super::Trouble>, kind: &Type, span: &Span) -> Value {
        match result {
            Ok(value) => Value::Known(self.store.decode(value, kind)),
            Err(trouble) => self.fail(trouble.at(span)),
        }
    }

    /// Makes a real of an integer, where `kind` is real.
    pub(super) fn promoted(&mut self, value: &Value, kind: &Type, span: &Span) -> Value {
        match (kind, value) {
            (Type::Real, Value::Known(Scalar::Int(_)) | Value::Held(_, Type::Int(..))) => {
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
                Lookup::Among(
                    positions.map(|(position, scalar)| (self.store.encode(scalar), position as i64)).collect(),
                )
            }
            Values::Integers(least, most) => Lookup::Between(*least, *most),
            Values::Reals => Lookup::Between(i64::MIN, i64::MAX),
        };
        self.store.lookups.push(lookup);
        self.store.lookups.len() as u32 - 1
    }

    /// Where a value of the right kind stands among `values`, with a fault if it is none of them.
    pub(super) fn position(&mut self, value: &Value, values: &Values, role: &Role, span: &Span) -> Value {
        let bounds = |kind| Bounds { span: span.clone(), role: role.clone(), kind, values: values.clone() };
        match (value, values) {
            (Value::Known(scalar), _) => match values.reading(scalar) {
                Some(position) => Value::int(position),
                None => self.fail(bounds(Type::of(scalar)).exceeded(scalar)),
            },
            (Value::Held(_, Type::Int(0.., most)), Values::Integers(0, last)) if most <= last => value.clone(),
            (Value::Held(register, Type::Bool), _) if *values == booleans() => Value::Held(*register, Type::Int(0, 1)),
            (Value::Held(from, kind), _) => {
                self.spend(COST_OF_AN_OP + if let Values::Listed(listed) = values { listed.len() } else { 0 }, span);
                let (to, lookup) = (self.register(), self.lookup(values));
                let site = self.add_site(Site::Bounds(Box::new(bounds(kind.clone()))));
                self.emit(Op::Position { to, from: *from, lookup, site });
                Value::Held(to, Type::Int(0, values.bounds().1))
            }
            _ => Value::Unknown,
        }
    }

    /// Where a register's value stands among `keys`, or their number if it is none of them.
    pub(super) fn find(&mut self, from: Register, keys: Vec<Scalar>) -> Register {
        let absent = keys.len() as u32;
        let (to, lookup) = (self.register(), self.lookup(&Values::Listed(keys.into())));
        self.emit(Op::Find { to, from, lookup, absent });
        to
    }

    /// As `snapshot`, but copies a whole array too. Only statements need that, since an expression assigns nothing.
    pub(super) fn duplicate(&mut self, value: &Value, span: &Span) -> Value {
        let Value::Array(array) = value else { return self.snapshot(value) };
        if !self.spend(array.length * COST_OF_AN_OP, span) {
            return Value::Unknown;
        }
        let first = self.registers(std::iter::repeat_n(0, array.length));
        self.code.extend(
            (0..array.length as Register).map(|offset| Op::Move { to: first + offset, from: array.first + offset }),
        );
        Value::Array(Array { first, ..Array::clone(array) }.into())
    }

    /// The value as it is now, safe from later assignments.
    pub(super) fn snapshot(&mut self, value: &Value) -> Value {
        let mut keep = |register: Register| {
            if !self.changing.contains(&register) {
                return register;
            }
            let to = self.register();
            self.emit(Op::Move { to, from: register });
            to
        };
        match value {
            Value::Held(register, kind) => Value::Held(keep(*register), kind.clone()),
            _ if value.is_constant() => value.clone(),
            Value::OneOf(selector, options) => {
                Value::OneOf(keep(*selector), options.iter().map(|option| self.snapshot(option)).collect())
            }
            Value::Group(grouping, items) => {
                Value::Group(*grouping, items.iter().map(|item| self.snapshot(item)).collect())
            }
            Value::Range(ends) => Value::Range(ends.each_ref().map(|end| self.snapshot(end)).into()),
            _ => value.clone(),
        }
    }
}

pub(super) fn booleans() -> Values {
    Values::Listed([Scalar::Bool(false), Scalar::Bool(true)].into())
}
