//! What running a task's code costs, in instructions. Budgets count these, as no result may depend on the clock.

use crate::compile::Program;
use crate::compile::op::Op;
use crate::compile::operands::table_length;
use crate::interface::Action;

/// One round of a loop.
pub(super) const ITERATION: u64 = 10;
/// What one run of a routine costs besides its instructions.
const OVERHEAD: u64 = 60;
/// Listing one outcome of a binomial or a Poisson takes several logarithms.
const COUNT_DRAW: usize = 300;
/// Up to this length, code is charged in full. Longer code is often a table, and is charged for one way through it.
const SHORT: usize = 2000;

/// Of one run of each routine, leaving out the rounds of its loops.
pub(super) struct Costs {
    start: u64,
    actions: Vec<u64>,
    pub sensors: Vec<u64>,
}

impl Costs {
    pub fn of(program: &Program) -> Self {
        let extent = |code: &[Op]| (code.iter().map(weight).sum::<usize>(), longest_path(code));
        let cost = |(length, path): (usize, usize)| OVERHEAD + if length <= SHORT { length } else { path } as u64;
        let (after, state) = (extent(&program.after_overt), program.slots.len() as u64);
        let action = |(length, path): (usize, usize)| state + cost((length + after.0, path + after.1));
        Self {
            start: state + cost(extent(&program.start)),
            actions: program.actions.iter().map(|code| action(extent(code))).collect(),
            sensors: program.sensors.iter().map(|sensor| cost(extent(&sensor.code))).collect(),
        }
    }

    /// Of an action or, without one, of the start.
    pub fn advance(&self, action: Option<Action>) -> u64 {
        action.map_or(self.start, |action| self.actions[action])
    }
}

fn weight(op: &Op) -> usize {
    match *op {
        Op::Binomial { .. } | Op::Poisson { .. } => COUNT_DRAW,
        Op::Categorical { count, .. } => 1 + count as usize,
        _ => 1,
    }
}

/// The most instructions that one pass through the code can run.
fn longest_path(code: &[Op]) -> usize {
    let mut from = vec![0; code.len() + 1];
    for (at, op) in code.iter().enumerate().rev() {
        let after = |skipped: usize| from[at + 1 + skipped];
        from[at] = weight(op)
            + match *op {
                Op::Skip(count) => after(count as usize),
                Op::SkipIf { count, .. } | Op::SkipIfEqual { count, .. } | Op::SkipIfLess { count, .. } => {
                    after(0).max(after(count as usize))
                }
                Op::SkipBy(_) => (0..=table_length(code, at)).map(after).max().unwrap_or(0),
                _ => after(0),
            };
    }
    from[0]
}
