//! Holds a task's declared `optimum` to what is proved and what is measured.

use super::cut_off::NEGLIGIBLE_WEIGHT;
use super::record::Evaluation;
use super::scale::{OptimalSource, Scale, exceeds};
use crate::diagnostic::{Diagnostic, rounded};
use crate::model::Model;
use crate::plan::Bounds;

/// An author may round the value, by at most this share of it.
const MOST_ROUNDING: f64 = 0.005;

/// A mean clearly beats a value when it is ahead by so many standard errors.
const CLEARLY: f64 = 4.0;

/// Half a unit in its last decimal place.
fn rounding(declared: f64) -> f64 {
    let decimals = declared.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
    (0.5 * libm::exp10(-(decimals as f64))).min(MOST_ROUNDING * declared.abs())
}

/// `bounds` are sound ones on the same optimum.
pub(crate) fn check_declared(model: &Model, bounds: Bounds) -> Result<(), Diagnostic> {
    let Some(declared) = &model.optimum else { return Ok(()) };
    let slack = rounding(declared.value);
    let proof = match (bounds.lower, bounds.upper) {
        (Some(lower), _) if exceeds(lower, declared.value + slack) => format!("a policy earns {}", rounded(lower, 7)),
        (_, Some(upper)) if exceeds(declared.value - slack, upper) => {
            format!("no policy earns more than {}", rounded(upper, 7))
        }
        _ => return Ok(()),
    };
    let message = format!("the optimum of `{}` is not {}: {proof}", model.name, rounded(declared.value, 7));
    Err(Diagnostic::error("wrong-optimum", message).at(&declared.span))
}

/// A warning, if an agent did better than the declared optimum by more than chance and rounding allow.
pub(crate) fn beaten(model: &Model, scale: &Scale, agent: &str, evaluation: &Evaluation) -> Option<Diagnostic> {
    let declared = model.optimum.as_ref().filter(|_| scale.source == Some(OptimalSource::Declared))?;
    // Cutting an episode off where the discount leaves little also cuts off costs.
    let cut_off = 2.0 * NEGLIGIBLE_WEIGHT * declared.value.abs();
    let allowed = declared.value + rounding(declared.value) + cut_off + CLEARLY * evaluation.standard_error?;
    exceeds(evaluation.mean_return, allowed).then(|| {
        let [earned, value] = [evaluation.mean_return, declared.value].map(|value| rounded(value, 4));
        let message =
            format!("`{agent}` earns {earned} on `{}`, which beats its declared optimum of {value}", model.name);
        let warning = Diagnostic::warning("wrong-optimum", message);
        warning.at(&declared.span).help("scores are measured against the declared value, so they are too high")
    })
}
