//! Judges an experiment's claims, and fills in its tables.

use indexmap::IndexSet;

use super::design::Design;
use super::findings::{Claim, Findings, Grounds, ResultTable};
use super::grounds;
use super::outcome::CaseResult;
use super::queries::Queries;
use crate::compile::{Evaluator, Value};
use crate::diagnostic::{Checked, Diagnostic};
use crate::interface::Word;
use crate::syntax::ast::{self, ClauseKind, Expr, ExprKind, Form, Name};

/// How many of a claim's last calls are shown with it. A search stops at the call that decides it.
const CALLS_SHOWN: usize = 4;

impl Design<'_> {
    /// Finds the mistakes in claims and tables before any time is spent on training.
    pub(super) fn check_claims(&mut self) -> Vec<Diagnostic> {
        let queries = self.queries(None);
        let errors = self.evaluate(&queries).err().unwrap_or_default();
        self.needs = queries.needs.get();
        errors
    }

    pub(super) fn judge(&self, results: &[CaseResult]) -> Checked<Findings> {
        if self.as_written { self.evaluate(&self.queries(Some(results))) } else { Ok(Findings::default()) }
    }

    /// Whether it reports processor time or plans by it, and so does not give the same text twice.
    pub fn is_timed(&self) -> bool {
        self.needs.timed || self.cases.iter().any(|case| case.settings.is_timed())
    }

    pub fn has_claims_or_tables(&self) -> bool {
        self.clauses.iter().any(|clause| matches!(clause.kind, ClauseKind::Expect(_) | ClauseKind::Exhibit(_)))
    }

    fn queries<'q>(&'q self, results: Option<&'q [CaseResult]>) -> Queries<'q> {
        Queries {
            design: self,
            results,
            needs: Default::default(),
            log: Default::default(),
            used_bounds: Default::default(),
        }
    }

    fn evaluate(&self, queries: &Queries<'_>) -> Checked<Findings> {
        let sweeps: Vec<Value> = self.sweeps.iter().map(|(_, values)| Value::list(values.iter().cloned())).collect();
        let prepared = || {
            let mut evaluator = self.evaluator(Some(queries), &sweeps);
            self.tuned.iter().for_each(|(name, values)| evaluator.bind(name, Value::list(values.iter().cloned())));
            self.introduce(&mut evaluator);
            evaluator
        };
        let (mut evaluator, mut explainer) = (prepared(), queries.results.map(|_| prepared()));
        let mut findings = Findings::default();
        for clause in self.clauses {
            match &clause.kind {
                ClauseKind::Expect(claim) => {
                    findings.claims.push(judge(claim, queries, &mut evaluator, explainer.as_mut()))
                }
                ClauseKind::Exhibit(table) => findings.tables.push(fill(table, queries, &mut evaluator)),
                _ => {}
            }
        }
        evaluator.check_definitions();
        let errors = evaluator.into_errors();
        if errors.is_empty() { Ok(findings) } else { Err(errors) }
    }

    /// Gives names to the experiment's agents, tasks, phases and seeds, and to what its tasks do and show.
    fn introduce(&self, evaluator: &mut Evaluator<'_>) {
        for case in &self.cases {
            evaluator.declare_interface(&case.model.interface);
            let phases = case.schedule.phases.iter().flat_map(|phase| &phase.name);
            evaluator.declare_symbols(phases.chain([&case.agent.name, &case.task.name]).map(|name| name.text.clone()));
        }
        let labels = |labels: IndexSet<&Word>| Value::list(labels.into_iter().cloned().map(Value::symbol));
        let lists = [
            ("agents", labels(self.cases.iter().map(|case| &case.agent.label).collect())),
            ("tasks", labels(self.cases.iter().map(|case| &case.task.label).collect())),
            ("seeds", Value::list(self.seeds.iter().map(|seed| Value::int(*seed as i64)))),
        ];
        for (word, list) in lists {
            evaluator.bind(&Name { text: word.into(), span: self.project.source().span(0..0) }, list);
        }
    }
}

