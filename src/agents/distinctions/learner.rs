//! Q-learning over beliefs, with a pause after each batch to refit the model and split its states.

use super::split_model::SplitModel;
use super::{BATCH, CAPACITY, EXPLORE, LEARNING_RATE, MOST_STATES, REPLAY};
use crate::agents::explore::{Explore, best_allowed, greedy};
use crate::agents::schedule::Schedule;
use crate::agents::{Actor, Agent, AgentBelief, Decision, LearnedStructure, Settings, Stateful};
use crate::fit::{BEGIN, Belief, END, Experience, Hmm, to_pomdp};
use crate::interface::{Action, Allowed, Ending, Interface, Observation, Reading};
use crate::random::Stream;
use crate::stored::{Restored, Stored, require};

/// A batch is at least this share of all the steps so far.
const BATCH_SHARE: u64 = 8;

/// Decides which states hide a distinction, and splits them.
pub(super) trait Splitter: Send + Sync {
    fn split(&self, model: &mut SplitModel);
}

/// The short-term memory, and what each action is worth by it.
struct ShortTermMemory {
    belief: Belief,
    values: Vec<f64>,
    action: Action,
}

impl ShortTermMemory {
    fn new(interface: &Interface) -> Self {
        Self { belief: Belief::new(interface.sees_rewards()), values: vec![0.0; interface.actions.len()], action: 0 }
    }

    /// An episode begins without a reward. Before the first batch there is no model, and so no belief.
    fn observe(&mut self, hmm: Option<&Hmm>, model: &SplitModel, reward: Option<f64>, readings: &[Reading]) {
        match (hmm, reward) {
            (Some(hmm), Some(reward)) => _ = self.belief.step(hmm, &model.experience, self.action, reward, readings),
            (Some(hmm), None) => self.belief.begin(hmm, &model.experience, readings),
            (None, _) => {}
        }
        self.update_values(&model.q);
    }

    fn update_values(&mut self, q: &[Vec<f64>]) {
        self.values.fill(0.0);
        for (state, share) in self.belief.states() {
            self.values.iter_mut().zip(&q[state]).for_each(|(value, own)| *value += share * own);
        }
    }
}

pub(super) struct Learner<S> {
    splitter: S,
    interface: Interface,
    model: SplitModel,
    hmm: Option<Hmm>,
    memory: ShortTermMemory,
    /// The belief in which the last action was taken.
    before: Vec<(usize, f64)>,
    batch: u64,
    capacity: usize,
    replays: bool,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    steps: u64,
    next_refit: u64,
}

impl<S: Splitter> Learner<S> {
    pub fn new(splitter: S, settings: &Settings, interface: &Interface) -> Self {
        Self {
            splitter,
            interface: interface.clone(),
            model: SplitModel::new(Experience::new(interface), settings.size(MOST_STATES.name)),
            hmm: None,
            memory: ShortTermMemory::new(interface),
            before: Vec::new(),
            batch: settings.count(BATCH.name),
            capacity: settings.size(CAPACITY.name),
            replays: settings.flag(REPLAY.name),
            learning_rate: settings.rate(LEARNING_RATE.name),
            explore: settings.explore(EXPLORE.name),
            discount: settings.discount(interface),
            steps: 0,
            next_refit: settings.count(BATCH.name),
        }
    }

    fn act(&mut self, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        self.memory.action = self.explore.choose(&self.memory.values, allowed, None, self.steps, stream);
        self.memory.action
    }

    /// Takes in what the last action led to. There are no readings at a true ending.
    fn learn(&mut self, reward: f64, readings: Option<&[Reading]>) {
        self.before.clear();
        self.before.extend(self.memory.belief.states());
        let utility = readings.map_or(0.0, |readings| {
            self.memory.observe(self.hmm.as_ref(), &self.model, Some(reward), readings);
            best_allowed(&self.memory.values, self.interface.allowed(readings))
        });
        let (rate, target) = (self.learning_rate.at(self.steps, || 1), reward + self.discount * utility);
        for &(state, share) in &self.before {
            let value = &mut self.model.q[state][self.memory.action];
            *value += rate * share * (target - *value);
        }
    }

