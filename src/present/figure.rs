//! Chooses the figures of an experiment: learning curves, results against each sweep, and its own plots.

use indexmap::IndexMap;

use super::report::{cell, contest_name};
use crate::compile::Value;
use crate::experiment::{CaseResult, Outcome, ResultTable, Scale};
use crate::stats::Tally;
use crate::syntax::ast::Form;

#[derive(Default)]
pub(crate) struct Figure {
    pub title: String,
    pub(super) x_name: String,
    pub(super) y_name: String,
    /// Where the x axis has names in place of numbers, `x` is a position among them.
    pub(super) categories: Vec<String>,
    pub(super) lines: Vec<Line>,
    /// The optimum, and then the best without memory.
    pub(super) references: Vec<Line>,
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
    let line = |name: &str, level: fn(&Scale) -> Option<f64>| {
        let points = scales.iter().filter_map(|(x, scale)| Some(Point::exact(*x, height(scale, level(scale)?)?)));
        Line { name: name.to_owned(), points: points.collect() }
    };
    let mut lines = vec![line("optimal", |scale| Some(scale.optimal))];
    if scales.iter().any(|(_, scale)| scale.memory_matters()) {
        lines.push(line("best memoryless", |scale| scale.memoryless));
    }
    lines.retain(|line| !line.points.is_empty());
    lines
}

pub(super) fn learning_curves(outcome: &Outcome, contest: &[CaseResult]) -> Option<Figure> {
    let first = contest.first().filter(|first| first.curve.len() > 1)?;
    let line = |result: &CaseResult| Line {
        name: result.case.agent.label.to_string(),
        points: result.curve.iter().map(|(at, returns)| Point::mean(*at as f64, returns)).collect(),
    };
    let ends = [first.curve.first()?, first.curve.last()?].map(|(at, _)| Some((*at as f64, first.scale?)));
    Some(Figure {
        title: contest_name(outcome, &first.case),
        x_name: format!("training {}s", first.case.schedule.unit.noun()),
        y_name: "mean return".to_owned(),
        lines: contest.iter().map(line).collect(),
        references: references(&ends.into_iter().flatten().collect::<Vec<_>>(), |_, value| Some(value)),
        ..Figure::default()
    })
}

/// For each sweep, one for each task and each point of the other sweeps.
pub(super) fn against_sweeps(outcome: &Outcome) -> impl Iterator<Item = Figure> {
    (0..outcome.sweeps.len()).flat_map(move |sweep| {
        let mut slices: IndexMap<String, Vec<&CaseResult>> = IndexMap::new();
        for result in &outcome.results {
            let others = outcome.sweeps.iter().zip(&result.case.point).enumerate().filter(|(other, _)| *other != sweep);
            let others: String = others.map(|(_, (name, value))| format!(", {name} = {value}")).collect();
            slices.entry(format!("{}{others}", result.case.task.label)).or_default().push(result);
        }
        slices.into_iter().map(move |(title, results)| against_sweep(title, &outcome.sweeps[sweep], sweep, &results))
    })
}

fn against_sweep(title: String, name: &str, sweep: usize, results: &[&CaseResult]) -> Figure {
    let mut values: Vec<&Value> = results.iter().map(|result| &result.case.point[sweep]).collect();
    values.dedup();
    let are_numbers = values.iter().all(|value| value.as_real().is_some());
    let x = |result: &CaseResult| {
        let own = &result.case.point[sweep];
        let position = || values.iter().position(|value| *value == own).unwrap_or(0) as f64;
        own.as_real().filter(|_| are_numbers).unwrap_or_else(position)
    };
    // Returns are not comparable across a sweep that changes the task, and scores are.
    let is_scored = results.iter().all(|result| result.score(0.0).is_some());
    let mut sorted = results.to_vec();
    sorted.sort_by(|a, b| x(a).total_cmp(&x(b)));
    let mut lines: IndexMap<&str, Vec<Point>> = IndexMap::new();
    for result in &sorted {
        let heights =
            result.last(|last| result.score(last.mean_return).filter(|_| is_scored).unwrap_or(last.mean_return));
        lines.entry(&result.case.agent.label).or_default().push(Point::mean(x(result), &heights));
    }
    let mut scales: Vec<_> = sorted.iter().filter_map(|result| Some((x(result), result.scale?))).collect();
    scales.dedup_by_key(|(x, _)| *x);
    Figure {
        title,
        x_name: name.to_owned(),
        y_name: if is_scored { "score" } else { "mean return" }.to_owned(),
        categories: values.iter().filter(|_| !are_numbers).map(|value| cell(value)).collect(),
        lines: lines.into_iter().map(|(name, points)| Line { name: name.to_owned(), points }).collect(),
        references: references(&scales, if is_scored { Scale::score } else { |_, value| Some(value) }),
    }
}

pub(super) fn plot(exhibit: &ResultTable) -> Option<Figure> {
    let line = |(name, points): (String, Vec<(f64, f64)>)| Line {
        name,
        points: points.into_iter().map(|(x, y)| Point::exact(x, y)).collect(),
    };
    (exhibit.form == Form::Plot).then(|| Figure {
        title: exhibit.title.to_string(),
        x_name: exhibit.headings[0].clone(),
        y_name: if let [_, only] = &exhibit.headings[..] { only.clone() } else { String::new() },
        lines: exhibit.lines().into_iter().map(line).collect(),
        ..Figure::default()
    })
}
