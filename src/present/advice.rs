//! What to do now, and why, for a terminal.

use indexmap::IndexMap;

use super::{bounds, table};
use crate::diagnostic::{abridged, counted, rounded};
use crate::formats::advice::Advice;

const MOST_STATES: usize = 10;
const MOST_VALUES: usize = 6;
/// Of a task that cannot be listed.
const MOST_VARIABLES: usize = 40;
const MOST_ACTIONS: usize = 25;

pub(crate) fn write(advice: &Advice) -> String {
    let Advice { action, best_action, .. } = advice;
    let Some(regret_bound) = &advice.regret_bound else { return estimated(advice) };
    let whose = advice.policy.as_ref().map_or(String::new(), |policy| format!(", says {policy}"));
    let verdict = match (*regret_bound == 0.0, action == best_action) {
        (true, _) => "No other action is better.".to_owned(),
        (false, true) => format!(
            "It is not proved best: another may be worth up to {} more. `--timeout` gives the planner more time.",
            rounded(*regret_bound, 3)
        ),
        (false, false) => format!(
            "The planner would take {best_action}. The policy's action loses at most {}.",
            rounded(*regret_bound, 3)
        ),
    };
    let values = advice.action_values.iter().map(|(name, ends)| vec![name.clone(), bounds::range(*ends, 6)]);
    format!(
        "Take {action}{whose}. {verdict}\n\nBelief after {}\n{}\nValue of each action, with the best play after it\n{}",
        counted(advice.steps, "step"),
        table(&[""; 0], &belief(advice)),
        table(&[""; 0], &values.collect::<Vec<_>>()),
    )
}

fn estimated(advice: &Advice) -> String {
    let estimates = advice.estimates.as_ref().expect("advice without bounds has estimates");
    let basis = estimates
        .particles
        .map_or("exact".to_owned(), |count| format!("estimated from {}", counted(count, "particle")));
    let mut values = Vec::from_iter(&estimates.action_estimates);
    values.sort_by(|a, b| b.1.total_cmp(a.1));
    let shown = values
        .iter()
        .take(MOST_ACTIONS)
        .map(|(name, value)| vec![name.to_string(), format!("about {}", rounded(**value, 4))]);
    let others = values.len().checked_sub(MOST_ACTIONS).filter(|count| *count > 0);
    let others = others.map(|count| vec![counted(count, "other action"), "no more".to_owned()]);
    format!(
        "Take {}, by the online planner's estimates. It is not proved best.\n\nBelief after {}, {basis}\n{}\n\
         Estimated value of each action, with the planner's play after it\n{}",
        advice.action,
        counted(advice.steps, "step"),
        table(&[""; 0], &belief(advice)),
        table(&[""; 0], &shown.chain(others).collect::<Vec<_>>()),
    )
}

/// By state, or by variable where the states are many.
fn belief(Advice { belief, marginals, .. }: &Advice) -> Vec<Vec<String>> {
    let likeliest_first = |chances: &IndexMap<String, f64>| {
        let mut chances: Vec<_> =
            chances.iter().filter(|(_, chance)| **chance > 0.0).map(|(name, chance)| (name.clone(), *chance)).collect();
        chances.sort_by(|a, b| b.1.total_cmp(&a.1));
        chances
    };
    let states = likeliest_first(belief);
    if states.is_empty() || states.len() > MOST_STATES && marginals.len() > 1 {
        let row = |(variable, chances): (&String, _)| match &likeliest_first(chances)[..] {
            [(value, _)] => vec![variable.clone(), value.clone()],
            several => vec![
                variable.clone(),
                abridged(several.iter().map(|(value, chance)| format!("{value} {}", rounded(*chance, 4))), MOST_VALUES),
            ],
        };
        let most = if states.is_empty() { MOST_VARIABLES } else { usize::MAX };
        let others = marginals.len().checked_sub(most).filter(|count| *count > 0);
        let others = others.map(|count| vec![counted(count, "other variable"), "see `--json`".to_owned()]);
        return marginals.iter().take(most).map(row).chain(others).collect();
    }
    let (shown, rest) = states.split_at(states.len().min(MOST_STATES));
    let rest = (!rest.is_empty()).then(|| (counted(rest.len(), "other state"), rest.iter().map(|entry| entry.1).sum()));
    shown.iter().cloned().chain(rest).map(|(state, chance)| vec![state, rounded(chance, 4)]).collect()
}
