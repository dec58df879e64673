//! An experiment's settings, with the runs that failed in each, and tables that have rows for them.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value as Json, json};

use crate::experiment::{Case, CaseResult, Failure, Outcome};
use crate::present::report::{self, FAILED_RUNS, MISSING};

/// Each of the later ones has only its rows in the tables.
pub(super) const MOST_SECTIONS: usize = 200;

/// A task at one point of the sweeps.
pub(super) struct Setting<'o> {
    pub case: &'o Case,
    pub results: &'o [CaseResult],
    pub failures: Vec<&'o Failure>,
    /// The address of its section in the page, if it has one.
    pub anchor: Option<String>,
}

/// The text of each cell, by its column's heading.
pub(super) type Row = IndexMap<String, String>;

/// Those in which every run failed come last. `number` is the experiment's.
pub(super) fn of(number: usize, outcome: &Outcome) -> Vec<Setting<'_>> {
    let key = |case: &Case| (case.task.label.clone(), Vec::from_iter(case.point.iter().map(ToString::to_string)));
    let new = |case, results| Setting { case, results, failures: Vec::new(), anchor: None };
    let mut all: IndexMap<_, _> =
        outcome.by_setting().map(|results| (key(&results[0].case), new(&*results[0].case, results))).collect();
    for failure in &outcome.failures {
        all.entry(key(&failure.case)).or_insert_with(|| new(&failure.case, &[])).failures.push(failure);
    }
    let anchor = |position| (position <= MOST_SECTIONS).then(|| format!("setting-{number}-{position}"));
    (1..).zip(all.into_values()).map(|(position, setting)| Setting { anchor: anchor(position), ..setting }).collect()
}

impl Setting<'_> {
    /// A row for each agent, with what it earned at the end. One whose every run failed says only that.
    pub fn summary(&self) -> Vec<Row> {
        let scale = self.results.first().and_then(|first| first.scale);
        let finished =
            self.results.first().map(|_| rows(report::summary(self.results, scale, report::REWARDED_ENDING)));
        let is_lost = |case: &&Case| self.results.iter().all(|result| result.case.agent.label != case.agent.label);
        let lost = self.failures.iter().map(|failure| &*failure.case).filter(is_lost);
        let lost = IndexMap::<_, _>::from_iter(lost.map(|case| (case.agent.label.to_string(), case.seeds.len())));
        let lost = lost.into_iter().map(|(agent, runs)| {
            Row::from([("agent".to_owned(), agent), (FAILED_RUNS.to_owned(), format!("{runs} of {runs}"))])
        });
        finished.into_iter().flatten().chain(lost).collect()
    }
}

pub(super) fn rows((headings, rows): report::Cells) -> Vec<Row> {
    rows.into_iter().map(|row| headings.iter().map(|heading| heading.to_string()).zip(row).collect()).collect()
}

/// Its columns are those that any row has. A row with failed runs is marked.
pub(super) fn table<'r>(rows: impl Iterator<Item = &'r Row> + Clone) -> Json {
    let mut headings = IndexSet::<&String>::from_iter(rows.clone().flat_map(Row::keys));
    // Between the agent and its mean, where it cannot be missed.
    if let Some(failed @ 1..) = headings.iter().position(|heading| *heading == FAILED_RUNS) {
        headings.move_index(failed, 1);
    }
    let row = |row: &Row| {
        let cells = headings.iter().map(|heading| row.get(*heading).map_or(MISSING, String::as_str));
        json!({ "cells": Json::from_iter(cells), "is_marked": row.get(FAILED_RUNS).is_some_and(|runs| runs != MISSING) })
    };
    json!({ "rows": Json::from_iter(rows.map(row)), "headings": headings })
}

/// As `table`, after columns that name each row's setting. The first of them leads to its section.
pub(super) fn table_by_setting(outcome: &Outcome, rows: &[(&Setting<'_>, Row)]) -> Json {
    let has_tasks = rows.iter().any(|(setting, _)| setting.case.task.label != rows[0].0.case.task.label);
    let headings = has_tasks.then_some("task").into_iter().chain(outcome.sweeps.iter().map(|name| &**name));
    let mut table = table(rows.iter().map(|(_, row)| row));
    table["keys"] = Json::from_iter(headings);
    for (position, (Setting { case, anchor, .. }, _)) in rows.iter().enumerate() {
        let point =
            case.point.iter().map(|value| value.as_real().map_or_else(|| report::cell(value), |_| value.to_string()));
        table["rows"][position]["keys"] =
            has_tasks.then(|| case.task.label.to_string()).into_iter().chain(point).collect();
        table["rows"][position]["anchor"] = anchor.clone().into();
    }
    table
}
