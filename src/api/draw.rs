//! Draws a task, its best policy, or what an agent learns of it.

use super::execute::with_trained;
use super::host::Host;
use super::load::{Input, Tables};
use super::problem::Problem;
use super::reply::{Remarks, Reply, reply};
use crate::diagnostic::{Diagnostic, rounded};
use crate::plan::{Bounds, Controller, Settings, allowance_for, solve};
use crate::present::dot::{self, Options};
use crate::present::{controller, learned};

/// A count of work in place of a time, so that the diagram is the same on every machine.
const PLANNING_WORK: u64 = 400_000_000;

pub(crate) enum View {
    World(Options),
    Perceived(Options),
    Policy { most_nodes: usize },
    Learned { agent: String, steps: u64 },
}

/// Gives DOT.
pub(crate) fn draw(host: &Host<'_>, input: &Input, view: &View) -> Reply<String> {
    reply(|remarks| match *view {
        View::World(options) => Ok(dot::world(&input.model(host, remarks)?.1, options)?),
        View::Perceived(options) => Ok(dot::perceived(&input.model(host, remarks)?.1, options)?),
        View::Policy { most_nodes } => {
            let (loaded, model) = input.model(host, remarks)?;
            Ok(policy(&Problem::new(&Tables::of(loaded, model))?, most_nodes, remarks)?)
        }
        View::Learned { ref agent, steps } => with_trained(host, input, agent, steps, remarks, |trained| {
            let nothing = Diagnostic::error("experiment", "this agent has learned no tree or model to draw")
                .at(&trained.case.agent.name.span)
                .help("try `u_tree` or `belief_learner`, with enough `--steps`");
            Ok(learned::diagram(&trained).ok_or(nothing)??)
        }),
    })
}

fn policy(problem: &Problem<'_>, most_nodes: usize, remarks: &mut Remarks) -> Result<String, Diagnostic> {
    let (pomdp, horizon) = (problem.pomdp(), problem.horizon);
    let settings = Settings { precision: 1e-7, horizon, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
    let solution = solve(pomdp, &settings, &mut |_| false)?;
    problem.review(Bounds::between(solution.lower, solution.upper), remarks);
    let controller = solution.controller(pomdp, most_nodes, Controller::AMPLE_WORK).ok_or_else(|| {
        Diagnostic::error("unplannable", "no controller this small was found with a bounded value")
            .help("allow more with `--nodes`")
    })?;
    let [value, upper] = [controller.value, solution.upper].map(|value| rounded(value, 6));
    remarks.note(format!("this controller earns {value}, and no policy earns more than {upper}"));
    Ok(controller::diagram(&controller, pomdp, problem.name))
}
