//! What each instruction reads, writes and refers to.

use std::ops::Range;

use super::op::{Code, Op};
use super::register::Register;

impl Op {
    /// The registers among which it reads or writes one by an offset.
    pub fn array(&self) -> Option<Range<Register>> {
        match *self {
            Self::Load { base, length, .. } | Self::Store { base, length, .. } => Some(base..base + length),
            _ => None,
        }
    }

    /// The row of weights that it draws by.
    pub fn weights(&self) -> Option<Range<Register>> {
        match *self {
            Self::Weighted { first, count, .. } | Self::Categorical { first, count, .. } => Some(first..first + count),
            _ => None,
        }
    }

    /// The register that it names and writes.
    pub fn output(&self) -> Option<Register> {
        { *self }.output_mut().copied()
    }

    pub fn output_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Move { to, .. }
            | Self::Unary { to, .. }
            | Self::Binary { to, .. }
            | Self::Load { to, .. }
            | Self::Position { to, .. }
            | Self::Find { to, .. }
            | Self::Repeat { counter: to, .. }
            | Self::Coin { to, .. }
            | Self::Uniform { to, .. }
            | Self::Weighted { to, .. }
            | Self::Categorical { to, .. }
            | Self::Binomial { to, .. }
            | Self::Poisson { to, .. }
            | Self::Beta { to, .. }
            | Self::UniformReal { to, .. }
            | Self::Normal { to, .. }
            | Self::Once { flag: to, .. } => Some(to),
            Self::Sum(of) | Self::Difference(of) | Self::Product(of) | Self::Quotient(of) | Self::RealLess(of) => {
                Some(&mut of.to)
            }
            Self::AddProduct { product, .. } | Self::SubtractProduct { product, .. } => Some(&mut product.to),
            Self::Store { .. }
            | Self::Skip(_)
            | Self::SkipIf { .. }
            | Self::SkipIfEqual { .. }
            | Self::SkipIfLess { .. }
            | Self::SkipBy(_)
            | Self::Leave(_)
            | Self::Reward { .. }
            | Self::End { .. }
            | Self::Fail(_) => None,
        }
    }

    /// The registers that it names and reads. Of an array or a row of weights, that is only the first.
    pub fn inputs(&self) -> [Option<Register>; 3] {
        { *self }.inputs_mut().map(|input| input.copied())
    }

    pub fn inputs_mut(&mut self) -> [Option<&mut Register>; 3] {
        match self {
            Self::Move { from: one, .. }
            | Self::Unary { from: one, .. }
            | Self::Position { from: one, .. }
            | Self::Find { from: one, .. }
            | Self::SkipIf { test: one, .. }
            | Self::SkipBy(one)
            | Self::Coin { probability: one, .. }
            | Self::Weighted { first: one, .. }
            | Self::Categorical { first: one, .. }
            | Self::Reward { amount: one, .. }
            | Self::End { test: one, .. }
            | Self::Once { flag: one, .. } => [Some(one), None, None],
            Self::Binary { left: one, right: other, .. }
            | Self::Load { base: one, offset: other, .. }
            | Self::Store { offset: one, from: other, .. }
            | Self::Repeat { counter: one, last: other, .. }
            | Self::Uniform { least: one, most: other, .. }
            | Self::Binomial { trials: one, chance: other, .. }
            | Self::Poisson { mean: one, most: other, .. }
            | Self::Beta { shapes: [one, other], .. }
            | Self::UniformReal { least: one, most: other, .. }
            | Self::Normal { mean: one, deviation: other, .. }
            | Self::SkipIfEqual { left: one, right: other, .. }
            | Self::SkipIfLess { left: one, right: other, .. } => [Some(one), Some(other), None],
            Self::Sum(of) | Self::Difference(of) | Self::Product(of) | Self::Quotient(of) | Self::RealLess(of) => {
                [Some(&mut of.left), Some(&mut of.right), None]
            }
            Self::AddProduct { base, product } | Self::SubtractProduct { base, product } => {
                [Some(base), Some(&mut product.left), Some(&mut product.right)]
            }
            Self::Skip(_) | Self::Leave(_) | Self::Fail(_) => [None, None, None],
        }
    }

    pub fn location_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Unary { location, .. }
            | Self::Binary { location, .. }
            | Self::Position { location, .. }
            | Self::Repeat { location, .. }
            | Self::Coin { location, .. }
            | Self::Uniform { location, .. }
            | Self::Weighted { location, .. }
            | Self::Categorical { location, .. }
            | Self::Binomial { location, .. }
            | Self::Poisson { location, .. }
            | Self::Beta { location, .. }
            | Self::UniformReal { location, .. }
            | Self::Normal { location, .. }
            | Self::Reward { location, .. }
            | Self::Once { location, .. }
            | Self::Fail(location) => Some(location),
            Self::Sum(of) | Self::Difference(of) | Self::Product(of) | Self::Quotient(of) | Self::RealLess(of) => {
                Some(&mut of.location)
            }
            Self::AddProduct { product, .. } | Self::SubtractProduct { product, .. } => Some(&mut product.location),
            _ => None,
        }
    }

    /// How far it may jump: onwards or, for a `Repeat`, back.
    pub fn distance_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Skip(count)
            | Self::SkipIf { count, .. }
            | Self::SkipIfEqual { count, .. }
            | Self::SkipIfLess { count, .. }
            | Self::Repeat { back: count, .. } => Some(count),
            _ => None,
        }
    }
}

/// Where the instruction at `at` may jump to. A `SkipBy` only lands among the skips of its table.
pub(crate) fn jump_target(code: &[Op], at: usize) -> Option<usize> {
    let distance = *{ code[at] }.distance_mut()? as usize;
    Some(if matches!(code[at], Op::Repeat { .. }) { at + 1 - distance } else { (at + 1 + distance).min(code.len()) })
}

/// Of the table of skips that the `SkipBy` at `at` enters. It may count some of the first arm's too.
pub(crate) fn table_length(code: &[Op], at: usize) -> usize {
    code[at + 1..].iter().take_while(|op| matches!(op, Op::Skip(_))).count()
}

/// Only the instructions that are `kept`. A jump to one that is not lands on the next that is.
pub(crate) fn retained(code: &[Op], kept: &[bool]) -> Code {
    let mut starts = vec![0];
    kept.iter().for_each(|is_kept| starts.push(starts[starts.len() - 1] + usize::from(*is_kept)));
    let aimed = |(at, mut op): (usize, Op)| {
        if let Some((distance, to)) = op.distance_mut().zip(jump_target(code, at)) {
            *distance = starts[to].abs_diff(starts[at] + 1) as u32;
        }
        op
    };
    code.iter().copied().enumerate().filter(|(at, _)| kept[*at]).map(aimed).collect()
}

/// Aims each jump of `old` again, in the code made from it. For each old instruction, `places` has where it now stands, and
/// `starts` has where a jump to it lands. `starts` also has the end.
pub(crate) fn aim_jumps(old: &[Op], new: &mut [Op], places: &[usize], starts: &[usize]) {
    for (at, to) in (0..old.len()).filter_map(|at| Some((at, jump_target(old, at)?))) {
        let distance = new[places[at]].distance_mut().expect("a jump is still a jump");
        *distance = starts[to].abs_diff(places[at] + 1) as u32;
    }
}
