//! How a saved agent did, for a terminal.

use super::{bounds, table};
use crate::diagnostic::{counted, rounded};
use crate::formats::results::{Evaluated, Measures};

pub(crate) fn write(evaluated: &Evaluated) -> String {
    let Evaluated { agent, trained_on, task, episodes, scale, defines_success, .. } = evaluated;
    let Measures { evaluation, standing } = &evaluated.measures;
    let (number, if_any) = (|value: f64| rounded(value, 4), |count: f64| (count > 0.0).then_some(count));
    let endings = if *defines_success { "success rate" } else { "rate of rewarded endings" };
    let measures = [
        ("mean return", Some(number(evaluation.mean_return))),
        ("its standard error", evaluation.standard_error.map(|error| rounded(error, 2))),
        ("undiscounted return", evaluation.undiscounted_return.map(number)),
        ("score", bounds::share(standing.score, number)),
        ("memory gain", bounds::share(standing.memory_gain, number)),
        (endings, Some(number(evaluation.success_rate))),
        ("overt steps", Some(number(evaluation.overt_steps))),
        ("perceptual steps", if_any(evaluation.perceptual_steps).map(number)),
        ("sensing cost", if_any(evaluation.sensing_cost).map(number)),
    ];
    let rows: Vec<_> = measures.into_iter().filter_map(|(name, value)| Some(vec![name.to_owned(), value?])).collect();
    let yardsticks = scale.0.map_or(String::new(), |scale| format!(" ({})", bounds::yardsticks(&scale)));
    let episodes = counted(*episodes, "episode");
    format!("{agent}, trained on {trained_on}, over {episodes} of {task}{yardsticks}\n{}", table(&[""; 0], &rows))
}
