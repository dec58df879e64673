//! Headings, paragraphs and tables that both a terminal and the report can show.

use std::fmt;

use serde::Serialize;

use super::table;
use crate::formats::spelling::wrapped;

#[derive(Default, Serialize)]
pub(crate) struct Prose(Vec<Block>);

/// In the text, names are set between backticks.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Block {
    Heading {
        text: String,
    },
    /// In a terminal its lines are broken between the parts, which `separator` and a space divide.
    Paragraph {
        depth: usize,
        bullet: bool,
        parts: Vec<String>,
        separator: &'static str,
    },
    Table {
        headings: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// A name and a text in each row.
    Terms {
        width: usize,
        rows: Vec<[String; 2]>,
    },
    /// A blank line, in a terminal.
    Gap,
}

impl Prose {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Block::Heading { text: text.into() });
    }

    pub fn gap(&mut self) {
        self.0.push(Block::Gap);
    }

    pub fn paragraph(&mut self, depth: usize, text: &str) {
        let parts = text.split(' ').map(str::to_owned).collect();
        self.0.push(Block::Paragraph { depth, bullet: false, parts, separator: "" });
    }

    /// A terminal does not break it.
    pub fn line(&mut self, depth: usize, text: impl Into<String>) {
        self.0.push(Block::Paragraph { depth, bullet: false, parts: vec![text.into()], separator: "" });
    }

    /// One item of a list, with commas between its parts.
    pub fn item(&mut self, depth: usize, parts: Vec<String>) {
        self.0.push(Block::Paragraph { depth, bullet: true, parts, separator: "," });
    }

    pub fn table(&mut self, headings: &[&str], rows: Vec<Vec<String>>) {
        self.0.push(Block::Table { headings: headings.iter().map(|heading| heading.to_string()).collect(), rows });
    }

    /// A terminal pads each name to the width.
    pub fn terms(&mut self, width: usize, rows: Vec<[String; 2]>) {
        self.0.push(Block::Terms { width, rows });
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, block)| match block {
            Block::Heading { text } => writeln!(f, "{}{text}", if position > 0 { "\n" } else { "" }),
            Block::Paragraph { depth, bullet, parts, separator } => {
                let (margin, [first, later]) = ("  ".repeat(*depth), if *bullet { ["- ", "  "] } else { [""; 2] });
                writeln!(f, "{}", wrapped(&(margin.clone() + first), parts, separator, &(margin + later)))
            }
            Block::Table { headings, rows } => f.write_str(&table(headings, rows)),
            Block::Terms { width, rows } => {
                rows.iter().try_for_each(|[name, text]| writeln!(f, "  {name:<width$} {text}"))
            }
            Block::Gap => writeln!(f),
        })
    }
}
