//! Draws a task, its best policy, or what an agent learns of it.

use std::path::Path;

use super::execute::with_trained;
use super::host::Host;
use super::load::{Input, Tables};
use super::problem::PlanningTask;
use super::reply::{Remarks, Reply, reply};
use crate::analysis::judged_groups;
use crate::diagnostic::{Diagnostic, Fallible, rounded};
use crate::experiment::{Session, Trained, TrainedAgent};
use crate::interface::Ending;
use crate::plan::{Bounds, Controller, SolverSettings, allowance_for, fully_observed, solve};
use crate::present::decisions::{self, Turn};
use crate::present::deliberation::Names;
use crate::present::dot::{self, Options};
use crate::present::{controller, learned, look_alikes};

/// A count of work in place of a time, so that the diagram is the same on every machine.
const PLANNING_WORK: u64 = 400_000_000;
/// Of the episode whose decisions are drawn.
const MOST_STEPS: u64 = 200;

pub(crate) enum View {
    World(Options),
    Perceived(Options),
    Policy {
        most_nodes: usize,
    },
    Learned {
        agent: String,
        steps: u64,
    },
    LookAlikes,
    /// In the first episode of this seed, up to a step if one is given.
    Decisions {
        agent: String,
        steps: u64,
        seed: u64,
        until: Option<u64>,
    },
}

/// Gives DOT.
pub(crate) fn draw(host: &Host<'_>, input: &Input, view: &View) -> Reply<String> {
    reply(|remarks| match *view {
        View::World(options) => Ok(dot::world(&input.model(host, remarks)?.1, options)?),
        View::Perceived(options) => Ok(dot::perceived(&input.model(host, remarks)?.1, options)?),
        View::Policy { most_nodes } => {
            let (loaded, model) = input.model(host, remarks)?;
            Ok(policy(&PlanningTask::new(&Tables::of(loaded, model))?, most_nodes, remarks)?)
        }
        View::Learned { ref agent, steps } => with_trained(host, input, (agent, steps, 0), remarks, |trained| {
            let nothing = Diagnostic::error("experiment", "this agent has learned no tree or model to draw")
                .at(&trained.case.agent.name.span)
                .help("try `u_tree` or `belief_learner`, with enough `--steps`");
            Ok(learned::diagram(&trained).ok_or(nothing)??)
        }),
        View::LookAlikes => {
            let (_, model) = input.model(host, remarks)?;
            let undrawable = |cause| dot::undrawable(&model, cause, cause);
            let (finite, pomdp) = (model.finite().map_err(undrawable)?, &model.flat().map_err(undrawable)?.pomdp);
            let groups = judged_groups(pomdp, fully_observed(pomdp, model.interface.horizon).ok().as_ref());
            if groups.is_empty() {
                remarks.note(format!("no two states of `{}` look alike", model.name));
            }
            Ok(look_alikes::diagram(&groups, pomdp, finite, &model))
        }
        View::Decisions { ref agent, steps, seed, until } => {
            with_trained(host, input, (agent, steps, 0), remarks, |trained| {
                let silent = Diagnostic::error("experiment", "this agent gave no reasons for its actions")
                    .at(&trained.case.agent.name.span)
                    .help("`nsm` does at every step, and `lion` at each overt one");
                Ok(episode(trained, seed, until.unwrap_or(MOST_STEPS))?.ok_or(silent)?)
            })
        }
    })
}

/// A file whose name ends in `.svg` gets the picture itself.
pub(crate) fn draw_to(host: &Host<'_>, input: &Input, view: &View, out: &Path) -> Reply<()> {
    let refusal = |cause: &str| Diagnostic::error("io", format!("cannot write {}: {cause}", out.display()));
    let is_svg = match out.extension().map(|own| own.to_string_lossy().to_lowercase()).as_deref() {
        Some("svg") => true,
        Some("dot" | "gv") => false,
        _ => {
            let error = refusal("its name must end in .svg, .dot or .gv");
            return reply(|_| {
                Err(error.help("Graphviz makes the others: `hidden-state dot FILE | dot -Tpng > a.png`").into())
            });
        }
    };
    draw(host, input, view).and_then(|dot| {
        let text = if is_svg { (host.drawer)(&dot).map_err(|cause| refusal(&cause))? } else { dot };
        host.files.write(out, &text)
    })
}

fn episode(trained: Trained<'_>, seed: u64, until: u64) -> Fallible<Option<String>> {
    let (model, TrainedAgent { agent, mut observer }) = (&trained.case.model, trained.trained_agent);
    let (mut session, mut actor, mut turns) = (Session::new(model, &mut observer, seed), agent.frozen(), Vec::new());
    session.begin()?;
    while session.ending == Ending::Continues && session.steps <= until {
        let (state, seen, action) = (session.state(), session.seen(), session.consult(&mut *actor)?);
        turns.push(Turn { state, seen, deliberation: actor.deliberation(), action, reward: session.act(action)? });
    }
    Ok(decisions::diagram(&turns, Names::new(&model.interface, session.observations()), model))
}

fn policy(problem: &PlanningTask<'_>, most_nodes: usize, remarks: &mut Remarks) -> Result<String, Diagnostic> {
    let (pomdp, horizon) = (problem.pomdp(), problem.horizon);
    let settings = SolverSettings { precision: 1e-7, horizon, work: Some(allowance_for(pomdp, PLANNING_WORK)) };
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
