//! The algorithms, listed in one table. A learner is told the task's interface and nothing else.

mod belief;
mod consistent;
mod deliberation;
mod distinctions;
mod explore;
mod exploring;
mod external;
mod instance;
mod learned_structure;
mod neural;
mod online_planner;
mod planner;
mod preset;
mod ranking;
mod reward_cues;
mod schedule;
mod settings;
mod tabular;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod value_table;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use deliberation::{AgentBelief, Arrival, Buffered, Deliberation, Neighbour, Vote};
pub(crate) use exploring::Exploring;
pub(crate) use external::{CurveRow, DECLARATION, ExternalSource, OwnLoop};
pub use external::{External, LoopProgress};
pub(crate) use learned_structure::{Attention, LearnedStructure, Question, Subject, TreeNode};
pub(crate) use online_planner::{Online, OnlineActor, online_budget};
pub(crate) use planner::{Planner, SolvedPolicy};
pub(crate) use preset::Preset;
pub(crate) use settings::{DISCOUNT_UNDER_HORIZON, Hyperparameter, Paper, Settings};
use tabular::q_learning::Steady;

use crate::compile::PolicyCall;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{Action, Ending, Interface, Observation, ObservationId, Reading, Values};
use crate::random::{Purpose, Stream};
use crate::stored::{Restored, Stored};
use crate::syntax::ast::{Directive, Name};

/// Lists each file's `ALGORITHM`. `mod` also declares the file, where `use` names one that is declared elsewhere.
macro_rules! algorithms {
    (@mod $file:ident) => { mod $file; };
    (@use $($path:ident)::+) => {};
    ($($keyword:tt $($path:ident)::+;)*) => {
        $(algorithms!(@$keyword $($path)::+);)*
        pub(crate) static ALGORITHMS: &[&Algorithm] = &[$(&$($path::)+ALGORITHM),*];
    };
}

algorithms! {
    mod random;
    use tabular::q_learning;
    use tabular::sarsa_lambda;
    use consistent::lion;
    use consistent::cs_ql;
    use consistent::g_algorithm;
    use neural::window_q;
    use neural::recurrent_q;
    use neural::recurrent_model;
    use neural::ppo;
    use instance::nsm;
    use distinctions::pda;
    use distinctions::udm;
    use instance::usm;
    use instance::u_tree;
    use belief::learner;
    use planner;
    use online_planner;
}

#[derive(Clone)]
pub(crate) struct Algorithm {
    pub name: Cow<'static, str>,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub hyperparameters: &'static [Hyperparameter],
    /// Those that it can follow between phases.
    pub directives: &'static [Directive],
    pub requirements: Requirements,
    pub build: Build,
}

/// What an algorithm asks of a task.
#[derive(Clone, Copy)]
pub(crate) struct Requirements {
    /// What it lacks in an interface, if with these settings it cannot run at all.
    pub lacks: fn(&Interface, &Settings) -> Option<String>,
    /// Whether it treats observations only as equal or different, and so needs them to repeat.
    pub repeats: bool,
    /// Whether, with these settings, it takes a value that falls as proof of aliasing.
    pub rising_values: fn(&Settings) -> bool,
    /// Whether it keeps its own discount below 1, whatever the task's is.
    caps_discount: bool,
}

impl Requirements {
    const NONE: Self = Self { lacks: |_, _| None, repeats: false, rising_values: |_| false, caps_discount: false };
    const REPEATS: Self = Self { repeats: true, ..Self::NONE };
}

/// What an algorithm that counts each value of each sensor lacks in an interface.
fn too_many_values(interface: &Interface, most: Reading) -> Option<String> {
    let sensor = interface.sensors.iter().find(|sensor| sensor.values.bounds().1 >= most)?;
    Some(format!("it needs sensors with at most {most} values, so cut `{}` into bins", sensor.name))
}

/// What an algorithm that fits a hidden Markov model lacks in an interface.
fn discrete_sensors(interface: &Interface, _: &Settings) -> Option<String> {
    let real = interface.sensors.iter().find(|sensor| sensor.values == Values::Reals)?;
    Some(format!("it needs sensors with finitely many values, and `{}` is real", real.name))
}

