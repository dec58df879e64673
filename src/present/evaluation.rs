//! How a policy did, for a terminal.

use super::{bounds, table};
use crate::diagnostic::{counted, rounded};
use crate::experiment::Scale;
use crate::formats::results::{Evaluated, Measures};

pub(crate) fn write(evaluated: &Evaluated) -> String {
    let Evaluated { agent, trained_on, task, episodes, scale, defines_success, .. } = evaluated;
    let Measures { evaluation, standing } = &evaluated.measures;
    let (number, if_any) = (|value: f64| rounded(value, 4), |count: f64| (count > 0.0).then_some(count));
    let endings = if *defines_success { "success rate" } else { "rate of rewarded endings" };
    let measures = [
        ("exact return", evaluated.exact_return.map(|value| rounded(value, 8))),
        ("shortfall from the optimum", evaluated.exact_return.zip(scale.0).and_then(shortfall)),
        ("mean return", Some(number(evaluation.mean_return))),
        ("its standard error", evaluation.standard_error.map(|error| rounded(error, 2))),
        ("its 95% interval", evaluated.interval.map(|[low, high]| format!("{} to {}", number(low), number(high)))),
        ("undiscounted return", evaluation.undiscounted_return.map(number)),
        ("score", bounds::share(standing.score, number)),
        ("memory gain", bounds::share(standing.memory_gain, number)),
        (endings, Some(number(evaluation.success_rate))),
        ("overt steps", Some(number(evaluation.overt_steps))),
        ("perceptual steps", if_any(evaluation.perceptual_steps).map(number)),
        ("sensing cost", if_any(evaluation.sensing_cost).map(number)),
        ("lost beliefs", evaluated.lost_beliefs.map(|count| count.to_string())),
    ];
    let rows: Vec<_> = measures.into_iter().filter_map(|(name, value)| Some(vec![name.to_owned(), value?])).collect();
    let yardsticks = scale.0.map_or(String::new(), |scale| format!(" ({})", bounds::yardsticks(&scale)));
    let episodes = counted(*episodes, "episode");
    let made = if evaluated.is_trained { "trained on" } else { "a policy for" };
    format!("{agent}, {made} {trained_on}, over {episodes} of {task}{yardsticks}\n{}", table(&[""; 0], &rows))
}

fn shortfall((exact, scale): (f64, Scale)) -> Option<String> {
    let ends = [scale.optimal.lower, scale.optimal.upper].map(|end| end.map(|end| end - exact));
    let ends = [ends[0].filter(|least| *least > 0.0), ends[1]];
    if scale.is_optimal(exact) {
        Some("0".to_owned())
    } else {
        ends.iter().any(Option::is_some).then(|| bounds::range(ends, 4))
    }
}
