//! Words for values that are known only between bounds. A bound is never called optimal.

use crate::diagnostic::{rounded, spanned};
use crate::experiment::{OptimalSource, Scale, Share};
use crate::plan::Bounds;

/// A value to rule across a chart.
pub(super) struct Level {
    pub name: &'static str,
    pub value: f64,
    /// What a terminal draws it with.
    pub rule: char,
}

fn printed(bounds: Bounds, print: impl Fn(f64) -> String) -> [Option<String>; 2] {
    [bounds.lower, bounds.upper].map(|end| end.map(&print))
}

/// The one figure, if both ends print alike.
fn settled(bounds: Bounds) -> Option<String> {
    let [lower, upper] = printed(bounds, |end| rounded(end, 4));
    lower.filter(|lower| Some(lower) == upper.as_ref())
}

/// Such as `random -5, memoryless from 0.1 to 0.2, optimal 0.4`.
pub(super) fn yardsticks(scale: &Scale) -> String {
    Vec::from_iter(each_yardstick(scale).map(|(name, value)| format!("{name} {value}"))).join(", ")
}

/// The name and the value of each that is known.
pub(super) fn each_yardstick(scale: &Scale) -> impl Iterator<Item = (&'static str, String)> + use<> {
    let random = match scale.random_margin {
        Some(margin) => format!("about {} ± {}", rounded(scale.random, 4), rounded(margin, 2)),
        None => rounded(scale.random, 4),
    };
    let value = |bounds: Bounds, if_settled, if_not| match settled(bounds) {
        Some(value) => Some((if_settled, value)),
        None if bounds == Bounds::default() => None,
        None => Some((if_not, spanned(printed(bounds, |end| rounded(end, 4))))),
    };
    let optimal = value(scale.optimal, optimal_name(scale), "optimum");
    let best_known = scale.best_known.map(|best| ("best known", format!("about {}", rounded(best, 4))));
    [Some(("random", random)), value(scale.memoryless, "memoryless", "memoryless"), optimal, best_known]
        .into_iter()
        .flatten()
}

fn optimal_name(scale: &Scale) -> &'static str {
    if scale.source == Some(OptimalSource::Declared) { "declared optimum" } else { "optimal" }
}

/// One figure if both ends print alike, and otherwise such as `from 1 to 2`.
pub(super) fn range(ends: [Option<f64>; 2], digits: i32) -> String {
    match ends.map(|end| end.map(|end| rounded(end, digits))) {
        [Some(lower), Some(upper)] if lower == upper => lower,
        ends => spanned(ends),
    }
}

/// Such as `0.826`, `0.790 to 0.826` or `≤ 0.826`.
pub(super) fn share(share: Share, print: impl Fn(f64) -> String) -> Option<String> {
    match printed(share.bounds?, print) {
        [Some(least), Some(most)] if least == most => Some(most),
        [Some(least), Some(most)] => Some(format!("{least} to {most}")),
        [Some(least), None] => Some(format!("≥ {least}")),
        [None, most] => most.map(|most| format!("≤ {most}")),
    }
}

/// The levels of some scales, which are named alike. There is a list for each name, in the order of the scales.
pub(super) fn levels(scales: &[Scale]) -> Vec<Vec<Option<Level>>> {
    let all_settled = |bounds: fn(&Scale) -> Bounds| {
        scales.iter().map(bounds).all(|bounds| bounds == Bounds::default() || settled(bounds).is_some())
    };
    let line = |name, rule, value: fn(&Scale) -> Option<f64>| -> Vec<Option<Level>> {
        scales.iter().map(|scale| Some(Level { name, value: value(scale)?, rule })).collect()
    };
    let mut lines = match all_settled(|scale| scale.optimal) {
        true => {
            let declared = scales.iter().find(|scale| scale.source == Some(OptimalSource::Declared));
            vec![line(declared.map_or("optimal", optimal_name), '─', |scale| scale.optimal.lower)]
        }
        false => vec![
            line("lower bound on the optimum", '─', |scale| scale.optimal.lower),
            line("upper bound", '═', |scale| scale.optimal.upper),
        ],
    };
    if scales.iter().any(Scale::memory_matters) {
        let name = if all_settled(|scale| scale.memoryless) { "best memoryless" } else { "best memoryless found" };
        lines.push(line(name, '╌', |scale| scale.memoryless.lower));
    }
    lines
}
