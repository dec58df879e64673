//! Bounds on the optimal value, for a terminal.

use crate::diagnostic::{counted, rounded};
use crate::formats::solution::{Solved, Stopped, WrittenPolicy};

pub(crate) fn write(Solved { task, lower, upper, seconds, stopped, horizon, .. }: &Solved) -> String {
    let over = horizon.map_or(String::new(), |steps| format!(" over {}", counted(steps, "step")));
    let gap = rounded(upper - lower, 3);
    let reason = match stopped {
        Stopped::Precision => "the bounds met",
        Stopped::Interrupt => "it was interrupted",
        Stopped::Timeout => "the time ran out; `--timeout` gives it more",
        Stopped::Stalled => "the bounds stopped moving",
    };
    format!(
        "The optimal value of {task}{over}\n  at least  {lower:.7}\n  at most   {upper:.7}\n  gap       {gap}\n\
         After {seconds:.2} s, {reason}.\n"
    )
}

pub(crate) fn written(WrittenPolicy { prefix, nodes, value }: &WrittenPolicy) -> String {
    let (prefix, nodes, value) = (prefix.display(), counted(*nodes, "node"), rounded(*value, 7));
    format!("wrote {prefix}.alpha and {prefix}.pg: a controller of {nodes} that earns {value}")
}
