//! The belief learner: what McCallum (1994) asks for at the end, a learner that keeps its raw experience but separates
//! structure from noise. It follows no one paper. Each time that its experience has grown enough, it
//!
//! 1. searches for the hidden Markov model under which all that experience is most probable, starting from its last;
//! 2. plans in that model.
//!
//! In between it tracks a belief over the model's states, and acts in bouts, each in one [`Behaviour`]. Its
//! [`Schedule`] says how many of those explore. When evaluated, it only follows the plan.

use std::borrow::Cow;

use super::exploration::Explorer;
use super::policy::{Policy, with_excess};
use super::ranges::Ranges;
use super::schedule::{EARLY, Schedule};
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter};
use crate::agents::{Actor, Agent, AgentBelief, Algorithm, Build, Decision, LearnedStructure, Requirements, Stateful};
use crate::fit::{Belief, Experience, Hmm, Rivals, Search, to_pomdp};
use crate::interface::{Action, Allowed, Ending, Interface, Observation, Reading};
use crate::plan::Pomdp;
use crate::random::Stream;
use crate::stored::{Restored, Stored};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("belief_learner"),
    summary: "learns a model of the hidden states from all its experience, and plans in it",
    explanation: "It chooses the number of states from the data, tells noise from structure, and explores where its \
        model is unsure. It is meant to need no tuning. It explores less as its model settles, and puts real readings \
        into ranges. `dot --view learned` draws its model, and `run --out` saves it as a task.",
    hyperparameters: &[
        Hyperparameter {
            name: "capacity",
            meaning: "how many steps it keeps; the oldest go first",
            default: Choice::Count(100_000),
        },
        Hyperparameter {
            name: "most_states",
            meaning: "the most states that its model may have",
            default: Choice::Count(512),
        },
        Hyperparameter {
            name: "effort",
            meaning: "its allowance of work for each step; a unit is a few microseconds, or more in a noisy world",
            default: Choice::Count(120),
        },
        Hyperparameter { meaning: "the discount that it plans with, up to 0.995", ..DISCOUNT },
    ],
    directives: &[],
    requirements: Requirements { caps_discount: true, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        Box::new(Learner {
            discount: settings.own_discount(DISCOUNT.name).unwrap_or(interface.discount).min(HIGHEST_DISCOUNT),
            interface: interface.clone(),
            capacity: settings.count("capacity") as usize,
            most_states: settings.count("most_states") as usize,
            effort: settings.count("effort"),
            experience: Experience::new(interface).by_action(),
            ranges: Ranges::new(interface),
            buffer: Vec::new(),
            schedule: Schedule::new(),
            repeats: 0,
            unfitted: 0,
            fit: None,
            model: None,
            belief: Belief::new(interface.sees_rewards()),
            explorer: Explorer::default(),
            bout: (Behaviour::ExploreNearby, 0),
            action: 0,
        })
    }),
};

/// A learned model has loops that the world lacks, so its values are bounded only with a discount.
const HIGHEST_DISCOUNT: f64 = 0.995;

/// It refits whenever one in so many of the steps that it keeps is new, so the work for each step is bounded.
const EARLY_REFITS: usize = 8;
const REFITS: usize = 5;
const FEWEST_NEW_STEPS: usize = 12;

/// Every refit may work as if this many more steps were new, since most structure is found early. The first is for
/// the local search and the plan, and the second for overfitting and factors.
const EXTRA_STEPS: [usize; 2] = [300, 100];

/// The chance that it repeats an action that only draws a noisy reading, and the most times that it then does.
const RECHECKING: f64 = 0.4;
const MOST_RECHECKS: usize = 5;

/// What a unit of effort buys of the search's work, and of the planner's.
const FITTING: u64 = 300;
const PLANNING: u64 = 100;

/// What the agent acts by.
struct PlannedModel {
    hmm: Hmm,
    policy: Policy,
}

/// How the agent acts for a bout of steps.
#[derive(Clone, Copy)]
enum Behaviour {
    /// It follows the plan. The others explore.
    Exploit,
    /// Following the plan, with a few random actions, tests the model where its mistakes cost most.
    Greedy,
    /// It tries what it knows least about nearby.
    ExploreNearby,
    /// It does so far and wide.
    ExploreFar,
    /// Repeating one action crosses long stretches that all look alike, of which the model suspects nothing.
    Repeat(Action),
}

