//! An analysis in plain words, for a terminal.

use std::fmt;

use indexmap::IndexSet;

use super::table;
use crate::analysis::{
    Analysis, Depth, FixedPoint, Group, History, ObservationValues, Perception, Values, Verdict, Witness,
};
use crate::diagnostic::{abridged, counted, listed, rounded};
use crate::formats::spelling::{LINE_WIDTH, wrapped};
use crate::interface::Word;

/// The JSON report has everything; a terminal gets this much.
const MOST_GROUPS: usize = 8;
const MOST_NAMES: usize = 6;
const MOST_STEPS: usize = 8;
const MOST_OBSERVATIONS: usize = 12;
const MOST_ACTIONS: usize = 6;
/// An observation with a longer name is given a number.
const LONGEST_NAME: usize = 20;
const NO_HEADINGS: [&str; 0] = [];

pub(crate) fn write(analysis: &Analysis, title: &str) -> String {
    fmt::from_fn(|f| {
        let mut legend = Legend::default();
        paragraph(
            f,
            "",
            &format!("{title} has {}. {}", counted(analysis.states, "reachable state"), summary(analysis)),
        )?;
        groups(&analysis.groups, &mut legend, f)?;
        values(analysis, f)?;
        measures(analysis, f)?;
        analysis.q_learning.iter().try_for_each(|fixed_point| q_learning(fixed_point, &mut legend, f))?;
        legend.explain(f)
    })
    .to_string()
}

/// The observations that are shown by number.
#[derive(Default)]
struct Legend(IndexSet<Word>);

impl Legend {
    fn short(&mut self, observation: &Word) -> String {
        if observation.chars().count() <= LONGEST_NAME {
            return observation.to_string();
        }
        format!("#{}", self.0.insert_full(observation.clone()).0 + 1)
    }

    fn explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() {
            writeln!(f, "\nObservations")?;
        }
        (1..).zip(&self.0).try_for_each(|(number, name)| writeln!(f, "  #{number:<2} {name}"))
    }
}

fn summary(analysis: &Analysis) -> String {
    if let Some(cause) = &analysis.unplannable {
        return format!("Its values are not known, since {cause}.");
    }
    match analysis.memory_depth_bounds {
        Depth { at_most: Some(0), .. } => "It needs no memory: the current observation is enough to act optimally.",
        Depth { at_least: 1.., .. } => "It needs memory: no deterministic policy without it is optimal.",
        _ => "The search did not settle whether it needs memory.",
    }
    .to_owned()
}

fn groups(groups: &[Group], legend: &mut Legend, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if groups.is_empty() {
        return writeln!(f, "\nNo two states look alike.");
    }
    writeln!(f, "\nStates that look alike")?;
    let mut worst_first: Vec<&Group> = groups.iter().collect();
    worst_first.sort_by_key(|group| std::cmp::Reverse(group.verdict));
    let (shown, rest) = worst_first.split_at(groups.len().min(MOST_GROUPS));
    for group in shown {
        let verdict = match group.verdict {
            Some(Verdict::Conflicting) => "Conflicting, as no action is best in all",
            Some(Verdict::Misleading) => "Misleading, as one action is best but the values differ",
            Some(Verdict::Harmless) => "Harmless, as the best action and the value are the same",
            None => "Not judged",
        };
        let fitting = (2 * LINE_WIDTH / (group.states[0].len() + 4)).clamp(2, MOST_NAMES);
        let names = abridged(group.states.iter().map(|state| format!("`{state}`")), fitting);
        paragraph(f, "  ", &format!("{verdict}: {names}."))?;
        group.witness.iter().try_for_each(|one| witness(one, legend, f))?;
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

fn witness(witness: &Witness, legend: &mut Legend, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "{}", wrapped("    - ", steps(&witness.history, legend), ",", "      "))?;
    let best = listed(witness.best_actions.iter().take(MOST_NAMES).map(|action| format!("`{action}`")), "or");
    let worth = witness.value.map(|value| format!(", which is worth {} by {best}", figure(value)));
    paragraph(f, "      ", &format!("can be `{}`{}", witness.state, worth.unwrap_or_default()))
}

/// A long history keeps its two ends, where the cue and the confusion are.
fn steps(history: &History, legend: &mut Legend) -> Vec<String> {
    let mut steps = vec![format!("see {}", legend.short(&history.observations[0]))];
    let later: Vec<_> = history.actions.iter().zip(&history.observations[1..]).collect();
    steps.extend(later.chunk_by(PartialEq::eq).map(|run| {
        let times = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        format!("{} and see {}{times}", run[0].0, legend.short(run[0].1))
    }));
    if steps.len() > MOST_STEPS + 1 {
        let skipped = MOST_STEPS / 2..steps.len() - MOST_STEPS / 2;
        steps.splice(skipped, ["…".to_owned()]);
    }
    steps
}

fn values(analysis: &Analysis, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
    f.write_str(&table(&NO_HEADINGS, &Vec::from_iter(rows.into_iter().map(Vec::from))))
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
    let delay = analysis.payoff_delay.map_or("not found; it needs a positive reward".to_owned(), |delay| {
        let policy = if analysis.exact.payoff_delay { "an optimal policy" } else { "the best policy found" };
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
    known.iter().try_for_each(|(name, text)| writeln!(f, "  {name:<20} {text}"))
}

fn q_learning(fixed_point: &FixedPoint, legend: &mut Legend, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let FixedPoint { exploration, actions, observations, .. } = fixed_point;
    if observations.is_empty() {
        return Ok(());
    }
    match exploration {
        0.0 => writeln!(f, "\nQ-learning held to a memoryless policy, as exploration vanishes")?,
        rate => writeln!(f, "\nQ-learning held to a memoryless policy, with exploration {}", rounded(*rate, 4))?,
    }
    if observations.len() <= MOST_OBSERVATIONS && actions.len() <= MOST_ACTIONS {
        let heading =
            ["seen", "held"].map(String::from).into_iter().chain(actions.iter().map(|action| format!("Q({action})")));
        let heading: Vec<_> = heading.chain(["true return".to_owned()]).collect();
        let mut rows = Vec::new();
        for settled in observations {
            let held = actions.iter().position(|action| *action == settled.held).unwrap_or(0);
            let numbers = settled.learned.iter().chain([&settled.sampled[held]]).map(|value| short(*value));
            rows.push(
                [legend.short(&settled.observation), settled.held.to_string()].into_iter().chain(numbers).collect(),
            );
        }
        f.write_str(&table(&heading, &rows))?;
    }
    let switches: Vec<_> =
        observations.iter().filter_map(|settled| Some((settled, settled.preferred.as_ref()?))).collect();
    let switch = |(settled, action): &(&ObservationValues, &Word)| {
        format!("`{action}` on seeing {}", legend.short(&settled.observation))
    };
    let outcome = match switches.len() {
        0 => "Once released, it would keep to this policy.".to_owned(),
        1..=MOST_NAMES => format!("Once released, it would switch to {}.", listed(switches.iter().map(switch), "and")),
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
