//! pomdp-solve's `.alpha` file: for each node of a controller, its action and its value in every state.

use std::fmt::Write;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source, counted};
use crate::experiment::{AlphaVector, Policy};
use crate::formats::history::split;
use crate::formats::spelling::decimal;
use crate::formats::target::{Target, damaged, finite_number};
use crate::interface::Rewards;
use crate::model::Pomdp;
use crate::plan::Controller;

/// Stands for -∞, which readers of the format do not accept.
const HOPELESS: f64 = -1e30;

/// A limit on a controller's size that keeps the work of its vectors to seconds.
pub(crate) fn most_alpha_vectors(pomdp: &Pomdp) -> usize {
    let outcomes: usize = pomdp.transitions.iter().map(|row| 1 + row.len()).sum();
    (4_000_000 * pomdp.actions.len() / outcomes.max(1)).clamp(10, 2000)
}

/// The vectors come in the order of the controller's nodes, as in its `.pg` file.
/// Gives nothing if their values settle too slowly.
pub(super) fn write(controller: &Controller, pomdp: &Pomdp, horizon: Option<u32>) -> Option<String> {
    let mut text = String::new();
    for (node, values) in controller.nodes.iter().zip(controller.node_values(pomdp, horizon)?) {
        let values: Vec<String> = values.iter().map(|value| decimal(value.max(HOPELESS))).collect();
        let _ = write!(text, "{}\n{}\n\n", node.action, values.join(" "));
    }
    Some(text)
}

pub(in crate::formats) fn read(source: &Arc<Source>, target: &Target<'_>) -> Result<(Policy, Rewards), Diagnostic> {
    let whole = source.span(0..source.text().len());
    let (lines, mut vectors) = (split(&whole, |letter| letter == '\n'), Vec::<AlphaVector>::new());
    for pair in lines.chunks(2) {
        let [action, values] = pair else { return Err(damaged("no line of values follows this action", &pair[0])) };
        let action = target.action(action)?;
        let numbers = split(values, char::is_whitespace).iter().map(finite_number).collect::<Result<Vec<_>, _>>()?;
        if let Some(first) = vectors.first().filter(|first| first.values.len() != numbers.len()) {
            let (found, wanted) = (counted(numbers.len(), "value"), first.values.len());
            return Err(damaged(&format!("this vector has {found}, but the first has {wanted}"), values));
        }
        vectors.push(AlphaVector { action, values: numbers });
    }
    let length = vectors.first().ok_or_else(|| damaged("there are no vectors", &whole))?.values.len();
    let (places, rule) = target.flat_places(length).ok_or_else(|| {
        let cause = format!("its vectors have {}", counted(length, "value"));
        target.misfit(&cause, &counted(target.original.pomdp.states.len(), "state"), &lines[1])
    })?;
    Ok((target.vectors([(0, vectors)].into_iter().collect(), places, rule), rule))
}
