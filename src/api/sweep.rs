//! Finds the best first action for each value of a parameter, and where it changes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::host::{Host, Progress};
use super::load::{Input, Loaded, Tables};
use super::pages::Page;
use super::problem::PlanningTask;
use super::reply::{Reply, reply};
use super::solve::checked_timeout;
use crate::compile::{Evaluator, Given, TaskCall, Value};
use crate::diagnostic::{Checked, Diagnostic, Source, listed};
use crate::experiment::check_horizon;
use crate::formats::folder::Argument;
use crate::formats::json;
use crate::formats::scale::ends;
use crate::formats::solution::{Change, SweepPoint, Swept};
use crate::model::Pomdp;
use crate::plan::{Bounds, Effort, action_values};
use crate::present::html::{Part, TaskSection};
use crate::present::solution;
use crate::syntax::ast::Name;
use crate::syntax::parse_sweep;

const DEFAULT_SECONDS: f64 = 1.0;
const MOST_POINTS: usize = 1000;
const MOST_FIRST_BELIEFS: usize = 16;
/// A change between two numbers is narrowed down by halving, at most so many times.
const MOST_HALVINGS: u32 = 12;

/// `text` is such as `cost in [1, 2, 5]`. `timeout` is for each value that is tried.
pub(crate) fn sweep(
    host: &Host<'_>,
    input: &Input,
    text: &str,
    timeout: Option<f64>,
    report: Option<&Path>,
) -> Reply<Swept> {
    reply(|remarks| {
        let seconds = checked_timeout(None, timeout.or(Some(DEFAULT_SECONDS)))?;
        let (name, values) = parse_sweep(&Source::new("--sweep", text))?;
        let loaded = input.origin.load(host, remarks)?;
        report.iter().try_for_each(|path| loaded.check_output(host, path))?;
        if !input.origin.format().is_language() {
            return Err(Diagnostic::error("unknown-name", "only a .task file has parameters to sweep").into());
        }
        let project = loaded.project();
        let call = project.call(&loaded.pick(input.task.as_deref(), remarks)?)?;
        if !call.is_open(&project.library, &name) {
            let error = Diagnostic::error(
                "unknown-name",
                format!("`{}` has no parameter `{}` left to set", call.name().text, name.text),
            );
            return Err(error
                .at(&name.span)
                .offer(&name.text, call.parameters(&project.library).map(|own| &own.name.text))
                .into());
        }
        let mut evaluator = Evaluator::new(&project.library, None);
        let collection = evaluator.constant(&values);
        let (items, errors) = (evaluator.items(&collection, &values.span), evaluator.into_errors());
        let items = items.filter(|_| errors.is_empty()).ok_or(errors)?;
        if !(1..=MOST_POINTS).contains(&items.len()) {
            return Err(Diagnostic::error("usage", format!("a sweep has from 1 to {MOST_POINTS} values"))
                .at(&values.span)
                .into());
        }

        let sweep = Sweep { host, loaded: &loaded, call, name, seconds };
        (host.progress)(Progress::Started { title: "planning", ticks: None, notices: &remarks.notices });
        let points = items.iter().map(|value| Ok((value.clone(), sweep.point(value)?))).collect::<Checked<Vec<_>>>();
        let mut changes = Vec::new();
        points
            .iter()
            .flat_map(|points| points.windows(2))
            .for_each(|pair| sweep.narrow([&pair[0], &pair[1]], MOST_HALVINGS, &mut changes));
        (host.progress)(Progress::Finished);
        let points = points?.into_iter().map(|(_, point)| point).collect();
        let swept =
            Swept { task: sweep.call.name().text.to_string(), parameter: sweep.name.text.to_string(), points, changes };
        if let Some(path) = report {
            let arguments = vec![("sweep", Argument::Text(text.to_owned())), ("timeout", Argument::number(timeout))];
            let section = TaskSection { name: swept.task.clone(), parts: vec![Part::Prose(solution::sweep(&swept))] };
            Page { path, verb: "solve", arguments, section }.write(host, input, &loaded, remarks);
        }
        Ok(swept)
    })
}

struct Sweep<'a> {
    host: &'a Host<'a>,
    loaded: &'a Arc<Loaded>,
    call: TaskCall<'a>,
    name: Name,
    seconds: f64,
}

