//! The functions by which claims and tables ask for results.

use std::cell::{Cell, RefCell};

use super::answers::{Query, Time, answer, compare};
use super::case::Case;
use super::design::Design;
use super::findings::Evidence;
use super::label::Label;
use super::outcome::CaseResult;
use super::pooled;
use super::record::Needs;
use crate::compile::{Given, ResultFunctions, Value};
use crate::diagnostic::{Diagnostic, Span, abridged, rounded, spanned};
use crate::interface::{Interface, Reading, Scalar};

pub(crate) const FUNCTIONS: &[&str] = &[
    "mean_return",
    "margin",
    "beats",
    "lead",
    "lead_margin",
    "score",
    "memory_gain",
    "success_rate",
    "overt_steps",
    "perceptual_steps",
    "sensing_cost",
    "training_steps",
    "steps_to_learn",
    "steps_to_learn_low",
    "steps_to_learn_high",
    "runs_that_learn",
    "prediction_error",
    "cpu_seconds",
    "iqm",
    "iqm_interval",
    "random_value",
    "memoryless_value",
    "optimal_value",
    "best_known_value",
    "best_known_score",
    "optimal_bounds",
    "memoryless_bounds",
    "score_bounds",
    "memory_gain_bounds",
    "undiscounted_return",
    "training_return",
    "regret",
    "learned_q",
    "learned_value",
    "greedy",
    "sampled_q",
    "sampled_value",
    "leaves",
    "splits",
    "irrelevant_splits",
    "inputs",
    "suppressed_inputs",
    "inconsistent_inputs",
    "rightly_suppressed_inputs",
    "look_share",
    "learned_states",
    "lost_beliefs",
];

pub(super) struct Queries<'q> {
    pub design: &'q Design<'q>,
    /// Before anything has run there are none, and calls are only checked.
    pub results: Option<&'q [CaseResult]>,
    pub needs: Cell<Needs>,
    /// Each call and its answer, to show why a claim fails.
    pub log: RefCell<Vec<Evidence>>,
    /// Whether an answer has been taken from bounds that differ.
    pub used_bounds: Cell<bool>,
}

impl ResultFunctions for Queries<'_> {
    fn functions(&self) -> &'static [&'static str] {
        FUNCTIONS
    }

    fn note_call(&self, function: &str) {
        let Needs { learned, sampled, timed } = self.needs.get();
        let learned = learned || matches!(function, "learned_q" | "learned_value" | "greedy");
        let sampled = sampled || matches!(function, "sampled_q" | "sampled_value");
        self.needs.set(Needs { learned, sampled, timed: timed || function == "cpu_seconds" });
    }

    fn call(&self, function: &str, arguments: &[Given], span: &Span) -> Result<Value, Diagnostic> {
        if pooled::is_pooled(function) {
            let value = pooled::call(function, arguments, span, self.results.is_some())?;
            let shown = if let Value::Group(_, ends) = &value { &ends[..] } else { std::slice::from_ref(&value) };
            let shown: Vec<String> = shown.iter().filter_map(Value::as_real).map(|real| rounded(real, 4)).collect();
            // The hundreds of results that went into it would show nothing.
            self.log.replace(vec![format!("{function}(…) = {}", shown.join(" to ")).into()]);
            return Ok(value);
        }
        let (query, rival) = match function {
            "beats" | "lead" | "lead_margin" => {
                (self.side(function, arguments, 1, span)?, Some(self.side(function, arguments, 0, span)?))
            }
            _ => (self.understand(function, arguments, span)?, None),
        };
        let Some(results) = self.results else {
            return Ok(match function {
                "greedy" => Value::symbol("none"),
                _ if function.ends_with("_bounds") => Value::list([Value::real(1.0), Value::real(1.0)]),
                _ => Value::real(1.0),
            });
        };
        let written = arguments.iter().map(|given| {
            given.name.as_ref().map_or(given.value.to_string(), |name| format!("{} = {}", name.text, given.value))
        });
        let call = format!("{function}({})", written.collect::<Vec<_>>().join(", "));
        let value = match &rival {
            Some(rival) => compare(function, [&query, rival], results).map(|value| (value, None)),
            None => answer(function, &query, &results[query.case]),
        };
        let (value, bounds) =
            value.map_err(|cause| Diagnostic::error("fault", format!("{call} has no value: {cause}")).at(span))?;
        let shown = |value: &Value| value.as_real().map_or(value.to_string(), |real| rounded(real, 4));
        let text = match &value {
            Value::Group(_, ends) => format!("{call} = {}", ends.iter().map(shown).collect::<Vec<_>>().join(" to ")),
            value => format!("{call} = {}", shown(value)),
        };
        let ends = bounds.map(|bounds| [bounds.lower, bounds.upper].map(|end| end.map(|end| rounded(end, 4))));
        let range = ends.filter(|[lower, upper]| lower.is_none() || lower != upper).map(spanned);
        self.used_bounds.set(self.used_bounds.get() || range.is_some());
        self.log.borrow_mut().push(Evidence { text, range });
        Ok(value)
    }
}

