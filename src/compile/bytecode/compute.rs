//! Arithmetic on register values. The compiler folds constants with the very functions that run a task.

use super::fault::FaultCause;
use super::register::{bits, real};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Not,
    ToReal,
    Floor,
    Ceil,
    Round,
    Truncate,
    RealAbs,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Tanh,
    Atan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Equal,
    Unequal,
    Less,
    AtMost,
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Remainder,
    Power,
    Min,
    Max,
    RealLess,
    RealAtMost,
    RealAdd,
    RealSubtract,
    RealMultiply,
    RealDivide,
    RealRemainder,
    RealPower,
    RealMin,
    RealMax,
    Atan2,
    /// Of a distance from the mean, and a standard deviation.
    NormalCdf,
}

/// How far a sum of probabilities may miss 1 by rounding.
pub(crate) const TOLERANCE: f64 = 1e-9;
/// A smaller probability is taken to be 0.
pub(crate) const NEGLIGIBLE: f64 = 4.0 * f64::EPSILON;
/// No more than this, left for an `else`, is an effect of rounding.
pub(crate) const NEGLIGIBLE_LEFTOVER: f64 = 1e-14;

impl Unary {
    #[inline(always)]
    pub fn apply(self, operand: i64) -> Result<i64, FaultCause> {
        let x = real(operand);
        match self {
            Self::Not => Ok(operand ^ 1),
            Self::ToReal => Ok(bits(operand as f64)),
            Self::Floor => whole(x.floor()),
            Self::Ceil => whole(x.ceil()),
            Self::Round => whole(x.round()),
            Self::Truncate => whole(x.trunc()),
            Self::RealAbs => Ok(bits(x.abs())),
            Self::Sqrt => finite(x.sqrt()),
            Self::Exp => finite(libm::exp(x)),
            Self::Log if x <= 0.0 => Err(FaultCause::Undefined),
            Self::Log => finite(libm::log(x)),
            Self::Sin => finite(libm::sin(x)),
            Self::Cos => finite(libm::cos(x)),
            Self::Tan => finite(libm::tan(x)),
            Self::Tanh => finite(libm::tanh(x)),
            Self::Atan => finite(libm::atan(x)),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> Result<i64, FaultCause> {
        let (x, y) = (real(left), real(right));
        let checked = |result: Option<i64>| result.ok_or(FaultCause::Overflow);
        match self {
            Self::Equal => Ok(i64::from(left == right)),
            Self::Unequal => Ok(i64::from(left != right)),
            Self::Less => Ok(i64::from(left < right)),
            Self::AtMost => Ok(i64::from(left <= right)),
            Self::Add => checked(left.checked_add(right)),
            Self::Subtract => checked(left.checked_sub(right)),
            Self::Multiply => checked(left.checked_mul(right)),
            Self::FloorDivide => floor_divide(left, right),
            Self::Remainder => Ok(left.wrapping_sub(floor_divide(left, right)?.wrapping_mul(right))),
            Self::Power => checked(u32::try_from(right).ok().and_then(|exponent| left.checked_pow(exponent))),
            Self::Min => Ok(left.min(right)),
            Self::Max => Ok(left.max(right)),
            Self::RealLess => Ok(i64::from(x < y)),
            Self::RealAtMost => Ok(i64::from(x <= y)),
            Self::RealAdd => finite(x + y),
            Self::RealSubtract => finite(x - y),
            Self::RealMultiply => finite(x * y),
            Self::RealDivide | Self::RealRemainder if y == 0.0 => Err(FaultCause::DivisionByZero),
            Self::RealDivide => finite(x / y),
            Self::RealRemainder => {
                let rest = x % y;
                finite(if rest != 0.0 && (rest < 0.0) != (y < 0.0) { rest + y } else { rest })
            }
            Self::RealPower => finite(if y == 2.0 { x * x } else { libm::pow(x, y) }),
            Self::RealMin => Ok(bits(x.min(y))),
            Self::RealMax => Ok(bits(x.max(y))),
            Self::Atan2 => finite(libm::atan2(x, y)),
            Self::NormalCdf if y < 0.0 => Err(FaultCause::NegativeDeviation(y)),
            Self::NormalCdf if y == 0.0 => Ok(bits(f64::from(x >= 0.0))),
            Self::NormalCdf => finite(0.5 * libm::erfc(-x / y * std::f64::consts::FRAC_1_SQRT_2)),
        }
    }
}

#[inline(always)]
pub(crate) fn finite(value: f64) -> Result<i64, FaultCause> {
    if value.is_finite() {
        Ok(bits(value))
    } else {
        std::hint::cold_path();
        Err(not_finite(value))
    }
}

#[inline(always)]
pub(crate) fn not_finite(value: f64) -> FaultCause {
    if value.is_nan() { FaultCause::Undefined } else { FaultCause::Overflow }
}

fn whole(value: f64) -> Result<i64, FaultCause> {
    if value.abs() < i64::MAX as f64 { Ok(value as i64) } else { Err(FaultCause::Overflow) }
}

#[inline]
fn floor_divide(left: i64, right: i64) -> Result<i64, FaultCause> {
    let quotient =
        left.checked_div(right).ok_or(if right == 0 { FaultCause::DivisionByZero } else { FaultCause::Overflow })?;
    Ok(quotient - i64::from(left % right != 0 && (left < 0) != (right < 0)))
}

/// Checks a probability, forgiving what rounding can do to one such as `1 - 0.9 - 0.1`.
#[inline]
pub(crate) fn probability(value: f64) -> Result<f64, FaultCause> {
    if !(-TOLERANCE..=1.0 + TOLERANCE).contains(&value) {
        return Err(FaultCause::BadProbability(value));
    }
    Ok(if value.abs() < NEGLIGIBLE { 0.0 } else { value.clamp(0.0, 1.0) })
}

/// Checks the probabilities of a `choose`, and gives what is left for its `else`.
#[inline]
pub(crate) fn leftover(probabilities: impl Iterator<Item = f64>, has_else: bool) -> Result<f64, FaultCause> {
    let sum = probabilities.map(probability).sum::<Result<f64, _>>()?;
    match 1.0 - sum {
        left if left.abs() <= TOLERANCE => Ok(if has_else && left > NEGLIGIBLE_LEFTOVER { left } else { 0.0 }),
        left if has_else && left > 0.0 => Ok(left),
        _ => Err(FaultCause::BadSum(sum)),
    }
}

/// Checks the weights of a `categorical`, and gives their sum.
pub(crate) fn total_weight(weights: impl Iterator<Item = f64>) -> Result<f64, FaultCause> {
    let checked = weights.map(|weight| if weight < 0.0 { Err(FaultCause::NegativeWeight(weight)) } else { Ok(weight) });
    match checked.sum::<Result<f64, _>>()? {
        0.0 => Err(FaultCause::NoWeight),
        total => finite(total).map(real),
    }
}
