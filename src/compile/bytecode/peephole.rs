//! The peephole optimizer: fuses neighbouring instructions, so that a routine does the same in fewer of them.

use rustc_hash::FxHashMap;

use super::compute::Binary;
use super::op::{Code, Op, Operands};
use super::operands::{aim_jumps, jump_target};
use super::register::Register;
use crate::compile::Program;

pub(crate) fn optimize(program: &mut Program) {
    for code in [&mut program.start, &mut program.after_overt, &mut program.terminal_tests]
        .into_iter()
        .chain(&mut program.actions)
        .chain(&mut program.start_by_priority)
    {
        *code = optimized(code, None);
    }
    let sensors = program.sensors.iter_mut().map(|sensor| (&mut sensor.code, sensor.reading));
    for (code, result) in sensors.chain(program.success.as_mut().map(|(code, holds)| (code, *holds))) {
        *code = optimized(code, Some(result));
    }
}

/// `result` is read once the routine has ended.
fn optimized(code: &[Op], result: Option<Register>) -> Code {
    // Arithmetic always writes to a register of its own, which only its own routine can read, and only by name.
    let mut readers: FxHashMap<Register, u32> = FxHashMap::default();
    for op in code {
        if let Op::Unary { to, .. } | Op::Binary { to, .. } = op {
            readers.insert(*to, 0);
        }
    }
    for register in code.iter().flat_map(Op::inputs).flatten().chain(result) {
        readers.entry(register).and_modify(|count| *count += 1);
    }
    let mut is_jump_target = vec![false; code.len() + 1];
    (0..code.len()).filter_map(|at| jump_target(code, at)).for_each(|to| is_jump_target[to] = true);

    let (mut optimized_code, mut places) = (Code::with_capacity(code.len()), Vec::with_capacity(code.len() + 1));
    for (at, op) in code.iter().map(|op| specialised(*op)).enumerate() {
        let before = optimized_code.last().filter(|_| !is_jump_target[at]);
        let both = before.and_then(|before| joined(*before, op, |register| readers.get(&register) == Some(&1)));
        optimized_code.truncate(optimized_code.len() - usize::from(both.is_some()));
        places.push(optimized_code.len());
        optimized_code.push(both.unwrap_or(op));
    }
    places.push(optimized_code.len());

    // `SkipBy` needs no change, since skips are never joined.
    aim_jumps(code, &mut optimized_code, &places, &places);
    optimized_code
}

fn specialised(op: Op) -> Op {
    let Op::Binary { function, to, left, right, location } = op else { return op };
    let operands = Operands { to, left, right, location };
    match function {
        Binary::RealAdd => Op::Sum(operands),
        Binary::RealSubtract => Op::Difference(operands),
        Binary::RealMultiply => Op::Product(operands),
        Binary::RealDivide => Op::Quotient(operands),
        Binary::RealLess => Op::RealLess(operands),
        _ => op,
    }
}

/// One instruction in place of two, where only the second reads what the first writes.
fn joined(mut first: Op, second: Op, has_one_reader: impl Fn(Register) -> bool) -> Option<Op> {
    let passed = Some(*output(&mut first)?).filter(|register| has_one_reader(*register))?;
    match (first, second) {
        (_, Op::Move { to, from }) if from == passed => {
            *output(&mut first)? = to;
            Some(first)
        }
        (Op::Product(product), Op::Sum(Operands { to, left, right, location }))
            if passed == left || passed == right =>
        {
            Some(Op::AddProduct {
                base: if passed == left { right } else { left },
                product: Operands { to, location, ..product },
            })
        }
        (Op::Product(product), Op::Difference(Operands { to, left, right, location })) if passed == right => {
            Some(Op::SubtractProduct { base: left, product: Operands { to, location, ..product } })
        }
        (Op::Binary { function, left, right, .. }, Op::SkipIf { test, is, count }) if test == passed => {
            match function {
                Binary::Equal => Some(Op::SkipIfEqual { left, right, is, count }),
                Binary::Unequal => Some(Op::SkipIfEqual { left, right, is: !is, count }),
                Binary::Less => Some(Op::SkipIfLess { left, right, is, count }),
                Binary::AtMost => Some(Op::SkipIfLess { left: right, right: left, is: !is, count }),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Where arithmetic puts its result.
fn output(op: &mut Op) -> Option<&mut Register> {
    match op {
        Op::Unary { to, .. } | Op::Binary { to, .. } => Some(to),
        Op::Sum(operands)
        | Op::Difference(operands)
        | Op::Product(operands)
        | Op::Quotient(operands)
        | Op::RealLess(operands) => Some(&mut operands.to),
        Op::AddProduct { product, .. } | Op::SubtractProduct { product, .. } => Some(&mut product.to),
        _ => None,
    }
}