/// A label is source text, whose spaces and trailing commas `fmt` may change.
fn bare(label: &str) -> impl Iterator<Item = char> {
    let is_trailing = |at: usize| label[at + 1..].trim_start().starts_with([')', ']', '}']);
    let counts = move |&(at, letter): &(usize, char)| letter != ' ' && !(letter == ',' && is_trailing(at));
    label.char_indices().filter(counts).map(|(_, letter)| letter)
}

impl Queries<'_> {
    /// One side of a comparison is the call without the other's agent.
    fn side(&self, function: &str, arguments: &[Given], other: usize, span: &Span) -> Result<Query, Diagnostic> {
        if arguments.iter().take_while(|given| given.name.is_none()).count() < 2 {
            return Err(Diagnostic::error("type", format!("write `{function}(agent, rival)`")).at(span));
        }
        self.understand(function, &[&arguments[..other], &arguments[other + 1..]].concat(), span)
    }

    fn understand(&self, function: &str, arguments: &[Given], span: &Span) -> Result<Query, Diagnostic> {
        let (named, plain): (Vec<&Given>, Vec<&Given>) = arguments.iter().partition(|given| given.name.is_some());
        let subjects = match function {
            "learned_q" | "sampled_q" => &["observation", "action"][..],
            "learned_value" | "sampled_value" | "greedy" => &["observation"],
            "look_share" => &["action"],
            _ => &[],
        };
        let Some((entrants, given)) = plain.len().checked_sub(subjects.len()).map(|entrants| plain.split_at(entrants))
        else {
            return Err(
                Diagnostic::error("type", format!("write `{function}(agent, {})`", subjects.join(", "))).at(span)
            );
        };
        let of_task_alone = ["random_", "memoryless_", "optimal_"].iter().any(|start| function.starts_with(start));
        let position = self.select(entrants, &named, of_task_alone, span)?;
        let case = &self.design.cases[position];
        let interface = &case.model.interface;
        let mut query =
            Query { case: position, seed: None, time: Time::Last, target: None, observation: Vec::new(), action: 0 };
        let subject = |name| subjects.iter().position(|subject| *subject == name).map(|position| given[position]);
        if let Some(given) = subject("observation") {
            query.observation = readings(interface, given)?;
        }
        if let Some(given) = subject("action") {
            let error =
                Diagnostic::error("type", format!("`{}` is not an action of `{}`", given.value, case.model.name))
                    .at(&given.span);
            let actions = interface.actions.iter().map(|action| &action.name);
            query.action =
                interface.action_named(&word(&given.value)).ok_or_else(|| error.offer(&word(&given.value), actions))?;
        }
        let is_sweep = |word: &str| self.design.sweeps.iter().any(|(name, _)| *name.text == *word);
        for (name, given) in named
            .iter()
            .filter_map(|given| Some((given.name.as_ref()?, given)))
            .filter(|(name, _)| !is_sweep(&name.text))
        {
            let wrong = |message: &str| {
                Diagnostic::error("experiment", format!("{message}, but this is {}", given.value)).at(&given.span)
            };
            match (&*name.text, function.contains("_learn")) {
                ("at", false) => {
                    query.time = time(case, &given.value)
                        .ok_or_else(|| wrong("`at` takes a phase or a point at which the agents are evaluated"))?
                }
                ("target", true) => {
                    query.target = Some(given.value.as_real().ok_or_else(|| wrong("`target` takes a return"))?)
                }
                ("seed", _) => {
                    let seed = given.value.as_whole().map(|seed| seed as u64).filter(|seed| case.seeds.contains(seed));
                    query.seed = Some(seed.ok_or_else(|| wrong("`seed` takes one of the experiment's seeds"))?);
                }
                (other, by_target) => {
                    let known = self
                        .design
                        .sweeps
                        .iter()
                        .map(|(name, _)| &*name.text)
                        .chain(["seed", if by_target { "target" } else { "at" }]);
                    return Err(Diagnostic::error("unknown-name", format!("`{function}` takes no `{other}`"))
                        .at(&name.span)
                        .offer(other, known));
                }
            }
        }
        Ok(query)
    }

    /// The one case that these agents, tasks and values of sweeps pick out.
    fn select(
        &self,
        entrants: &[&Given],
        named: &[&Given],
        of_task_alone: bool,
        span: &Span,
    ) -> Result<usize, Diagnostic> {
        let cases = &self.design.cases;
        let mut left: Vec<usize> = (0..cases.len()).collect();
        for given in entrants {
            let wanted = word(&given.value);
            let has_label = |named: &Label| bare(&named.label).eq(bare(&wanted));
            let by_label = left.iter().any(|case| has_label(&cases[*case].agent) || has_label(&cases[*case].task));
            let is_wanted = |named: &Label| if by_label { has_label(named) } else { *named.name.text == wanted };
            left.retain(|case| is_wanted(&cases[*case].agent) || is_wanted(&cases[*case].task));
            if left.is_empty() {
                let labels: indexmap::IndexSet<_> =
                    cases.iter().flat_map(|case| [&case.agent.label, &case.task.label]).collect();
                let error = Diagnostic::error(
                    "experiment",
                    format!("expected one agent and one task of this experiment, but this is `{wanted}`"),
                );
                return Err(error.at(&given.span).offer(&wanted, labels));
            }
        }
        for (sweep, (name, values)) in self.design.sweeps.iter().enumerate() {
            let Some(given) = named.iter().find(|given| given.is_named(name)) else { continue };
            let is_given = |value: &Value| {
                *value == given.value || value.as_real().is_some_and(|real| given.value.as_real() == Some(real))
            };
            left.retain(|case| is_given(&cases[*case].point[sweep]));
            if left.is_empty() {
                let error = Diagnostic::error("experiment", format!("`{}` is never {}", name.text, given.value))
                    .at(&given.span);
                return Err(error.help(format!("it is swept over {}", abridged(values.iter(), 12))));
            }
        }
        let first = &cases[left[0]];
        for other in left
            .iter()
            .map(|case| &cases[*case])
            .filter(|other| !of_task_alone || !std::sync::Arc::ptr_eq(&other.tests[0], &first.tests[0]))
        {
            let sweep = self
                .design
                .sweeps
                .iter()
                .zip(first.point.iter().zip(&other.point))
                .find(|(_, (ours, theirs))| ours != theirs);
            let (what, example) = match sweep {
                _ if other.agent.label != first.agent.label && !of_task_alone => {
                    ("agent".to_owned(), quoted(&first.agent))
                }
                _ if other.task.label != first.task.label => ("task".to_owned(), quoted(&first.task)),
                Some(((name, _), (value, _))) => (format!("`{}`", name.text), format!("{} = {value}", name.text)),
                None => continue,
            };
            let error = Diagnostic::error("experiment", format!("this does not say which {what} it means")).at(span);
            return Err(error.help(format!("add an argument such as `{example}`")));
        }
        Ok(left[0])
    }
}

