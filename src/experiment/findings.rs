//! An experiment's claims once judged, and its tables once filled in.

use crate::compile::Value;
use crate::diagnostic::Span;
use crate::interface::Word;
use crate::syntax::ast::Form;

#[derive(Default)]
pub(crate) struct Findings {
    pub claims: Vec<Claim>,
    pub tables: Vec<ResultTable>,
}

pub(crate) struct Claim {
    pub span: Span,
    pub holds: bool,
    /// The results that it asked for, or why one is missing.
    pub evidence: Vec<String>,
}

pub(crate) struct ResultTable {
    pub form: Form,
    pub title: Word,
    /// A grid has none.
    pub headings: Vec<String>,
    /// `None` where there is no such result.
    pub rows: Vec<Vec<Option<Value>>>,
}

impl ResultTable {
    /// The name and the points of each line of a plot.
    pub fn lines(&self) -> Vec<(String, Vec<(f64, f64)>)> {
        let number = |cell: &Option<Value>| cell.as_ref()?.as_real();
        let points = |column: usize| self.rows.iter().filter_map(move |row| number(&row[0]).zip(number(&row[column])));
        self.headings
            .iter()
            .enumerate()
            .skip(1)
            .map(|(column, name)| (name.clone(), points(column).collect()))
            .collect()
    }
}
