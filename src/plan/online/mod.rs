//! The online planner: it is given a task's code, keeps a belief, and searches from it at each step.
//!
//! `exact` plans for a task that is small or falls into independent factors, and `particles` for any other. Both learn what
//! beliefs are worth by `self_play`, and improve on that with `graph_search`.

mod budget;
mod exact;
mod graph_search;
mod marginals;
mod memoryless;
mod network;
mod outlook;
mod particles;
mod self_play;
mod space;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use budget::Allowance;
pub(crate) use budget::{Clock, DecisionBudget};
pub(crate) use memoryless::Memoryless;

use crate::compile::PolicyProgram;
use crate::interface::{Action, Marginals, Rewards};
use crate::model::{Evidence, Factored, Model, Simulator};
use crate::random::Stream;
use exact::{ExactBelief, ExactPlanner};
use outlook::Outlook;
use particles::{ParticleEpisode, ParticlePlanner};

/// What is worked out for a task before its first step. Any number of episodes can share it.
pub(crate) struct OnlinePlanner {
    /// A model that was read from a file of tables has none.
    simulator: Option<Simulator>,
    method: Method,
    pub budget: DecisionBudget,
}

enum Method {
    Exact(Box<ExactPlanner>),
    Particles(Box<ParticlePlanner>),
}

/// One episode of a planner.
pub(crate) struct Episode<'p> {
    simulator: Option<&'p Simulator>,
    budget: DecisionBudget,
    belief: Belief<'p>,
    /// At the last step.
    was_kept: bool,
    taken: usize,
    stream: Stream,
    /// The processor time at which work on the next decision began.
    begun: Option<f64>,
}

enum Belief<'p> {
    Exact(&'p ExactPlanner, ExactBelief),
    Particles(&'p ParticlePlanner, Box<ParticleEpisode<'p>>),
}

#[derive(Clone)]
pub(crate) struct Advice {
    pub action: Action,
    /// An estimate for each allowed action.
    pub values: Vec<(Action, f64)>,
}

impl Advice {
    fn best_of(values: Vec<(Action, f64)>) -> Self {
        let best = values.iter().reduce(|best, other| if other.1 > best.1 { other } else { best });
        Self { action: best.map_or(0, |best| best.0), values }
    }
}

/// The median of the different sizes, or 1 if there are none.
fn typical_size(mut sizes: Vec<f64>) -> f64 {
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(1.0)
}

impl OnlinePlanner {
    /// It depends on no seed and no clock. With no `rule` it sees rewards. Only a task with code can have a `rollout`.
    pub fn prepare(
        model: &Model,
        rule: Option<Rewards>,
        budget: DecisionBudget,
        rollout: Option<Arc<PolicyProgram>>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let (simulator, outlook) = (model.simulator(rule), Outlook::new(&model.interface, model.limit));
        let tables = match &simulator {
            Some(simulator) => rollout.is_none().then(|| Factored::of(simulator)).flatten(),
            None => model.finite().ok().map(|finite| Factored::listed(finite, rule != Some(Rewards::Hidden))),
        };
        let method = match (tables, &simulator) {
            (Some(tables), _) => Method::Exact(Box::new(ExactPlanner::prepare(tables, outlook, budget, is_cancelled))),
            (None, simulator) => {
                let simulator = simulator.as_ref().expect("a task has code or tables");
                Method::Particles(Box::new(ParticlePlanner::prepare(simulator, outlook, rollout, budget, is_cancelled)))
            }
        };
        Self { simulator, method, budget }
    }

    /// The episode must be shown its start before it can advise.
    pub fn begin(&self, budget: DecisionBudget, seed: u64) -> Episode<'_> {
        let belief = match (&self.method, &self.simulator) {
            (Method::Exact(planner), _) => Belief::Exact(planner, ExactBelief::new(&planner.tables)),
            (Method::Particles(planner), simulator) => {
                let simulator = simulator.as_ref().expect("particles are run by code");
                Belief::Particles(planner, Box::new(planner.begin(simulator, budget)))
            }
        };
        Episode {
            simulator: self.simulator.as_ref(),
            budget,
            belief,
            was_kept: true,
            taken: 0,
            stream: Stream::seeded(seed),
            begun: None,
        }
    }

    pub fn has_code(&self) -> bool {
        self.simulator.is_some()
    }

    /// Whether its beliefs are.
    pub fn is_exact(&self) -> bool {
        matches!(self.method, Method::Exact(_))
    }

    /// What it keeps and how it looks ahead, in words.
    pub fn describe(&self) -> String {
        match &self.method {
            Method::Exact(planner) => planner.describe(),
            Method::Particles(planner) => format!("particles, and {}", planner.heuristic.describe()),
        }
    }
}

impl Episode<'_> {
    /// Gives whether the belief was kept. If it was lost, it has been recovered as well as it could be.
    pub fn update(&mut self, evidence: &Evidence) -> bool {
        self.begun = self.budget.now();
        self.taken += usize::from(evidence.action.is_some());
        self.was_kept = match &mut self.belief {
            Belief::Exact(planner, belief) => belief.update(&planner.tables, evidence),
            Belief::Particles(planner, episode) => planner.update(episode, evidence, self.budget, &mut self.stream),
        };
        self.was_kept
    }

    /// Whether the belief was kept at the last step, or has been recovered in full.
    pub fn explains_history(&self) -> bool {
        match &self.belief {
            Belief::Exact(..) => self.was_kept,
            Belief::Particles(_, episode) => episode.belief.explains_history(),
        }
    }

    /// Whether the last step left out a reading that an exact belief cannot do without.
    pub fn lacks_reading(&self) -> bool {
        matches!(&self.belief, Belief::Exact(_, belief) if belief.lacks_reading)
    }

    pub fn allows(&self, action: Action) -> bool {
        match &self.belief {
            Belief::Exact(planner, belief) => belief.allows(&planner.tables, action),
            Belief::Particles(_, episode) => self.code().interface().allowed(&episode.belief.readings).has(action),
        }
    }

    /// How many there are, unless the belief is exact.
    pub fn particles(&self) -> Option<usize> {
        if let Belief::Particles(_, episode) = &self.belief { Some(episode.belief.len()) } else { None }
    }

    /// The task must have code.
    pub fn marginals(&self) -> Marginals {
        match &self.belief {
            Belief::Exact(planner, belief) => marginals::of_exact(self.code(), &planner.tables, belief),
            Belief::Particles(_, episode) => marginals::of_particles(self.code(), &episode.belief),
        }
    }

    /// The variables that matter, and some states drawn from the belief. The task must have code.
    pub fn drawn(&self) -> (Vec<usize>, Vec<Vec<i64>>) {
        let states = match &self.belief {
            Belief::Exact(planner, belief) => marginals::drawn_from_exact(self.code(), &planner.tables, belief),
            Belief::Particles(_, episode) => marginals::drawn_from_particles(self.code(), &episode.belief),
        };
        (self.code().slots.clone(), states)
    }

    fn code(&self) -> &Simulator {
        self.simulator.expect("the task has code")
    }

    pub fn advise(&mut self) -> Advice {
        let allowance = self.budget.allowance(self.begun);
        match &mut self.belief {
            Belief::Exact(planner, belief) => planner.advise(belief, self.taken, allowance),
            Belief::Particles(planner, episode) => planner.advise(episode, self.taken, allowance, &mut self.stream),
        }
    }
}