struct Learner {
    interface: Interface,
    discount: f64,
    capacity: usize,
    most_states: usize,
    effort: u64,
    experience: Experience,
    ranges: Ranges,
    /// Room for readings that are put into ranges.
    buffer: Vec<Reading>,
    schedule: Schedule,
    /// How many more times it will take its last action, whatever the bout.
    repeats: usize,
    /// How many steps have passed since the last fit.
    unfitted: usize,
    /// What the model was made from, and the same as a task.
    fit: Option<(Rivals, Pomdp)>,
    model: Option<PlannedModel>,
    belief: Belief,
    explorer: Explorer,
    /// With the steps that it has left.
    bout: (Behaviour, u64),
    action: Action,
}

impl Learner {
    /// Takes in the latest step of the experience, which did not end its episode, and chooses the next.
    fn update_and_act(
        &mut self,
        follow: impl FnOnce(&mut Belief, &Hmm, &Experience),
        allowed: Allowed<'_>,
        stream: &mut Stream,
    ) -> Action {
        self.unfitted += 1;
        if self.unfitted >= self.steps_between_refits() {
            self.refit_and_plan(stream);
        } else if let Some(model) = &self.model {
            follow(&mut self.belief, &model.hmm, &self.experience);
        }
        self.action = self.choose(allowed, stream);
        self.explorer.tried(&self.belief, self.action);
        self.action
    }

    fn steps_between_refits(&self) -> usize {
        let steps = self.experience.steps.len();
        (steps / if steps < EARLY { EARLY_REFITS } else { REFITS }).max(FEWEST_NEW_STEPS)
    }

    fn refit_and_plan(&mut self, stream: &mut Stream) {
        self.experience.forget(self.capacity);
        self.ranges.forget(self.capacity);
        let before = self.ranges.revise(&self.experience).map(|new| std::mem::replace(&mut self.experience, new));
        let (experience, new_steps) = (&self.experience, std::mem::take(&mut self.unfitted));
        let [effort, income] =
            EXTRA_STEPS.map(|extra| (self.effort as f64 * self.schedule.effort * (new_steps + extra) as f64) as u64);
        let allowance = effort.saturating_mul(FITTING);
        let mut search = Search { experience, stream, most_states: self.most_states, work: 0, allowance };
        let old = self.fit.take().map(|(old, _)| match &before {
            Some(before) => search.translate(old, before),
            None => old,
        });
        let rivals =
            search.improve(old, experience.steps.len().saturating_sub(new_steps), income.saturating_mul(FITTING));

        let (fit, interface) = (rivals.best(), self.ranges.interface(&self.interface));
        let (hmm, learned) = (fit.hmm(experience), to_pomdp(&fit.counts, &fit.prior, experience, &interface));
        let (planned, excess) =
            (Pomdp { discount: self.discount, ..learned.clone() }, self.ranges.excess_rewards(&hmm, experience));
        let policy = Policy::new(&planned, &excess, interface.sees_rewards(), effort.saturating_mul(PLANNING));
        let availability = |state, action| {
            let Some(sensor) = self.interface.mask_sensors().nth(action) else { return 1.0 };
            let times = |holds| experience.symbol(sensor, holds).map_or(0.0, |own| fit.counts.times_shown(state, own));
            times(1) / (times(0) + times(1)).max(f64::MIN_POSITIVE)
        };
        self.explorer = Explorer::new(&learned, &fit.counts, experience, availability);
        self.belief.refilter(&hmm, experience);
        self.schedule.revise(&fit.counts, &self.explorer, rivals.plain_states(), self.ranges.noted);
        (self.fit, self.model) = (Some((rivals, with_excess(learned, &excess))), Some(PlannedModel { hmm, policy }));
    }