fn quoted(named: &Label) -> String {
    if named.label == named.name.text { named.label.to_string() } else { format!("{:?}", named.label) }
}

fn word(value: &Value) -> String {
    if let Some(Scalar::Text(text)) = value.scalar() { text.to_string() } else { value.to_string() }
}

fn time(case: &Case, value: &Value) -> Option<Time> {
    let schedule = &case.schedule;
    match value.as_whole() {
        Some(amount) => u64::try_from(amount).ok().filter(|amount| schedule.evaluates_at(*amount)).map(Time::At),
        None => schedule
            .phases
            .iter()
            .position(|phase| phase.name.as_ref().is_some_and(|name| *name.text == word(value)))
            .map(Time::EndOfPhase),
    }
}

/// An observation is written as a value for each sensor, in a tuple if there are several.
fn readings(interface: &Interface, given: &Given) -> Result<Vec<Reading>, Diagnostic> {
    let values =
        if let Value::Group(_, values) = &given.value { &values[..] } else { std::slice::from_ref(&given.value) };
    if values.len() != interface.own_sensors().len() {
        let sensors = abridged(interface.own_sensors().iter().map(|sensor| format!("`{}`", sensor.name)), 12);
        return Err(
            Diagnostic::error("type", format!("an observation gives one value for each of {sensors}")).at(&given.span)
        );
    }
    let readings = interface.sensors.iter().zip(values).map(|(sensor, value)| {
        value.scalar().and_then(|scalar| sensor.values.reading(scalar)).ok_or_else(|| {
            let error = Diagnostic::error("type", format!("the sensor `{}` never shows `{value}`", sensor.name));
            error.at(&given.span).offer(&value.to_string(), sensor.values.symbols())
        })
    });
    readings.collect()
}
