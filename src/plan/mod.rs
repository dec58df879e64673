//! Values and policies of a finite model, given or learned.
//!
//! `solve` bounds the optimal value with `bounds`, and `controller` makes its policy small. `limited` adds a horizon or a
//! limit, and `loops` and `traps` what discount 1 needs. `finite_history` values the random, memoryless and windowed
//! policies, and `yardsticks` gathers the values that a return is measured against. `action_values` plans from any
//! belief, and `two_states` finds the whole value function where only two states look alike. `online` needs no finite
//! model: it plans a step at a time with a task's code. The other files serve them all.

mod action_values;
mod almost_sure;
mod belief;
mod belief_values;
mod bounds;
mod budget;
mod controller;
mod end_components;
mod envelope;
mod expected_return;
mod finite_history;
mod fully_observed;
mod length;
mod limited;
mod loops;
mod markov;
mod monitor;
pub(crate) mod online;
mod outcomes;
mod policy;
mod problem;
mod rounding;
mod solution;
mod solve;
mod solver;
#[cfg(test)]
pub(crate) mod tests;
mod tracking;
mod traps;
mod two_states;
mod unplannable;
mod value_iteration;
mod visible_rewards;
mod yardsticks;

// Plain tables with no way back to a task, so a learner may fill them in and plan.
pub(crate) use crate::model::{Outcome, Pomdp};
pub(crate) use action_values::{ActionValues, Effort, action_values};
pub(crate) use belief_values::BeliefValues;
pub(crate) use bounds::rounds::Threads;
pub(crate) use budget::{allowance_for, allowance_with};
pub(crate) use controller::{Controller, ControllerNode};
pub(crate) use expected_return::{Automaton, exact_return};
pub(crate) use finite_history::delay::payoff_delay;
#[cfg(test)]
pub(crate) use finite_history::evaluate::random_value;
pub(crate) use finite_history::evaluate::{evaluate_memoryless, policy_iteration_values, random_total};
pub(crate) use finite_history::lifting::{Choices, bound_memoryless};
pub(crate) use finite_history::memoryless::{Memoryless, best_memoryless, sure_chances};
pub(crate) use finite_history::opening::bound_by_openings;
pub(crate) use finite_history::window::{OptimalityThresholds, WindowValue, best_windows};
pub(crate) use fully_observed::{FullyObserved, fully_observed};
pub(crate) use length::{EpisodeLength, ReturnRange};
pub(crate) use monitor::Progress;
pub(crate) use outcomes::largest_reward;
pub(crate) use policy::{Memory, Policy, PolicyGraph};
pub(crate) use rounding::{Bounds, Rounding, without_residue};
pub(crate) use solution::{Solution, StopReason};
pub(crate) use solve::{SolverSettings, solve, solve_on};
pub(crate) use tracking::is_state_tracked;
pub(crate) use two_states::{Segment, ValueFunction, value_functions};
pub(crate) use unplannable::Unplannable;
pub(crate) use visible_rewards::{RewardObservations, rewards_inform, visible_rewards};
pub(crate) use yardsticks::{YARDSTICK_PRECISION, YardstickSettings, random_return, yardsticks};
