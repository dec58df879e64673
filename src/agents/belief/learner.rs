//! The belief learner: what McCallum (1994) asks for at the end, a learner that keeps its raw experience but separates
//! structure from noise. It follows no one paper. Each time that its experience has grown by an eighth, it
//!
//! 1. searches for the hidden Markov model under which all that experience is most probable, starting from its last;
//! 2. plans in that model.
//!
//! In between it tracks a belief over the model's states, and acts in bouts, each in one [`Behaviour`]. When
//! evaluated, it only follows the plan.

use std::borrow::Cow;

use super::exploration::Explorer;
use super::policy::Policy;
use crate::agents::reward_cues::sees_rewards;
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter};
use crate::agents::{Actor, Agent, Algorithm, Build, Decision, LearnedStructure, Requirements, discrete_sensors};
use crate::fit::{Belief, Experience, Fit, Hmm, Search, to_pomdp};
use crate::interface::{Action, Allowed, Ending, Interface, Observation, Reading};
use crate::plan::Pomdp;
use crate::random::Stream;
use crate::stored::{Restored, Stored};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("belief_learner"),
    summary: "learns a model of the hidden states from all its experience, and plans in it",
    explanation: "It chooses the number of states from the data, tells noise from structure, and explores where its \
        model is unsure. It is meant to need no tuning. It explores for as long as it trains, so it earns little \
        meanwhile. `dot --view learned` draws its model, and `run --out` saves it as a task.",
    hyperparameters: &[
        Hyperparameter {
            name: "capacity",
            meaning: "how many steps it keeps; the oldest go first",
            default: Choice::Count(100_000),
        },
        Hyperparameter {
            name: "most_states",
            meaning: "the most states that its model may have",
            default: Choice::Count(256),
        },
        Hyperparameter {
            name: "effort",
            meaning: "its allowance of work for each step; a unit is a microsecond or two",
            default: Choice::Count(40),
        },
        Hyperparameter { meaning: "the discount that it plans with, up to 0.995", ..DISCOUNT },
    ],
    directives: &[],
    requirements: Requirements { lacks: discrete_sensors, caps_discount: true, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        Box::new(Learner {
            discount: settings.own_discount(DISCOUNT.name).unwrap_or(interface.discount).min(HIGHEST_DISCOUNT),
            interface: interface.clone(),
            capacity: settings.count("capacity") as usize,
            most_states: settings.count("most_states") as usize,
            effort: settings.count("effort"),
            experience: Experience::new(interface),
            unfitted: 0,
            fit: None,
            model: None,
            belief: Belief::new(sees_rewards(interface)),
            explorer: Explorer::default(),
            bout: (Behaviour::ExploreNearby, 0),
            action: 0,
        })
    }),
};

/// A learned model has loops that the world lacks, so its values are bounded only with a discount.
const HIGHEST_DISCOUNT: f64 = 0.995;

/// It refits whenever one in so many of the steps that it keeps is new, so the work for each step is bounded.
const REFITS: usize = 8;
const FEWEST_NEW_STEPS: usize = 12;

