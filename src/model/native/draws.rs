//! Draws in native code, and the way back to the interpreter for whatever is rare or long.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Value};

use super::call::{self, Exit, ExitCause, operands};
use super::held::{ANY, Held};
use super::translator::{Path, Translator, exit};
use crate::compile::FaultCause;
use crate::compile::compute::{Binary, NEGLIGIBLE, TOLERANCE, probability};
use crate::compile::op::Op;
use crate::compile::register::real;
use crate::random::{UNIT_BITS, unit_of};

impl Translator<'_> {
    pub fn draw(&mut self, path: &mut Path, op: Op, location: u32) -> Held {
        let helds: Vec<Held> = operands(&op).map(|register| self.read(path, register)).collect();
        let made = match op {
            Op::Coin { .. } => Some(self.coin(path, helds[0], location)),
            Op::Uniform { .. } => Some(self.uniform(path, [helds[0], helds[1]], location)),
            Op::UniformReal { .. } => Some(self.uniform_real(path, [helds[0], helds[1]], location)),
            Op::Normal { .. } => Some(self.normal(path, [helds[0], helds[1]], location)),
            Op::Weighted { .. } | Op::Categorical { .. } => self.weighted(path, op, &helds, location),
            _ => None,
        };
        let range = match op {
            Op::Weighted { count, rest, .. } => (0, i64::from(count) - i64::from(!rest)),
            Op::Categorical { count, .. } => (0, i64::from(count) - 1),
            Op::Binomial { .. } => (0, helds[0].range().1),
            Op::Poisson { .. } => (0, helds[1].range().1),
            _ => ANY,
        };
        made.unwrap_or_else(|| self.interpreted(path, op, &helds, location).narrowed(range))
    }

    /// The operands go on the stack, and the result comes back in place of the first.
    pub fn interpreted(&mut self, path: &mut Path, op: Op, operands: &[Held], location: u32) -> Held {
        let (block, size) = (path.block, 8 * operands.len().max(1) as u32);
        let slot = self.function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 3));
        let address = self.at(block).ins().stack_addr(I64, slot, 0);
        for (position, held) in (0..).zip(operands) {
            let value = self.storable(block, *held);
            self.at(block).ins().store(MemFlagsData::trusted(), value, address, 8 * position);
        }
        let [number, count] =
            [self.attachments.interpreted.len(), operands.len()].map(|n| self.integer(block, n as i64));
        self.attachments.interpreted.push(op);
        let has_faulted = self.call(block, self.interpreter, &[self.pointers.call, number, address, count], I64);
        self.check(path, has_faulted, exit(location, ExitCause::Interpreted), None);
        Held::Bits(self.at(path.block).ins().load(I64, MemFlagsData::trusted(), address, 0), ANY)
    }

    fn random_bits(&mut self, path: &Path) -> Value {
        self.call(path.block, call::random_bits as *const () as usize, &[self.pointers.call], I64)
    }

    /// The integer that `Stream::unit` scales.
    pub fn numerator(&mut self, path: &Path) -> Held {
        let (random, spare) = (self.random_bits(path), self.integer(path.block, (64 - UNIT_BITS).into()));
        Held::Bits(self.at(path.block).ins().ushr(random, spare), (0, (1 << UNIT_BITS) - 1))
    }

    pub fn unit(&mut self, path: &Path) -> Value {
        let numerator = self.numerator(path);
        let (numerator, scale) = (self.bits(path.block, numerator), self.at(path.block).ins().f64const(unit_of(1)));
        let numerator = self.at(path.block).ins().fcvt_from_sint(F64, numerator);
        self.at(path.block).ins().fmul(numerator, scale)
    }

    fn coin(&mut self, path: &mut Path, chance: Held, location: u32) -> Held {
        let least_failing =
            |row: &Vec<i64>| probability(real(row[0])).ok().map(|chance| threshold(|unit| unit >= chance));
        if let Some(cases) = self.cases(&[chance])
            && let Some(thresholds) = cases.rows.iter().map(least_failing).collect::<Option<Vec<i64>>>()
        {
            let operands = [self.numerator(path), self.of_case(path, &cases, &thresholds)];
            return self.binary(path, Binary::Less, operands, location);
        }
        let chance = self.probability(path, chance, location);
        let unit = Held::Real(self.unit(path));
        self.binary(path, Binary::RealLess, [unit, Held::Real(chance)], location)
    }

    /// As `compute::probability`, but that it may be a little over 1.
    pub fn probability(&mut self, path: &mut Path, chance: Held, location: u32) -> Value {
        let chance = self.real(path.block, chance);
        for (comparison, bound) in [(FloatCC::LessThan, -TOLERANCE), (FloatCC::GreaterThan, 1.0 + TOLERANCE)] {
            self.refuse_real(
                path,
                chance,
                comparison,
                bound,
                exit(location, ExitCause::Real(FaultCause::BadProbability)),
            );
        }
        self.zero_unless(path, chance, FloatCC::GreaterThanOrEqual, NEGLIGIBLE)
    }

    pub fn zero_unless(&mut self, path: &Path, value: Value, comparison: FloatCC, bound: f64) -> Value {
        let mut cursor = self.at(path.block);
        let [bound, zero] = [bound, 0.0].map(|number| cursor.ins().f64const(number));
        let is_kept = cursor.ins().fcmp(comparison, value, bound);
        cursor.ins().select(is_kept, value, zero)
    }

    pub fn refuse_real(&mut self, path: &mut Path, value: Value, comparison: FloatCC, bound: f64, exit: Exit) {
        let bound = self.at(path.block).ins().f64const(bound);
        let is_wrong = self.at(path.block).ins().fcmp(comparison, value, bound);
        self.check(path, is_wrong, exit, Some(value));
    }

    fn uniform_real(&mut self, path: &mut Path, [least, most]: [Held; 2], location: u32) -> Held {
        let is_empty = self.binary(path, Binary::RealLess, [most, least], location);
        self.refuse(path, is_empty, location, FaultCause::NothingToDraw);
        let [least, most] = [least, most].map(|held| self.real(path.block, held));
        let (width, unit) = (self.at(path.block).ins().fsub(most, least), self.unit(path));
        self.scaled(path, least, width, unit, location)
    }

    fn normal(&mut self, path: &mut Path, [mean, deviation]: [Held; 2], location: u32) -> Held {
        let can_be_negative = deviation.constant().is_none_or(|deviation| real(deviation) < 0.0);
        let [mean, deviation] = [mean, deviation].map(|held| self.real(path.block, held));
        if can_be_negative {
            let exit = exit(location, ExitCause::Real(FaultCause::NegativeDeviation));
            self.refuse_real(path, deviation, FloatCC::LessThan, 0.0, exit);
        }
        let standard = self.call(path.block, call::normal as *const () as usize, &[self.pointers.call], F64);
        self.scaled(path, mean, deviation, standard, location)
    }

    fn scaled(&mut self, path: &mut Path, origin: Value, scale: Value, draw: Value, location: u32) -> Held {
        let offset = self.at(path.block).ins().fmul(scale, draw);
        let sum = self.at(path.block).ins().fadd(origin, offset);
        self.finite(path, sum, location)
    }

    fn uniform(&mut self, path: &mut Path, [least, most]: [Held; 2], location: u32) -> Held {
        let is_empty = self.binary(path, Binary::Less, [most, least], location);
        self.refuse(path, is_empty, location, FaultCause::NothingToDraw);
        let range = (least.range().0, most.range().1.max(least.range().0));
        let ([first, last], one) = (self.both(path, [least, most]), self.integer(path.block, 1));
        let gap = self.at(path.block).ins().isub(last, first);
        let count = self.at(path.block).ins().iadd(gap, one);
        if range == ANY {
            let has_wrapped = self.compare(path, IntCC::Equal, [Held::Bits(count, ANY), Held::Constant(0)]);
            self.refuse(path, has_wrapped, location, FaultCause::Overflow);
        }
        let random = self.random_bits(path);
        let offset = self.at(path.block).ins().umulhi(random, count);
        Held::within(self.at(path.block).ins().iadd(first, offset), range)
    }
}

/// The least numerator whose unit draw passes a test that every greater one passes too.
pub(super) fn threshold(passes: impl Fn(f64) -> bool) -> i64 {
    let (mut least, mut most) = (0, 1 << UNIT_BITS);
    while least < most {
        let middle = (least + most) / 2;
        if passes(unit_of(middle)) { most = middle } else { least = middle + 1 }
    }
    least as i64
}
