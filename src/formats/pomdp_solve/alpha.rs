//! pomdp-solve's `.alpha` file: for each node of a controller, its action and its value in every state.

use std::fmt::Write;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source, counted};
use crate::experiment::{AlphaVector, Policy};
use crate::formats::spelling::decimal;
use crate::formats::target::{Target, damaged, finite_number};
use crate::formats::words::parts;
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
    let (mut lines, mut vectors) = (parts(&whole, |letter| letter == '\n'), Vec::<AlphaVector>::new());
    let mut first_values = None;
    while let Some(action) = lines.next() {
        let values = &lines.next().ok_or_else(|| damaged("no line of values follows this action", &action))?;
        let action = target.action(&action)?;
        let numbers =
            parts(values, char::is_whitespace).map(|word| finite_number(&word)).collect::<Result<Vec<_>, _>>()?;
        target.check_vectors(vectors.len() + 1, numbers.len(), values)?;
        first_values.get_or_insert_with(|| values.clone());
        if let Some(first) = vectors.first().filter(|first| first.values.len() != numbers.len()) {
            let (found, wanted) = (counted(numbers.len(), "value"), first.values.len());
            return Err(damaged(&format!("this vector has {found}, but the first has {wanted}"), values));
        }
        vectors.push(AlphaVector { action, values: numbers });
    }
    let first_values = first_values.ok_or_else(|| damaged("there are no vectors", &whole))?;
    let length = vectors[0].values.len();
    let (places, rule) = target.flat_places(length).ok_or_else(|| {
        let cause = format!("its vectors have {}", counted(length, "value"));
        target.misfit(&cause, &counted(target.original.pomdp.states.len(), "state"), &first_values)
    })?;
    Ok((target.vectors([(0, vectors)].into_iter().collect(), places, rule), rule))
}
