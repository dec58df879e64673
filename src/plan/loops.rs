//! Whether values are finite at discount 1, decided by what the end components pay.
//!
//! An episode that never ends stays in an end component, so its return follows the component's mean reward, or gain
//! (Puterman, 1994, chapters 8 to 10). A positive gain is worth infinity, and a negative one minus infinity. What is
//! left is a stochastic shortest path problem (Bertsekas and Tsitsiklis, 1991), once each component of gain 0 is
//! taken as one state.

use super::budget::Budget;
use super::end_components::EndComponents;
use super::finite_history::evaluate::state_values;
use super::markov::Chain;
use super::monitor::Monitor;
use super::outcomes::{mean, possible};
use super::problem::{Problem, closure, reversed};
use super::rounding::{CANCELLED, RELATIVE_ERROR};
use super::unplannable::Unplannable;
use crate::rows::Rows;

/// The most work for finding the gains, and for showing that an agent can really earn a positive one.
const GAIN_WORK: u64 = 4_000_000_000;
const PROOF_WORK: u64 = 100_000_000;

pub(super) struct Loops {
    /// The end components of gain 0.
    pub level: EndComponents,
    /// For each state in one of those, the most that can be collected on the way to another of its states.
    /// It is 0 unless the component has steps that pay and steps that cost.
    pub heights: Vec<f64>,
    /// The states that are worth minus infinity.
    pub trapped: Vec<bool>,
    /// A finite bound from above on the value of each state.
    pub upper: Vec<f64>,
}

impl Loops {
    /// Gives nothing if the monitor halts.
    pub fn find(problem: &Problem, monitor: &mut Monitor) -> Result<Option<Self>, Unplannable> {
        let Some(all) = problem.end_components(|_, _| true, monitor) else { return Ok(None) };
        let Some(potential) = potential(problem, &all, monitor)? else { return Ok(None) };
        let Some(upper) = upper_bound(problem, &all, &potential, monitor) else { return Ok(None) };
        let is_level = |state: usize, action| {
            let (reward, after) = (problem.reward(state, action), after(problem, state, action, &potential));
            (reward + after - potential[state]).abs() <= RELATIVE_ERROR * (after + potential[state])
        };
        let Some(level) = problem.end_components(is_level, monitor) else { return Ok(None) };
        let mut heights = vec![0.0; potential.len()];
        for group in level.groups.iter() {
            let states = || group.iter().map(|&state| state as usize);
            if states().any(|state| level.staying(state).any(|action| problem.reward(state, action) != 0.0)) {
                let lowest = states().map(|state| potential[state]).fold(f64::INFINITY, f64::min);
                states().for_each(|state| heights[state] = potential[state] - lowest);
            }
        }
        let mut loops = Self { level, heights, trapped: vec![false; potential.len()], upper };
        while problem.may_never_end && loops.find_more_traps(problem, monitor) {
            if monitor.halted() {
                return Ok(None);
            }
        }
        match possible(&problem.pomdp.start).any(|first| loops.trapped[first.next as usize]) {
            true => Err(Unplannable::EndlessCost),
            false => Ok(Some(loops)),
        }
    }

    /// Whether an action may lead to a state that is worth minus infinity.
    pub fn is_fatal(&self, problem: &Problem, state: usize, action: usize) -> bool {
        problem.may_never_end
            && possible(problem.pomdp.outcomes(state, action)).any(|outcome| self.trapped[outcome.next as usize])
    }

    /// Whether the episode is over in a state, or can go on for ever at no cost on the whole.
    pub fn can_rest(&self, problem: &Problem, state: usize) -> bool {
        !problem.live[state] || self.level.staying(state).next().is_some()
    }

    /// Marks the states that cannot come to rest without risking a known trap, and says whether any was new.
    fn find_more_traps(&mut self, problem: &Problem, monitor: &mut Monitor) -> bool {
        let states = 0..problem.live.len();
        let safe_steps = |state: usize| {
            let this = &*self;
            let safe = (0..problem.actions).filter(move |&action| !this.is_fatal(problem, state, action));
            safe.flat_map(move |action| possible(problem.pomdp.outcomes(state, action)).map(|outcome| outcome.next))
        };
        let successors: Rows<u32> = states.clone().map(safe_steps).collect();
        monitor.spend(30 * (successors.len() + successors.items()));
        let escapes = closure(&reversed(&successors), states.filter(|&state| self.can_rest(problem, state)));
        let trapped: Vec<bool> = escapes.into_iter().map(|escapes| !escapes).collect();
        std::mem::replace(&mut self.trapped, trapped) != self.trapped
    }
}

fn after(problem: &Problem, state: usize, action: usize, values: &[f64]) -> f64 {
    mean(problem.pomdp.outcomes(state, action), |next| values[next])
}

