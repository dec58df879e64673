//! Chooses the figures of an experiment: learning curves, results against each sweep, and its own plots.

use std::sync::Arc;

use indexmap::IndexMap;

use super::bounds::{Level, levels};
use super::report::{cell, setting_name};
use crate::compile::Value;
use crate::diagnostic::counted;
use crate::experiment::{Case, CaseResult, CurvePoint, Failure, Outcome, ResultTable, Scale};
use crate::stats::Tally;
use crate::syntax::ast::Form;

#[derive(Default)]
pub(crate) struct Figure {
    pub title: String,
    pub(super) x_name: String,
    pub y_name: String,
    /// Where the x axis has names in place of numbers, `x` is a position among them.
    pub(super) categories: Vec<String>,
    pub(super) lines: Vec<Line>,
    /// The optimum, and then the best without memory.
    pub(super) references: Vec<Line>,
    /// For x and for y, if a user has asked. The x axis may also be so by its values.
    pub(super) is_logarithmic: [bool; 2],
}

/// What a user wants in place of our own choices.
#[derive(Default)]
pub struct Style {
    pub log_x: bool,
    pub log_y: bool,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    pub title: Option<String>,
}

impl Figure {
    /// Gives the number of points that it must leave out.
    pub fn restyle(&mut self, Style { log_x, log_y, x_label, y_label, title }: &Style) -> usize {
        for (own, given) in [(&mut self.x_name, x_label), (&mut self.y_name, y_label), (&mut self.title, title)] {
            given.iter().for_each(|text| own.clone_from(text));
        }
        self.is_logarithmic = [*log_x && self.categories.is_empty(), *log_y];
        let ([log_x, log_y], mut left_out) = (self.is_logarithmic, 0);
        for line in self.lines.iter_mut().chain(&mut self.references) {
            left_out += line.points.extract_if(.., |point| log_x && point.x <= 0.0 || log_y && point.y <= 0.0).count();
        }
        self.references.retain(|line| !line.points.is_empty());
        left_out
    }
}

/// Such as `league-curves-2`. Some file systems take names that differ only in case to be one.
pub(super) fn next_name<'a>(outcome: &Outcome, kind: &str, earlier: impl Iterator<Item = &'a String>) -> String {
    let start = format!("{}-{kind}-", outcome.name.as_deref().unwrap_or("comparison").to_lowercase());
    format!("{start}{}", 1 + earlier.filter(|name| name.starts_with(&start)).count())
}

/// Every figure, by its name.
pub(crate) fn all(outcomes: &[Outcome]) -> IndexMap<String, Figure> {
    let mut all = IndexMap::new();
    for outcome in outcomes {
        let sweeps = against_sweeps(outcome).map(|figure| ("sweep", figure));
        let curves = outcome.by_setting().filter_map(|setting| Some(("curves", learning_curves(outcome, setting)?)));
        let training =
            outcome.by_setting().filter_map(|setting| Some(("training", training_curves(outcome, setting)?)));
        let plots = outcome.findings.tables.iter().filter_map(|table| Some(("plot", plot(table)?)));
        for (kind, figure) in sweeps.chain(curves).chain(training).chain(plots) {
            all.insert(next_name(outcome, kind, all.keys()), figure);
        }
    }
    all
}

pub(super) struct Line {
    pub name: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    /// Half the width of the 95% interval.
    pub margin: Option<f64>,
}

impl Point {
    fn exact(x: f64, y: f64) -> Self {
        Self { x, y, margin: None }
    }

    fn mean(x: f64, tally: &Tally) -> Self {
        Self { x, y: tally.mean(), margin: tally.margin() }
    }
}

/// `height` places a value of the scale on the y axis.
fn references(scales: &[(f64, Scale)], height: fn(&Scale, f64) -> Option<f64>) -> Vec<Line> {
    let line = |levels: Vec<Option<Level>>| {
        let name = levels.iter().flatten().next()?.name.to_owned();
        let points = scales
            .iter()
            .zip(levels)
            .filter_map(|((x, scale), level)| Some(Point::exact(*x, height(scale, level?.value)?)));
        Some(Line { name, points: points.collect() }).filter(|line| !line.points.is_empty())
    };
    levels(&scales.iter().map(|(_, scale)| *scale).collect::<Vec<_>>()).into_iter().filter_map(line).collect()
}

/// A line's name says how many runs its means leave out.
fn line_name(agent: &str, failed: usize) -> String {
    if failed > 0 { format!("{agent} ({} failed)", counted(failed, "run")) } else { agent.to_owned() }
}

pub(super) fn learning_curves(outcome: &Outcome, results: &[CaseResult]) -> Option<Figure> {
    curves(outcome, results, "mean return", |point| &point.returns)
}

/// What the agents earned while they learned and explored. The yardsticks are for the task that they are tested on.
pub(super) fn training_curves(outcome: &Outcome, results: &[CaseResult]) -> Option<Figure> {
    let mut figure = curves(outcome, results, "return in training", |point| &point.training_returns)?;
    figure.references.retain(|_| Arc::ptr_eq(&results[0].case.model, &results[0].case.tests[0]));
    Some(figure)
}