    fn refit(&mut self) {
        self.model.experience.forget(self.capacity);
        self.model.adopt_percepts();
        self.model.fit();
        let states = self.model.q.len();
        self.splitter.split(&mut self.model);
        if self.model.q.len() > states {
            self.model.fit();
        }
        self.hmm = Some(self.model.hmm());
        if self.replays {
            self.replay();
        }
        self.next_refit = self.steps.saturating_add(self.batch.max(self.steps / BATCH_SHARE));
    }

    /// Lives through the kept steps again, from the first episode that is whole.
    fn replay(&mut self) {
        let (mut readings, steps) = (Vec::new(), self.model.experience.steps.clone());
        for step in steps.into_iter().skip_while(|step| step.action != BEGIN) {
            let experience = &self.model.experience;
            readings.clear();
            if step.percept != END {
                readings.extend(
                    experience.percept(step.percept).iter().map(|symbol| experience.symbols[*symbol as usize].reading),
                );
            }
            if step.action == BEGIN {
                self.memory.observe(self.hmm.as_ref(), &self.model, None, &readings);
            } else {
                self.memory.action = step.action as Action;
                self.learn(experience.rewards[step.reward as usize], (step.percept != END).then_some(&readings));
            }
        }
    }
}

impl<S: Splitter> Actor for Learner<S> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.model.experience.begin(observation.features());
        self.memory.observe(self.hmm.as_ref(), &self.model, None, observation.features());
        Ok(self.act(observation.allowed(), stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let readings = (ending != Ending::Terminal).then(|| observation.features());
        self.model.experience.record(self.memory.action, reward, readings);
        self.learn(reward, readings);
        self.steps += 1;
        if self.steps == self.next_refit {
            self.refit();
            if let (Ending::Continues, Some(hmm)) = (ending, &self.hmm) {
                self.memory.belief.refilter(hmm, &self.model.experience);
            }
        }
        if ending != Ending::Continues {
            return Ok(0);
        }
        self.memory.update_values(&self.model.q);
        Ok(self.act(observation.allowed(), stream))
    }
}

impl<S: Splitter> Agent for Learner<S> {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen { hmm: self.hmm.as_ref(), model: &self.model, memory: ShortTermMemory::new(&self.interface) })
    }

    fn store(&self, stored: &mut Stored) {
        self.model.experience.store(stored);
        self.hmm.iter().for_each(|hmm| hmm.store(stored));
        stored.put_rows("values", &self.model.q);
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        let SplitModel { experience, q, .. } = &mut self.model;
        experience.restore(stored)?;
        (self.hmm, *q) = (Hmm::restore(stored, experience)?, stored.rows("values")?);
        let states = self.hmm.as_ref().map_or(0, Hmm::states);
        require("values", q.len() == states && q.iter().all(|row| row.len() == experience.actions))
    }

    fn learned_structure(&self) -> Option<LearnedStructure> {
        let SplitModel { counts, experience, .. } = &self.model;
        let learned = || Box::new(to_pomdp(counts, &self.model.prior(), experience, &self.interface));
        self.hmm.is_some().then(learned).map(LearnedStructure::Model)
    }
}

struct Frozen<'a> {
    hmm: Option<&'a Hmm>,
    model: &'a SplitModel,
    memory: ShortTermMemory,
}

impl Stateful for Frozen<'_> {
    fn last_action(&mut self) -> &mut Action {
        &mut self.memory.action
    }

    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        self.memory.observe(self.hmm, self.model, last_step.map(|(_, reward)| reward), observation.features());
        Ok(greedy(&self.memory.values, observation.allowed(), stream))
    }

    fn held_belief(&self) -> Option<AgentBelief> {
        self.hmm.map(|_| AgentBelief::Learned(self.memory.belief.states().collect()))
    }
}
