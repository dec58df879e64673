//! Writes what `solve` found: the whole policy in our own format, or a controller in pomdp-solve's.

use std::path::Path;

use super::RunOptions;
use super::convert::losses;
use super::host::Host;
use super::problem::PlanningTask;
use super::reply::Remarks;
use crate::diagnostic::{Checked, Diagnostic, listed, rounded};
use crate::formats::saved_policy::{self, Findings};
use crate::formats::scale::ends;
use crate::formats::solution::WrittenPolicy;
use crate::formats::{pomdp, pomdp_solve};
use crate::plan::{Bounds, Controller, Solution};

/// A controller is clearly worth less than the policy if it falls short by this share of the lower bound, and by the
/// second figure.
const CLEAR_LOSS: [f64; 2] = [0.01, 1e-6];

pub(super) fn save(
    host: &Host<'_>,
    path: &Path,
    task: Option<&str>,
    solution: &Solution,
    problem: &PlanningTask<'_>,
    remarks: &mut Remarks,
) -> Checked<()> {
    let model = problem.tables.playable()?;
    let findings = Findings {
        model: &model,
        finite: model.listed()?,
        observations: &problem.pomdp().observations,
        rewards: problem.rule(),
        optimal_bounds: ends(Bounds::between(solution.lower, solution.upper)),
        recipe: problem.tables.loaded.recipe(task, &RunOptions::default()),
    };
    host.files.write(path, &saved_policy::write(&problem.solved(solution.policy.clone())?, findings))?;
    remarks.note(format!("saved {}: a policy that earns at least {}", path.display(), rounded(solution.lower, 7)));
    Ok(())
}

pub(super) fn export(
    host: &Host<'_>,
    prefix: &Path,
    solution: &Solution,
    problem: &PlanningTask<'_>,
    remarks: &mut Remarks,
) -> Result<WrittenPolicy, Diagnostic> {
    let missing = || {
        let error =
            Diagnostic::error("unplannable", "no controller with a bounded value was found, so none is written");
        error.help("`--save` keeps the whole policy")
    };
    let (original, model_path) = (problem.pomdp(), prefix.with_added_extension("model.POMDP"));
    let most_nodes = pomdp_solve::most_alpha_vectors(original);
    let controller = solution.controller(original, most_nodes, Controller::AMPLE_WORK).ok_or_else(missing)?;
    let model = pomdp::as_written(original)?;
    let texts = pomdp_solve::write(&controller, &model, problem.horizon).ok_or_else(missing)?;
    // An input of that name serves as it is, if the policy is numbered as it is.
    let is_numbered_alike = problem.visible.is_none() && model.pomdp.states.len() == original.states.len();
    if !(is_numbered_alike && problem.tables.loaded.has_read(host, &model_path)) {
        problem.tables.loaded.check_output(host, &model_path)?;
        host.files.write(&model_path, &pomdp::write(original, problem.name)?.text)?;
    }
    for (extension, text) in ["alpha", "pg"].into_iter().zip(texts) {
        host.files.write(&prefix.with_added_extension(extension), &text)?;
    }
    // The model's observations include the rewards if those are visible.
    let lost = losses(problem.tables, false, true);
    if !lost.is_empty() {
        remarks.note(format!("{} leaves out {}", model_path.display(), listed(lost, "and")));
    }
    remarks.warn(weak(&controller, solution, "`--save` keeps the whole policy"));
    Ok(WrittenPolicy { prefix: prefix.to_owned(), nodes: controller.nodes.len(), value: controller.value })
}

/// A warning, if a controller is worth clearly less than the policy that it was made from.
pub(super) fn weak(controller: &Controller, solution: &Solution, advice: &str) -> Option<Diagnostic> {
    (solution.lower - controller.value > CLEAR_LOSS[0] * solution.lower.abs() + CLEAR_LOSS[1]).then(|| {
        let [value, lower] = [controller.value, solution.lower].map(|value| rounded(value, 5));
        let message =
            format!("the controller earns {value}, but the policy that it was cut down from earns at least {lower}");
        Diagnostic::warning("weak-controller", message).help(advice)
    })
}
