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
use crate::agents::explore::{Explore, Leader};
use crate::agents::schedule::Schedule;
use crate::agents::settings::{Choice, DISCOUNT, EXPLORE, Knob};
use crate::agents::stored::{Restored, Stored};
use crate::agents::{Actor, Agent, Algorithm, Build, Demands, Preset, Reactive, Settings};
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
    demands: Demands::REPEATS,
    build: Build::Learner(|settings, interface| Box::new(QLearning::new(settings, interface))),
};

pub(crate) struct QLearning {
    table: ValueTable,
    learning_rate: Schedule,
    explore: Explore,
    discount: f64,
    /// The figure's `f` and `U`, for each observation. Keeping them takes the search for a maximum off each step's critical path.
    leaders: Vec<Leader>,
    held: Option<Held>,
    steps: u64,
    /// The observation being acted on, and the place of the action's value.
    taken: (ObservationId, usize),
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
            taken: (0, 0),
            leaders: Vec::new(),
        }
    }

    #[inline(never)]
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
    fn meet(&mut self, observation: &mut Observation<'_>) -> ObservationId {
        let id = observation.id();
        if id as usize >= self.leaders.len() {
            self.admit(id);
        }
        id
    }

    #[cold]
    fn admit(&mut self, id: ObservationId) {
        self.table.admit(id);
        self.leaders.resize(id as usize + 1, Leader::of(self.table.row(id)));
    }

    #[inline(always)]
    fn act(&mut self, id: ObservationId, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let action =
            match (&self.explore, self.leaders[id as usize].sole()) {
                (Explore::Epsilon(Schedule::Constant(rate)), Some(best)) if self.held.is_none() => {
                    if stream.coin(*rate) { stream.below(self.table.actions) } else { best }
                }
                _ => self.choose(&self.explore, id, observation, stream),
            };
        self.taken = (id, id as usize * self.table.actions + action);
        action
    }

    #[inline(always)]
    fn learn(&mut self, target: f64) {
        let (id, cell) = self.taken;
        let rate = self.table.rate(cell, &self.learning_rate, self.steps);
        let value = &mut self.table.values[cell];
        *value += rate * (target - *value);
        self.leaders[id as usize] = Leader::of(self.table.row(id));
        self.steps += 1;
    }
}

impl Actor for QLearning {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        let id = self.meet(observation);
        self.act(id, observation, stream)
    }

    #[inline(always)]
    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Action {
        if ending == Ending::Terminal {
            self.learn(reward);
            return 0;
        }
        let id = self.meet(observation);
        self.learn(reward + self.discount * self.leaders[id as usize].value);
        self.act(id, observation, stream)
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

    fn as_q_learning(&mut self) -> Option<&mut Self> {
        Some(self)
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
