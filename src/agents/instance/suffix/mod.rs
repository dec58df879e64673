//! What Utile Suffix Memory and U-Tree share. A tree sorts raw instances by their past, and its leaves are the states of
//! a Markov model that is solved by value iteration. An instance is worth
//!
//! ```text
//! Q(T) = r + γ U(the leaf of the next instance)
//! ```
//!
//! and a leaf is split where, for some action, a node in the fringe below it has another distribution of these.
//!
//! Departures:
//! - Each action is tested apart, as pooling them misses a cue that changes only which action is best.
//! - A fringe node is compared with its siblings, and their means must differ by more than a tolerance.
//! - The default statistic is Berk and Jones's, a likelihood-ratio form of Kolmogorov and Smirnov's.
//! - The fringe is tested whenever the instances have grown by a fixed share, and value iteration has a fixed allowance
//!   of work for each step. With `capacity` and `most_nodes`, that bounds the mean cost of a step.
//! - A leaf that nothing else splits may be split on a past reward, if rewards may be cues (see `reward_cues`).
//! - A leaf tries each action once before it trusts its values.

mod evidence;
mod fringe;
mod history;
pub(super) mod hyperparameters;
mod tree;
mod values;

use self::evidence::{Instance, Statistic, TwoSampleTest};
pub(super) use self::fringe::Questions;
use self::fringe::{Fringe, Sample};
use self::history::History;
use self::hyperparameters::{CAPACITY, EXPLORE, MOST_NODES, SIGNIFICANCE, STATISTIC, TOLERANCE};
use self::tree::{State, Tree};
use self::values::{Arrival, Values};
use crate::agents::explore::{Explore, greedy};
use crate::agents::{Actor, Agent, Decision, LearnedStructure, Settings, Stateful, TreeNode};
use crate::fit::RewardClasses;
use crate::interface::{Action, Allowed, Ending, Interface, Observation};
use crate::random::Stream;
use crate::stored::{Restored, Stored};

pub(super) const MOST_ANSWERS: i64 = history::Answer::MAX as i64;

/// Between reviews of the tree, at least this many steps pass, and at least this share of the instances.
const LEAST_INTERVAL: usize = 100;
const INTERVAL_SHARE: usize = 5;
/// A review grows the tree and solves the model again at most this often.
const ROUNDS: usize = 2;
/// A tree that had a choice of questions is then grown afresh, since it made its first choices with the worst values.
const REVIEWS_FOR_A_TREE: u64 = 4;
/// In entries of the model that are visited.
const PLANNING_FOR_A_STEP: usize = 100;

/// What was done at a moment of the history.
#[derive(Clone, Copy)]
struct Transition {
    action: Action,
    reward: f64,
    terminal: bool,
}

pub(super) struct SuffixLearner {
    history: History,
    /// For each moment of the history. Nothing is done at the present one, nor where an episode was cut off.
    transitions: Vec<Option<Transition>>,
    states: Vec<State>,
    /// The actions that each moment allowed. Without guards, this is empty.
    allowed: Vec<Box<[u32]>>,
    /// `None` where it remembers no rewards.
    rewards: Option<RewardClasses>,
    tree: Tree,
    values: Values,
    fringe: Fringe,
    tolerance: f64,
    capacity: usize,
    explore: Explore,
    action: Action,
    steps: u64,
    reviews: u64,
    until_review: usize,
    planning_credit: usize,
}

impl SuffixLearner {
    pub fn new(questions: Questions, settings: &Settings, interface: &Interface) -> Self {
        let by_gap = settings.word(STATISTIC.name) == "kolmogorov_smirnov";
        Self {
            history: History::new(if let Questions::Features(sensors) = questions { Some(sensors) } else { None }),
            transitions: Vec::new(),
            states: Vec::new(),
            allowed: Vec::new(),
            rewards: interface.sees_rewards().then(RewardClasses::default),
            tree: Tree::new(),
            values: Values::new(interface.actions.len(), settings.discount(interface)),
            fringe: Fringe {
                questions,
                most_lag: settings.size("most_lag") as u32,
                depth: settings.size("fringe") as u32,
                most_nodes: settings.size(MOST_NODES.name),
                threshold: -libm::log(settings.real(SIGNIFICANCE.name)),
                test: TwoSampleTest::new(if by_gap { Statistic::KolmogorovSmirnov } else { Statistic::BerkJones }),
                tests_rewards: false,
            },
            tolerance: settings.real(TOLERANCE.name),
            capacity: settings.size(CAPACITY.name),
            explore: settings.explore(EXPLORE.name),
            action: 0,
            steps: 0,
            reviews: 0,
            until_review: LEAST_INTERVAL,
            planning_credit: 0,
        }
    }

    fn arrive(&mut self, last_step: Option<(Action, f64)>, observation: &mut Observation<'_>) -> State {
        let mut class = |reward| self.rewards.as_mut().map_or(0, |rewards| rewards.add(reward));
        self.history.push(last_step.map(|(action, reward)| (action, class(reward))), observation);
        let state = self.tree.classify(0, &self.history, self.states.len());
        self.states.push(state);
        let allowed = observation.allowed();
        self.allowed.extend(allowed.is_guarded().then(|| allowed.listed().map(|action| action as u32).collect()));
        self.transitions.push(None);
        state
    }

    fn act(&mut self, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let state = self.states[self.states.len() - 1];
        let untried = self.values.untried(state, allowed);
        self.action = self.explore.choose(self.values.row(state), allowed, untried, self.steps, stream);
        self.action
    }

