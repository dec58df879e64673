//! `hidden-state dot`.

use super::execute::with_trained;
use super::flags::whole_number;
use super::input::Input;
use super::{Status, terminal};
use crate::diagnostic::{Checked, Diagnostic, rounded};
use crate::export::dot::{self, Options};
use crate::export::{controller, learned};
use crate::model::Model;
use crate::plan::{Controller, Settings, allowance_for, solve, visible_rewards};

/// A count of work in place of a time, so that the diagram is the same on every machine.
const PLANNING_WORK: u64 = 400_000_000;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value = "world")]
    view: View,
    /// Also draw the moves that go nowhere and gain nothing
    #[arg(long)]
    self_loops: bool,
    /// For the policy: let the agent see its rewards
    #[arg(long)]
    observe_reward: bool,
    /// For the policy: the most nodes that it may have
    #[arg(long, value_name = "N", default_value = "40", value_parser = clap::value_parser!(u16).range(1..=2000))]
    nodes: u16,
    /// For what is learned: the agent to train, such as 'cs_ql'
    #[arg(long, required_if_eq("view", "learned"))]
    agent: Option<String>,
    /// For what is learned: how many steps to train for, with seed 0
    #[arg(long, value_name = "N", default_value = "100000", value_parser = whole_number)]
    steps: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// The true states; those that look alike share a colour
    World,
    /// The observations, as an agent without memory takes them to follow each other
    Perceived,
    /// The best controller that the planner finds
    Policy,
    /// The tree that an agent grows over the sensors, or the model that it learns
    Learned,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let (input, options) = (&arguments.input, Options { self_loops: arguments.self_loops });
    terminal::print(&match arguments.view {
        View::World => dot::world(&*input.model()?, options)?,
        View::Perceived => dot::perceived(&*input.model()?, options)?,
        View::Policy => policy(&*input.model()?, arguments)?,
        View::Learned => trained(arguments)?,
    })
}

fn trained(Arguments { input, agent, steps, .. }: &Arguments) -> Checked<String> {
    with_trained(&input.open(None)?, input.task()?, agent.as_deref().unwrap_or_default(), *steps, |trained| {
        let nothing = Diagnostic::error("experiment", "this agent has learned no tree or model to draw")
            .at(&trained.case.agent.name.span)
            .help("try `u_tree` or `belief_learner`, with enough `--steps`");
        Ok(learned::diagram(&trained).ok_or(nothing)??)
    })
}

fn policy(model: &Model, arguments: &Arguments) -> Result<String, Diagnostic> {
    let hidden = &model.exact()?.pomdp;
    let visible = arguments.observe_reward.then(|| visible_rewards(hidden).pomdp);
    let pomdp = visible.as_ref().unwrap_or(hidden);
    let settings = Settings { precision: 1e-7, horizon: None, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
    let solution = solve(pomdp, &settings, &mut |_| false)?;
    let controller = solution.controller(pomdp, arguments.nodes.into(), Controller::AMPLE_WORK).ok_or_else(|| {
        Diagnostic::error("unplannable", "no controller this small was found with a bounded value")
            .help("allow more with `--nodes`")
    })?;
    let [value, upper] = [controller.value, solution.upper].map(|value| rounded(value, 6));
    terminal::say(&format!("note: this controller earns {value}, and no policy earns more than {upper}"));
    Ok(controller::diagram(&controller, pomdp, &model.name))
}
