//! The values that decided a claim which reads too many results to list: the sides of its comparisons, and a table for
//! each of its loops.

use indexmap::IndexMap;

use super::findings::{Grounds, ResultTable};
use super::queries::Queries;
use crate::compile::{Evaluator, Value, as_loop, is_aggregate};
use crate::diagnostic::{rounded, shortened};
use crate::syntax::ast::{Binder, Expr, ExprKind, Form};

/// Of an expression that names a value.
const MOST_LETTERS: usize = 70;

/// Each part is worked out again, so the evaluator must not be the one whose errors count.
pub(super) fn of(claim: &Expr, queries: &Queries<'_>, evaluator: &mut Evaluator<'_>) -> Grounds {
    let mut grounds = Grounds::default();
    for side in sides(claim) {
        let name = match &side.kind {
            ExprKind::Call(function, _) if aggregated(side).is_some() => format!("{}(…)", function.text),
            _ => shortened(&side.span.one_line(), MOST_LETTERS),
        };
        let tables = grounds.loops.len();
        grounds.loops.extend(loops(side).into_iter().filter_map(|call| table(call, queries, evaluator)));
        let tally = grounds.loops.get(tables).filter(|_| aggregated(side).is_some()).and_then(ResultTable::tally);
        grounds.summary.extend(match (tally, evaluator.attempt(side)) {
            (Some([holding, all]), _) => Some(format!("{name}: true for {holding} of {all}")),
            (None, Ok(value)) if side.span != claim.span => Some(format!(
                "{name} = {}",
                shortened(&value.as_real().map_or(value.to_string(), |real| rounded(real, 4)), MOST_LETTERS)
            )),
            (None, _) => None,
        });
    }
    queries.used_bounds.take();
    grounds
}

pub(super) fn has_loops(claim: &Expr) -> bool {
    sides(claim).into_iter().any(|side| !loops(side).is_empty())
}

/// What a condition compares, without the numbers that are written out.
fn sides(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Not(inner) => sides(inner),
        ExprKind::Logic(_, both) => both.iter().flat_map(sides).collect(),
        ExprKind::Compare(first, rest) => {
            [&**first].into_iter().chain(rest.iter().map(|(_, side)| side)).filter(|side| !is_literal(side)).collect()
        }
        _ => vec![expr],
    }
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Negate(inner) => is_literal(inner),
        kind => matches!(kind, ExprKind::Literal(_)),
    }
}

/// The item and the loops of a call such as `count(x > 1 for x in r)`.
fn aggregated(expr: &Expr) -> Option<(&Expr, &[Binder])> {
    let ExprKind::Call(name, arguments) = &expr.kind else { return None };
    as_loop(arguments.first()?).filter(|_| is_aggregate(&name.text))
}

/// The outermost such calls in an expression.
fn loops(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        _ if aggregated(expr).is_some() => vec![expr],
        ExprKind::Call(_, arguments) => {
            arguments.iter().filter(|own| own.generator.is_empty()).flat_map(|own| loops(&own.value)).collect()
        }
        ExprKind::Arithmetic(_, both) => both.iter().flat_map(loops).collect(),
        ExprKind::Negate(inner) => loops(inner),
        _ => Vec::new(),
    }
}

/// A row for each pass: the loops' variables, what the item compares, and last the item itself.
fn table(call: &Expr, queries: &Queries<'_>, evaluator: &mut Evaluator<'_>) -> Option<ResultTable> {
    let (item, binders) = aggregated(call)?;
    let variables = Vec::from_iter(binders.iter().flat_map(|binder| &binder.pattern.names).map(Expr::from));
    let parts = variables.iter().chain(sides(item)).filter(|part| part.span != item.span);
    let parts: IndexMap<String, &Expr> = parts.map(|part| (part.span.one_line(), part)).collect();
    let (mut headings, columns): (Vec<_>, Vec<_>) = parts.into_iter().chain([(item.span.one_line(), item)]).unzip();
    let mut rows = evaluator.tabulate(binders, &columns, &call.span).ok()?;
    // A variable that only holds what an inner loop goes through would repeat all of that in each row.
    for column in (0..headings.len() - 1).rev() {
        let is_long = |cell: &Option<Value>| {
            matches!(cell, Some(Value::Group(..))) && cell.iter().any(|own| own.to_string().len() > MOST_LETTERS)
        };
        if rows.iter().any(|row| is_long(&row[column])) {
            headings.remove(column);
            rows.iter_mut().for_each(|row| _ = row.remove(column));
        }
    }
    let (title, rests_on_bounds) = (call.span.one_line().into(), queries.used_bounds.take());
    Some(ResultTable { form: Form::Table, title, y_label: String::new(), headings, rows, rests_on_bounds })
}
