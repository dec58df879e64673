//! Agents and worlds that the calling program supplies, as our own loop meets them.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::environments::{Environments, Transition};
use super::observations::{Observations, mask, readings};
use crate::agents::{Actor, Agent, Decision, LoopProgress, OwnLoop};
use crate::compile::Limit;
use crate::diagnostic::{Diagnostic, Fallible, Source};
use crate::experiment::{Case, Limits, Supplier};
use crate::formats::environment::Environment;
use crate::formats::folder::LoadOptions;
use crate::formats::json;
use crate::interface::{Action, Ending, Interface, Observation, ObservationId, Observer, Reading, Rewards, UNNUMBERED};
use crate::model::{ExternalTask, Model, State, Step, World};
use crate::random::Stream;
use crate::stored::{Restored, Stored};
use crate::syntax::ast::Unit;

/// Where neither the caller nor the environment gives one.
const USUAL_DISCOUNT: f64 = 0.99;

/// What the caller's code raised.
pub struct Exception {
    /// Such as `ValueError: no`.
    pub summary: String,
    pub traceback: String,
}

pub type Raised<T> = Result<T, Exception>;

pub trait Caller: Send + Sync {
    fn agent(&self, setup: Setup) -> Raised<Box<dyn CallersAgent>>;

    fn world(&self) -> Raised<Box<dyn CallersWorld>>;

    /// Does some work in which the caller's agent, or else only its world, will be called often.
    fn surround(&self, has_agent: bool, work: &mut (dyn FnMut() + Send));
}

/// What an agent is made from.
pub struct Setup {
    /// As JSON: its `name`, its `keywords`, its `seed`, the `interface`, and the budget of `steps` if it is one.
    pub json: String,
    pub lender: Lender,
}

/// Makes worlds for an agent that runs its own loop. Whoever holds them must keep their states from it.
pub struct Lender(Arc<Model>);

impl Lender {
    pub fn lend(&self) -> Environments {
        Environments::of(&self.0, 1)
    }
}

pub trait CallersAgent: Send + Sync {
    /// `last` is what its last action gave, and the reward that its memory may have. At an ending the action is not used.
    fn act(&mut self, last: Option<(Transition, f64)>, seen: &Observations) -> Raised<usize>;

    /// One to evaluate.
    fn frozen(&self) -> Raised<Box<dyn CallersAgent>>;

    fn has_own_loop(&self) -> bool;

    fn advance(&mut self, steps: u64, episodes: u64) -> Raised<LoopProgress>;
}

/// What it shows is a number for each sensor, and then any action mask.
pub trait CallersWorld: Send + Sync {
    fn reset(&mut self, seed: Option<u64>) -> Raised<Vec<f64>>;

    fn step(&mut self, action: usize) -> Raised<(Transition, Vec<f64>)>;
}

fn raised(name: &str, Exception { summary, traceback }: Exception) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("exception", format!("`{name}` raised {summary}")).help(traceback.trim_end()))
}

pub(super) struct FromCaller(pub Arc<dyn Caller>);

impl Supplier for FromCaller {
    fn agent(&self, case: &Case, seed: u64) -> Fallible<Box<dyn Agent>> {
        let keywords = case.settings.keywords.iter().map(|(name, value)| (name.to_string(), json::value(value)));
        let json = serde_json::json!({
            "name": case.algorithm.name,
            "keywords": Json::Object(Map::from_iter(keywords)),
            "seed": seed,
            "interface": json::interface(&case.model.name, &case.model.interface, Limits::of(&case.model).longest()),
            "steps": case.schedule.total().filter(|_| case.schedule.unit == Unit::Steps),
        });
        let own = self.0.agent(Setup { json: json.to_string(), lender: Lender(case.model.clone()) });
        let own = own.map_err(|exception| raised(&case.agent.label, exception))?;
        Ok(Box::new(SuppliedAgent::new(Ok(own), case.agent.label.to_string(), &case.model.interface)))
    }

    fn surround(&self, has_agent: bool, work: &mut (dyn FnMut() + Send)) {
        self.0.surround(has_agent, work);
    }
}

struct SuppliedAgent {
    /// A copy that could not be made says so when it is asked to act.
    own: Fallible<Box<dyn CallersAgent>>,
    name: String,
    interface: Interface,
    shown: Observations,
}

impl SuppliedAgent {
    fn new(own: Raised<Box<dyn CallersAgent>>, name: String, interface: &Interface) -> Self {
        let own = own.map_err(|exception| raised(&name, exception));
        Self { own, name, interface: interface.clone(), shown: Observations::new(interface, 1) }
    }

    fn act(&mut self, last: Option<(Transition, f64)>, observation: &mut Observation<'_>) -> Decision {
        self.shown.note(0, observation.features());
        let own = self.own.as_mut().map_err(|fault| fault.clone())?;
        let action = own.act(last, &self.shown).map_err(|exception| raised(&self.name, exception))?;
        let is_used = last.is_none_or(|(made, _)| !made.terminated && !made.truncated);
        if is_used && !observation.allowed().has(action) {
            let error = Diagnostic::error("forbidden", self.interface.refusal(action, observation.allowed()));
            return Err(Box::new(
                error.help("give `act` an argument `action_mask`, and it is told which actions are allowed"),
            ));
        }
        Ok(action)
    }
}

