//! Draws a task, its best policy, or what an agent learns of it.

use super::execute::with_trained;
use super::host::Host;
use super::load::Input;
use super::reply::{Remarks, Reply, reply};
use crate::diagnostic::{Diagnostic, rounded};
use crate::model::Model;
use crate::plan::{Controller, Settings, allowance_for, solve, visible_rewards};
use crate::present::dot::{self, Options};
use crate::present::{controller, learned};

/// A count of work in place of a time, so that the diagram is the same on every machine.
const PLANNING_WORK: u64 = 400_000_000;

pub(crate) enum View {
    World(Options),
    Perceived(Options),
    Policy { most_nodes: usize, observe_reward: bool },
    Learned { agent: String, steps: u64 },
}

/// Gives DOT.
pub(crate) fn draw(host: &Host<'_>, input: &Input, view: &View) -> Reply<String> {
    reply(|remarks| match *view {
        View::World(options) => Ok(dot::world(&input.model(host, remarks)?.1, options)?),
        View::Perceived(options) => Ok(dot::perceived(&input.model(host, remarks)?.1, options)?),
        View::Policy { most_nodes, observe_reward } => {
            Ok(policy(&input.model(host, remarks)?.1, most_nodes, observe_reward, remarks)?)
        }
        View::Learned { ref agent, steps } => with_trained(host, input, agent, steps, remarks, |trained| {
            let nothing = Diagnostic::error("experiment", "this agent has learned no tree or model to draw")
                .at(&trained.case.agent.name.span)
                .help("try `u_tree` or `belief_learner`, with enough `--steps`");
            Ok(learned::diagram(&trained).ok_or(nothing)??)
        }),
    })
}

fn policy(model: &Model, most_nodes: usize, observe_reward: bool, remarks: &mut Remarks) -> Result<String, Diagnostic> {
    let hidden = &model.exact()?.pomdp;
    let visible = observe_reward.then(|| visible_rewards(hidden).pomdp);
    let pomdp = visible.as_ref().unwrap_or(hidden);
    let settings = Settings { precision: 1e-7, horizon: None, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
    let solution = solve(pomdp, &settings, &mut |_| false)?;
    let controller = solution.controller(pomdp, most_nodes, Controller::AMPLE_WORK).ok_or_else(|| {
        Diagnostic::error("unplannable", "no controller this small was found with a bounded value")
            .help("allow more with `--nodes`")
    })?;
    let [value, upper] = [controller.value, solution.upper].map(|value| rounded(value, 6));
    remarks.note(format!("this controller earns {value}, and no policy earns more than {upper}"));
    Ok(controller::diagram(&controller, pomdp, &model.name))
}
