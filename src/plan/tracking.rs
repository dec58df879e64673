//! Where an agent that knows the state can keep track of it, from its actions and observations alone.

use super::monitor::Monitor;
use super::problem::{Problem, closure};
use crate::model::{Outcome, Pomdp};

const ALLOWANCE: u64 = 1_000_000_000;

/// Whether the history always gives the state away, as in most tasks of pure recall. The optimum is then the fully
/// observed value. It says no if it takes too long to tell.
pub(crate) fn is_state_tracked(pomdp: &Pomdp) -> bool {
    let monitor = &mut Monitor::new(ALLOWANCE, None);
    let Ok(problem) = Problem::new(pomdp, None, monitor) else { return false };
    let known = stays_known(&problem, monitor);
    let last_seen = &mut vec![None; pomdp.observations.len()];
    !may_confuse(&problem, (0, &pomdp.start), last_seen, monitor)
        && problem.continuing(&pomdp.start).all(|first| known[first.next as usize])
}

/// For each state, whether an agent that knows it will know every later state too. Once the monitor halts, none is sure to.
pub(super) fn stays_known(problem: &Problem, monitor: &mut Monitor) -> Vec<bool> {
    let (last_seen, actions) = (&mut vec![None; problem.pomdp.observations.len()], problem.actions);
    let hides = |&state: &usize| {
        let mut rows = (0..actions).map(|action| (state * actions + action, problem.pomdp.outcomes(state, action)));
        rows.any(|row| may_confuse(problem, row, last_seen, monitor))
    };
    let may_hide = closure(&problem.predecessors, problem.live_states().rev().filter(hides));
    may_hide.into_iter().map(|may_hide| !may_hide).collect()
}

/// Whether two states among these outcomes can give one observation. `last_seen` holds the latest row and state of each.
fn may_confuse(
    problem: &Problem,
    (row, outcomes): (usize, &[Outcome]),
    last_seen: &mut [Option<(usize, u32)>],
    monitor: &mut Monitor,
) -> bool {
    problem.continuing(outcomes).any(|outcome| {
        if monitor.halted() {
            return true;
        }
        let mut is_confused = false;
        for (seen, _) in problem.emitted(outcome.emission) {
            monitor.spend(5);
            let earlier = last_seen[seen as usize].replace((row, outcome.next));
            is_confused |= earlier.is_some_and(|(other, next)| other == row && next != outcome.next);
        }
        is_confused
    })
}
