//! One-step Q-learning: Watkins (1989), as figure 2 of Whitehead & Lin (1992) gives it.
//!
//! After taking `a` in `x`, receiving `r` and seeing `y`:
//!
//! ```text
//! Q(x, a) ← (1 − α) Q(x, a) + α [r + γ U(y)],   U(y) = max_b Q(y, b)
//! ```
//!
//! Departures. The figure writes `U(y) = Q(y, f(y))`, which differs only while the policy `f` is held. We back up the
//! maximum then too, as the paper's equations 14 to 25 and its Table 1 do. `U` is 0 after a true ending.

use std::borrow::Cow;
use std::sync::Arc;

use super::{INITIAL_VALUE, LEARNING_RATE, ValueTable};
use crate::agents::explore::{Explore, among_ties, best_allowed};
use crate::agents::ranking::Ranking;
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Hyperparameter, Paper};
use crate::agents::{Actor, Agent, Algorithm, Build, Decision, Preset, Reactive, Requirements, Settings};
use crate::interface::{Action, Allowed, Ending, Interface, Observation, ObservationId};
use crate::random::Stream;
use crate::stored::{Restored, Stored};
use crate::syntax::ast::Directive;

const PAPER: Paper = Paper {
    sets: &[(
        "initial_value",
        "0",
        "Section 2.3 starts every value at 0. The defaults are already the rule of figure 2.",
    )],
    leaves_open: &[
        "The learning rate. The maze of section 2.3 uses 1.",
        "How often it acts at random.",
        "The figure backs up the held policy's value, but equations 14 to 25 and Table 1 back up the greatest. We follow those.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("q_learning"),
    summary: "one-step Q-learning on observations, without memory",
    explanation: "Figure 2 of Whitehead & Lin (1992). It treats each observation as a state, so aliasing biases its values.\n\
        While its policy is held, it acts by that policy, apart from epsilon's random actions, and goes on learning values. \
        A preset `policy` is held from the start. In an experiment, `hold policy` holds the greedy policy as it stands, \
        and `release policy` lets the values choose again.",
    hyperparameters: &[
        PAPER.setting(),
        LEARNING_RATE,
        EXPLORE,
        DISCOUNT,
        INITIAL_VALUE,
        Hyperparameter {
            name: "policy",
            meaning: "an action, or an expression over the sensors that gives one",
            default: Choice::Policy,
        },
    ],
    directives: &[Directive::HoldPolicy, Directive::ReleasePolicy],
    requirements: Requirements::REPEATS,
    build: Build::Learner(|settings, interface| Box::new(QLearning::new(settings, interface))),
};

struct QLearning {
    table: ValueTable,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    /// The figure's `f` and `U`, for each observation.
    rankings: Vec<Ranking>,
    held: Option<Held>,
    has_guards: bool,
    steps: u64,
    taken: (ObservationId, Action),
}

enum Held {
    Preset(Arc<Preset>),
    Values(ValueTable),
}

impl QLearning {
    fn new(settings: &Settings, interface: &Interface) -> Self {
        Self {
            table: ValueTable::new(interface.actions.len(), settings.real("initial_value")),
            learning_rate: settings.rate("learning_rate"),
            explore: settings.explore("explore"),
            discount: settings.discount(interface),
            held: settings.preset.clone().map(Held::Preset),
            has_guards: interface.has_guards,
            steps: 0,
            taken: (0, 0),
            rankings: Vec::new(),
        }
    }

    fn choose(
        &self,
        explore: &Explore,
        id: ObservationId,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Action {
        let (values, usual) = match &self.held {
            None => (self.table.row(id), None),
            Some(Held::Values(held)) => (held.row(id), None),
            Some(Held::Preset(preset)) => (self.table.row(id), preset.action(observation.features())),
        };
        explore.choose(values, observation.allowed(), usual, self.steps, stream)
    }

    #[inline(always)]
    fn meet(&mut self, observation: &mut Observation<'_>) -> ObservationId {
        let id = observation.id();
        if id as usize >= self.rankings.len() {
            self.admit(id);
        }
        id
    }

    #[cold]
    fn admit(&mut self, id: ObservationId) {
        self.table.admit(id);
        self.rankings.resize(id as usize + 1, Ranking::of(self.table.row(id)));
    }

    fn act(&mut self, id: ObservationId, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.taken = (id, self.choose(&self.explore, id, observation, stream));
        self.taken.1
    }

    /// The place of the value of the action taken.
    #[inline(always)]
    fn cell(&self) -> usize {
        self.taken.0 as usize * self.table.actions + self.taken.1
    }

    /// Gives the next observation, unless the episode has truly ended.
    #[inline(always)]
    fn learn(
        &mut self,
        rate: f64,
        reward: f64,
        ending: Ending,
        next: &mut Observation<'_>,
        allowed: Allowed<'_>,
    ) -> Option<ObservationId> {
        let next = if ending == Ending::Terminal { None } else { Some(self.meet(next)) };
        let utility = |next: ObservationId| match allowed.is_guarded() {
            true => best_allowed(self.table.row(next), allowed),
            false => self.rankings[next as usize].best,
        };
        let target = next.map_or(reward, |next| reward + self.discount * utility(next));
        let ((id, action), cell) = (self.taken, self.cell());
        let value = self.table.values[cell] + rate * (target - self.table.values[cell]);
        self.table.values[cell] = value;
        self.rankings[id as usize].revise(action, value, || self.table.row(id));
        self.steps += 1;
        next
    }
}

impl Actor for QLearning {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let id = self.meet(observation);
        Ok(self.act(id, observation, stream))
    }

    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let rate = self.table.rate(self.cell(), &self.learning_rate, self.steps);
        let allowed = observation.allowed();
        Ok(self.learn(rate, reward, ending, observation, allowed).map_or(0, |id| self.act(id, observation, stream)))
    }
}

