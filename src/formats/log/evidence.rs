//! Reads the cells of a log as the actions and readings of a task.

use super::episodes::{Log, Step};
use super::sheet::is_blank;
use crate::diagnostic::Diagnostic;
use crate::formats::history::{Entry, mask};
use crate::formats::words::{action, number, reading, whole};
use crate::interface::{ALLOWED, Action, Reading};
use crate::model::{Evidence, Model, Records};

/// What each text of a column means. It is worked out once, on the first row that has it.
struct Meanings<'l, T> {
    log: &'l Log,
    column: Option<usize>,
    known: Vec<Option<T>>,
}

impl<'l, T: Clone> Meanings<'l, T> {
    fn new(log: &'l Log, column: Option<usize>) -> Self {
        Self { log, column, known: vec![None; column.map_or(0, |column| log.sheet.columns[column].texts.len())] }
    }

    /// Gives nothing if there is no such column or row.
    fn at(
        &mut self,
        row: Option<u32>,
        read: impl FnOnce(&str, u32) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let Some((column, row)) = self.column.zip(row) else { return Ok(None) };
        let column = &self.log.sheet.columns[column];
        let known = &mut self.known[column.cells[row as usize] as usize];
        if known.is_none() {
            let of_log = |mut error: Diagnostic| {
                error.code = "log";
                error
            };
            *known = Some(read(column.text(row as usize), row).map_err(of_log)?);
        }
        Ok(known.clone())
    }
}

impl Log {
    /// The history of one episode, which is taken to go on unless the log says that it has ended.
    pub fn history(&self, steps: &[Step], model: &Model) -> Result<Vec<Entry>, Diagnostic> {
        let records = self.records(steps, model)?;
        let entry = |(at, step): (usize, &Step)| {
            let evidence = Evidence { terminal: step.ended.or(Some(false)), ..records.evidence(at) };
            Entry { evidence, span: self.line(*step, true) }
        };
        Ok(steps.iter().enumerate().map(entry).collect())
    }

    /// One for each step. A blank cell is something that was not seen.
    pub fn records(&self, steps: &[Step], model: &Model) -> Result<Records, Diagnostic> {
        let (interface, line) = (&model.interface, |row: u32| self.sheet.line(row as usize));
        let mut actions = Meanings::<Action>::new(self, self.layout.action);
        let mut rewards = Meanings::new(self, self.layout.reward);
        let mut masks =
            Meanings::<Vec<Option<Reading>>>::new(self, self.layout.allowed.filter(|_| interface.has_guards));
        let mut sensors = Vec::from_iter(self.layout.sensors.iter().map(|(_, column)| Meanings::new(self, *column)));
        let (mut records, mut readings) = (Records::new(interface), Vec::new());
        for step in steps {
            let taken = actions.at(step.done, |text, row| action(model, text, &line(row)))?;
            let reward = rewards.at(step.done, |text, row| self.reward(text, row))?.flatten();
            readings.clear();
            for (sensor, meanings) in interface.sensors.iter().zip(&mut sensors) {
                let shown = meanings.at(step.seen, |text, row| match reading(sensor, text, &line(row)) {
                    Err(_) if is_blank(text) => Ok(None),
                    found => found.map(Some),
                });
                readings.push(shown?.flatten());
            }
            let allowed = masks.at(step.seen, |text, row| match is_blank(text) {
                true => Ok(Vec::new()),
                false => mask(&whole(ALLOWED, text), Some(&line(row)), model),
            });
            readings.extend(allowed?.into_iter().flatten());
            readings.resize(interface.sensors.len(), None);
            // A task with one action needs no column for it.
            records.push(step.done.map(|_| taken.unwrap_or(0)), reward, step.ended, &readings);
        }
        Ok(records)
    }

    pub(super) fn reward(&self, text: &str, row: u32) -> Result<Option<f64>, Diagnostic> {
        let amount = || number(text).ok_or_else(|| self.at(row, format!("the reward `{text}` is not a number")));
        (!is_blank(text)).then(amount).transpose()
    }
}
