//! An experiment's claims once judged, and its tables once filled in.

use std::fmt;

use crate::compile::Value;
use crate::diagnostic::Span;
use crate::interface::Word;
use crate::syntax::ast::Form;

const BY_LOWER_BOUNDS: &str = "some memoryless or optimal values are not settled, so this goes by their lower bounds";

#[derive(Default)]
pub(crate) struct Findings {
    pub claims: Vec<Claim>,
    pub tables: Vec<ResultTable>,
}

pub(crate) struct Claim {
    pub span: Span,
    pub holds: bool,
    /// The results that it asked for, or why one is missing.
    pub evidence: Vec<Evidence>,
    /// Whether it used a figure that is taken from bounds that differ.
    pub rests_on_bounds: bool,
    pub grounds: Grounds,
}

/// What decided a claim that has more results than its evidence lists.
#[derive(Default)]
pub(crate) struct Grounds {
    /// Such as `count(…): true for 17 of 20`.
    pub summary: Vec<String>,
    /// The last column of each holds the loop's items.
    pub loops: Vec<ResultTable>,
    /// Every result that it read.
    pub calls: Vec<Evidence>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Evidence {
    pub text: String,
    /// Where the figure is taken from bounds that differ, what they allow, such as `at most 0.8`.
    pub range: Option<String>,
}

impl From<String> for Evidence {
    fn from(text: String) -> Self {
        Self { text, range: None }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.range.iter().try_for_each(|range| write!(f, ", by the lower bounds; the true figure is {range}"))
    }
}

impl Claim {
    /// The summary of its grounds, and then its remarks. A snapshot holds only those.
    pub fn reasons(&self) -> Vec<String> {
        let remarks = self.remarks();
        let summary = self.grounds.summary.iter().filter(|line| !remarks.iter().any(|own| own.starts_with(*line)));
        summary.chain(&remarks).cloned().collect()
    }

    /// Its evidence, or else a caveat if that is due.
    pub fn remarks(&self) -> Vec<String> {
        let is_unsaid = self.rests_on_bounds && self.evidence.iter().all(|line| line.range.is_none());
        self.evidence.iter().map(Evidence::to_string).chain(is_unsaid.then(|| BY_LOWER_BOUNDS.to_owned())).collect()
    }
}

pub(crate) struct ResultTable {
    pub form: Form,
    pub title: Word,
    /// Of a plot.
    pub y_label: String,
    /// A grid has none.
    pub headings: Vec<String>,
    /// `None` where there is no such result.
    pub rows: Vec<Vec<Option<Value>>>,
    /// As for a claim.
    pub rests_on_bounds: bool,
}

impl ResultTable {
    /// If the last column is true or false: in how many rows it is true, and how many rows there are.
    pub fn tally(&self) -> Option<[usize; 2]> {
        let count = |truth| self.rows.iter().filter(|row| row.last() == Some(&Some(Value::bool(truth)))).count();
        (count(true) + count(false) > 0).then_some([count(true), self.rows.len()])
    }

    pub fn caveat(&self) -> Option<&'static str> {
        self.rests_on_bounds.then_some(BY_LOWER_BOUNDS)
    }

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