#[derive(Clone)]
pub(crate) enum Build {
    Learner(fn(&Settings, &Interface) -> Box<dyn Agent>),
    /// A learner that starts from random weights.
    Seeded(fn(&Settings, &Interface, &mut Stream) -> Box<dyn Agent>),
    /// By [`Planner::new`].
    FromPlan,
    /// By preparing the online planner for the task.
    Online,
    /// By compiling a written policy for the task.
    Written(PolicyCall),
    /// By the calling program, or not at all. Only `DECLARATION` has none.
    External(Option<Arc<External>>),
}

impl Algorithm {
    pub fn external(&self) -> Option<&External> {
        if let Build::External(external) = &self.build { external.as_deref() } else { None }
    }

    pub fn is_online(&self) -> bool {
        matches!(self.build, Build::Online)
    }

    pub fn can_be_saved(&self) -> bool {
        matches!(self.build, Build::Learner(_) | Build::Seeded(_) | Build::FromPlan)
    }

    pub fn written(call: PolicyCall) -> Self {
        Self::unlisted(call.name.text.to_string(), Build::Written(call))
    }

    /// Whether it follows a policy that is given, and learns nothing.
    pub fn is_policy(&self) -> bool {
        matches!(self.build, Build::FromPlan | Build::Online | Build::Written(_))
    }

    fn unlisted(name: String, build: Build) -> Self {
        Self {
            name: name.into(),
            summary: "",
            explanation: "",
            hyperparameters: &[],
            directives: &[],
            requirements: Requirements::NONE,
            build,
        }
    }

    /// An agent that was saved. It can only act frozen. An error says why there is none.
    pub fn restore(&self, settings: &Stored, state: &Stored, interface: &Interface) -> Result<Box<dyn Agent>, String> {
        let settings = Settings::restore(self, settings).map_err(|invalid| invalid.to_string())?;
        (self.requirements.lacks)(interface, &settings).map_or(Ok(()), Err)?;
        let mut agent = match &self.build {
            Build::Learner(build) => build(&settings, interface),
            Build::Seeded(build) => build(&settings, interface, &mut Stream::new(0, Purpose::Weights)),
            Build::FromPlan => Box::new(Planner::new(Default::default())),
            Build::Online | Build::Written(_) | Build::External(_) => {
                return Err(format!("`{}` is never saved", self.name));
            }
        };
        agent.restore(state, interface).map_err(|invalid| invalid.to_string())?;
        Ok(agent)
    }
}

/// An action, or why there is none, which fails the run.
pub(crate) type Decision = Fallible<Action>;

/// Something that chooses actions, whether it learns or not. It must choose one that the observation allows.
pub(crate) trait Actor: Send + Sync {
    /// Forgets the last episode, and chooses the first action of the next.
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision;

    /// Takes in what the last action led to, and chooses the next. At an ending the choice is not used.
    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream)
    -> Decision;

    /// Tells a frozen agent that this action is taken in place of the one that it has just chosen, so that its memory
    /// holds the truth. It may refuse. One that remembers its actions must implement this.
    fn take_instead(&mut self, _: Action) -> bool {
        true
    }

    /// Why a frozen agent chose its last action, if it can say.
    fn deliberation(&self) -> Option<Deliberation> {
        None
    }

    /// What a frozen agent believed when it chose its last action, if it keeps a belief.
    fn belief(&self) -> Option<AgentBelief> {
        None
    }
}

/// A learner that plays an episode in each of several copies of the world, so that it can choose for them all at once.
pub(crate) trait VectorActor {
    fn copies(&self) -> usize;