    fn choose(&mut self, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let actions = self.experience.actions;
        let Some(model) = &self.model else { return allowed.draw(actions, stream) };
        if self.repeats > 0 && allowed.has(self.action) {
            self.repeats -= 1;
            return self.action;
        }
        let is_early = self.ranges.noted < EARLY;
        if self.bout.1 == 0 || matches!(self.bout.0, Behaviour::Repeat(action) if !allowed.has(action)) {
            // Rewards that stay rare may lie at the end of a long stretch.
            let repeating = if self.schedule.has_rare_rewards && !is_early { 7 } else { 3 };
            let (behaviour, shortest) = match stream.below(20) {
                _ if !stream.coin(self.schedule.exploring) => (Behaviour::Exploit, 4.0),
                draw if draw < repeating => (Behaviour::Repeat(allowed.draw(actions, stream)), 1.0),
                ..10 => (Behaviour::Greedy, 4.0),
                10..15 => (Behaviour::ExploreFar, 4.0),
                _ => (Behaviour::ExploreNearby, 4.0),
            };
            // Each scale of length is as likely as any other, and the longest grows with experience.
            let longest = 1.5 * (self.experience.steps.len() as f64).sqrt();
            self.bout = (behaviour, (shortest * libm::pow(longest / shortest, stream.unit())).max(1.0) as u64);
        }
        self.bout.1 -= 1;
        // A random action now and then brings in sequences that no behaviour would try.
        let action = match self.bout.0 {
            Behaviour::Greedy if stream.coin(0.1) => allowed.draw(actions, stream),
            Behaviour::ExploreNearby | Behaviour::ExploreFar if stream.coin(0.2) => allowed.draw(actions, stream),
            Behaviour::Exploit | Behaviour::Greedy => model.policy.action(&self.belief, actions, allowed, stream),
            Behaviour::ExploreNearby => self.explorer.action(&self.belief, allowed, stream),
            Behaviour::ExploreFar => self.explorer.toward_goal(&self.belief, allowed, stream),
            Behaviour::Repeat(action) => action,
        };
        let is_seeking = matches!(self.bout.0, Behaviour::ExploreNearby | Behaviour::ExploreFar);
        if is_seeking && !is_early && self.explorer.is_check(&self.belief, action) && stream.coin(RECHECKING) {
            self.repeats = 1 + stream.below(MOST_RECHECKS);
        }
        action
    }
}

impl Actor for Learner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.repeats = 0;
        self.ranges.note(None, Some(observation.features()));
        let readings = self.ranges.readings(observation.features(), &mut buffer);
        self.experience.begin(readings);
        let follow = |belief: &mut Belief, hmm: &Hmm, experience: &Experience| belief.begin(hmm, experience, readings);
        let action = self.update_and_act(follow, observation.allowed(), stream);
        self.buffer = buffer;
        Ok(action)
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let (action, mut buffer) = (self.action, std::mem::take(&mut self.buffer));
        let readings: Option<&[Reading]> = (ending != Ending::Terminal).then(|| observation.features());
        self.ranges.note(Some(reward), readings);
        self.schedule.note(reward, matches!(self.bout.0, Behaviour::Exploit));
        let (reward, readings) =
            (self.ranges.reward(reward), readings.map(|raw| self.ranges.readings(raw, &mut buffer)));
        self.experience.record(action, reward, readings);
        let next = match readings.filter(|_| ending == Ending::Continues) {
            Some(readings) => self.update_and_act(
                |belief, hmm, experience| _ = belief.step(hmm, experience, action, reward, readings),
                observation.allowed(),
                stream,
            ),
            None => {
                self.unfitted += 1;
                0
            }
        };
        self.buffer = buffer;
        Ok(next)
    }
}

impl Agent for Learner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen { learner: self, belief: Belief::new(self.interface.sees_rewards()), action: 0 })
    }

    fn store(&self, stored: &mut Stored) {
        self.experience.store(stored);
        self.ranges.store(stored);
        if let Some(PlannedModel { hmm, policy }) = &self.model {
            hmm.store(stored);
            policy.store(stored);
        }
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.experience.restore(stored)?;
        self.ranges.restore(stored)?;
        if let Some(hmm) = Hmm::restore(stored, &self.experience)? {
            let policy = Policy::restore(stored, hmm.states(), self.experience.actions)?;
            self.model = Some(PlannedModel { hmm, policy });
        }
        Ok(())
    }

    fn learned_structure(&self) -> Option<LearnedStructure> {
        Some(LearnedStructure::Model(Box::new(self.fit.as_ref()?.1.clone())))
    }
}

struct Frozen<'a> {
    learner: &'a Learner,
    belief: Belief,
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
        let Learner { model, experience, ranges, .. } = self.learner;
        let (allowed, buffer) = (observation.allowed(), &mut Vec::new());
        let readings = ranges.readings(observation.features(), buffer);
        let Some(PlannedModel { hmm, policy }) = model else { return Ok(allowed.draw(experience.actions, stream)) };
        match last_step {
            None => self.belief.begin(hmm, experience, readings),
            Some((action, reward)) => _ = self.belief.step(hmm, experience, action, ranges.reward(reward), readings),
        }
        Ok(policy.action(&self.belief, experience.actions, allowed, stream))
    }

    fn held_belief(&self) -> Option<AgentBelief> {
        self.learner.model.as_ref().map(|_| AgentBelief::Learned(self.belief.states().collect()))
    }
}