    /// Each instance's place, its transition, and the state that followed.
    fn instances<'a>(
        transitions: &'a [Option<Transition>],
        states: &'a [State],
        allowed: &'a [Box<[u32]>],
    ) -> impl Iterator<Item = (usize, Transition, Option<Arrival<'a>>)> {
        let arrival = |place: usize| (states[place], listed(allowed, place));
        transitions.iter().enumerate().filter_map(move |(place, transition)| {
            transition.map(|transition| (place, transition, (!transition.terminal).then(|| arrival(place + 1))))
        })
    }

    fn refit(&mut self) {
        for (place, state) in self.states.iter_mut().enumerate() {
            *state = self.tree.classify(*state, &self.history, place);
        }
        self.values.reset(&self.tree);
        for (place, transition, next) in Self::instances(&self.transitions, &self.states, &self.allowed) {
            self.values.count(self.states[place], transition.action, transition.reward, next);
        }
        self.values.solve(&self.tree);
    }

    /// The instances with their worth, in groups by their state. It also scales the tolerance to their spread.
    fn samples(&mut self, groups: usize, group: impl Fn(State) -> usize) -> Vec<Sample> {
        let mut samples = vec![vec![Vec::new(); self.values.row(0).len()]; groups];
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for (place, transition, next) in Self::instances(&self.transitions, &self.states, &self.allowed) {
            let q_value = self.values.q_value(transition.reward, next);
            samples[group(self.states[place])][transition.action].push(Instance {
                place: place as u32,
                age: self.history.age(place),
                q_value,
            });
            (count, sum, squares) = (count + 1.0, sum + q_value, squares + q_value * q_value);
        }
        self.fringe.test.tolerance = self.tolerance * (squares / count - sum * sum / (count * count)).max(0.0).sqrt();
        samples
    }

    fn review(&mut self) {
        let excess = self.history.len().saturating_sub(self.capacity);
        if excess > 0 {
            self.history.forget_oldest(excess);
            self.transitions.drain(..excess);
            self.states.drain(..excess);
            self.allowed.drain(..excess.min(self.allowed.len()));
            self.refit();
        }
        self.reviews += 1;
        self.fringe.tests_rewards = self.history.rewards_may_be_cues();
        if self.fringe.has_choice() && self.reviews.is_multiple_of(REVIEWS_FOR_A_TREE) {
            let all = self.samples(1, |_| 0);
            (self.tree, self.values) = (Tree::new(), self.values.blank());
            self.states.fill(0);
            self.fringe.grow(&mut self.tree, &self.history, all);
            self.refit();
        }
        for _ in 0..ROUNDS {
            let before = self.tree.nodes.len();
            let samples = self.samples(before, |state| state);
            self.fringe.grow(&mut self.tree, &self.history, samples);
            if self.tree.nodes.len() == before {
                break;
            }
            self.refit();
        }
        self.until_review = LEAST_INTERVAL.max(self.history.len() / INTERVAL_SHARE);
    }
}

fn listed(allowed: &[Box<[u32]>], place: usize) -> &[u32] {
    allowed.get(place).map_or(&[], |actions| actions)
}

impl Actor for SuffixLearner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.arrive(None, observation);
        Ok(self.act(observation.allowed(), stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let (place, action, terminal) = (self.states.len() - 1, self.action, ending == Ending::Terminal);
        self.transitions[place] = Some(Transition { action, reward, terminal });
        let next = (!terminal).then(|| self.arrive(Some((action, reward)), observation));
        let next = next.map(|state| (state, listed(&self.allowed, place + 1)));
        self.values.count(self.states[place], action, reward, next);
        self.planning_credit += PLANNING_FOR_A_STEP;
        if self.planning_credit >= self.values.cost_of_sweep() {
            self.planning_credit = 0;
            self.values.sweep(&self.tree);
        }
        (self.steps, self.until_review) = (self.steps + 1, self.until_review - 1);
        if self.until_review == 0 {
            self.review();
        }
        Ok(if ending == Ending::Continues { self.act(observation.allowed(), stream) } else { 0 })
    }
}

impl Agent for SuffixLearner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen { learner: self, history: self.history.blank(), action: 0 })
    }

    fn store(&self, stored: &mut Stored) {
        self.tree.store(&self.history, stored);
        self.rewards.iter().for_each(|rewards| rewards.store(stored));
        stored.put("values", &self.values.q);
    }

    fn restore(&mut self, stored: &Stored, interface: &Interface) -> Restored {
        self.rewards = RewardClasses::restore_if_any(stored)?;
        self.tree = Tree::restore(stored, &self.history.subjects())?;
        self.values.q = stored.exactly("values", self.tree.nodes.len() * interface.actions.len())?;
        Ok(())
    }

    fn learned_structure(&self) -> Option<LearnedStructure> {
        let rewards = self.rewards.as_deref().unwrap_or_default();
        Some(LearnedStructure::Tree(self.tree.describe(rewards, |state| TreeNode::leaf(self.values.row(state)))))
    }
}

struct Frozen<'a> {
    learner: &'a SuffixLearner,
    history: History,
    action: Action,
}

impl Stateful for Frozen<'_> {
    fn last_action(&mut self) -> &mut Action {
        &mut self.action
    }

    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let SuffixLearner { tree, values, fringe, rewards, .. } = self.learner;
        if self.history.len() > 2 * fringe.most_lag as usize {
            self.history.forget_oldest(self.history.len() - fringe.most_lag as usize);
        }
        let class = |reward| rewards.as_ref().map_or(0, |rewards| rewards.nearest(reward));
        self.history.push(last_step.map(|(action, reward)| (action, class(reward))), observation);
        let state = tree.classify(0, &self.history, self.history.len() - 1);
        Ok(greedy(values.row(state), observation.allowed(), stream))
    }
}