/// The same learner while its rates are constant, its policy is free and its task has no guards, with nothing left to
/// look up at each step.
pub(crate) struct Steady<'q> {
    learner: &'q mut QLearning,
    rate: f64,
    epsilon: f64,
}

impl Steady<'_> {
    #[inline(always)]
    fn act(&mut self, id: ObservationId, stream: &mut Stream) -> Action {
        let QLearning { table, rankings, taken, .. } = self.learner;
        let action = match (stream.coin(self.epsilon), rankings[id as usize].sole()) {
            (true, _) => stream.below(table.actions),
            (false, Some(best)) => best,
            (false, None) => among_ties(table.row(id), Allowed::ALL, stream),
        };
        *taken = (id, action);
        action
    }
}

impl Actor for Steady<'_> {
    #[inline(always)]
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        let id = self.learner.meet(observation);
        Ok(self.act(id, stream))
    }

    #[inline(always)]
    fn step(
        &mut self,
        reward: f64,
        ending: Ending,
        observation: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        Ok(match self.learner.learn(self.rate, reward, ending, observation, Allowed::ALL) {
            Some(id) => self.act(id, stream),
            None => 0,
        })
    }
}

impl Agent for QLearning {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Reactive(|observation: &mut Observation<'_>, stream: &mut Stream| {
            self.choose(&Explore::Greedy, observation.id(), observation, stream)
        }))
    }

    fn store(&self, stored: &mut Stored) {
        let table = if let Some(Held::Values(held)) = &self.held { held } else { &self.table };
        table.store("values", stored);
        if let Some(Held::Preset(preset)) = &self.held {
            preset.store(stored);
        }
    }

    fn restore(&mut self, stored: &Stored, interface: &Interface) -> Restored {
        self.held = Preset::restore(stored, interface)?.map(|preset| Held::Preset(Arc::new(preset)));
        self.table.restore("values", stored)
    }

    fn steady(&mut self) -> Option<Steady<'_>> {
        match (self.learning_rate, self.explore, &self.held) {
            (Schedule::Constant(rate), Explore::Epsilon(Schedule::Constant(epsilon)), None) if !self.has_guards => {
                Some(Steady { learner: self, rate, epsilon })
            }
            _ => None,
        }
    }

    fn apply(&mut self, directive: Directive) {
        match directive {
            Directive::HoldPolicy => _ = self.held.get_or_insert_with(|| Held::Values(self.table.clone())),
            Directive::ReleasePolicy => self.held = None,
            Directive::FreezeModel => {}
        }
    }

    fn action_values(&self, observation: ObservationId) -> Option<&[f64]> {
        Some(self.table.row(observation))
    }
}
