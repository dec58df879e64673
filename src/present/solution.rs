//! Bounds on the optimal value and what to do.

use serde_json::Value as Json;

use super::bounds;
use super::prose::Prose;
use crate::diagnostic::{Diagnostic, counted, rounded};
use crate::formats::solution::{Change, Region, Rules, Solved, Stopped, Swept, Thresholds, WrittenPolicy};

/// The others are in the JSON.
pub(crate) const MOST_THRESHOLDS: usize = 24;

pub(crate) fn write(solved: &Solved) -> Prose {
    let mut prose = Prose::default();
    value(solved, &mut prose);
    what_to_do(&solved.thresholds, solved.horizon.is_some(), &mut prose);
    if let Some(rules) = &solved.controller {
        in_rules(rules, &mut prose);
        rules.source.iter().for_each(|_| prose.line(0, "`--source` prints them as a `policy`."));
    }
    prose
}

/// A policy that was solved along the way, for another program to run or for a report.
pub(crate) fn summary(
    [lower, upper]: [f64; 2],
    by_belief: &[Thresholds],
    rules: Option<&Rules>,
    has_horizon: bool,
) -> Prose {
    let mut prose = Prose::default();
    prose.line(0, format!("It earns at least {lower:.7}. No policy earns more than {upper:.7}."));
    what_to_do(by_belief, has_horizon, &mut prose);
    rules.iter().for_each(|rules| in_rules(rules, &mut prose));
    prose
}

fn in_rules(Rules { value, rules, .. }: &Rules, prose: &mut Prose) {
    prose.heading(format!("Rules that earn {} from the start", rounded(*value, 7)));
    rules.iter().for_each(|rule| prose.line(1, rule));
}

fn what_to_do(by_belief: &[Thresholds], has_horizon: bool, prose: &mut Prose) {
    let first_step = if has_horizon { " first" } else { "" };
    for own in by_belief.iter().take(MOST_THRESHOLDS) {
        let given = if own.given.is_empty() { String::new() } else { format!(" where {}", own.given) };
        prose.heading(format!("What to do{first_step}{given}, by the belief"));
        prose.table(&[], thresholds(own));
    }
    if let Some(more @ 1..) = by_belief.len().checked_sub(MOST_THRESHOLDS) {
        prose.gap();
        prose.line(0, format!("`--json` has {more} more of these."));
    }
}

pub(crate) fn source(Rules { value, source, .. }: &Rules) -> Result<String, Diagnostic> {
    let refusal = || {
        Diagnostic::error("usage", "a `policy` is written for a task in the language")
            .help("`convert` the model to a .task file first; a task with guards must have no sensor named `allowed`")
    };
    source
        .as_ref()
        .map(|source| format!("\n# The planner's controller, which earns {}.\n{source}", rounded(*value, 7)))
        .ok_or_else(refusal)
}

fn thresholds(thresholds: &Thresholds) -> Vec<Vec<String>> {
    let (event, belief) = (&thresholds.event, |belief: f64| threshold(belief, thresholds));
    let row = |Region { action, from, to }: &Region| {
        let when = match (*from == 0.0, *to == 1.0) {
            (true, true) => format!("whatever P({event}) is"),
            (true, false) => format!("while P({event}) is at most {}", belief(*to)),
            (false, true) => format!("once P({event}) is over {}", belief(*from)),
            (false, false) => format!("while P({event}) is from {} to {}", belief(*from), belief(*to)),
        };
        vec![action.clone(), when]
    };
    thresholds.regions.iter().map(row).collect()
}

pub(super) fn threshold(belief: f64, thresholds: &Thresholds) -> String {
    if thresholds.is_rough { format!("about {}", rounded(belief, 3)) } else { rounded(belief, 5) }
}

pub(crate) fn sweep(Swept { task, parameter, points, changes }: &Swept) -> Prose {
    let shown = |value: &Json| match value {
        Json::String(word) => word.clone(),
        _ => value.as_f64().map_or(value.to_string(), |number| rounded(number, 6)),
    };
    let rows = points.iter().map(|point| {
        let doubt = if point.is_proved { "" } else { " (not proved)" };
        vec![shown(&point.value), format!("{}{doubt}", point.first_action), bounds::range(point.optimal_bounds, 5)]
    });
    let mut prose = Prose::default();
    prose.heading(format!("The best first action in {task}"));
    prose.table(&[parameter, "best first action", "best return"], rows.collect());
    for Change { between: [low, high], before, after } in changes {
        prose.line(
            0,
            format!("It changes from {before} to {after} between {parameter} = {} and {}.", shown(low), shown(high)),
        );
    }
    if changes.is_empty() {
        prose.line(0, "It is the same at each of these.");
    }
    prose
}

fn value(Solved { task, lower, upper, seconds, stopped, horizon, .. }: &Solved, prose: &mut Prose) {
    let over = horizon.map_or(String::new(), |steps| format!(" over {}", counted(steps, "step")));
    let gap = rounded(upper - lower, 3);
    let reason = match stopped {
        Stopped::Precision => "the bounds met",
        Stopped::Interrupt => "it was interrupted",
        Stopped::Timeout => "the time ran out; `--timeout` gives it more",
        Stopped::Stalled => "the bounds stopped moving",
    };
    prose.heading(format!("The optimal value of {task}{over}"));
    let rows = [("at least", format!("{lower:.7}")), ("at most", format!("{upper:.7}")), ("gap", gap)];
    prose.terms(9, rows.map(|(name, value)| [name.to_owned(), value]).into());
    prose.line(0, format!("After {seconds:.2} s, {reason}."));
}

pub(crate) fn written(WrittenPolicy { prefix, nodes, value }: &WrittenPolicy) -> String {
    let (prefix, nodes, value) = (prefix.display(), counted(*nodes, "node"), rounded(*value, 7));
    format!(
        "wrote {prefix}.alpha and {prefix}.pg: a controller of {nodes} that earns {value}, in the model {prefix}.model.POMDP"
    )
}
