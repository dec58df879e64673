//! Planning with particles, in a task that can only be sampled.
//!
//! No one heuristic suits every such task. So three are learned, they race on simulated episodes, and the best is kept.

mod belief;
mod moves;
mod pilot;
mod reactive;
mod record;
mod rollout;
mod seen_values;
mod space;
mod trace;
mod tree_search;

use std::sync::Arc;

pub(super) use belief::ParticleBelief;
pub(super) use pilot::Pilot;
pub(super) use reactive::{Reaction, Reactive, Stimulus};

use super::graph_search::GraphSearch;
use super::outlook::Outlook;
use super::self_play::{LearnedValue, learn};
use super::{Advice, Allowance, DecisionBudget};
use crate::compile::PolicyProgram;
use crate::interface::Action;
use crate::model::{Evidence, Simulator, Stepper};
use crate::random::Stream;
use crate::stats::Tally;
use pilot::Ranges;
use rollout::Rollout;
use seen_values::SeenValues;
use space::{Histograms, ParticleSpace};
use tree_search::TreeSearch;

/// How many particles a belief is expanded with in self-play, and in a search.
const LEARNING_WIDTH: usize = 100;
const SEARCH_WIDTH: usize = 400;
/// Values of beliefs are not learned if the budget would pay for fewer backups.
const FEWEST_BACKUPS: u64 = 6000;
/// The share of a decision's budget that goes to moving particles. One step of lookahead is quick, and leaves more.
const MOVES_BESIDE_A_SEARCH: f64 = 0.15;
const MOVES_BESIDE_ONE_STEP: f64 = 0.5;
/// A race gives each decision this share of the budget.
const RACING_SHARE: u64 = 20;
const MOST_RACED: u64 = 400;
/// In standard errors.
const CLEAR_LEAD: f64 = 3.0;
/// The tree search tells this many ranges of a real reading apart.
const RANGES_OF_A_REAL: usize = 6;

pub(super) enum Heuristic {
    Rollouts(Reactive),
    WrittenRollouts(Arc<PolicyProgram>),
    SeenValues(SeenValues),
    BeliefValues(Histograms, LearnedValue),
}

impl Heuristic {
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Rollouts(_) => "rollouts of a learned policy",
            Self::WrittenRollouts(_) => "rollouts of the written policy",
            Self::SeenValues(_) => "learned values of states",
            Self::BeliefValues(..) => "learned values of beliefs",
        }
    }
}

pub(super) struct ParticlePlanner {
    pub outlook: Outlook,
    sensors: Vec<(usize, Ranges)>,
    pub heuristic: Heuristic,
}

/// What the planner holds during an episode.
pub(super) struct ParticleEpisode<'p> {
    pub belief: ParticleBelief,
    stepper: Stepper<'p>,
    /// The rollout policy's memory before the last step, and that step's action and reward.
    memory: Vec<i64>,
    last: Option<(Action, f64)>,
}