fn judge(
    claim: &Expr,
    queries: &Queries<'_>,
    evaluator: &mut Evaluator<'_>,
    explainer: Option<&mut Evaluator<'_>>,
) -> Claim {
    queries.log.take();
    let verdict = evaluator.attempt(claim);
    let (calls, rests_on_bounds) =
        (Vec::from_iter(IndexSet::<_>::from_iter(queries.log.take())), queries.used_bounds.take());
    let (holds, evidence) = match verdict {
        Ok(value) => {
            if value.kind() != Value::bool(true).kind() {
                evaluator.mismatch("a claim that is true or false", &value, &claim.span);
            }
            // A claim over many results that holds has no few calls that show why.
            let shown = if value == Value::bool(true) && calls.len() > CALLS_SHOWN { 0 } else { CALLS_SHOWN };
            (value == Value::bool(true), calls[calls.len().saturating_sub(shown)..].to_vec())
        }
        Err(fault) => (false, vec![fault.message.into()]),
    };
    let explainer = explainer.filter(|_| calls.len() > CALLS_SHOWN || grounds::has_loops(claim));
    let grounds = explainer.map(|explainer| Grounds { calls, ..grounds::of(claim, queries, explainer) });
    Claim { span: claim.span.clone(), holds, evidence, rests_on_bounds, grounds: grounds.unwrap_or_default() }
}

/// The one that is written, or the heading of a plot's only line, or the function that all its lines call.
fn y_label(ast::Exhibit { y_label, columns, .. }: &ast::Exhibit, headings: &[String]) -> String {
    let function =
        |(_, cell): &(_, Expr)| if let ExprKind::Call(name, _) = &cell.kind { Some(name.text.clone()) } else { None };
    let functions = IndexSet::<_>::from_iter(columns.iter().skip(1).map(function));
    match (y_label, headings, functions.first()) {
        (Some(label), ..) => label.text.to_string(),
        (_, [_, only], _) => only.clone(),
        (.., Some(Some(function))) if functions.len() == 1 => function.replace('_', " "),
        _ => "value".to_owned(),
    }
}

fn fill(table: &ast::Exhibit, queries: &Queries<'_>, evaluator: &mut Evaluator<'_>) -> ResultTable {
    let ast::Exhibit { form, title, generator, columns, .. } = table;
    let misshapen = match form {
        Form::Plot if columns.len() < 2 => Some("a plot takes a column for its x axis, and then one for each line"),
        Form::Grid if columns.len() != 1 || generator.len() != 2 => {
            Some("a grid takes two loops, for rows and columns, and one value")
        }
        _ => None,
    };
    if let Some(cause) = misshapen {
        evaluator.report(Diagnostic::error("experiment", cause).at(&title.span));
    }
    let row_keys: Vec<Expr> = generator
        .iter()
        .take(usize::from(*form == Form::Grid))
        .flat_map(|binder| &binder.pattern.names)
        .map(Expr::from)
        .collect();
    let cells: Vec<&Expr> = row_keys.iter().chain(columns.iter().map(|(_, cell)| cell)).collect();
    let mut rows = evaluator.tabulate(generator, &cells, &title.span).unwrap_or_else(|fault| {
        queries.results.is_some().then(|| evaluator.report(fault));
        Vec::new()
    });
    let mut headings: Vec<String> = columns
        .iter()
        .map(|(heading, cell)| heading.as_ref().map_or(cell.span.one_line(), |heading| heading.text.to_string()))
        .collect();
    match form {
        Form::Grid => {
            let lines = rows.chunk_by(|a, b| a[..row_keys.len()] == b[..row_keys.len()]);
            rows = lines.map(|line| line.iter().map(|cell| cell[row_keys.len()].clone()).collect()).collect();
            headings.clear();
        }
        Form::Plot => {
            let drawn = rows
                .iter()
                .flat_map(|row| row.iter().zip(&cells))
                .filter_map(|(value, cell)| Some((value.as_ref()?, cell)));
            drawn
                .filter(|(value, _)| value.as_real().is_none())
                .for_each(|(value, cell)| evaluator.mismatch("a number to plot", value, &cell.span));
        }
        Form::Table => {}
    }
    ResultTable {
        form: *form,
        title: title.text.clone(),
        y_label: y_label(table, &headings),
        headings,
        rows,
        rests_on_bounds: queries.used_bounds.take(),
    }
}
