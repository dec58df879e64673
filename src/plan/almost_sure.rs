//! Whether any policy can be sure to stay out of the traps, given what it observes.
//!
//! That depends only on which states are possible, and not on their probabilities. So it is decided on the supports of
//! beliefs, as almost-sure reachability is by Baier, Bertrand and Größer (2008).

use super::loops::Loops;
use super::monitor::Monitor;
use super::problem::{Problem, closure, reversed};
use crate::model::Outcome;
use crate::rows::{RowSet, Rows};

/// There may be exponentially many supports, so the question is left open after this much work.
const MOST_WORK: u64 = 200_000_000;

/// What one action makes of a support.
struct Choice {
    support: usize,
    is_fatal: bool,
    /// `(place in the support, next support, place in that)`.
    steps: Vec<(usize, usize, usize)>,
    /// The places from which the episode may end, or rest.
    resting: Vec<usize>,
}

/// Whether it is proved that every policy is worth minus infinity.
pub(super) fn is_surely_trapped(problem: &Problem, loops: &Loops, monitor: &mut Monitor) -> bool {
    if !problem.affords_start(monitor) {
        return false;
    }
    let deadline = monitor.work() + MOST_WORK.min(monitor.budget() / 4);
    let mut supports = RowSet::default();
    let starts = follow(problem, [&problem.pomdp.start[..]].into_iter(), &mut supports);
    let mut choices = Vec::new();
    while choices.len() < supports.rows().len() * problem.actions {
        let (support, action) = (choices.len() / problem.actions, choices.len() % problem.actions);
        let states: Vec<usize> = supports.rows()[support].iter().map(|&state| state as usize).collect();
        let outcomes = |state: &usize| problem.pomdp.outcomes(*state, action);
        let is_fatal = states.iter().any(|&state| loops.is_fatal(problem, state, action));
        let steps = if is_fatal { Vec::new() } else { follow(problem, states.iter().map(outcomes), &mut supports) };
        let rests = |outcome: &Outcome| outcome.probability > 0.0 && loops.can_rest(problem, outcome.next as usize);
        let resting = (0..states.len()).filter(|&place| outcomes(&states[place]).iter().any(rests)).collect();
        monitor.spend(200 + 20 * states.len() + 100 * steps.len());
        if monitor.halted() || monitor.work() > deadline {
            return false;
        }
        choices.push(Choice { support, is_fatal, steps, resting });
    }

    // A support is lost if one of its states cannot come to rest by actions that lead to no lost support.
    let supports = supports.into_rows();
    let pair = |support: usize, place: usize| supports.range(support).start + place;
    let mut lost = vec![false; supports.len()];
    while !monitor.halted() && monitor.work() <= deadline {
        let (mut successors, mut resting) = (vec![Vec::new(); supports.items()], Vec::new());
        for choice in choices.iter().filter(|choice| !choice.is_fatal && choice.steps.iter().all(|to| !lost[to.1])) {
            monitor.spend(20 + 30 * choice.steps.len());
            for &(place, next, there) in &choice.steps {
                successors[pair(choice.support, place)].push(pair(next, there) as u32);
            }
            resting.extend(choice.resting.iter().map(|&place| pair(choice.support, place)));
        }
        let escapes = closure(&reversed(&successors.into_iter().collect::<Rows<u32>>()), resting.into_iter());
        let now: Vec<bool> = (0..lost.len()).map(|support| escapes[supports.range(support)].contains(&false)).collect();
        if starts.iter().any(|start| now[start.1]) {
            return true;
        } else if std::mem::replace(&mut lost, now) == lost {
            break;
        }
    }
    false
}

/// The steps that some rows of outcomes make, with one new support for each observation.
fn follow<'a>(
    problem: &Problem<'a>,
    rows: impl Iterator<Item = &'a [Outcome]>,
    supports: &mut RowSet<u32>,
) -> Vec<(usize, usize, usize)> {
    let mut arrivals = Vec::new();
    for (place, row) in rows.enumerate() {
        for outcome in problem.continuing(row) {
            arrivals.extend(problem.emitted(outcome.emission).map(|(seen, _)| (seen, outcome.next, place)));
        }
    }
    arrivals.sort_unstable();
    let mut steps = Vec::new();
    for alike in arrivals.chunk_by(|a, b| a.0 == b.0) {
        let by_state = || alike.chunk_by(|a, b| a.1 == b.1);
        let next = supports.intern(&by_state().map(|same| same[0].1).collect::<Vec<_>>()) as usize;
        for (there, same) in by_state().enumerate() {
            steps.extend(same.iter().map(|arrival| (arrival.2, next, there)));
        }
    }
    steps
}