impl ParticlePlanner {
    pub fn prepare(
        simulator: &Simulator,
        outlook: Outlook,
        written: Option<Arc<PolicyProgram>>,
        budget: DecisionBudget,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Self {
        let stepper = &mut Stepper::new(simulator);
        let (pilot, work) = (Pilot::fly(stepper, outlook), budget.preparation());
        let ranged = |&sensor: &usize| {
            let fine = pilot.of_sensor(stepper, sensor, 256);
            (sensor, if fine.is_coarse { pilot.of_sensor(stepper, sensor, RANGES_OF_A_REAL) } else { fine })
        };
        let own = simulator.sensors.iter().filter(|sensor| **sensor < simulator.interface().own_sensors().len());
        let sensors = Vec::from_iter(own.map(ranged));
        let planner = |heuristic| Self { outlook, sensors: sensors.clone(), heuristic };
        if let Some(policy) = written {
            return planner(Heuristic::WrittenRollouts(policy));
        }
        let reactive = Reactive::learn(stepper, &pilot, outlook, true, work / 4, is_cancelled);
        let seen_values = SeenValues::learn(stepper, &pilot, outlook, work / 20);
        let mut rivals = vec![planner(Heuristic::Rollouts(reactive)), planner(Heuristic::SeenValues(seen_values))];
        let histograms = Histograms::new(stepper, &pilot);
        if work / (LEARNING_WIDTH as u64 * histograms.work(stepper)) >= FEWEST_BACKUPS {
            let space = &mut ParticleSpace::new(stepper, &histograms, outlook, LEARNING_WIDTH);
            let learned = learn(space, outlook, pilot.reward_size, [work, u64::MAX], is_cancelled);
            rivals.push(planner(Heuristic::BeliefValues(histograms, learned)));
        }
        race(rivals, simulator, budget, is_cancelled)
    }

    pub fn begin<'p>(&self, simulator: &'p Simulator, budget: DecisionBudget) -> ParticleEpisode<'p> {
        let belief = ParticleBelief::new(budget.particles(simulator.state_size()));
        ParticleEpisode { belief, stepper: Stepper::new(simulator), memory: Vec::new(), last: None }
    }

    fn rollout(&self) -> Option<Rollout<'_>> {
        match &self.heuristic {
            Heuristic::Rollouts(policy) => Some(Rollout::learned(policy)),
            Heuristic::WrittenRollouts(policy) => Some(Rollout::written(policy)),
            _ => None,
        }
    }

    /// The rollout policy, once it has seen the whole history.
    fn informed_rollout(&self, episode: &ParticleEpisode<'_>) -> Option<Rollout<'_>> {
        let (mut rollout, readings) = (self.rollout()?, &episode.belief.readings);
        rollout.recall(&episode.memory);
        rollout.observe(
            episode.last,
            readings,
            episode.stepper.simulator.interface().allowed(readings),
            &mut Stream::seeded(0),
        );
        Some(rollout)
    }

    /// Gives whether the belief was kept, rather than lost.
    pub fn update(
        &self,
        episode: &mut ParticleEpisode<'_>,
        evidence: &Evidence,
        budget: DecisionBudget,
        stream: &mut Stream,
    ) -> bool {
        if evidence.action.is_some() {
            episode.memory = self.informed_rollout(episode).map_or(Vec::new(), |mut rollout| rollout.memory());
        }
        episode.last = evidence.action.map(|action| (action, evidence.reward.unwrap_or(0.0)));
        let share = if matches!(self.heuristic, Heuristic::SeenValues(_)) {
            MOVES_BESIDE_ONE_STEP
        } else {
            MOVES_BESIDE_A_SEARCH
        };
        episode.belief.update(evidence, (share * budget.work() as f64) as u64, &mut episode.stepper, stream)
    }

    pub fn advise(
        &self,
        episode: &mut ParticleEpisode<'_>,
        taken: usize,
        allowance: Allowance,
        stream: &mut Stream,
    ) -> Advice {
        let (left, outlook, rollout) = (self.outlook.left(taken), self.outlook, self.informed_rollout(episode));
        let ParticleEpisode { belief, stepper, .. } = episode;
        match (&self.heuristic, rollout) {
            (Heuristic::SeenValues(values), _) => values.advise(belief, left, allowance, stepper, stream),
            (Heuristic::BeliefValues(histograms, learned), _) => {
                let mut space = ParticleSpace::new(stepper, histograms, outlook, SEARCH_WIDTH);
                let root = space.enter(belief, left);
                GraphSearch::new(&mut space, Some(learned), outlook.discount).advise(root, allowance)
            }
            (_, rollout) => {
                let rollout = rollout.expect("the other heuristics are rollouts");
                TreeSearch { stepper, rollout, sensors: &self.sensors, outlook }.advise(belief, left, allowance, stream)
            }
        }
    }

    /// The return of a simulated episode, and its work.
    fn play(&self, simulator: &Simulator, budget: DecisionBudget, seed: u64) -> (f64, u64) {
        let (mut world, mut episode) = (Stepper::new(simulator), self.begin(simulator, budget));
        let [chance, own] = &mut [0, 1].map(|part| Stream::seeded(2 * seed + part));
        let (mut step, mut action, mut total, mut weight) = (world.start(&mut Vec::new(), chance), None, 0.0, 1.0);
        for taken in 0..self.outlook.length as usize {
            if step.terminal || weight < 0.05 {
                break;
            }
            self.update(&mut episode, &Evidence::whole(action, step, &world.readings), budget, own);
            step = world.step(*action.insert(self.advise(&mut episode, taken, budget.counted(), own).action), chance);
            (total, weight) = (total + weight * step.reward, weight * self.outlook.discount);
        }
        (total, episode.stepper.work + 1000)
    }
}

/// All play the same episodes, and one that falls clearly behind drops out.
fn race(
    rivals: Vec<ParticlePlanner>,
    simulator: &Simulator,
    budget: DecisionBudget,
    is_cancelled: &dyn Fn() -> bool,
) -> ParticlePlanner {
    let (mut rivals, mut work) = (Vec::from_iter(rivals.into_iter().map(|rival| (rival, Vec::new()))), 0);
    let (hurried, mut leader) = (budget.part(RACING_SHARE), 0);
    for seed in 0..MOST_RACED {
        if rivals.len() == 1 || work > budget.preparation() / 2 || is_cancelled() {
            break;
        }
        for (rival, returns) in &mut rivals {
            let (total, spent) = rival.play(simulator, hurried, seed);
            returns.push(total);
            work += spent;
        }
        let sum = |at: &usize| rivals[*at].1.iter().sum::<f64>();
        let best = rivals[(0..rivals.len()).max_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap_or(0)].1.clone();
        rivals.retain(|(_, returns)| {
            let mut lead = Tally::default();
            best.iter().zip(returns).for_each(|(best, own)| lead.add(best - own));
            lead.count < 8 || lead.standard_error().is_none_or(|error| lead.mean() <= CLEAR_LEAD * error)
        });
        leader = rivals.iter().position(|(_, returns)| *returns == best).unwrap_or(0);
    }
    rivals.swap_remove(leader).0
}
