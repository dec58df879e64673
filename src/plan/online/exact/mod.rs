//! Planning with exact beliefs, in a task that is small or falls into independent factors.

mod belief;
mod inputs;
mod marginals;
mod space;
mod state_values;

use std::sync::Mutex;

use rustc_hash::FxHashMap;

pub(super) use belief::ExactBelief;

use super::graph_search::GraphSearch;
use super::outlook::Outlook;
use super::self_play::{LearnedValue, learn};
use super::space::BeliefSpace;
use super::{Advice, Allowance, DecisionBudget, typical_size};
use crate::diagnostic::counted;
use crate::model::Factored;
use crate::random::Stream;
use inputs::Inputs;
use space::ExactSpace;
use state_values::StateValues;

/// How many first beliefs must be solved, for learning to be of no use.
const STARTS_TRIED: u64 = 8;
/// A small task is learned from this many beliefs for each input of the network.
const VISITS_AN_INPUT: u64 = 5000;
/// How many numbers the remembered decisions may take.
const MOST_REMEMBERED: usize = 2_000_000;

pub(super) struct ExactPlanner {
    pub tables: Factored,
    outlook: Outlook,
    inputs: Inputs,
    state_values: Option<StateValues>,
    learned: Option<LearnedValue>,
    /// Under a budget of simulations, advice depends on nothing but the belief. With it goes the size of them all.
    remembered: Mutex<(FxHashMap<Vec<u32>, Advice>, usize)>,
}

impl ExactPlanner {
    pub fn prepare(
        tables: Factored,
        outlook: Outlook,
        budget: DecisionBudget,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let state_values = tables.is_whole().then(|| StateValues::new(&tables, outlook));
        let inputs = Inputs::new(&tables);
        let mut planner = Self { tables, outlook, inputs, state_values, learned: None, remembered: Mutex::default() };
        if !(0..STARTS_TRIED).all(|seed| planner.solves_start(seed, budget)) {
            let limits = [budget.preparation(), VISITS_AN_INPUT * planner.inputs.count as u64];
            planner.learned = Some(learn(&mut planner.space(), outlook, planner.reward_size(), limits, is_cancelled));
        }
        planner
    }

    pub fn describe(&self) -> String {
        let beliefs = match &self.tables.factors[..] {
            [only] => format!("exact beliefs over {}", counted(only.len() * self.tables.known.len(), "state")),
            several => format!("exact beliefs over {}", counted(several.len(), "independent factor")),
        };
        beliefs
            + if self.learned.is_some() { ", and learned values of beliefs" } else { ", and a search between bounds" }
    }

    fn space(&self) -> ExactSpace<'_> {
        ExactSpace::new(&self.tables, &self.inputs, self.state_values.as_ref(), self.outlook)
    }

    fn solves_start(&self, seed: u64, budget: DecisionBudget) -> bool {
        let mut space = self.space();
        space.restart(&mut Stream::seeded(seed)).is_none_or(|first| {
            space.bounds(first).is_some()
                && GraphSearch::new(&mut space, None, self.outlook.discount).solves(first, budget.counted())
        })
    }

    fn reward_size(&self) -> f64 {
        let known = (0..self.tables.known.len() as u32)
            .flat_map(|known| (0..self.tables.actions).map(move |action| (known, action)));
        let fixed =
            known.flat_map(|(known, action)| self.tables.transitions(known, Some(action))).map(|way| way.reward);
        let added = self.tables.kernels.iter().flat_map(|kernel| kernel.rewards.iter().flatten().copied());
        typical_size(fixed.chain(added).map(f64::abs).filter(|size| *size > 0.0).collect())
    }

    pub fn advise(&self, belief: &ExactBelief, taken: usize, allowance: Allowance) -> Advice {
        if self.tables.states() == 0.0 {
            return Advice::best_of(Vec::new());
        }
        let mut space = self.space();
        let root = space.enter(belief, self.outlook.left(taken));
        let key = (!allowance.is_timed()).then(|| space.key(root));
        let remembered = || self.remembered.lock().expect("no thread panics");
        if let Some(advice) = key.as_ref().and_then(|key| remembered().0.get(key).cloned()) {
            return advice;
        }
        let advice = GraphSearch::new(&mut space, self.learned.as_ref(), self.outlook.discount).advise(root, allowance);
        if let Some(key) = key {
            let (decisions, size) = &mut *remembered();
            *size += 30 + key.len() + 4 * advice.values.len();
            if *size > MOST_REMEMBERED {
                (*decisions, *size) = Default::default();
            }
            decisions.insert(key, advice.clone());
        }
        advice
    }
}
