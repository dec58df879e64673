//! Resolves the names in `T`, `O` and `R` statements, and checks that their numbers fit.

use super::distribution::{probability, reward};
use super::findings::Findings;
use super::preamble::{List, Preamble, is_index};
use super::table::{EVERY, Fill, Key, Statement, Table};
use crate::diagnostic::counted;
use crate::syntax::pomdp::{Entry, Number, numbers, words};

#[derive(Default)]
pub(super) struct Tables<'a> {
    pub transitions: Table<'a>,
    pub observations: Table<'a>,
    /// In an MDP file the next state is the column, since there is no observation.
    pub rewards: Table<'a>,
}

pub(super) fn read<'a>(entries: Vec<Entry<'a>>, preamble: &Preamble<'a>, findings: &mut Findings<'_>) -> Tables<'a> {
    let mut tables = Tables::default();
    let Preamble { states, actions, observations, .. } = preamble;
    let transition_fields = [actions, states, states];
    let observed_fields = observations.as_ref().map(|seen| ([actions, states, seen], [actions, states, states, seen]));
    // Growing them step by step would leave as much again behind in the heap.
    for (letter, table) in [('T', &mut tables.transitions), ('O', &mut tables.observations), ('R', &mut tables.rewards)]
    {
        table.statements.reserve_exact(entries.iter().filter(|entry| entry.address.starts_with(letter)).count());
    }
    for entry in entries {
        let (table, fields): (_, &[_]) = match (entry.address.as_bytes()[0], &observed_fields) {
            (b'T', _) => (&mut tables.transitions, &transition_fields),
            (b'O', Some((fields, _))) => (&mut tables.observations, fields),
            (b'R', Some((_, fields))) => (&mut tables.rewards, fields),
            (b'R', None) => (&mut tables.rewards, &transition_fields),
            _ => {
                let message = "the file has `O` statements but no `observations:` line";
                findings.refuse::<()>(findings.error("missing-declaration", entry.address, message));
                break;
            }
        };
        Reading { entry, fields, table, findings }.statement();
        if findings.is_full() {
            break;
        }
    }
    for table in [&mut tables.transitions, &mut tables.observations, &mut tables.rewards] {
        table.sort(states.count);
    }
    tables
}

struct Reading<'r, 'a, 's> {
    entry: Entry<'a>,
    /// What each field of a full address ranges over.
    fields: &'r [&'r List<'a>],
    table: &'r mut Table<'a>,
    findings: &'r mut Findings<'s>,
}

impl<'a> Reading<'_, 'a, '_> {
    fn statement(mut self) -> Option<()> {
        let mut indices = [EVERY; 4];
        let mut given = 0;
        let mut words = words(self.entry.address).skip(1);
        for (list, word) in self.fields.iter().zip(words.by_ref()) {
            if word != "*" {
                indices[given] = list.find(word, self.findings)?;
            }
            given += 1;
        }
        if let Some(extra) = words.next() {
            // A whole number after a colon looks like one more field.
            if !is_index(extra) || !self.entry.data.is_empty() || words.next().is_some() {
                return self.refuse_extra_field(extra);
            }
            (self.entry.data, self.entry.colon_before_data) = (extra, true);
        }
        if self.entry.colon_before_data {
            self.findings.departure(self.entry.data, "no colon goes before a value", "remove the colon");
        }
        let fill = match (self.entry.data, self.fields.len() - given) {
            (_, 3) => {
                let advice = "write `R: action : * : * : *` for a reward that depends only on the action";
                return self.refuse("wrong-size", "needs a state as well as an action", advice);
            }
            ("uniform" | "identity" | "reset", open) => self.shorthand(open)?,
            (_, 0) => self.cell(indices[given - 1])?,
            (_, 1) => Fill::Row(self.rows(1)?),
            _ => Fill::Matrix(self.rows(self.fields[1].count)?),
        };
        let next = if self.fields.len() == 4 { indices[2] } else { EVERY };
        let key = Key { action: indices[0], state: indices[1], next };
        self.table.statements.push(Statement { key, fill, address: self.entry.address });
        Some(())
    }

