//! A policy for another program to run, one observation at a time.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::advise::action_values;
use super::explain_policy::thresholds;
use super::host::Host;
use super::load::Input;
use super::observations::{mask, readings};
use super::policies::{self, NamedPolicy, PolicyFile, unusable};
use super::problem::PlanningTask;
use super::reply::{Reply, reply};
use super::solve::{SolveOptions, search};
use crate::agents::{Actor, Agent};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Policy, TrainedAgent};
use crate::formats::folder::Recipe;
use crate::formats::saved::{self, Saved};
use crate::formats::{advice, json, policy_formats};
use crate::interface::{Action, Ending, Interface, Observation, Observer, Reading, Rewards, UNNUMBERED};
use crate::model::{Evidence, Filter, Model, Step};
use crate::present::solution::summary;
use crate::random::{Purpose, Stream};

pub(crate) fn solve_for_policy(host: &Host<'_>, input: &Input, options: &SolveOptions, seed: u64) -> Reply<Acting> {
    reply(|remarks| {
        let tables = input.tables(host, remarks)?;
        let problem = PlanningTask::new(&tables)?;
        let (solution, _) = search(host, &problem, options, remarks)?;
        let summary = summary(
            [solution.lower, solution.upper],
            &thresholds(&solution, &problem),
            None,
            problem.horizon.is_some(),
        )
        .to_string();
        let fixed = Some(Policy::Solved(Arc::new(problem.solved(solution.policy)?)));
        let (name, made_for) = ("planner".to_owned(), problem.name.to_owned());
        let policy = NamedPolicy { name, made_for, rewards: Some(problem.rule()), fixed, saved: None };
        Ok(Acting { summary: Some(summary), ..Acting::new(policy, tables.playable()?, seed) })
    })
}

/// Without an input, a policy that `solve` saved acts in the task that its file holds.
pub(crate) fn load_policy(host: &Host<'_>, path: &Path, input: Option<&Input>, seed: u64) -> Reply<Acting> {
    reply(|remarks| {
        if let Some(input) = input {
            return policies::open(host, input, path, remarks)
                .map(|(_, model, policy)| Acting::new(policy, model, seed));
        }
        let advice = "a written policy, or another solver's, needs its task as the second argument";
        let source = host.files.read(path).map_err(|error| error.help(advice))?;
        if policy_formats::reader(path, source.text()).is_some() {
            return Err(unusable(source.name(), "it does not say what its task is".to_owned()).help(advice).into());
        }
        match PolicyFile::read(&source)? {
            PolicyFile::Agent(saved) => {
                Ok(Acting::of_agent(*saved, seed).map_err(|cause| unusable(source.name(), cause))?)
            }
            PolicyFile::Policy(saved) => {
                let recipe = Recipe::read(&saved.recipe.write()).map_err(|cause| unusable(source.name(), cause))?;
                let (_, model) = Input::from_recipe(recipe).model(host, remarks)?;
                Ok(Acting::new(PolicyFile::Policy(saved).fit(source.name(), &model, remarks)?, model, seed))
            }
        }
    })
}

/// From the text of a saved agent.
pub(crate) fn load_agent(text: &str, seed: u64) -> Result<Acting, Diagnostic> {
    saved::read(text).and_then(|saved| Acting::of_agent(saved, seed)).map_err(|cause| unusable("the agent", cause))
}

type Frozen<'a> = Box<dyn Actor + 'a>;

self_cell::self_cell!(
    struct Running {
        owner: Box<dyn Agent>,
        #[covariant]
        dependent: Frozen,
    }
);

pub struct Acting {
    policy: NamedPolicy,
    /// What it earns and does, if it has just been solved.
    summary: Option<String>,
    interface: Interface,
    /// A saved agent can act without its task, but then has no belief.
    model: Option<Arc<Model>>,
    running: Running,
    observer: Observer,
    stream: Stream,
    /// Nothing before an episode's first.
    last_action: Option<Action>,
    steps: usize,
    /// It is worked out only on demand, so it may lack the `unfiltered` steps.
    belief: Vec<(u32, f64)>,
    unfiltered: Vec<Evidence>,
}

/// A belief to plan from.
pub struct Question {
    model: Arc<Model>,
    rule: Rewards,
    belief: Vec<(u32, f64)>,
    steps: usize,
}

impl Acting {
    fn new(policy: NamedPolicy, model: Arc<Model>, seed: u64) -> Self {
        Self::with_interface(policy, model.interface.clone(), Some(model), seed)
    }

    fn of_agent(saved: Saved, seed: u64) -> Result<Self, String> {
        let interface = saved.interface.clone();
        Ok(Self::with_interface(NamedPolicy::of_agent(saved, &interface)?, interface, None, seed))
    }

