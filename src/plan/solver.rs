//! One search of one model, from its first bounds to its policy.

use std::sync::Arc;

use fearless_simd::Level;

use super::bounds::dynamics::Dynamics;
use super::bounds::initial::{BlindPolicy, InformedBound, blind_policies};
use super::bounds::lower::LowerBound;
use super::bounds::rounds::Threads;
use super::bounds::search::search;
use super::bounds::upper::UpperBound;
use super::fully_observed::largest;
use super::monitor::Monitor;
use super::outcomes::mean;
use super::policy::Policy;
use super::problem::Problem;
use super::solution::Solution;
use super::unplannable::Unplannable;

/// The share of the precision to which the initial bounds are worked out.
const INITIAL_TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Solver {
    /// The vector instructions to use.
    pub level: Level,
    pub precision: f64,
    /// With none, one worker searches alone.
    pub threads: Option<Threads>,
}

impl Solver {
    pub fn new(precision: f64) -> Self {
        Self { level: Level::new(), precision, threads: None }
    }

    /// No state that can be reached may be worth minus infinity.
    pub fn search(self, problem: &Problem, monitor: &mut Monitor) -> Result<Solution, Unplannable> {
        let (start, horizon) = (&problem.pomdp.start, problem.horizon);
        let (least, greatest) = problem.crude_bounds();
        monitor.tighten(least, greatest);
        // The policy to fall back on if the monitor halts before the search.
        let mut blind_action = (!problem.is_undiscounted()).then_some(0);
        let unsearched = |action: Option<u32>, monitor: &Monitor| {
            Solution::unsearched(Policy::blind(action, problem.actions), horizon).concluded(self.precision, monitor)
        };
        if problem.live_states().next().is_none() {
            return unsearched(Some(0), monitor);
        }

        let tolerance = INITIAL_TOLERANCE * self.precision;
        let Some(informed) = InformedBound::new(problem, tolerance, monitor)? else {
            return unsearched(blind_action, monitor);
        };
        monitor.tighten(least, mean(start, |state| largest(informed.at_state(0, state as u32))));
        let blind = blind_policies(problem, tolerance, monitor);
        for BlindPolicy { action, values } in &blind {
            let value = mean(start, |state| values[0][state]);
            if value > monitor.progress().lower {
                blind_action = *action;
                monitor.tighten(value, greatest);
            }
        }
        let Some(dynamics) = Dynamics::new(problem, monitor) else { return unsearched(blind_action, monitor) };

        let (dynamics, informed) = (Arc::new(dynamics), Arc::new(informed));
        let mut lower = LowerBound::new(dynamics.clone(), informed.clone(), blind, self.level);
        let mut upper = UpperBound::new(&dynamics, &informed, self.level, monitor);
        let start = search(&mut lower, &mut upper, problem, (self.precision, self.threads), monitor);
        let policy = Policy::new(lower.graph.clone(), start, problem.actions);
        let shares = dynamics.starts.iter().zip(upper.shares_of_start()).map(|(start, most)| {
            (start.observation, [lower.value(start.block as usize, &start.weights).unwrap_or(f64::NEG_INFINITY), most])
        });
        let shares = shares.collect();
        Solution { vectors: Some(lower), shares, ..Solution::unsearched(policy, horizon) }
            .concluded(self.precision, monitor)
    }
}