    fn letter(&self) -> &'a str {
        &self.entry.address[..1]
    }

    fn columns(&self) -> &List<'a> {
        self.fields[self.fields.len() - 1]
    }

    #[inline]
    fn value(&mut self, number: Number<'_>) -> Option<f64> {
        if self.letter() == "R" { reward(number, self.findings) } else { probability(number, self.findings) }
    }

    fn cell(&mut self, column: u32) -> Option<Fill> {
        let mut all = numbers(self.entry.data);
        let (Some(number), None) = (all.next(), all.next()) else {
            let complaint = format!("needs 1 number, but has {}", numbers(self.entry.data).count());
            return self.refuse("wrong-size", &complaint, "it names one cell; leave out the last field to give a row");
        };
        let value = self.value(number)?;
        Some(if column == EVERY { Fill::Constant(value) } else { Fill::Cell(column, value) })
    }

    /// Stores the rows, and gives the number of the first.
    fn rows(&mut self, height: usize) -> Option<usize> {
        let (data, width) = (self.entry.data, self.columns().count);
        let count = words(data).filter(|word| !matches!(*word, "-" | "+")).count();
        if count != height * width {
            return self.refuse_size(count, height);
        }
        let first = self.table.written.len();
        let (mut row, mut row_start) = (Vec::new(), 0);
        for (column, number) in (0..width as u32).cycle().zip(numbers(data)) {
            let offset = number.text.as_ptr().addr() - data.as_ptr().addr();
            if column == 0 {
                row_start = offset;
            }
            row.extend(Some((column, self.value(number)?)).filter(|(_, value)| *value != 0.0));
            if column as usize == width - 1 {
                self.table.written.push(row.drain(..));
                self.table.written_text.push(&data[row_start..offset + number.text.len()]);
            }
        }
        Some(first)
    }

    /// `open` counts the fields that the address leaves out.
    fn shorthand(&mut self, open: usize) -> Option<Fill> {
        let (word, width) = (self.entry.data, self.columns().count);
        let advice = match (word, self.letter(), open) {
            ("uniform", "T" | "O", 1 | 2) => return Some(Fill::Constant(1.0 / width as f64)),
            ("identity", "T", 2) => return Some(Fill::Identity),
            ("identity", "O", 2) if width == self.fields[1].count => {
                self.findings.departure(word, "`identity` is meant for `T` only", "write the matrix out");
                return Some(Fill::Identity);
            }
            ("reset", "T", 1) => return Some(Fill::Reset),
            ("uniform", ..) => "`uniform` fills a row or a matrix of `T` or `O`",
            ("identity", ..) => "`identity` fills a whole matrix of `T`, as in `T: action identity`",
            _ => "`reset` fills a row of `T`, as in `T: action : state reset`",
        };
        self.refuse("bad-value", &format!("cannot be followed by `{word}`"), advice)
    }

    fn refuse<T>(&mut self, code: &'static str, complaint: &str, advice: &str) -> Option<T> {
        let fields: Vec<&str> = words(self.entry.address).skip(1).take(5).collect();
        let message = format!("`{}: {}` {complaint}", self.letter(), fields.join(" : "));
        self.findings.refuse(self.findings.error(code, self.entry.address, message).help(advice))
    }

    fn refuse_size<T>(&mut self, count: usize, height: usize) -> Option<T> {
        let (width, noun) = (self.columns().count, self.columns().noun());
        let complaint = format!("needs {}, but has {count}", counted(height * width, "number"));
        let mut advice = match height {
            1 => format!("it opens a row, with a number for each {noun}"),
            _ => format!("it opens a matrix of {height} rows, one for each state, with {width} numbers in each"),
        };
        if count == 1 {
            advice += &format!("\nto give every {noun} the same number, write a `*` for each missing field");
        }
        let lines = self.entry.data.lines().map(|line| (line, numbers(line).count())).filter(|(_, count)| *count > 0);
        let (regular, odd): (Vec<_>, Vec<_>) = lines.partition(|(_, count)| *count == width);
        if let ([(line, count)], 1..) = (&odd[..], regular.len()) {
            let (number, _) = self.findings.place(line).line_and_column();
            advice += &format!("\nline {number} has {}", counted(*count, "number"));
        }
        self.refuse("wrong-size", &complaint, &advice)
    }

    fn refuse_extra_field<T>(&mut self, extra: &str) -> Option<T> {
        let form = match (self.letter(), self.fields.len()) {
            ("T", _) => "the longest form is `T: action : state : next-state probability`",
            ("O", _) => "the longest form is `O: action : next-state : observation probability`",
            (_, 4) => "the longest form is `R: action : state : next-state : observation reward`",
            _ => {
                "a file without `observations:` is an MDP, whose longest form is `R: action : state : next-state reward`"
            }
        };
        let message = format!("`{}` takes at most {} fields here", self.letter(), self.fields.len());
        self.findings.refuse(self.findings.error("wrong-size", extra, message).help(form))
    }
}