    fn begin_in(&mut self, copy: usize, observation: &mut Observation<'_>);

    /// An action for each copy. Every one has an episode under way.
    fn choose(&mut self, actions: &mut [Action], stream: &mut Stream);

    /// Takes in the reward and the observation that a copy's action led to.
    fn arrive_in(&mut self, copy: usize, outcome: (f64, Ending), seen: &mut Observation<'_>, stream: &mut Stream);
}

pub(crate) trait Agent: Actor {
    /// The agent as it is now, with learning and exploration off and a short-term memory of its own.
    fn frozen(&self) -> Box<dyn Actor + '_>;

    /// Stores what `frozen` needs beyond the settings and the interface, and nothing else.
    fn store(&self, stored: &mut Stored);

    /// Makes a new agent, built with the same settings, act when frozen as the one that was stored did.
    fn restore(&mut self, stored: &Stored, interface: &Interface) -> Restored;

    fn apply(&mut self, _: Directive) {}

    /// Plain Q-learning's step is so short that a call would double it, so the runner compiles its loop around it too.
    fn steady(&mut self) -> Option<Steady<'_>> {
        None
    }

    fn vector(&mut self) -> Option<&mut dyn VectorActor> {
        None
    }

    fn own_loop(&mut self) -> Option<&mut dyn OwnLoop> {
        None
    }

    /// Whether it has had to limit its targets, since its values had begun to run away.
    fn has_limited_targets(&self) -> bool {
        false
    }

    /// For an agent that predicts its next sensation and reward: the recent squared error of a step.
    fn prediction_error(&self) -> Option<f64> {
        None
    }

    /// The step at which its values ran away, if they have.
    fn diverged_at(&self) -> Option<u64> {
        None
    }

    /// What it has learned about its sensors, if it learns that.
    fn learned_structure(&self) -> Option<LearnedStructure> {
        None
    }

    /// `None` for an agent whose values depend on more than the observation.
    fn action_values(&self, _: ObservationId) -> Option<&[f64]> {
        None
    }
}

/// An actor that learns nothing, and remembers its last action.
pub(crate) trait Stateful: Send + Sync {
    fn last_action(&mut self) -> &mut Action;

    /// `last_step` is an action and its reward. There is none at the start of an episode.
    fn decide(&mut self, last_step: Option<(Action, f64)>, seen: &mut Observation<'_>, stream: &mut Stream)
    -> Decision;

    fn held_belief(&self) -> Option<AgentBelief> {
        None
    }
}

impl<T: Stateful> Actor for T {
    fn begin(&mut self, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        self.decide(None, seen, stream).inspect(|action| *self.last_action() = *action)
    }

    fn step(&mut self, reward: f64, ending: Ending, seen: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        if ending != Ending::Continues {
            return Ok(0);
        }
        let last_step = Some((*self.last_action(), reward));
        self.decide(last_step, seen, stream).inspect(|action| *self.last_action() = *action)
    }

    fn take_instead(&mut self, action: Action) -> bool {
        *self.last_action() = action;
        true
    }

    fn belief(&self) -> Option<AgentBelief> {
        self.held_belief()
    }
}

/// An actor without memory.
pub(crate) struct Reactive<F>(pub F);

impl<F: FnMut(&mut Observation<'_>, &mut Stream) -> Action + Send + Sync> Actor for Reactive<F> {
    fn begin(&mut self, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        Ok(self.0(observation, stream))
    }

    fn step(&mut self, _: f64, ending: Ending, observation: &mut Observation<'_>, stream: &mut Stream) -> Decision {
        Ok(if ending == Ending::Continues { self.0(observation, stream) } else { 0 })
    }
}

/// Takes each allowed action equally often.
pub(crate) fn random_actor(actions: usize) -> impl Actor {
    Reactive(move |seen: &mut Observation<'_>, stream: &mut Stream| seen.allowed().draw(actions, stream))
}

/// `others` are names that the user might have meant instead.
pub(crate) fn algorithm<'a>(
    name: &Name,
    externals: &'a [Algorithm],
    others: impl Iterator<Item = &'a str>,
) -> Result<Algorithm, Diagnostic> {
    let all = || externals.iter().chain(ALGORITHMS.iter().copied());
    all().find(|algorithm| *algorithm.name == *name.text).cloned().ok_or_else(|| {
        let error = Diagnostic::error("unknown-name", format!("unknown agent or algorithm `{}`", name.text));
        error.at(&name.span).offer(&name.text, others.chain(all().map(|algorithm| &*algorithm.name)))
    })
}
