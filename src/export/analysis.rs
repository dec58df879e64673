//! An analysis in plain words, for a terminal.

use std::fmt;

use comfy_table::{CellAlignment, Table, presets};

use super::spelling::wrapped;
use crate::analysis::{Analysis, Depth, FixedPoint, Group, History, Perception, Values, Verdict, Witness};
use crate::diagnostic::{abridged, counted, listed, rounded};

/// The JSON report has everything; a terminal gets this much.
const MOST_GROUPS: usize = 8;
const MOST_NAMES: usize = 6;
const MOST_STEPS: usize = 8;
const MOST_OBSERVATIONS: usize = 12;
const MOST_ACTIONS: usize = 4;

pub(crate) fn write(analysis: &Analysis, title: &str) -> String {
    fmt::from_fn(|f| {
        paragraph(
            f,
            "",
            &format!("{title} has {}. {}", counted(analysis.states, "reachable state"), summary(analysis)),
        )?;
        groups(&analysis.groups, f)?;
        ladder(analysis, f)?;
        measures(analysis, f)?;
        analysis.q_learning.iter().try_for_each(|fixed_point| q_learning(fixed_point, f))
    })
    .to_string()
}

fn summary(analysis: &Analysis) -> String {
    if let Some(cause) = &analysis.unplannable {
        return format!("Its values are not known, since {cause}. A lower discount would give them.");
    }
    match analysis.memory_depth_bounds {
        Depth { at_most: Some(0), .. } => "It needs no memory: the current observation is enough to act optimally.",
        Depth { at_least: 1.., .. } => "It needs memory: no deterministic policy without it is optimal.",
        _ => "The search did not settle whether it needs memory.",
    }
    .to_owned()
}

fn groups(groups: &[Group], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if groups.is_empty() {
        return writeln!(f, "\nNo two states look alike.");
    }
    writeln!(f, "\nStates that look alike")?;
    let mut worst_first: Vec<&Group> = groups.iter().collect();
    worst_first.sort_by_key(|group| std::cmp::Reverse(group.verdict));
    let (shown, rest) = worst_first.split_at(groups.len().min(MOST_GROUPS));
    for group in shown {
        let verdict = match group.verdict {
            Some(Verdict::Conflicting) => " conflict: no action is best in all of them.",
            Some(Verdict::Misleading) => {
                " mislead: the best action is the same but the values differ, which biases learners that bootstrap."
            }
            Some(Verdict::Harmless) => " are harmless: the best action and the value are the same.",
            None => " look alike.",
        };
        paragraph(f, "  ", &(abridged(group.states.iter().map(|state| format!("`{state}`")), MOST_NAMES) + verdict))?;
        group.witness.iter().try_for_each(|one| witness(one, f))?;
    }
    if !rest.is_empty() {
        let verdicts = [
            (Verdict::Conflicting, "conflicting"),
            (Verdict::Misleading, "misleading"),
            (Verdict::Harmless, "harmless"),
        ];
        let tally = verdicts.into_iter().filter_map(|(verdict, word)| {
            let count = rest.iter().filter(|group| group.verdict == Some(verdict)).count();
            (count > 0).then(|| format!(", {count} {word}"))
        });
        writeln!(f, "  {}{}; `--json` lists them all.", counted(rest.len(), "more group"), tally.collect::<String>())?;
    }
    Ok(())
}

fn witness(witness: &Witness, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let best = abridged(&witness.best_actions, MOST_NAMES).replace(" and ", " or ");
    let worth = witness.value.map(|value| format!(" (value {}, best action {best})", figure(value)));
    writeln!(f, "    {}{}", witness.state, worth.unwrap_or_default())?;
    writeln!(f, "{}", wrapped("      after: ", steps(&witness.history), ",", "        "))
}

/// A long history keeps its two ends, where the cue and the confusion are.
fn steps(history: &History) -> Vec<String> {
    let mut steps = vec![format!("see {}", history.observations[0])];
    let later = history.actions.iter().zip(&history.observations[1..]);
    steps.extend(later.map(|(action, observation)| format!("{action} and see {observation}")));
    if steps.len() > MOST_STEPS + 1 {
        let skipped = MOST_STEPS / 2..steps.len() - MOST_STEPS / 2;
        steps.splice(skipped.clone(), [format!("… {} more steps …", skipped.len())]);
    }
    steps
}

