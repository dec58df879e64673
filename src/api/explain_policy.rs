//! What `solve` found, as a person can follow it: thresholds on the belief, and rules.

use std::path::Path;

use super::host::Host;
use super::problem::PlanningTask;
use super::reply::Remarks;
use super::write_policy::weak;
use crate::diagnostic::{Diagnostic, Source};
use crate::formats::policy_source;
use crate::formats::solution::{Region, Rules, Thresholds, Vector};
use crate::formatter::formatted;
use crate::interface::{ALLOWED, Scalar};
use crate::model::{Finite, Model};
use crate::plan::{Controller, Policy, Segment, Solution, ValueFunction, value_functions};
use crate::present::{rules, value_function};

/// Rules that nobody asked for get a moment's work on a small model, and are shown only if they are few.
const OFFER_WORK: u64 = 150_000_000;
const MOST_OFFERED_OUTCOMES: usize = 20_000;
const MOST_OFFERED_NODES: usize = 64;
const MOST_OFFERED_RULES: usize = 12;
/// They must also be proved to lose no more than this share of the optimum.
const MOST_OFFERED_LOSS: f64 = 1e-4;

pub(super) fn thresholds(solution: &Solution, problem: &PlanningTask<'_>) -> Vec<Thresholds> {
    let (pomdp, model) = (problem.pomdp(), problem.tables.model.as_deref());
    let horizon = problem.horizon.filter(|_| !model.is_some_and(Model::keeps_time));
    // States that a horizon leaves no time to go on from count as endings, which is right only for a belief at the start.
    let may_be_cut_short = horizon.is_some() && pomdp.terminal.contains(&true);
    let is_sound = |function: &ValueFunction| {
        !may_be_cut_short || function.states.iter().all(|state| pomdp.start.iter().any(|first| first.next == *state))
    };
    let mut functions = value_functions(pomdp, horizon, [solution.lower, solution.upper]);
    functions.retain(is_sound);
    let finite = model.and_then(|model| model.finite().ok());
    let mut named: Vec<_> = functions.into_iter().map(|function| named(function, problem, finite)).collect();
    named.sort_by(|a, b| a.0.cmp(&b.0));
    named.into_iter().map(|(_, thresholds)| thresholds).collect()
}

/// Gives the positions of the first state's values too, to sort by. The second state has the later values.
fn named(function: ValueFunction, problem: &PlanningTask<'_>, finite: Option<&Finite>) -> (Vec<i64>, Thresholds) {
    let (ValueFunction { mut states, mut segments, is_rough }, pomdp) = (function, problem.pomdp());
    let variables = finite.map(Finite::variables).unwrap_or_default();
    let mut positions =
        states.map(|state| finite.map_or(vec![state.into()], |finite| finite.positions(state as usize, &variables)));
    if positions[0] > positions[1] {
        states.reverse();
        positions.reverse();
        let mirrored = |own: &Segment| Segment {
            from: 1.0 - own.to,
            to: 1.0 - own.from,
            vector: [own.vector[1], own.vector[0]],
            ..*own
        };
        segments = segments.iter().rev().map(mirrored).collect();
    }
    let states = states.map(|state| pomdp.states[state as usize].to_string());
    let describe = |differs: bool| {
        let own = variables
            .iter()
            .zip(positions[0].iter().zip(&positions[1]))
            .filter(|(_, (first, second))| (first != second) == differs);
        let parts = own.map(|((name, values), (_, second))| match values.value(*second) {
            Scalar::Bool(holds) => format!("{}{name}", if holds { "" } else { "not " }),
            value => format!("{name}={value}"),
        });
        parts.collect::<Vec<_>>().join(", ")
    };
    let event = if variables.len() > 1 || states[1].contains('=') && finite.is_some() {
        describe(true)
    } else {
        states[1].clone()
    };
    let region = |from, to, action: usize| Region { action: pomdp.actions[action].to_string(), from, to };
    let regions = segments
        .chunk_by(|a, b| a.action == b.action)
        .map(|run| region(run[0].from, run[run.len() - 1].to, run[0].action));
    let vectors =
        segments.iter().map(|own| Vector { region: region(own.from, own.to, own.action), values: own.vector });
    let thresholds = Thresholds {
        given: describe(false),
        event,
        states,
        is_rough,
        regions: regions.collect(),
        vectors: vectors.collect(),
    };
    let [first, _] = positions;
    (first, thresholds)
}

pub(super) fn plot(
    host: &Host<'_>,
    path: &Path,
    thresholds: &[Thresholds],
    problem: &PlanningTask<'_>,
) -> Result<(), Diagnostic> {
    if thresholds.is_empty() {
        let error = Diagnostic::error("undrawable", format!("`{}` has no value function to draw", problem.name));
        return Err(error.help("that takes a small task in which some two states, and never more, look alike"));
    }
    host.files.write(path, &value_function::draw(problem.name, thresholds))
}

pub(super) fn rules(
    solution: &Solution,
    problem: &PlanningTask<'_>,
    most_nodes: Option<usize>,
    may_offer: bool,
    remarks: &mut Remarks,
) -> Option<Rules> {
    let pomdp = problem.pomdp();
    let Some(most_nodes) = most_nodes else {
        let is_near = |value: f64| solution.upper - value <= MOST_OFFERED_LOSS * solution.upper.abs() + 1e-6;
        let is_worth_trying =
            may_offer && is_near(solution.lower) && pomdp.transitions.items() <= MOST_OFFERED_OUTCOMES;
        let controller = is_worth_trying.then(|| solution.controller(pomdp, MOST_OFFERED_NODES, OFFER_WORK))??;
        return is_near(controller.value)
            .then(|| in_words(&controller, problem))
            .filter(|found| found.rules.len() <= MOST_OFFERED_RULES);
    };
    let Some(controller) = solution.controller(pomdp, most_nodes, Controller::AMPLE_WORK) else {
        let error = Diagnostic::error("unplannable", "no controller this small was found with a bounded value");
        remarks.fail([error.help("allow more with `--nodes`")]);
        return None;
    };
    remarks.warn(weak(&controller, solution, "`--nodes` allows a larger one"));
    Some(in_words(&controller, problem))
}

fn in_words(controller: &Controller, problem: &PlanningTask<'_>) -> Rules {
    let loaded = &problem.tables.loaded;
    // A policy cannot read the mask if a sensor of the task's own has taken its name.
    let can_be_written = |model: &&Model| {
        let Model { interface, outline, .. } = model;
        let is_mask = |sensor: &(usize, _)| interface.mask_sensors().contains(&sensor.0);
        let mut named = outline.sensors.iter().filter(|family| *family.name.text == *ALLOWED);
        loaded.observed.is_none() && (!interface.has_guards || named.any(|family| family.members.iter().any(is_mask)))
    };
    let source = problem.tables.model.as_deref().filter(can_be_written).and_then(|model| {
        let is_free = |name: &str| loaded.project().library.visible(0).all(|item| *item.name().text != *name);
        let text = policy_source::write(controller, &problem.solved(Policy::default()).ok()?, model, &is_free);
        Some(formatted(&Source::new("policy", &*text)).unwrap_or(text))
    });
    let diagram = crate::present::controller::diagram(controller, problem.pomdp(), problem.name);
    Rules { value: controller.value, rules: rules::write(controller, problem.pomdp()), source, diagram }
}
