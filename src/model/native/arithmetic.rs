//! Arithmetic in native code. A check is left out where the operands' ranges show that it cannot fail.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::call::{self, ExitCause};
use super::held::{ANY, BOOLEAN, Held, Range, hull};
use super::translator::{Path, Tabulated, Translator, exit};
use crate::compile::FaultCause;
use crate::compile::compute::{Binary, Unary, not_finite};
use crate::compile::op::{Lookup, Op};
use crate::compile::register::bits;

/// Of a table that stands for a real function of an integer, or for a lookup.
const LONGEST_TABLE: u64 = 2048;

const OVERFLOW: ExitCause = ExitCause::Fixed(FaultCause::Overflow);
const BY_ZERO: ExitCause = ExitCause::Fixed(FaultCause::DivisionByZero);

impl Translator<'_> {
    pub fn unary(&mut self, path: &mut Path, function: Unary, operand: Held, location: u32) -> Held {
        if let Some(Ok(value)) = operand.constant().map(|value| function.apply(value)) {
            return Held::Constant(value);
        }
        let block = path.block;
        if function == Unary::Not {
            return self.compare(path, IntCC::Equal, [operand, Held::Constant(0)]);
        } else if function == Unary::ToReal {
            let (index, (least, most)) = (self.bits(block, operand), operand.range());
            let real = self.at(block).ins().fcvt_from_sint(F64, index);
            if most.abs_diff(least) < LONGEST_TABLE {
                let values = (least..=most).map(|value| bits(value as f64)).collect();
                self.tabulated.insert(real, Tabulated { index, least, values });
            }
            return Held::Real(real);
        }
        let is_whole = matches!(function, Unary::Floor | Unary::Ceil | Unary::Round | Unary::Truncate);
        if !is_whole && let Some(held) = self.tabulate(path, &[operand], |values| function.apply(values[0])) {
            return held;
        }
        let x = self.real(block, operand);
        let result = match function {
            Unary::RealAbs => return Held::Real(self.at(block).ins().fabs(x)),
            Unary::Floor => self.at(block).ins().floor(x),
            Unary::Ceil => self.at(block).ins().ceil(x),
            Unary::Truncate => x,
            Unary::Sqrt => self.at(block).ins().sqrt(x),
            Unary::Sin => return Held::Real(self.call(block, call::sin as *const () as usize, &[x], F64)),
            Unary::Cos => return Held::Real(self.call(block, call::cos as *const () as usize, &[x], F64)),
            Unary::Exp => self.call(block, call::exp as *const () as usize, &[x], F64),
            _ => return self.interpreted(path, Op::Unary { function, to: 0, from: 0, location }, &[operand], location),
        };
        if !is_whole {
            return self.finite(path, result, location);
        }
        let (size, limit) = (self.at(block).ins().fabs(result), self.at(block).ins().f64const(i64::MAX as f64));
        let is_too_large = self.at(block).ins().fcmp(FloatCC::GreaterThanOrEqual, size, limit);
        self.check(path, is_too_large, exit(location, OVERFLOW), None);
        Held::Bits(self.at(path.block).ins().fcvt_to_sint_sat(I64, result), ANY)
    }

    pub fn binary(&mut self, path: &mut Path, function: Binary, [left, right]: [Held; 2], location: u32) -> Held {
        if let Some(held) = folded(function, left, right) {
            return held;
        }
        let made = match function {
            Binary::Equal => Some(self.compare(path, IntCC::Equal, [left, right])),
            Binary::Unequal => Some(self.compare(path, IntCC::NotEqual, [left, right])),
            Binary::Less => Some(self.compare(path, IntCC::SignedLessThan, [left, right])),
            Binary::AtMost => Some(self.compare(path, IntCC::SignedLessThanOrEqual, [left, right])),
            Binary::Add | Binary::Subtract | Binary::Multiply => {
                Some(self.checked(path, function, [left, right], location))
            }
            Binary::Power if right == Held::Constant(2) => {
                Some(self.checked(path, Binary::Multiply, [left; 2], location))
            }
            Binary::Power => None,
            Binary::FloorDivide | Binary::Remainder => self.divide(path, function, [left, right], location),
            Binary::Min | Binary::Max => {
                let ([x, y], (ours, theirs)) = (self.both(path, [left, right]), (left.range(), right.range()));
                let mut cursor = self.at(path.block);
                Some(match function {
                    Binary::Min => Held::within(cursor.ins().smin(x, y), (ours.0.min(theirs.0), ours.1.min(theirs.1))),
                    _ => Held::within(cursor.ins().smax(x, y), (ours.0.max(theirs.0), ours.1.max(theirs.1))),
                })
            }
            _ => self.on_reals(path, function, [left, right], location),
        };
        let op = Op::Binary { function, to: 0, left: 0, right: 1, location };
        made.unwrap_or_else(|| self.interpreted(path, op, &[left, right], location))
    }

    /// Where a value stands in a lookup. One that is not there gives `absent`, or else a fault at the location.
    pub fn position(&mut self, path: &mut Path, op: Op, lookup: &Lookup, held: Held, absent: Result<i64, u32>) -> Held {
        if let Some(position) = held.constant().and_then(|value| lookup.position(value).or(absent.ok())) {
            return Held::Constant(position);
        }
        let (value, (least, most)) = (self.bits(path.block, held), held.range());
        let (position, range) = match (lookup, absent) {
            (&Lookup::Between(first, last), Err(location)) if first <= last => {
                let [start, span] = [first, last.wrapping_sub(first)].map(|number| self.integer(path.block, number));
                let position = if first == 0 { value } else { self.at(path.block).ins().isub(value, start) };
                if least < first || most > last {
                    let is_outside = self.at(path.block).ins().icmp(IntCC::UnsignedGreaterThan, position, span);
                    self.check(path, is_outside, exit(location, ExitCause::Outside), Some(value));
                }
                let ends = [least, most].map(|end| end.clamp(first, last).checked_sub(first));
                return Held::within(position, ends[0].zip(ends[1]).unwrap_or(ANY));
            }
            (Lookup::Among(positions), _) => {
                let (first, last) = hull(positions.keys().map(|key| (*key, *key)));
                let (first, last) = if most.abs_diff(least) < LONGEST_TABLE { (least, most) } else { (first, last) };
                if last.abs_diff(first) >= LONGEST_TABLE {
                    let range = (0, absent.unwrap_or(0).max(hull(positions.values().map(|at| (*at, *at))).1));
                    return self.interpreted(path, op, &[held], absent.err().unwrap_or(0)).narrowed(range);
                }
                let missing = absent.unwrap_or(-1);
                let mut table: Vec<i64> = (first..=last).map(|key| lookup.position(key).unwrap_or(missing)).collect();
                let [start, length] = [first, table.len() as i64].map(|number| self.integer(path.block, number));
                let mut offset = self.at(path.block).ins().isub(value, start);
                if least < first || most > last {
                    table.push(missing);
                    offset = self.at(path.block).ins().umin(offset, length);
                }
                let position = self.look_up(path.block, &table, offset);
                (self.bits(path.block, position), position.range())
            }
            _ => return self.interpreted(path, op, &[held], absent.err().unwrap_or(0)),
        };
        if let (Err(location), ..0) = (absent, range.0) {
            let zero = self.integer(path.block, 0);
            let is_outside = self.at(path.block).ins().icmp(IntCC::SignedLessThan, position, zero);
            self.check(path, is_outside, exit(location, ExitCause::Outside), Some(value));
        }
        Held::within(position, (range.0.max(0), range.1.max(0)))
    }

    pub fn both(&mut self, path: &Path, operands: [Held; 2]) -> [Value; 2] {
        operands.map(|held| self.bits(path.block, held))
    }

    pub fn compare(&mut self, path: &Path, comparison: IntCC, operands: [Held; 2]) -> Held {
        let ([x, y], [ours, theirs]) = (self.both(path, operands), operands.map(Held::range));
        let holds = self.at(path.block).ins().icmp(comparison, x, y);
        let holds = self.at(path.block).ins().uextend(I64, holds);
        // That the first falls short of the second by at least the gap.
        let below = |[low, high]: [(Value, Range); 2], gap: i64| {
            vec![(low.0, (i64::MIN, high.1.1.saturating_sub(gap))), (high.0, (low.1.0.saturating_add(gap), i64::MAX))]
        };
        let (forwards, backwards) = ([(x, ours), (y, theirs)], [(y, theirs), (x, ours)]);
        let implied = match comparison {
            IntCC::SignedLessThan => [below(forwards, 1), below(backwards, 0)],
            IntCC::SignedLessThanOrEqual => [below(forwards, 0), below(backwards, 1)],
            IntCC::Equal if theirs == (0, 0) && self.implied.contains_key(&x) => {
                let [yes, no] = self.implied[&x].clone();
                [no, yes]
            }
            _ => return Held::Bits(holds, BOOLEAN),
        };
        self.implied.insert(holds, implied);
        Held::Bits(holds, BOOLEAN)
    }

    /// A sum, a difference or a product of integers.
    fn checked(&mut self, path: &mut Path, function: Binary, [left, right]: [Held; 2], location: u32) -> Held {
        let ([x, y], (ours, theirs)) = (self.both(path, [left, right]), (left.range(), right.range()));
        let corners = [ours.0, ours.1].map(|x| [theirs.0, theirs.1].map(|y| function.apply(x, y).ok()));
        let corners: Option<Vec<i64>> = corners.into_iter().flatten().collect();
        let mut cursor = self.at(path.block);
        if let Some((least, most)) = corners.map(|corners| hull(corners.into_iter().map(|end| (end, end)))) {
            return match function {
                Binary::Add => Held::within(cursor.ins().iadd(x, y), (least, most)),
                Binary::Subtract => Held::within(cursor.ins().isub(x, y), (least, most)),
                _ => Held::within(cursor.ins().imul(x, y), (if x == y { least.max(0) } else { least }, most)),
            };
        }
        let (result, overflows) = match function {
            Binary::Add => cursor.ins().sadd_overflow(x, y),
            Binary::Subtract => cursor.ins().ssub_overflow(x, y),
            _ => cursor.ins().smul_overflow(x, y),
        };
        self.check(path, overflows, exit(location, OVERFLOW), None);
        Held::Bits(result, ANY)
    }

    /// Only by what is never negative. The divisor is held to 1 or more, so that the processor's division cannot trap.
    fn divide(&mut self, path: &mut Path, function: Binary, [left, right]: [Held; 2], location: u32) -> Option<Held> {
        let ((least, most), (smallest, largest)) = (left.range(), right.range());
        if smallest < 0 || largest == 0 {
            return None;
        } else if smallest == 0 {
            let is_zero = self.compare(path, IntCC::Equal, [right, Held::Constant(0)]);
            self.refuse(path, is_zero, location, FaultCause::DivisionByZero);
        }
        let [x, y] = self.both(path, [left, right]);
        let [one, top_bit, shift] = [1, 63, largest.trailing_zeros().into()].map(|n| self.integer(path.block, n));
        let mut cursor = self.at(path.block);
        let y = if right.constant().is_some() { y } else { cursor.ins().smax(y, one) };
        let quotient = if right.constant().is_some_and(|divisor| divisor.count_ones() == 1) {
            cursor.ins().sshr(x, shift)
        } else if least >= 0 {
            cursor.ins().udiv(x, y)
        } else {
            // For a negative x, floor(x / y) is !(!x / y).
            let sign = cursor.ins().sshr(x, top_bit);
            let size = cursor.ins().bxor(x, sign);
            let quotient = cursor.ins().udiv(size, y);
            cursor.ins().bxor(quotient, sign)
        };
        if function == Binary::FloorDivide {
            let ends = [smallest.max(1), largest].map(|by| (least.div_euclid(by), most.div_euclid(by)));
            return Some(Held::within(quotient, hull(ends.into_iter())));
        }
        let multiple = cursor.ins().imul(quotient, y);
        Some(Held::within(cursor.ins().isub(x, multiple), (0, largest - 1)))
    }

    fn on_reals(&mut self, path: &mut Path, function: Binary, [left, right]: [Held; 2], location: u32) -> Option<Held> {
        if !matches!(function, Binary::RealLess | Binary::RealAtMost)
            && let Some(held) = self.tabulate(path, &[left, right], |values| function.apply(values[0], values[1]))
        {
            return Some(held);
        }
        let [x, y] = [left, right].map(|held| self.real(path.block, held));
        if function == Binary::RealDivide && right.constant().is_none_or(|divisor| divisor == 0) {
            let zero = self.at(path.block).ins().f64const(0.0);
            let is_zero = self.at(path.block).ins().fcmp(FloatCC::Equal, y, zero);
            self.check(path, is_zero, exit(location, BY_ZERO), None);
        }
        let mut cursor = self.at(path.block);
        let result = match function {
            Binary::RealLess | Binary::RealAtMost => {
                let comparison =
                    if function == Binary::RealLess { FloatCC::LessThan } else { FloatCC::LessThanOrEqual };
                let holds = cursor.ins().fcmp(comparison, x, y);
                return Some(Held::Bits(cursor.ins().uextend(I64, holds), BOOLEAN));
            }
            Binary::RealMin => return Some(Held::Real(cursor.ins().fmin(x, y))),
            Binary::RealMax => return Some(Held::Real(cursor.ins().fmax(x, y))),
            Binary::RealAdd => cursor.ins().fadd(x, y),
            Binary::RealSubtract => cursor.ins().fsub(x, y),
            Binary::RealMultiply => cursor.ins().fmul(x, y),
            Binary::RealDivide => cursor.ins().fdiv(x, y),
            Binary::RealPower if right == Held::Constant(bits(2.0)) => cursor.ins().fmul(x, x),
            _ => return None,
        };
        let size = |held: Held| held.constant().map(|value| f64::from_bits(value as u64).abs());
        let cannot_grow = match function {
            Binary::RealMultiply => [left, right].into_iter().filter_map(size).any(|size| size <= 1.0),
            Binary::RealDivide => size(right).is_some_and(|size| size >= 1.0),
            Binary::RealPower => false,
            // So small a term is lost in rounding, long before the largest real.
            _ => [left, right].into_iter().filter_map(size).any(|size| size <= 1e100),
        };
        Some(if cannot_grow { Held::Real(result) } else { self.finite(path, result, location) })
    }

    pub fn finite(&mut self, path: &mut Path, value: Value, location: u32) -> Held {
        let nothing = self.at(path.block).ins().fsub(value, value);
        let is_wrong = self.at(path.block).ins().fcmp(FloatCC::Unordered, nothing, nothing);
        self.check(path, is_wrong, exit(location, ExitCause::Real(not_finite)), Some(value));
        Held::Real(value)
    }
}

