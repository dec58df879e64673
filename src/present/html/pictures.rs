//! Puts figures, diagrams and recorded episodes into the report, until it is as large as a browser should be given.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::experiment::Outcome;
use crate::formats::folder::FIGURES;
use crate::present::figure::{self, Figure};
use crate::present::svg;

/// Of diagrams and episodes.
const MOST_BYTES: usize = 12 << 20;
/// Graphviz takes a moment over each.
const MOST_DIAGRAMS: usize = 100;

/// Turns DOT into SVG, or says why it does not.
pub(crate) type Drawer<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// Each has a key of its own.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DiagramKind {
    World,
    LookAlikes,
    Controller,
    Tree,
    Model,
}

pub(super) struct Pictures<'a> {
    drawer: Drawer<'a>,
    /// The name and the SVG of each.
    pub figures: Vec<(String, String)>,
    diagrams: usize,
    bytes: usize,
}

impl<'a> Pictures<'a> {
    pub fn new(drawer: Drawer<'a>) -> Self {
        Self { drawer, figures: Vec::new(), diagrams: 0, bytes: 0 }
    }

    pub fn figure(&mut self, outcome: &Outcome, kind: &str, figure: &Figure) -> Json {
        let name = figure::next_name(outcome, kind, self.figures.iter().map(|(name, _)| name)) + ".svg";
        let svg = svg::draw(figure);
        let mut entry = unfiled(&format!("{}: {}", figure.title, figure.y_name), &svg);
        entry["file"] = format!("{FIGURES}/{name}").into();
        self.figures.push((name, svg));
        entry
    }

    pub fn diagram(&mut self, kind: DiagramKind, name: &str, dot: Result<String, String>) -> Json {
        self.diagrams += 1;
        let has_room = self.diagrams <= MOST_DIAGRAMS && self.bytes < MOST_BYTES;
        match dot.and_then(|dot| if has_room { (self.drawer)(&dot) } else { Err("the page is full".to_owned()) }) {
            Ok(svg) => {
                self.bytes += svg.len();
                json!({ "kind": kind, "name": name, "address": address(&svg) })
            }
            Err(cause) => json!({ "cause": cause }),
        }
    }

    /// As text for the viewer, unless the page is full.
    pub fn recordings(&mut self, recordings: impl FnOnce() -> Json) -> Option<String> {
        let text = (self.bytes < MOST_BYTES).then(|| recordings().to_string())?;
        self.bytes += text.len();
        Some(text)
    }
}

/// A figure that is in the page alone.
pub(super) fn unfiled(title: &str, svg: &str) -> Json {
    json!({ "title": title, "address": address(svg) })
}

/// In an image, nothing in the SVG can run, or clash with the page.
fn address(svg: &str) -> String {
    format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(svg))
}