/// The most that can be collected from each state without leaving its end component, by an agent that may stop when it
/// likes. Policy iteration finds it, or else comes to a policy that never stops, and so has a positive gain.
fn potential(problem: &Problem, all: &EndComponents, monitor: &mut Monitor) -> Result<Option<Vec<f64>>, Unplannable> {
    let count = problem.live.len();
    let (mut values, mut policy) = (vec![0.0; count], vec![None; count]);
    let mut order: Vec<usize> = problem.live_states().collect();
    let budget = &mut Budget::new(GAIN_WORK);
    loop {
        let (mut is_stable, before) = (true, budget.left());
        order.reverse();
        for (state, action) in order.iter().flat_map(|&state| all.staying(state).map(move |action| (state, action))) {
            let (reward, after) = (problem.reward(state, action), after(problem, state, action, &values));
            budget.spend(5 + problem.pomdp.outcomes(state, action).len());
            if reward + after > values[state] + CANCELLED * (reward.abs() + after) {
                is_stable &= policy[state] == Some(action);
                (values[state], policy[state]) = (reward + after, Some(action));
            }
        }
        if is_stable {
            return Ok(Some(values));
        }
        let (mut chain, mut rewards) = (Chain::default(), Vec::new());
        for (state, chosen) in policy.iter().enumerate() {
            let outcomes = chosen.map_or(&[][..], |action| problem.pomdp.outcomes(state, action));
            chain.push(possible(outcomes).map(|to| (to.next, to.probability)), f64::from(chosen.is_none()));
            rewards.push(chosen.map_or(0.0, |action| problem.reward(state, action)));
        }
        let solved = chain.solve(budget).ok_or(Unplannable::TooSlow)?;
        values = solved.totals(&rewards, budget).ok_or(Unplannable::TooSlow)?;
        let pays_for_ever = |state: &usize| values[*state] == f64::INFINITY && rewards[*state] > 0.0;
        if let Some(state) = solved.recurrent_nodes().filter(pays_for_ever).min() {
            return Err(Unplannable::EndlessReward {
                state: problem.pomdp.states[state].clone(),
                action: problem.pomdp.actions[policy[state].unwrap_or(0)].clone(),
                certain: is_endless_for_any_agent(problem),
            });
        }
        if let Some(state) = values.iter().position(|value| !value.is_finite()) {
            return Err(Unplannable::NoLimit { state: problem.pomdp.states[state].clone() });
        }
        monitor.spend((before - budget.left()) as usize);
        if monitor.halted() {
            return Ok(None);
        }
    }
}

/// Given a loop of positive gain, whether it is sure that an agent can earn without bound from its observations.
/// In general that is undecidable, so we try the cases in which nothing is hidden or nothing need be seen.
fn is_endless_for_any_agent(problem: &Problem) -> bool {
    let pomdp = problem.pomdp;
    let mut behind = vec![None; pomdp.observations.len()];
    let mut arrivals = pomdp.transitions.iter().chain([&pomdp.start[..]]).flat_map(|row| problem.continuing(row));
    let hides_nothing = arrivals.all(|arrival| {
        let mut seen = problem.emitted(arrival.emission);
        seen.all(|(seen, _)| *behind[seen as usize].get_or_insert(arrival.next) == arrival.next)
    });
    let budget = &mut Budget::new(PROOF_WORK);
    let mut blind_values = ([None].into_iter().chain((0..problem.actions).map(Some)))
        .map_while(|action| state_values(pomdp, &vec![action; pomdp.states.len()], budget));
    let has_costs = problem.crude_bounds().0 < 0.0;
    hides_nothing && !(problem.may_never_end && has_costs)
        || blind_values.any(|values| mean(&pomdp.start, |state| values[state]) == f64::INFINITY)
}

/// Counted against the potential, only steps outside end components pay. So the largest such reward, times the expected
/// number of those steps, bounds what they add.
fn upper_bound(problem: &Problem, all: &EndComponents, potential: &[f64], monitor: &mut Monitor) -> Option<Vec<f64>> {
    let mut most = 0.0_f64;
    for state in problem.live_states() {
        for action in (0..problem.actions).filter(|&action| !all.is_inside(state, action)) {
            most =
                most.max(problem.reward(state, action) + after(problem, state, action, potential) - potential[state]);
        }
    }
    let mut steps = vec![0.0; problem.live.len()];
    while !monitor.halted() {
        let before = steps.clone();
        all.sweep(&mut steps, |state, action, steps| {
            if problem.live[state] { 1.0 + problem.future(state, action, monitor, |next| steps[next]) } else { 0.0 }
        });
        // Once no count grows by more than a half, twice the counts can grow no more.
        if most == 0.0 || steps.iter().zip(&before).all(|(after, before)| after - before <= 0.5) {
            return Some(
                steps.iter().zip(potential).map(|(steps, potential)| potential + 2.0 * most * steps).collect(),
            );
        }
    }
    None
}