impl Sweep<'_> {
    fn point(&self, value: &Value) -> Checked<SweepPoint> {
        let mut call = self.call.clone();
        call.arguments.push(Given {
            name: Some(self.name.clone()),
            value: value.clone(),
            span: self.name.span.clone(),
        });
        let model = self.loaded.project().build(&call)?;
        check_horizon(&model)?;
        let tables = Tables::of(self.loaded.clone(), model);
        let problem = PlanningTask::new(&tables)?;
        let (pomdp, now) = (problem.pomdp(), self.host.clock.wall);
        let beliefs = first_beliefs(pomdp);
        if beliefs.len() > MOST_FIRST_BELIEFS {
            let message = format!(
                "`{}` can begin with more than {MOST_FIRST_BELIEFS} beliefs, each with its own first action",
                problem.name
            );
            return Err(Diagnostic::error("too-large", message).into());
        }
        let (mut by_action, mut total, mut is_proved) = (BTreeMap::<usize, Vec<u32>>::new(), [0.0; 2], true);
        for (belief, observations, chance) in &beliefs {
            let deadline = now() + self.seconds / beliefs.len() as f64;
            let mut stop = || (self.host.is_cancelled)() || now() >= deadline;
            let values = action_values(pomdp, belief, problem.horizon, Effort::UntilSettled, &mut stop)
                .map_err(Diagnostic::from)?;
            by_action.entry(values.best()).or_default().extend(observations);
            is_proved &= values.regret(values.best()) == 0.0;
            total = [0, 1].map(|end| {
                total[end] + chance * values.bounds.iter().fold(f64::NEG_INFINITY, |most, own| most.max(own[end]))
            });
        }
        let actions = by_action.iter().map(|(action, observations)| {
            let seen = observations.iter().map(|seen| format!("`{}`", pomdp.observations[*seen as usize]));
            let on = if by_action.len() > 1 { format!(" on {}", listed(seen, "or")) } else { String::new() };
            format!("{}{on}", pomdp.actions[*action])
        });
        let (first_action, optimal_bounds) = (listed(actions, "and"), ends(Bounds::between(total[0], total[1])));
        Ok(SweepPoint { value: json::value(value), first_action, is_proved, optimal_bounds })
    }

    /// Adds the changes between two points. Halving stops at a value whose best action cannot be proved.
    fn narrow(&self, [low, high]: [&(Value, SweepPoint); 2], halvings: u32, changes: &mut Vec<Change>) {
        if low.1.first_action == high.1.first_action {
            return;
        }
        let ends = low.0.as_real().zip(high.0.as_real()).filter(|_| halvings > 0 && !(self.host.is_cancelled)());
        let middle = ends.and_then(|(low, high)| {
            // A parameter that takes only integers refuses the first.
            let (middle, is_wide) = (low.midpoint(high), (high - low).abs() > 1.0);
            let values = [Value::real(middle)].into_iter().chain(is_wide.then(|| Value::int(middle.floor() as i64)));
            values.into_iter().find_map(|value| self.point(&value).ok().map(|point| (value, point)))
        });
        match middle.filter(|(_, point)| point.is_proved) {
            Some(middle) => {
                [[low, &middle], [&middle, high]].into_iter().for_each(|half| self.narrow(half, halvings - 1, changes))
            }
            None => {
                let (before, after) = (low.1.first_action.clone(), high.1.first_action.clone());
                changes.push(Change { between: [low, high].map(|(_, point)| point.value.clone()), before, after });
            }
        }
    }
}

/// A belief that the first observation can leave, the observations that do, and their probability.
type FirstBelief = (Vec<(u32, f64)>, Vec<u32>, f64);

fn first_beliefs(pomdp: &Pomdp) -> Vec<FirstBelief> {
    let mut weights = BTreeMap::<u32, BTreeMap<u32, f64>>::new();
    for first in pomdp.start.iter().filter(|first| !pomdp.terminal[first.next as usize]) {
        for &(seen, chance) in &pomdp.emissions[first.emission as usize] {
            *weights.entry(seen).or_default().entry(first.next).or_default() += first.probability * chance;
        }
    }
    let mut beliefs = IndexMap::<_, FirstBelief>::new();
    for (seen, weights) in weights {
        let total: f64 = weights.values().sum();
        let belief: Vec<_> = weights.into_iter().map(|(state, weight)| (state, weight / total)).collect();
        let rough: Vec<_> = belief.iter().map(|(state, chance)| (*state, chance.to_bits() >> 12)).collect();
        let (_, observations, chance) = beliefs.entry(rough).or_insert((belief, Vec::new(), 0.0));
        observations.push(seen);
        *chance += total;
    }
    beliefs.into_values().collect()
}
