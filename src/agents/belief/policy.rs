//! Plans in a learned model, and chooses actions by the planner's vectors.
//!
//! The planner's own policy graph would be lost once the world did something that the model lacks. A belief recovers.

use crate::fit::Belief;
use crate::interface::{Action, Allowed};
use crate::plan::{Outcome, Pomdp, SolverSettings, solve, visible_rewards};
use crate::random::Stream;
use crate::stored::{Restored, Stored, require};

/// The share of planned episodes that start in a known state, so that there is a plan wherever a surprise may lead.
const ANYWHERE: f64 = 0.1;

/// The gap at which planning stops, as a share of the largest reward.
const PRECISION: f64 = 1e-5;

#[derive(Default)]
pub(super) struct Policy {
    /// For each alpha vector, its action, and its value in every state.
    vectors: Vec<(Action, Vec<f64>)>,
    /// For each state, the vectors that were made for it.
    suited: Vec<Vec<usize>>,
}

impl Policy {
    /// It has no vectors if the planner refuses the model. `excess` is as for [`with_excess`].
    pub fn new(learned: &Pomdp, excess: &[f64], sees_rewards: bool, work: u64) -> Self {
        let largest = learned.transitions.iter().flatten().fold(0.0, |most, step| step.reward.abs().max(most));
        let settings = SolverSettings { precision: PRECISION * largest, horizon: None, work: Some(work) };
        // The agent sees only the range of a reward, so the excess must not tell states apart.
        let pomdp = if sees_rewards { visible_rewards(learned).pomdp } else { learned.clone() };
        let pomdp = starting_anywhere(with_excess(pomdp, excess));
        let Ok(solution) = solve(&pomdp, &settings, &mut |_| false) else { return Self::default() };
        let vectors = solution.vectors();
        let worst = vectors.iter().flat_map(|(_, values)| values).fold(0.0, |worst, (_, value)| value.min(worst));
        let mut policy = Self { vectors: Vec::new(), suited: vec![Vec::new(); pomdp.states.len()] };
        for (action, values) in vectors {
            let mut everywhere = vec![worst; pomdp.states.len()];
            for (state, value) in values {
                everywhere[state as usize] = value;
                policy.suited[state as usize].push(policy.vectors.len());
            }
            policy.vectors.push((action, everywhere));
        }
        policy
    }

    pub fn store(&self, stored: &mut Stored) {
        stored.put("plan_actions", self.vectors.iter().map(|(action, _)| action));
        stored.put_rows("plan_values", self.vectors.iter().map(|(_, values)| values));
        stored.put_rows("suited_plans", &self.suited);
    }

    pub fn restore(stored: &Stored, states: usize, actions: usize) -> Restored<Self> {
        let (actions, values) = (stored.below("plan_actions", actions)?, stored.rows("plan_values")?);
        require("plan_values", values.len() == actions.len() && values.iter().all(|values| values.len() >= states))?;
        let suited: Vec<Vec<usize>> = stored.rows("suited_plans")?;
        require("suited_plans", suited.iter().flatten().all(|plan| *plan < actions.len()))?;
        Ok(Self { vectors: actions.into_iter().zip(values).collect(), suited })
    }

    /// Where there is no vector with an allowed action, or nothing to choose between vectors, the choice is random.
    pub fn action(&self, belief: &Belief, actions: usize, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let likeliest = belief.states().max_by(|a, b| a.1.total_cmp(&b.1));
        let suited = likeliest.and_then(|(state, _)| self.suited.get(state)).into_iter().flatten();
        let (mut best, mut chosen, mut ties) = (f64::NEG_INFINITY, None, 0);
        for (action, values) in suited.map(|plan| &self.vectors[*plan]).filter(|(action, _)| allowed.has(*action)) {
            let value: f64 = belief.states().map(|(state, probability)| probability * values[state]).sum();
            if value > best {
                (best, chosen, ties) = (value, Some(*action), 1);
            } else if value == best {
                ties += 1;
                chosen = if stream.below(ties) == 0 { Some(*action) } else { chosen };
            }
        }
        chosen.unwrap_or_else(|| allowed.draw(actions, stream))
    }
}

/// Adds to the rewards of the first rows.
pub(super) fn with_excess(pomdp: Pomdp, excess: &[f64]) -> Pomdp {
    let rows = pomdp.transitions.iter().enumerate().map(|(row, outcomes)| {
        let excess = excess.get(row).copied().unwrap_or(0.0);
        outcomes.iter().map(move |outcome| Outcome { reward: outcome.reward + excess, ..*outcome })
    });
    Pomdp { transitions: rows.collect(), ..pomdp }
}

fn starting_anywhere(mut pomdp: Pomdp) -> Pomdp {
    let live = pomdp.states.len() as u32 - 1;
    pomdp.start.iter_mut().for_each(|first| first.probability *= 1.0 - ANYWHERE);
    for next in 0..live {
        let emission = pomdp.emissions.len() as u32;
        pomdp.start.push(Outcome { next, emission, probability: ANYWHERE / f64::from(live), reward: 0.0 });
        pomdp.emissions.push([(pomdp.observations.len() as u32, 1.0)]);
        pomdp.observations.push(pomdp.states[next as usize].clone());
    }
    pomdp
}
