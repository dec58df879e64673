//! What native code calls, and what passes to and from it.

use crate::compile::op::{Lookup, Op};
use crate::compile::register::Register;
use crate::compile::{Fault, FaultCause};
use crate::model::random::draw;
use crate::random::Stream;

/// Native code returns this, or else the position of an `Exit`.
pub(super) const NO_FAULT: i64 = -1;

/// One run of native code.
#[repr(C)]
pub(super) struct Call<'c> {
    pub reward: f64,
    pub ended: i64,
    /// The value that caused a fault.
    pub culprit: i64,
    pub stream: &'c mut Stream,
    /// The instructions that are left to `interpret`.
    pub interpreted: &'c [Op],
    pub lookups: &'c [Lookup],
    pub cause: FaultCause,
}

/// A way for native code to end in a fault.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub location: u32,
    pub cause: ExitCause,
}

#[derive(Clone, Copy)]
pub(super) enum ExitCause {
    Fixed(FaultCause),
    /// The culprit is not among the values allowed.
    Outside,
    /// It depends on the culprit, which is a real.
    Real(fn(f64) -> FaultCause),
    /// `interpret` has noted it.
    Interpreted,
}

impl Exit {
    pub fn fault(self, call: &Call<'_>) -> Fault {
        let cause = match self.cause {
            ExitCause::Fixed(cause) => cause,
            ExitCause::Outside => FaultCause::Outside(call.culprit),
            ExitCause::Real(cause) => cause(f64::from_bits(call.culprit as u64)),
            ExitCause::Interpreted => call.cause,
        };
        Fault { location: self.location, cause }
    }
}

/// The registers whose values `interpret` is given, in order.
pub(super) fn operands(op: &Op) -> impl Iterator<Item = Register> {
    let named = if op.weights().is_some() { [None; 3] } else { op.inputs() };
    named.into_iter().flatten().chain(op.weights().unwrap_or(0..0))
}

/// What an instruction that computes or draws gives for these operands.
pub(super) fn interpret(op: &Op, values: &[i64], lookups: &[Lookup], stream: &mut Stream) -> Result<i64, FaultCause> {
    match *op {
        Op::Unary { function, .. } => function.apply(values[0]),
        Op::Binary { function, .. } => function.apply(values[0], values[1]),
        Op::Find { lookup, absent, .. } => Ok(lookups[lookup as usize].position(values[0]).unwrap_or(absent.into())),
        Op::Position { lookup, .. } => {
            lookups[lookup as usize].position(values[0]).ok_or(FaultCause::Outside(values[0]))
        }
        Op::Weighted { first, .. } | Op::Categorical { first, .. } => {
            draw(op, |register| values[(register - first) as usize], stream)
        }
        _ => draw(op, |register| values[usize::from(Some(register) != op.inputs()[0])], stream),
    }
}

pub(super) extern "C" fn random_bits(call: &mut Call<'_>) -> u64 {
    call.stream.bits()
}

pub(super) extern "C" fn normal(call: &mut Call<'_>) -> f64 {
    call.stream.normal()
}

pub(super) extern "C" fn sin(x: f64) -> f64 {
    libm::sin(x)
}

pub(super) extern "C" fn cos(x: f64) -> f64 {
    libm::cos(x)
}

pub(super) extern "C" fn exp(x: f64) -> f64 {
    libm::exp(x)
}
