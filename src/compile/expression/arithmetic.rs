//! Arithmetic, with the range that an integer result can have.

use crate::compile::bytecode::compute::{Binary, Unary};
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::Span;
use crate::syntax::ast::Arithmetic;

type Interval = (i128, i128);

impl Compiler<'_> {
    /// Both operands are numbers, or unknown.
    pub fn arithmetic(&mut self, operator: Arithmetic, operands: [&Value; 2], span: &Span) -> Value {
        let (on_integers, on_reals) = match operator {
            Arithmetic::Add => (Some(Binary::Add), Binary::RealAdd),
            Arithmetic::Subtract => (Some(Binary::Subtract), Binary::RealSubtract),
            Arithmetic::Multiply => (Some(Binary::Multiply), Binary::RealMultiply),
            Arithmetic::Divide => (None, Binary::RealDivide),
            Arithmetic::FloorDivide => (Some(Binary::FloorDivide), Binary::RealDivide),
            Arithmetic::Remainder => (Some(Binary::Remainder), Binary::RealRemainder),
            Arithmetic::Power => (Some(Binary::Power), Binary::RealPower),
            Arithmetic::Min => (Some(Binary::Min), Binary::RealMin),
            Arithmetic::Max => (Some(Binary::Max), Binary::RealMax),
        };
        if let (Some(function), [Some(Type::Int(a, b)), Some(Type::Int(c, d))]) =
            (on_integers, operands.map(Value::kind))
            && (operator != Arithmetic::Power || c >= 0)
        {
            let (least, most) = interval(operator, (a.into(), b.into()), (c.into(), d.into()));
            return self.binary(function, operands, Type::between(least, most), span);
        }
        let reals = operands.map(|operand| self.promoted(operand, &Type::Real, span));
        let result = self.binary(on_reals, reals.each_ref(), Type::Real, span);
        if operator == Arithmetic::FloorDivide {
            self.unary(Unary::Floor, &result, Type::ANY_INT, span)
        } else {
            result
        }
    }
}

fn interval(operator: Arithmetic, (a, b): Interval, (c, d): Interval) -> Interval {
    let hull = |corners: [i128; 4]| {
        corners.into_iter().fold((i128::MAX, i128::MIN), |(least, most), x| (least.min(x), most.max(x)))
    };
    let size = a.abs().max(b.abs());
    match operator {
        Arithmetic::Add => (a + c, b + d),
        Arithmetic::Subtract => (a - d, b - c),
        Arithmetic::Multiply => hull([a * c, a * d, b * c, b * d]),
        Arithmetic::FloorDivide if c > 0 => hull([a.div_euclid(c), a.div_euclid(d), b.div_euclid(c), b.div_euclid(d)]),
        Arithmetic::FloorDivide | Arithmetic::Divide => (-size, size),
        Arithmetic::Remainder => ((c + 1).min(0), (d - 1).max(0)),
        Arithmetic::Power => {
            let most = size.saturating_pow(d.min(128) as u32).max(1);
            (if a >= 0 { 0 } else { -most }, most)
        }
        Arithmetic::Min => (a.min(c), b.min(d)),
        Arithmetic::Max => (a.max(c), b.max(d)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Range checks are left out on the strength of these intervals.
    #[test]
    fn every_result_lies_in_its_interval() {
        let operators = [
            (Arithmetic::Add, Binary::Add),
            (Arithmetic::Subtract, Binary::Subtract),
            (Arithmetic::Multiply, Binary::Multiply),
            (Arithmetic::FloorDivide, Binary::FloorDivide),
            (Arithmetic::Remainder, Binary::Remainder),
            (Arithmetic::Power, Binary::Power),
            (Arithmetic::Min, Binary::Min),
            (Arithmetic::Max, Binary::Max),
        ];
        let ranges = || (-4..=4i64).flat_map(|least| (least..=4).map(move |most| (least, most)));
        for (operator, function) in operators {
            for ((a, b), (c, d)) in ranges().flat_map(|left| ranges().map(move |right| (left, right))) {
                if operator == Arithmetic::Power && c < 0 {
                    continue;
                }
                let (least, most) = interval(operator, (a.into(), b.into()), (c.into(), d.into()));
                for result in (a..=b).flat_map(|x| (c..=d).flat_map(move |y| function.apply(x, y))) {
                    assert!((least..=most).contains(&result.into()), "{a}..{b} {operator:?} {c}..{d} gave {result}");
                }
            }
        }
    }
}