fn curves(
    outcome: &Outcome,
    results: &[CaseResult],
    y_name: &str,
    returns: fn(&CurvePoint) -> &Tally,
) -> Option<Figure> {
    let line = |result: &CaseResult| {
        let points = result.curve.iter().filter(|point| returns(point).count > 0);
        let points = points.map(|point| Point::mean(point.at as f64, returns(point))).collect();
        Line { name: line_name(&result.case.agent.label, result.failed()), points }
    };
    let lines = Vec::from_iter(results.iter().map(line));
    let (first, Line { points, .. }) = results.iter().zip(&lines).find(|(_, line)| line.points.len() > 1)?;
    let ends = [points.first()?, points.last()?].map(|point| Some((point.x, first.scale?)));
    Some(Figure {
        title: setting_name(outcome, &first.case),
        x_name: format!("training {}s", first.case.schedule.unit.noun()),
        y_name: y_name.to_owned(),
        references: references(&ends.into_iter().flatten().collect::<Vec<_>>(), |_, value| Some(value)),
        lines,
        ..Figure::default()
    })
}

/// For each sweep, one for each task and each point of the other sweeps.
pub(super) fn against_sweeps(outcome: &Outcome) -> impl Iterator<Item = Figure> {
    (0..outcome.sweeps.len()).flat_map(move |sweep| {
        let slice = move |case: &Case| {
            let others = outcome.sweeps.iter().zip(&case.point).enumerate().filter(|(other, _)| *other != sweep);
            let others: String = others.map(|(_, (name, value))| format!(", {name} = {value}")).collect();
            format!("{}{others}", case.task.label)
        };
        let mut slices: IndexMap<String, (Vec<&CaseResult>, Vec<&Case>)> = IndexMap::new();
        outcome.results.iter().for_each(|result| slices.entry(slice(&result.case)).or_default().0.push(result));
        for Failure { case, .. } in &outcome.failures {
            slices.entry(slice(case)).and_modify(|(_, failed)| failed.push(case));
        }
        slices.into_iter().map(move |(title, (results, failed))| {
            against_sweep(title, &outcome.sweeps[sweep], sweep, &results, &failed)
        })
    })
}

/// `failed` has the case of each run that did.
fn against_sweep(title: String, name: &str, sweep: usize, results: &[&CaseResult], failed: &[&Case]) -> Figure {
    let mut values: Vec<&Value> = results.iter().map(|result| &result.case.point[sweep]).collect();
    values.dedup();
    let are_numbers = values.iter().all(|value| value.as_real().is_some());
    let x = |result: &CaseResult| {
        let own = &result.case.point[sweep];
        let position = || values.iter().position(|value| *value == own).unwrap_or(0) as f64;
        own.as_real().filter(|_| are_numbers).unwrap_or_else(position)
    };
    // Returns are not comparable across a sweep that changes the task, and scores are.
    let is_scored = results.iter().all(|result| result.score(0.0).value.is_some());
    let is_settled = results.iter().all(|result| result.scale.is_some_and(|scale| scale.settled_optimum().is_some()));
    let mut sorted = results.to_vec();
    sorted.sort_by(|a, b| x(a).total_cmp(&x(b)));
    let mut lines: IndexMap<&str, Vec<Point>> = IndexMap::new();
    for result in &sorted {
        let heights =
            result.last(|last| result.score(last.mean_return).value.filter(|_| is_scored).unwrap_or(last.mean_return));
        lines.entry(&result.case.agent.label).or_default().push(Point::mean(x(result), &heights));
    }
    let mut scales: Vec<_> = sorted.iter().filter_map(|result| Some((x(result), result.scale?))).collect();
    scales.dedup_by_key(|(x, _)| *x);
    Figure {
        title,
        x_name: name.to_owned(),
        y_name: match (is_scored, is_settled) {
            (true, true) => "score",
            (true, false) => "score, by the lower bound",
            (false, _) => "mean return",
        }
        .to_owned(),
        categories: values.iter().filter(|_| !are_numbers).map(|value| cell(value)).collect(),
        lines: lines
            .into_iter()
            .map(|(name, points)| Line {
                name: line_name(name, failed.iter().filter(|case| *case.agent.label == *name).count()),
                points,
            })
            .collect(),
        references: references(
            &scales,
            if is_scored { |scale, value| scale.score(value).value } else { |_, value| Some(value) },
        ),
        is_logarithmic: [false; 2],
    }
}

pub(super) fn plot(table: &ResultTable) -> Option<Figure> {
    let line = |(name, points): (String, Vec<(f64, f64)>)| Line {
        name,
        points: points.into_iter().map(|(x, y)| Point::exact(x, y)).collect(),
    };
    (table.form == Form::Plot).then(|| Figure {
        title: table.title.to_string(),
        x_name: table.headings[0].clone(),
        y_name: table.y_label.clone(),
        lines: table.lines().into_iter().map(line).collect(),
        ..Figure::default()
    })
}