    fn with_interface(policy: NamedPolicy, interface: Interface, model: Option<Arc<Model>>, seed: u64) -> Self {
        let TrainedAgent { agent, mut observer } = policy.agent(&interface);
        observer.frozen = true;
        let (running, stream) =
            (Running::new(agent, |agent| agent.frozen()), Stream::new(seed, Purpose::EvaluationPolicy));
        Self {
            policy,
            summary: None,
            interface,
            model,
            running,
            observer,
            stream,
            last_action: None,
            steps: 0,
            belief: Vec::new(),
            unfiltered: Vec::new(),
        }
    }

    /// As JSON, with the policy's own name and any summary.
    pub fn interface(&self) -> String {
        let mut interface = json::interface(&self.policy.made_for, &self.interface, None);
        (interface["policy"], interface["summary"]) = (self.policy.name.clone().into(), self.summary.clone().into());
        interface.to_string()
    }

    /// The text of its file, if it is a saved agent.
    pub fn saved(&self) -> Option<String> {
        self.policy.saved.as_ref().map(json::pretty)
    }

    pub fn reset(&mut self) {
        (self.last_action, self.steps) = (None, 0);
        self.unfiltered.clear();
    }

    /// Takes what the last action led to. The reward is not used at the start, nor by a policy that may not see it.
    pub(crate) fn act(&mut self, shown: &[f64], reward: f64, allowed: Option<&[bool]>) -> Result<Action, Diagnostic> {
        let mut readings = readings(&self.interface, shown)?;
        let reward = if self.last_action.is_some() && self.policy.rule() == Rewards::Visible { reward } else { 0.0 };
        let step = Step { reward, terminal: false };
        match allowed {
            Some(allowed) => readings.extend(mask(&self.interface, allowed)?),
            None if self.interface.has_guards => readings.extend(self.implied_mask(step, &readings)?),
            None => {}
        }
        let id = &mut { UNNUMBERED };
        let (observation, stream) = (&mut Observation::new(&readings, id, &mut self.observer), &mut self.stream);
        let chosen = self.running.with_dependent_mut(|_, actor| match self.last_action {
            None => actor.begin(observation, stream),
            Some(_) => actor.step(reward, Ending::Continues, observation, stream),
        });
        let chosen = chosen?;
        self.unfiltered.extend(self.model.is_some().then(|| Evidence::whole(self.last_action, step, &readings)));
        self.steps += usize::from(self.last_action.replace(chosen).is_some());
        Ok(chosen)
    }

    /// The action mask, where the episode so far leaves no doubt about it.
    fn implied_mask(&mut self, step: Step, readings: &[Reading]) -> Result<Vec<Reading>, Diagnostic> {
        let implied = self.question().ok().and_then(|Question { model, rule, belief, .. }| {
            let mut filter = Filter::new(model.finite().ok()?, rule == Rewards::Visible).with_belief(belief);
            filter.update(&Evidence::whole(self.last_action, step, readings)).then(|| filter.mask())?
        });
        implied.ok_or_else(|| {
            Diagnostic::error("usage", "this task has guards, and the policy cannot tell which actions they allow")
                .help("pass `action_mask=info[\"action_mask\"]`")
        })
    }

    /// At the last observation, or before any.
    pub(crate) fn question(&mut self) -> Result<Question, Diagnostic> {
        let lacking = || Diagnostic::error("usage", "a saved agent has a belief only if it is loaded with its task");
        let (model, rule) = (self.model.clone().ok_or_else(lacking)?, self.policy.rule());
        let mut filter = Filter::new(model.listed()?, rule == Rewards::Visible).with_belief(self.belief.clone());
        if self.last_action.is_none() {
            filter.update(&Evidence { action: None, readings: Vec::new(), reward: None, terminal: Some(false) });
        }
        if let Some(position) = self.unfiltered.iter().position(|step| !filter.update(step)) {
            let step = self.steps + 1 + position - self.unfiltered.len();
            return Err(Diagnostic::error(
                "history",
                format!("step {step} of this episode is impossible in `{}`", model.name),
            ));
        }
        self.unfiltered.clear();
        self.belief = filter.belief;
        Ok(Question { model, rule, belief: self.belief.clone(), steps: self.steps })
    }
}

impl Question {
    pub(crate) fn belief(&self) -> IndexMap<String, f64> {
        advice::belief(self.model.finite().expect("it has a belief"), &self.belief)
    }
}

/// Bounds on the value of each action. `stops` are the precision and the time-out.
pub(crate) fn answer(
    host: &Host<'_>,
    question: &Question,
    stops: [Option<f64>; 2],
) -> Reply<IndexMap<String, [Option<f64>; 2]>> {
    reply(|_| {
        let Question { model, rule, belief, steps } = question;
        Ok(advice::action_values(&model.interface, &action_values(host, model, *rule, (belief, *steps), stops)?))
    })
}
