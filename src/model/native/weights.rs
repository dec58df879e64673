//! `choose` and `categorical` in native code, without a branch that depends on the draw.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::call::ExitCause;
use super::draws::threshold;
use super::held::Held;
use super::translator::{Path, Translator, exit};
use crate::compile::FaultCause;
use crate::compile::compute::{Binary, NEGLIGIBLE_LEFTOVER, TOLERANCE, leftover, probability, total_weight};
use crate::compile::op::Op;
use crate::compile::register::real;
use crate::random::{UNIT_BITS, pick_weighted};

/// A draw among more outcomes is left to the interpreter.
const MOST_WEIGHTS: usize = 24;
/// For one draw, in all its cases.
const MOST_THRESHOLDS: usize = 4096;

impl Translator<'_> {
    pub fn weighted(&mut self, path: &mut Path, op: Op, weights: &[Held], location: u32) -> Option<Held> {
        if weights.len() > MOST_WEIGHTS {
            return None;
        } else if let Some(outcome) = self.count_thresholds(path, op, weights) {
            return Some(outcome);
        }
        let chances = match op {
            Op::Weighted { rest, .. } => self.chances_of_choose(path, weights, rest, location),
            _ => self.chances_of_categorical(path, weights, location),
        };
        Some(self.pick(path, &chances))
    }

    /// Where the chances can be worked out now, the outcome is the number of thresholds that the draw has reached.
    fn count_thresholds(&mut self, path: &mut Path, op: Op, weights: &[Held]) -> Option<Held> {
        let cases = self.cases(weights).filter(|cases| cases.rows.len() * weights.len() <= MOST_THRESHOLDS)?;
        let chances: Vec<Vec<f64>> = cases.rows.iter().map(|row| chances(op, row)).collect::<Option<_>>()?;
        let (numerator, mut outcome) = (self.numerator(path), Held::Constant(0));
        for later in 1..chances[0].len() {
            let least = |chances: &Vec<f64>| threshold(|unit| pick_weighted(chances.iter().copied(), unit) >= later);
            let least = self.of_case(path, &cases, &Vec::from_iter(chances.iter().map(least)));
            let is_reached = self.binary(path, Binary::AtMost, [least, numerator], 0);
            outcome = self.binary(path, Binary::Add, [outcome, is_reached], 0);
            self.work += chances.len() * UNIT_BITS as usize;
        }
        Some(outcome)
    }

    /// As `compute::leftover`.
    fn chances_of_choose(&mut self, path: &mut Path, weights: &[Held], rest: bool, location: u32) -> Vec<Value> {
        let one = self.at(path.block).ins().f64const(1.0);
        let checked = |weight: &Held| {
            let chance = self.probability(path, *weight, location);
            self.at(path.block).ins().fmin(chance, one)
        };
        let mut chances: Vec<Value> = weights.iter().map(checked).collect();
        let sum = self.sum(path, &chances);
        let mut cursor = self.at(path.block);
        let (left, tolerance) = (cursor.ins().fsub(one, sum), cursor.ins().f64const(TOLERANCE));
        let miss = if rest { cursor.ins().fneg(left) } else { cursor.ins().fabs(left) };
        let is_wrong = cursor.ins().fcmp(FloatCC::GreaterThan, miss, tolerance);
        self.check(path, is_wrong, exit(location, ExitCause::Real(FaultCause::BadSum)), Some(sum));
        chances.extend(rest.then(|| self.zero_unless(path, left, FloatCC::GreaterThan, NEGLIGIBLE_LEFTOVER)));
        chances
    }

    /// As `compute::total_weight`.
    fn chances_of_categorical(&mut self, path: &mut Path, weights: &[Held], location: u32) -> Vec<Value> {
        let weights: Vec<Value> = weights.iter().map(|weight| self.real(path.block, *weight)).collect();
        for weight in &weights {
            let exit = exit(location, ExitCause::Real(FaultCause::NegativeWeight));
            self.refuse_real(path, *weight, FloatCC::LessThan, 0.0, exit);
        }
        let total = self.sum(path, &weights);
        self.refuse_real(path, total, FloatCC::Equal, 0.0, exit(location, ExitCause::Fixed(FaultCause::NoWeight)));
        self.finite(path, total, location);
        weights.iter().map(|weight| self.at(path.block).ins().fdiv(*weight, total)).collect()
    }

    fn sum(&mut self, path: &Path, terms: &[Value]) -> Value {
        let mut cursor = self.at(path.block);
        let sum = terms.iter().copied().reduce(|sum, term| cursor.ins().fadd(sum, term));
        sum.unwrap_or_else(|| cursor.ins().f64const(0.0))
    }

    /// As `pick_weighted`.
    fn pick(&mut self, path: &Path, chances: &[Value]) -> Held {
        let (mut left, mut chosen) = (self.unit(path), self.integer(path.block, 0));
        for (outcome, chance) in (0..).zip(chances) {
            let outcome = self.integer(path.block, outcome);
            let mut cursor = self.at(path.block);
            let zero = cursor.ins().f64const(0.0);
            let is_reached = cursor.ins().fcmp(FloatCC::GreaterThanOrEqual, left, zero);
            let is_possible = cursor.ins().fcmp(FloatCC::GreaterThan, *chance, zero);
            let is_taken = cursor.ins().band(is_reached, is_possible);
            (left, chosen) = (cursor.ins().fsub(left, *chance), cursor.ins().select(is_taken, outcome, chosen));
        }
        Held::within(chosen, (0, chances.len().max(1) as i64 - 1))
    }
}

/// Of each outcome, if the weights are sound.
fn chances(op: Op, weights: &[i64]) -> Option<Vec<f64>> {
    let weights = weights.iter().map(|weight| real(*weight));
    if let Op::Weighted { rest, .. } = op {
        let left = leftover(weights.clone(), rest).ok()?;
        return weights.map(|weight| probability(weight).ok()).chain([Some(left)]).collect();
    }
    let total = total_weight(weights.clone()).ok()?;
    Some(weights.map(|weight| weight / total).collect())
}