impl Actor for SuppliedAgent {
    fn begin(&mut self, observation: &mut Observation<'_>, _: &mut Stream) -> Decision {
        self.act(None, observation)
    }

    fn step(&mut self, reward: f64, ending: Ending, observation: &mut Observation<'_>, _: &mut Stream) -> Decision {
        let remembered = if self.interface.rewards == Some(Rewards::Hidden) { 0.0 } else { reward };
        self.act(Some((Transition::of(reward, ending), remembered)), observation)
    }
}

impl Agent for SuppliedAgent {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        let own = self.own.as_ref().expect("only a copy can be missing");
        Box::new(Self::new(own.frozen(), self.name.clone(), &self.interface))
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }

    fn own_loop(&mut self) -> Option<&mut dyn OwnLoop> {
        self.own.as_ref().is_ok_and(|own| own.has_own_loop()).then_some(self)
    }
}

impl OwnLoop for SuppliedAgent {
    fn advance(&mut self, steps: u64, episodes: u64) -> Fallible<LoopProgress> {
        let own = self.own.as_mut().map_err(|fault| fault.clone())?;
        own.advance(steps, episodes).map_err(|exception| raised(&self.name, exception))
    }
}

/// Without a caller it can be described, as a result folder needs, but not played.
pub(super) fn model(
    environment: &Environment,
    options: &LoadOptions,
    caller: Option<Arc<dyn Caller>>,
) -> Result<Model, Diagnostic> {
    let &Environment { ref name, has_copies, random_value, memoryless_value, optimal_value, .. } = environment;
    let interface = environment.interface(options.discount.unwrap_or(USUAL_DISCOUNT), options.horizon, options.rewards);
    let interface = interface.map_err(|cause| Diagnostic::error("usage", cause))?;
    let about = Arc::new((name.clone(), interface.clone(), caller));
    let world = Arc::new(move || {
        Box::new(SuppliedWorld {
            about: about.clone(),
            own: None,
            readings: Vec::new(),
            id: UNNUMBERED,
            is_cut_off: false,
        }) as _
    });
    let (place, limit) =
        (Source::new(name, &**name).span(0..name.len()), options.limit.map(|steps| Limit { steps, overt: false }));
    Ok(Model::external(
        &place,
        interface,
        limit,
        optimal_value,
        ExternalTask { world, has_copies, random_value, memoryless_value },
    ))
}

/// An environment's name and interface, and who can make it.
type About = (String, Interface, Option<Arc<dyn Caller>>);

struct SuppliedWorld {
    about: Arc<About>,
    own: Option<Box<dyn CallersWorld>>,
    readings: Vec<Reading>,
    id: ObservationId,
    is_cut_off: bool,
}

impl SuppliedWorld {
    fn arrive(&mut self, made: Transition, shown: &[f64]) -> Fallible<Step> {
        let (name, interface, _) = &*self.about;
        let fault =
            |cause: String| Box::new(Diagnostic::error("fault", format!("`{name}` gave what cannot be used: {cause}")));
        if let Some(number) = shown.iter().chain([&made.reward]).find(|number| !number.is_finite()) {
            return Err(fault(format!("a reward or an observation is {number}")));
        }
        let (terminal, (own, allowed)) = (
            made.terminated || made.truncated,
            shown.split_at(shown.len().saturating_sub(interface.mask_sensors().len())),
        );
        self.readings = readings(interface, own).map_err(|error| fault(error.message))?;
        if interface.has_guards {
            // Where an ending allows nothing, no choice is used.
            let allows_all = terminal && !allowed.contains(&1.0);
            let allowed = Vec::from_iter(allowed.iter().map(|holds| allows_all || *holds != 0.0));
            self.readings.extend(mask(interface, &allowed).map_err(|error| fault(error.message))?);
        }
        (self.id, self.is_cut_off) = (UNNUMBERED, made.truncated && !made.terminated);
        Ok(Step { reward: made.reward, terminal })
    }
}

impl World for SuppliedWorld {
    /// Only its first episode is seeded, as Gymnasium asks.
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step> {
        let ((name, _, caller), seed) = (&*self.about, self.own.is_none().then(|| stream.bits() >> 33));
        let caller =
            caller.as_ref().ok_or_else(|| Diagnostic::error("usage", format!("only Python can play `{name}`")))?;
        let own = self.own.take().map_or_else(|| caller.world(), Ok).map_err(|exception| raised(name, exception))?;
        let shown = self.own.insert(own).reset(seed).map_err(|exception| raised(name, exception))?;
        self.arrive(Transition::default(), &shown)
    }

    fn step(&mut self, action: Action, _: &mut Stream) -> Fallible<Step> {
        let stepped = self.own.as_mut().expect("it has been reset").step(action);
        let (made, shown) = stepped.map_err(|exception| raised(&self.about.0, exception))?;
        self.arrive(made, &shown)
    }

    fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    fn readings(&self) -> &[Reading] {
        &self.readings
    }

    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        Observation::new(&self.readings, &mut self.id, observer)
    }

    fn state(&mut self) -> State {
        State { name: "unknown".to_owned(), values: Vec::new() }
    }

    fn bookmark(&mut self) -> Vec<i64> {
        Vec::new()
    }

    fn resume(&mut self, _: &[i64]) -> Option<()> {
        None
    }

    fn succeeded(&mut self, _: &mut Stream) -> Fallible<Option<bool>> {
        Ok(None)
    }
}
