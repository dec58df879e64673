//! An analysis in plain words.

use indexmap::IndexSet;

use super::estimates;
use super::prose::Prose;
use crate::analysis::{
    ActionChances, Analysis, Depth, FixedPoint, Group, History, ObservationValues, Perception, Values, Verdict, Witness,
};
use crate::diagnostic::{abridged, counted, listed, rounded, spanned};
use crate::formats::analyzed::Analyzed;
use crate::formats::spelling::LINE_WIDTH;
use crate::interface::Word;

/// The JSON report has everything; a reader gets this much.
const MOST_GROUPS: usize = 8;
const MOST_NAMES: usize = 6;
const MOST_STEPS: usize = 8;
const MOST_OBSERVATIONS: usize = 12;
const MOST_ACTIONS: usize = 6;
/// An observation with a longer name is given a number.
const LONGEST_NAME: usize = 20;
/// A less likely action is not shown.
const LEAST_CHANCE: f64 = 5e-4;

pub(crate) fn of(found: &Analyzed) -> Prose {
    match found {
        Analyzed::Listed { task, analysis } => write(analysis, task),
        Analyzed::Estimated(estimated) => estimates::write(estimated),
    }
}

pub(crate) fn write(analysis: &Analysis, title: &str) -> Prose {
    let (mut prose, legend) = (Prose::default(), &mut Legend::default());
    let within = analysis.horizon.map_or(String::new(), |steps| format!(", in episodes of {}", counted(steps, "step")));
    prose.paragraph(
        0,
        &format!("{title} has {}{within}. {}", counted(analysis.states, "reachable state"), summary(analysis)),
    );
    analysis.left_out.iter().for_each(|cause| prose.paragraph(0, &format!("Note that {cause}.")));
    groups(&analysis.groups, legend, &mut prose);
    values(analysis, &mut prose);
    memoryless_policy(analysis, legend, &mut prose);
    measures(analysis, &mut prose);
    analysis.q_learning.iter().for_each(|fixed_point| q_learning(fixed_point, legend, &mut prose));
    legend.explain(&mut prose);
    prose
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

    fn explain(&self, prose: &mut Prose) {
        if !self.0.is_empty() {
            prose.heading("Observations");
            prose.terms(3, (1..).zip(&self.0).map(|(number, name)| [format!("#{number}"), name.to_string()]).collect());
        }
    }
}

fn summary(analysis: &Analysis) -> String {
    if let Some(cause) = &analysis.unplannable {
        let lead = if analysis.exact.optimal { "It has no best policy" } else { "Its values are not known" };
        return format!("{lead}, since {cause}.");
    }
    match analysis.needs_memory {
        Some(false) => "It needs no memory: the current observation is enough to act optimally.".to_owned(),
        Some(true) => "It needs memory: no deterministic policy without it is optimal.".to_owned(),
        None => format!("The search did not settle whether it needs memory. {}", open_question(analysis)),
    }
}

/// The two ranges that overlap, and what would narrow them.
fn open_question(Analysis { values, exact, left_out, .. }: &Analysis) -> String {
    let range = |ends: [Option<f64>; 2]| match ends.map(|end| end.filter(|end| end.is_finite()).map(figure)) {
        [Some(lower), Some(upper)] if lower == upper => lower,
        [None, None] => "an unknown amount".to_owned(),
        ends => spanned(ends),
    };
    format!(
        "The best deterministic policy without memory earns {}, and the best with memory {}. {}",
        range([values.memoryless, Some(values.deterministic_upper(*exact))]),
        range([values.optimal.lower, values.optimal.upper]),
        match left_out {
            Some(_) => "A shorter `--horizon` would let policies without memory be tried.",
            None => "A larger `--planning-effort`, such as 10, searches further.",
        }
    )
}