/// Every refit may work as if this many more steps were new, since most structure is found early.
const EXTRA_STEPS: u64 = 300;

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
    /// Following the plan tests the model where its mistakes cost most.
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
    /// How many steps have passed since the last fit.
    unfitted: usize,
    /// What the model was made from, and the same as a task.
    fit: Option<(Fit, Pomdp)>,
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
        if self.unfitted >= (self.experience.steps.len() / REFITS).max(FEWEST_NEW_STEPS) {
            self.refit_and_plan(stream);
        } else if let Some(model) = &self.model {
            follow(&mut self.belief, &model.hmm, &self.experience);
        }
        self.action = self.choose(allowed, stream);
        self.explorer.tried(&self.belief, self.action);
        self.action
    }

    fn refit_and_plan(&mut self, stream: &mut Stream) {
        self.experience.forget(self.capacity);
        let (experience, new_steps) = (&self.experience, std::mem::take(&mut self.unfitted));
        let effort = self.effort.saturating_mul(new_steps as u64 + EXTRA_STEPS);
        let allowance = effort.saturating_mul(FITTING);
        let mut search = Search { experience, stream, most_states: self.most_states, work: 0, allowance };
        let old = self.fit.as_ref().map(|(fit, _)| fit);
        let fit = search.refit(old, experience.steps.len().saturating_sub(new_steps));

        let (hmm, learned) = (fit.hmm(experience), to_pomdp(&fit.counts, &fit.prior, experience, &self.interface));
        let planned = Pomdp { discount: self.discount, ..learned.clone() };
        let policy = Policy::new(&planned, sees_rewards(&self.interface), effort.saturating_mul(PLANNING));
        let availability = |state, action| {
            let Some(sensor) = self.interface.mask_sensors().nth(action) else { return 1.0 };
            let times = |holds| experience.symbol(sensor, holds).map_or(0.0, |own| fit.counts.times_shown(state, own));
            times(1) / (times(0) + times(1)).max(f64::MIN_POSITIVE)
        };
        self.explorer = Explorer::new(&learned, &fit.counts, availability);
        self.belief.refilter(&hmm, experience);
        (self.fit, self.model) = (Some((fit, learned)), Some(PlannedModel { hmm, policy }));
    }

    fn choose(&mut self, allowed: Allowed<'_>, stream: &mut Stream) -> Action {
        let actions = self.experience.actions;
        let Some(model) = &self.model else { return allowed.draw(actions, stream) };
        if self.bout.1 == 0 || matches!(self.bout.0, Behaviour::Repeat(action) if !allowed.has(action)) {
            let (behaviour, shortest) = match stream.below(20) {
                0..6 => (Behaviour::Repeat(allowed.draw(actions, stream)), 1.0),
                6..10 => (Behaviour::Greedy, 4.0),
                10..15 => (Behaviour::ExploreFar, 4.0),
                _ => (Behaviour::ExploreNearby, 4.0),
            };
            // Each scale of length is as likely as any other, and the longest grows with experience.
            let longest = 1.5 * (self.experience.steps.len() as f64).sqrt();
            self.bout = (behaviour, (shortest * libm::pow(longest / shortest, stream.unit())).max(1.0) as u64);
        }
        self.bout.1 -= 1;
        // A random action now and then brings in sequences that no behaviour would try.
        match self.bout.0 {
            Behaviour::Greedy if stream.coin(0.1) => allowed.draw(actions, stream),
            Behaviour::ExploreNearby | Behaviour::ExploreFar if stream.coin(0.2) => allowed.draw(actions, stream),
            Behaviour::Greedy => model.policy.action(&self.belief, actions, allowed, stream),
            Behaviour::ExploreNearby => self.explorer.action(&self.belief, allowed, stream),
            Behaviour::ExploreFar => self.explorer.toward_goal(&self.belief, allowed, stream),
            Behaviour::Repeat(action) => action,
        }
    }
}

impl Actor for Learner {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let readings = observation.features();
        self.experience.begin(readings);
        Ok(self.update_and_act(
            |belief, hmm, experience| belief.begin(hmm, experience, readings),
            observation.allowed(),
            stream,
        ))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let action = self.action;
        let readings: Option<&[Reading]> = (ending != Ending::Terminal).then(|| observation.features());
        self.experience.record(action, reward, readings);
        Ok(match readings.filter(|_| ending == Ending::Continues) {
            Some(readings) => self.update_and_act(
                |belief, hmm, experience| _ = belief.step(hmm, experience, action, reward, readings),
                observation.allowed(),
                stream,
            ),
            None => {
                self.unfitted += 1;
                0
            }
        })
    }
}

impl Agent for Learner {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Frozen { learner: self, belief: Belief::new(sees_rewards(&self.interface)), action: 0 })
    }

    fn store(&self, stored: &mut Stored) {
        self.experience.store(stored);
        if let Some(PlannedModel { hmm, policy }) = &self.model {
            hmm.store(stored);
            policy.store(stored);
        }
    }

    fn restore(&mut self, stored: &Stored, _: &Interface) -> Restored {
        self.experience.restore(stored)?;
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

impl Frozen<'_> {
    fn update_and_act(
        &mut self,
        follow: impl FnOnce(&mut Belief, &Hmm, &Experience),
        allowed: Allowed<'_>,
        stream: &mut Stream,
    ) -> Action {
        let Learner { model, experience, .. } = self.learner;
        let Some(model) = model else { return allowed.draw(experience.actions, stream) };
        follow(&mut self.belief, &model.hmm, experience);
        self.action = model.policy.action(&self.belief, experience.actions, allowed, stream);
        self.action
    }
}

impl Actor for Frozen<'_> {
    fn take_instead(&mut self, action: Action) -> bool {
        self.action = action;
        true
    }

    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let allowed = observation.allowed();
        Ok(self.update_and_act(|belief, hmm, known| belief.begin(hmm, known, observation.features()), allowed, stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        if ending != Ending::Continues {
            return Ok(0);
        }
        let (action, allowed) = (self.action, observation.allowed());
        Ok(self.update_and_act(
            |belief, hmm, known| _ = belief.step(hmm, known, action, reward, observation.features()),
            allowed,
            stream,
        ))
    }
}
