//! The functions by which claims and tables pool results over tasks and seeds.

use crate::compile::{Given, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::random::{Purpose, Stream};
use crate::stats::{bootstrap_interval, interquartile_mean, resampled};

/// Numbers in groups, such as each task's seeds.
type Strata = Vec<Vec<f64>>;

pub(super) fn is_pooled(function: &str) -> bool {
    matches!(function, "iqm" | "iqm_interval")
}

/// Of one argument's interquartile mean, or of the first's less the second's. A dry run skips the bootstrap.
pub(super) fn call(function: &str, arguments: &[Given], span: &Span, is_real: bool) -> Result<Value, Diagnostic> {
    if !(1..=2).contains(&arguments.len()) || arguments.iter().any(|given| given.name.is_some()) {
        let message = format!("write `{function}(results)`, or `{function}(results, others)` for their difference");
        return Err(Diagnostic::error("type", message).at(span));
    }
    let sides = arguments.iter().map(strata).collect::<Result<Vec<Strata>, _>>()?;
    let lead = |pool: &mut dyn FnMut(&Strata) -> Vec<f64>| {
        sides.iter().zip([1.0, -1.0]).map(|(side, sign)| sign * interquartile_mean(pool(side))).sum::<f64>()
    };
    let estimate = lead(&mut |side| side.concat());
    if function == "iqm" {
        return Ok(Value::real(estimate));
    }
    let stream = &mut Stream::new(0, Purpose::Search);
    let ends = if is_real { bootstrap_interval(|| lead(&mut |side| resampled(side, stream))) } else { [estimate; 2] };
    Ok(Value::list(ends.map(Value::real)))
}

/// A plain list of numbers is one group.
fn strata(given: &Given) -> Result<Strata, Diagnostic> {
    let items = |value: &Value| match value {
        Value::Group(_, items) if !items.is_empty() => Some(items.clone()),
        _ => None,
    };
    let numbers = |value: &Value| items(value)?.iter().map(Value::as_real).collect::<Option<Vec<f64>>>();
    let nested = || items(&given.value)?.iter().map(numbers).collect();
    numbers(&given.value).map(|numbers| vec![numbers]).or_else(nested).ok_or_else(|| {
        Diagnostic::error("type", "expected a list of numbers, or a list of such lists, none of them empty")
            .at(&given.span)
            .help("such as `[[score(A, task, seed = s) for s in seeds] for task in tasks]`")
    })
}