fn ladder(analysis: &Analysis, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Values { random, memoryless, memoryless_stochastic, windows, optimal, fully_observed } = &analysis.values;
    let mut rows = Vec::new();
    let mut add = |policy: &str, value: Option<f64>, is_exact: bool| {
        let mark = if is_exact { "exact" } else { "lower bound" };
        rows.extend(value.map(|value| [policy.to_owned(), figure(value), mark.to_owned()]));
    };
    add("random", *random, true);
    add("memoryless, deterministic", *memoryless, analysis.exact.memoryless);
    add("memoryless, stochastic", *memoryless_stochastic, analysis.exact.memoryless_stochastic);
    for run in windows.chunk_by(|a, b| (a.value.map(figure), a.exact) == (b.value.map(figure), b.exact)) {
        let steps = match run {
            [first, .., last] => format!("{} to {} steps", first.steps, last.steps),
            _ => counted(run[0].steps, "step"),
        };
        add(&format!("window of {steps}"), run[0].value, run[0].exact);
    }
    add("optimal", optimal.lower, analysis.exact.optimal);
    let upper = optimal.upper.filter(|_| !analysis.exact.optimal);
    rows.extend(upper.map(|upper| ["optimal".to_owned(), figure(upper), "upper bound".to_owned()]));
    rows.extend(fully_observed.map(|value| ["fully observed".to_owned(), figure(value), "exact".to_owned()]));
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(f, "\nValues")?;
    table(rows.into_iter().map(Vec::from).collect(), 1..2, f)
}

fn measures(analysis: &Analysis, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let depth = match analysis.memory_depth_bounds {
        Depth { at_least, at_most: Some(most) } if at_least == most => counted(most, "step"),
        Depth { at_least, at_most: Some(most) } => format!("from {at_least} to {most} steps"),
        Depth { at_least: 0, .. } => "not known".to_owned(),
        Depth { at_least, .. } => {
            format!("at least {}; no window tried is known to be enough", counted(at_least, "step"))
        }
    };
    let delay = analysis.payoff_delay.map_or("no positive reward is known to come".to_owned(), |delay| {
        let policy = if analysis.exact.payoff_delay { "an optimal policy" } else { "the best controller found" };
        let steps = rounded(delay, 4);
        let (unit, mean) =
            (if steps == "1" { "step" } else { "steps" }, if steps.contains('.') { " on average" } else { "" });
        format!("{steps} {unit}{mean} to the first positive reward, under {policy}")
    });
    let controller = analysis.controller_nodes.map_or("none found".to_owned(), |nodes| {
        let bound = if analysis.exact.controller_nodes { "" } else { "at most " };
        format!("{bound}{}", counted(nodes, "node"))
    });
    let perception = match &analysis.perception {
        Perception::Passive => "no: there are no perceptual actions".to_owned(),
        Perception::Adaptive => "yes: looking can always identify the state of the world".to_owned(),
        Perception::Insufficient { state } => format!("no: looking cannot identify `{state}`"),
    };
    let rows = [
        ("memory depth", depth),
        ("payoff delay", delay),
        ("optimal controller", controller),
        ("adaptive perception", perception),
    ];
    let known = if analysis.unplannable.is_some() { &rows[3..] } else { &rows[..] };
    writeln!(f, "\nMeasures")?;
    table(known.iter().map(|(name, text)| vec![name.to_string(), text.clone()]).collect(), 0..0, f)
}

fn q_learning(fixed_point: &FixedPoint, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let FixedPoint { exploration, actions, observations, .. } = fixed_point;
    match exploration {
        0.0 => writeln!(f, "\nQ-learning held to a memoryless policy, as exploration vanishes")?,
        rate => writeln!(f, "\nQ-learning held to a memoryless policy, with exploration {}", rounded(*rate, 4))?,
    }
    if observations.len() <= MOST_OBSERVATIONS && actions.len() <= MOST_ACTIONS {
        let heading =
            ["seen", "held"].map(String::from).into_iter().chain(actions.iter().map(|action| format!("Q({action})")));
        let mut rows = vec![heading.chain(["true return".to_owned()]).collect::<Vec<_>>()];
        for settled in observations {
            let held = actions.iter().position(|action| *action == settled.held).unwrap_or(0);
            let numbers = settled.learned.iter().chain([&settled.sampled[held]]).map(|value| short(*value));
            rows.push([settled.observation.to_string(), settled.held.to_string()].into_iter().chain(numbers).collect());
        }
        table(rows, 2..actions.len() + 3, f)?;
    }
    let switches: Vec<String> = observations
        .iter()
        .filter_map(|settled| Some(format!("`{}` on seeing `{}`", settled.preferred.as_ref()?, settled.observation)))
        .collect();
    let outcome = match switches.len() {
        0 => "Once released, it would keep to this policy.".to_owned(),
        1..=MOST_NAMES => format!("Once released, it would switch to {}.", listed(switches, "and")),
        count => {
            format!("Once released, it would change its action on {count} of {} observations.", observations.len())
        }
    };
    paragraph(f, "  ", &outcome)
}

fn figure(value: f64) -> String {
    rounded(value, 7)
}

/// What a vanishing exploration leaves in a value is shown as 0.
fn short(value: f64) -> String {
    if value.abs() < 1e-9 { "0".to_owned() } else { rounded(value, 5) }
}

fn paragraph(f: &mut fmt::Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    writeln!(f, "{}", wrapped(indent, text.split(' '), "", indent))
}

fn table(rows: Vec<Vec<String>>, numeric: std::ops::Range<usize>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if numeric.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(f, "{}", table.trim_fmt())
}
