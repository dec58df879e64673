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

use std::sync::Arc;

use super::{INITIAL_VALUE, LEARNING_RATE, ValueTable};
use crate::agents::explore::{Explore, best_value};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Knob};
use crate::agents::{Actor, Agent, Algorithm, Build, Preset, Reactive, Settings};
use crate::interface::{Action, Ending, Interface, Observation, ObservationId};
use crate::random::Stream;
use crate::syntax::ast::Directive;

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: "q_learning",
    summary: "one-step Q-learning on observations, without memory",
    explanation: "Figure 2 of Whitehead & Lin (1992). It treats each observation as a state, so aliasing biases its values.\n\
        While its policy is held, it acts by that policy, apart from epsilon's random actions, and goes on learning values. \
        A preset `policy` is held from the start. In an experiment, `hold policy` holds the greedy policy as it stands, \
        and `release policy` lets the values choose again.",
    knobs: &[
        LEARNING_RATE,
        EXPLORE,
        DISCOUNT,
        INITIAL_VALUE,
        Knob {
            name: "policy",
            meaning: "an action, or an expression over the sensors that gives one",
            default: Choice::Policy,
        },
    ],
    obeys: &[Directive::HoldPolicy, Directive::ReleasePolicy],
    discrete: true,
    build: Build::Learner(|settings, interface| Box::new(QLearning::new(settings, interface))),
};

struct QLearning {
    table: ValueTable,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    held: Option<Held>,
    steps: u64,
    /// The value of the action being taken.
    cell: usize,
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
            steps: 0,
            cell: 0,
        }
    }

    #[inline(always)]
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
        explore.choose(values, usual, self.steps, stream)
    }

    #[inline(always)]
    fn act(&mut self, id: ObservationId, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let row = self.table.admit(id);
        let action = self.choose(&self.explore, id, observation, stream);
        self.cell = row + action;
        action
    }

    #[inline(always)]
    fn learn(&mut self, target: f64) {
        let rate = self.table.rate(self.cell, &self.learning_rate, self.steps);
        let value = &mut self.table.values[self.cell];
        *value += rate * (target - *value);
        self.steps += 1;
    }
}

impl Actor for QLearning {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        self.act(observation.id(), observation, stream)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        if ending == Ending::Terminal {
            self.learn(reward);
            return 0;
        }
        let id = observation.id();
        self.learn(reward + self.discount * best_value(self.table.row(id)));
        self.act(id, observation, stream)
    }
}

impl Agent for QLearning {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Reactive(|observation: &mut Observation<'_>, stream: &mut Stream| {
            self.choose(&Explore::Greedy, observation.id(), observation, stream)
        }))
    }

    fn obey(&mut self, directive: Directive) {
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
