//! How a saved agent did, for a terminal.

use super::table;
use crate::diagnostic::{counted, rounded};
use crate::formats::results::{Evaluated, Measures};

pub(crate) fn write(evaluated: &Evaluated) -> String {
    let Measures { evaluation, score, memory_gain } = evaluated.measures;
    let if_any = |count: f64| (count > 0.0).then_some(count);
    let measures = [
        ("mean return", Some(evaluation.mean_return)),
        ("score", score),
        ("memory gain", memory_gain),
        ("success rate", Some(evaluation.success_rate)),
        ("overt steps", Some(evaluation.overt_steps)),
        ("perceptual steps", if_any(evaluation.perceptual_steps)),
        ("sensing cost", if_any(evaluation.sensing_cost)),
    ];
    let rows: Vec<_> =
        measures.iter().filter_map(|(name, value)| Some(vec![(*name).to_owned(), rounded((*value)?, 4)])).collect();
    let (Evaluated { agent, trained_on, task, .. }, episodes) = (evaluated, counted(evaluated.episodes, "episode"));
    format!("{agent}, trained on {trained_on}, over {episodes} of {task}\n{}", table(&[""; 0], &rows))
}
