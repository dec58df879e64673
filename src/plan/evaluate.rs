//! The exact values of given policies.

use super::effort::Effort;
use super::markov::{Chain, dot};
use super::scope::{expected_reward, possible};
use super::unfolding::{Acting, Unfolding};
use super::window::WindowPolicy;
use crate::model::{Outcome, Pomdp};

const ALLOWANCE: u64 = 2_000_000_000;

/// The value of choosing every action with equal chance. `None` if it is unbounded, or takes too long to find.
pub(crate) fn random_value(pomdp: &Pomdp) -> Option<f64> {
    let effort = &mut Effort::new(ALLOWANCE);
    let share = 1.0 / pomdp.actions.len() as f64;
    let edge = |outcome: &Outcome, share: f64| (outcome.next, share * outcome.probability);
    let (mut chain, mut rewards) = (Chain::default(), Vec::new());
    for (state, &is_ending) in pomdp.terminal.iter().enumerate() {
        let rows = (0..pomdp.actions.len()).map(|action| pomdp.outcomes(state, action));
        chain.push(rows.clone().flat_map(possible).map(|outcome| edge(outcome, share)), f64::from(is_ending));
        rewards.push(share * rows.map(expected_reward).sum::<f64>());
    }
    let values = chain.discounted(pomdp.discount).solve(effort)?.totals(&rewards, effort)?;
    let start: Vec<_> = possible(&pomdp.start).map(|outcome| edge(outcome, 1.0)).collect();
    Some(dot(&start, &values)).filter(|value| value.is_finite())
}

/// What comes of following a stochastic memoryless policy for many episodes.
pub(crate) struct LongRun {
    pub value: f64,
    /// For each observation, the states in which it is made and the share of each.
    pub states_behind: Vec<Vec<(u32, f64)>>,
    /// For each observation and action, the mean return that follows. It may be unbounded at discount 1.
    pub returns: Vec<f64>,
}

/// `policy` has a probability for each observation and action. `None` if the answer takes too long to find.
pub(crate) fn long_run(pomdp: &Pomdp, policy: &[f64]) -> Option<LongRun> {
    let effort = &mut Effort::new(ALLOWANCE / 2);
    let (actions, observations) = (pomdp.actions.len(), pomdp.observations.len());
    let unused = WindowPolicy::memoryless(vec![0; observations]);
    let mut unfolding = Unfolding::new(pomdp, 0, &unused);
    let mut walk = unfolding.walk(Acting::ByChance(policy), true, effort)?;
    let values = walk.chain.discounted(pomdp.discount).solve(effort)?.totals(&walk.rewards, effort)?;
    let visits = std::mem::take(&mut walk.chain).barely_stopping().solve(effort)?.visits(&walk.start, effort)?;
    let sums = unfolding.action_values(&walk, &values, &visits, effort)?;

    let mut states_behind = vec![Vec::new(); observations];
    for (place, visits) in visits[..walk.reached].iter().enumerate() {
        let (state, sights) = unfolding.at(place);
        for (context, chance) in sights.iter().filter(|(_, chance)| visits * chance > 0.0) {
            states_behind[unfolding.context(*context).1 as usize].push((state as u32, visits * chance));
        }
    }
    let mut returns = vec![0.0; observations * actions];
    for (context, sums) in (0..).zip(sums.chunks(actions)) {
        let observation = unfolding.context(context).1 as usize;
        let states = &mut states_behind[observation];
        let total: f64 = states.iter().map(|(_, visits)| visits).sum();
        states.iter_mut().for_each(|(_, visits)| *visits /= total);
        returns[observation * actions..].iter_mut().zip(sums).for_each(|(mean, sum)| *mean = sum / total);
    }
    Some(LongRun { value: dot(&walk.start, &values), states_behind, returns })
}

/// A policy's value, and which way to change it.
pub(super) struct Slopes {
    pub value: f64,
    /// The discounted visits to each context.
    pub visits: Vec<f64>,
    /// For each context and action, the sum over those visits of the value of taking that action once.
    pub action_values: Vec<f64>,
}

impl Unfolding<'_> {
    pub fn value(&mut self, acting: Acting<'_>, effort: &mut Effort) -> Option<f64> {
        let walk = self.walk(acting, false, effort)?;
        let values = walk.chain.discounted(self.pomdp.discount).solve(effort)?.totals(&walk.rewards, effort)?;
        Some(dot(&walk.start, &values))
    }

    pub fn slopes(&mut self, acting: Acting<'_>, effort: &mut Effort) -> Option<Slopes> {
        let walk = self.walk(acting, true, effort)?;
        let chain = walk.chain.discounted(self.pomdp.discount);
        let solved = chain.solve(effort)?;
        let (values, by_place) = (solved.totals(&walk.rewards, effort)?, solved.visits(&walk.start, effort)?);
        let mut visits = vec![0.0; self.context_count()];
        for (place, mass) in by_place[..walk.reached].iter().enumerate() {
            self.at(place).1.iter().for_each(|&(context, chance)| visits[context as usize] += mass * chance);
        }
        let action_values = self.action_values(&walk, &values, &by_place, effort)?;
        Some(Slopes { value: dot(&walk.start, &values), visits, action_values })
    }
}