fn groups(groups: &[Group], legend: &mut Legend, prose: &mut Prose) {
    if groups.is_empty() {
        prose.gap();
        return prose.line(0, "No two states look alike.");
    }
    prose.heading("States that look alike");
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
        prose.paragraph(1, &format!("{verdict}: {names}."));
        group.witness.iter().for_each(|one| witness(one, legend, prose));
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
        prose.line(
            1,
            format!("{}{}; `--json` lists them all.", counted(rest.len(), "more group"), tally.collect::<String>()),
        );
    }
}

fn witness(witness: &Witness, legend: &mut Legend, prose: &mut Prose) {
    prose.item(2, steps(&witness.history, legend));
    let best = listed(witness.best_actions.iter().take(MOST_NAMES).map(|action| format!("`{action}`")), "or");
    let worth = witness.value.map(|value| format!(", which is worth {} by {best}", figure(value)));
    prose.paragraph(3, &format!("can be `{}`{}", witness.state, worth.unwrap_or_default()));
}

/// A long history keeps its two ends, where the cue and the confusion are.
fn steps(history: &History, legend: &mut Legend) -> Vec<String> {
    let earlier = match history.earlier_steps {
        0 => String::new(),
        count => format!("after {} ", counted(count, "step")),
    };
    let mut steps = vec![format!("{earlier}see {}", legend.short(&history.observations[0]))];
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

fn values(analysis: &Analysis, prose: &mut Prose) {
    let (values, exact): (&Values, _) = (&analysis.values, analysis.exact);
    let was_searched = values.memoryless_upper.is_some();
    let mut rows = Vec::new();
    // A row without a value is kept if it was searched for.
    let mut add = |policy: &str, value: Option<f64>, mark: &str| match value {
        Some(value) => rows.push(vec![policy.to_owned(), figure(value), mark.to_owned()]),
        None if was_searched => rows.push(vec![policy.to_owned(), "not found".to_owned(), String::new()]),
        None => {}
    };
    let mark = |is_exact: bool| if is_exact { "exact" } else { "lower bound" };
    add("random", values.random, mark(true));
    add("memoryless, deterministic", values.memoryless, mark(exact.memoryless));
    if let Some(bound) = values.memoryless_deterministic_upper {
        add("memoryless, deterministic", Some(bound), "upper bound");
    }
    add("memoryless, stochastic", values.memoryless_stochastic, mark(exact.memoryless_stochastic));
    if !exact.memoryless_stochastic {
        add("memoryless, any", values.memoryless_upper, "upper bound");
    }
    for run in values.windows.chunk_by(|a, b| (a.value.map(figure), a.exact) == (b.value.map(figure), b.exact)) {
        let steps = match run {
            [first, .., last] => format!("{} to {} steps", first.steps, last.steps),
            _ => counted(run[0].steps, "step"),
        };
        add(&format!("window of {steps}"), run[0].value, mark(run[0].exact));
    }
    if exact.optimal {
        add("optimal", values.optimal.lower, mark(true));
    } else {
        add("best policy found", values.optimal.lower, mark(false));
        add("any policy", values.optimal.upper, "upper bound");
    }
    add("fully observed", values.fully_observed, mark(true));
    if !rows.is_empty() {
        prose.heading("Values");
        prose.table(&[], rows);
    }
}

fn memoryless_policy(analysis: &Analysis, legend: &mut Legend, prose: &mut Prose) {
    let policy = &analysis.memoryless_policy;
    if policy.is_empty() {
        return;
    }
    prose.heading(format!(
        "Best stochastic memoryless policy{}",
        if analysis.exact.memoryless_stochastic { "" } else { " found" }
    ));
    for ActionChances { observation, actions } in policy.iter().take(MOST_OBSERVATIONS) {
        let mut likely: Vec<_> = actions.iter().filter(|(_, chance)| **chance >= LEAST_CHANCE).collect();
        likely.sort_by(|a, b| b.1.total_cmp(a.1));
        let choice = match likely[..] {
            [] => format!("one of {}", counted(actions.len(), "action")),
            [(action, _)] => format!("`{action}`"),
            _ => abridged(
                likely.iter().map(|(action, chance)| format!("`{action}` {}", rounded(**chance, 3))),
                MOST_NAMES,
            ),
        };
        prose.paragraph(1, &format!("On seeing {}: {choice}", legend.short(observation)));
    }
    if let rest @ 1.. = policy.len().saturating_sub(MOST_OBSERVATIONS) {
        prose.line(1, format!("{}; `--json` lists them all.", counted(rest, "more observation")));
    }
}

fn measures(analysis: &Analysis, prose: &mut Prose) {
    let depth = match analysis.memory_depth_bounds {
        Depth { at_least, at_most: Some(most) } if at_least == most => counted(most, "step"),
        Depth { at_least, at_most: Some(most) } => format!("from {at_least} to {most} steps"),
        Depth { at_least: 0, .. } => "not known".to_owned(),
        Depth { at_least, .. } => {
            format!("at least {}; no window tried is known to be enough", counted(at_least, "step"))
        }
    };
    let delay = analysis.payoff_delay.map_or("not found within the work allowed".to_owned(), |delay| {
        if delay.is_infinite() {
            return "not found; it needs a positive reward".to_owned();
        }
        let policy = if analysis.exact.payoff_delay { "an optimal policy" } else { "the best policy found" };
        let steps = rounded(delay, 4);
        let (unit, mean) =
            (if steps == "1" { "step" } else { "steps" }, if steps.contains('.') { " on average" } else { "" });
        format!("{steps} {unit}{mean} to the first positive reward, under {policy}")
    });
    let missing = if analysis.exact.optimal { "none found" } else { "not known, as the best value is not settled" };
    let controller = analysis.controller_nodes.map_or(missing.to_owned(), |nodes| {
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
    let known = match analysis {
        Analysis { unplannable: Some(_), .. } => &rows[3..],
        Analysis { left_out: Some(_), .. } => &rows[2..],
        _ => &rows[..],
    };
    prose.heading("Measures");
    prose.terms(20, known.iter().map(|(name, text)| [name.to_string(), text.clone()]).collect());
}

fn q_learning(fixed_point: &FixedPoint, legend: &mut Legend, prose: &mut Prose) {
    let FixedPoint { exploration, actions, observations, .. } = fixed_point;
    if observations.is_empty() {
        return;
    }
    prose.heading(match exploration {
        0.0 => "Q-learning held to a memoryless policy, as exploration vanishes".to_owned(),
        rate => format!("Q-learning held to a memoryless policy, with exploration {}", rounded(*rate, 4)),
    });
    if observations.len() <= MOST_OBSERVATIONS && actions.len() <= MOST_ACTIONS {
        let heading =
            ["seen", "held"].map(String::from).into_iter().chain(actions.iter().map(|action| format!("Q({action})")));
        let heading: Vec<_> = heading.chain(["true return".to_owned()]).collect();
        let mut rows = Vec::new();
        for settled in observations {
            let held = actions.iter().position(|action| *action == settled.held).unwrap_or(0);
            let numbers = settled.learned.iter().chain([&settled.sampled[held]]);
            let numbers = numbers.map(|value| if value.is_nan() { "-".to_owned() } else { short(*value) });
            rows.push(
                [legend.short(&settled.observation), settled.held.to_string()].into_iter().chain(numbers).collect(),
            );
        }
        prose.table(&Vec::from_iter(heading.iter().map(String::as_str)), rows);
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
    prose.paragraph(1, &outcome);
}

fn figure(value: f64) -> String {
    number(value, 7)
}

fn number(value: f64, digits: i32) -> String {
    match value {
        f64::NEG_INFINITY => "minus infinity".to_owned(),
        f64::INFINITY => "infinity".to_owned(),
        _ if value.is_nan() => "no limit".to_owned(),
        _ => rounded(value, digits),
    }
}

/// What a vanishing exploration leaves in a value is shown as 0.
fn short(value: f64) -> String {
    if value.abs() < 1e-9 { "0".to_owned() } else { number(value, 5) }
}
