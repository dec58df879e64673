//! Shows that no memoryless policy is optimal, where the best one cannot be found.
//!
//! Let the agent see the state once the first few steps are over. That can only raise its value, and leaves a small
//! model, the *opening*, however large the whole is. A task that needs memory mostly shows it early.

use super::lifting::{Choices, memoryless_upper_bound};
use crate::model::Pomdp;
use crate::plan::budget::{Budget, allowance_with};
use crate::plan::fully_observed::{FullyObserved, fully_observed, largest};
use crate::plan::length::EpisodeLength;

/// On a small model.
const WORK: u64 = 150_000_000;
/// The lengths that are tried. Each gets one part in so many of the work, and the whole model gets the rest.
const OPENINGS: [u32; 6] = [2, 4, 8, 16, 32, 64];
const PARTS: u64 = 12;
const MOST_OUTCOMES: usize = 1 << 18;

/// An upper bound on the value of the memoryless policies that make such `choices`. It is not narrowed below `enough`.
/// `whole` is the model with any horizon in its states, unless that is too large.
pub(crate) fn bound_by_openings(
    (pomdp, horizon): (&Pomdp, Option<u32>),
    whole: Option<(&Pomdp, &FullyObserved)>,
    choices: Choices,
    enough: f64,
    effort: f64,
) -> f64 {
    let budget = &mut Budget::new(allowance_with(pomdp, WORK, effort));
    let (share, mut bound) = (budget.left() / PARTS, f64::INFINITY);
    let most_outcomes = whole.map_or(MOST_OUTCOMES, |(model, _)| MOST_OUTCOMES.min(model.transitions.items() / 2));
    for steps in OPENINGS.into_iter().filter(|steps| horizon.is_none_or(|horizon| *steps < horizon)) {
        let rest = horizon.map(|horizon| fully_observed(pomdp, Some(horizon - steps)).ok());
        let Some(seeing) = rest.as_ref().map_or(whole.map(|(_, mdp)| mdp), Option::as_ref) else { break };
        let worth = |state: u32| largest(seeing.action_values(state as usize));
        let length = EpisodeLength::steps(Some(steps.into()));
        let Some(opening) = length.unrolled_and_paid(pomdp, most_outcomes, worth) else { break };
        let Ok(mdp) = fully_observed(&opening, None) else { break };
        bound = bound.min(budget.lend(share, |budget| memoryless_upper_bound(&opening, &mdp, choices, enough, budget)));
        if bound <= enough {
            return bound;
        }
    }
    whole.map_or(bound, |(model, mdp)| bound.min(memoryless_upper_bound(model, mdp, choices, enough, budget)))
}
