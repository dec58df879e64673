//! Which registers may still be read, at each place in a routine.

use std::rc::Rc;

use super::layout::Layout;
use crate::compile::op::Op;
use crate::compile::operands::{jump_target, table_length};
use crate::compile::register::Register;

/// The interpreter keeps these three beside its registers.
pub(super) const REWARD: Register = Register::MAX;
pub(super) const ENDED: Register = Register::MAX - 1;
pub(super) const ITERATIONS: Register = Register::MAX - 2;

/// With more at once, the code would take too long to compile.
const MOST_LIVE: usize = 2000;

/// Sorted. Constants and registers in memory are left out.
pub(super) type Live = Rc<[Register]>;

pub(super) struct Routine<'p> {
    pub code: &'p [Op],
    /// Before each instruction, and then at the end.
    pub live: Vec<Live>,
}

impl<'p> Routine<'p> {
    pub fn new(code: &'p [Op], at_end: Live, layout: &Layout, last_action: Register) -> Option<Self> {
        let is_tracked = |register: &Register| {
            (layout.written.contains(register) || *register == last_action) && !layout.cells.contains_key(register)
        };
        let mut live = vec![Live::default(); code.len()];
        live.push(at_end);
        loop {
            let mut has_changed = false;
            for (at, op) in code.iter().enumerate().rev() {
                let after = successors(code, at).flat_map(|next| live[next].iter().copied());
                let mut before: Vec<Register> = after.filter(|register| Some(*register) != op.output()).collect();
                before.extend(op.inputs().into_iter().flatten().chain(op.weights().unwrap_or(0..0)).filter(is_tracked));
                before.extend(matches!(op, Op::Repeat { .. }).then_some(ITERATIONS));
                before.sort_unstable();
                before.dedup();
                if before.len() > MOST_LIVE {
                    return None;
                } else if *before != *live[at] {
                    has_changed = true;
                    live[at] = if *before == *live[at + 1] { live[at + 1].clone() } else { before.into() };
                }
            }
            if !has_changed {
                return Some(Self { code, live });
            }
        }
    }

    /// What the routine before it must keep. Each routine counts its own iterations.
    pub fn needs(&self) -> Live {
        self.live[0].iter().copied().filter(|register| *register != ITERATIONS).collect()
    }
}

/// Where the instruction at `at` may lead.
fn successors(code: &[Op], at: usize) -> impl Iterator<Item = usize> {
    let next = match code[at] {
        Op::Skip(_) | Op::Fail(_) => 0,
        Op::SkipBy(_) => table_length(code, at),
        _ => 1,
    };
    (at + 1..at + 1 + next).chain(jump_target(code, at))
}