/// The result, where it takes no code.
pub(super) fn folded(function: Binary, left: Held, right: Held) -> Option<Held> {
    let (ours, theirs): (Range, Range) = (left.range(), right.range());
    let (is_below, is_above) = (ours.1 < theirs.0, ours.0 > theirs.1);
    let (is_at_most, is_at_least) = (ours.1 <= theirs.0, ours.0 >= theirs.1);
    let decided = |yes: bool, no: bool| (yes || no).then_some(Held::Constant(yes.into()));
    match (function, left, right) {
        (_, Held::Constant(x), Held::Constant(y)) => function.apply(x, y).ok().map(Held::Constant),
        (Binary::Equal, ..) => decided(false, is_below || is_above),
        (Binary::Unequal, ..) => decided(is_below || is_above, false),
        (Binary::Less, ..) => decided(is_below, is_at_least),
        (Binary::AtMost, ..) => decided(is_at_most, is_above),
        (Binary::Min, ..) if is_at_most || is_at_least => Some(if is_at_most { left } else { right }),
        (Binary::Max, ..) if is_at_most || is_at_least => Some(if is_at_most { right } else { left }),
        (Binary::Add | Binary::RealAdd, Held::Constant(0), other)
        | (Binary::Add | Binary::RealAdd | Binary::Subtract, other, Held::Constant(0))
        | (Binary::Multiply, other, Held::Constant(1))
        | (Binary::Multiply, Held::Constant(1), other) => Some(other),
        (Binary::Multiply, Held::Constant(0), _) | (Binary::Multiply, _, Held::Constant(0)) => Some(Held::Constant(0)),
        _ => None,
    }
}
