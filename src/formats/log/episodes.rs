//! Sorts the rows of a log into episodes, and each episode into steps.

use std::sync::Arc;

use super::layout::{self, Layout, LogOptions, Seen};
use super::sheet::{Sheet, is_blank, mistake};
use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, Span, abridged, counted};
use crate::formats::words::{number, truth};
use crate::interface::Interface;

const WHEN_SEEN: &str =
    "if each row has what was seen before its action, say `--seen before`; if after it, `--seen after`";

pub(crate) struct Log {
    pub(super) sheet: Sheet,
    pub(super) layout: Layout,
    seen: Option<Seen>,
    /// For each text of the column of actions, whether it names one.
    is_action: Vec<bool>,
    /// The rows of each, in the order of the file.
    episodes: Vec<Vec<u32>>,
}

/// An episode's opening, or an action with what followed it. Each part is a row of the sheet.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// Has the action and the reward. An opening has none.
    pub(super) done: Option<u32>,
    /// Has the readings.
    pub(super) seen: Option<u32>,
    /// `None` at the last step of an episode, if the log does not say.
    pub ended: Option<bool>,
}

impl Step {
    pub fn is_opening(&self) -> bool {
        self.done.is_none()
    }
}

impl Log {
    pub fn read(
        source: &Arc<Source>,
        options: &LogOptions,
        task: Option<&Interface>,
        capacity: Capacity,
    ) -> Result<Self, Diagnostic> {
        let (sheet, layout) = layout::read(source, options, task, capacity)?;
        if let (Some(gap), [None, None, None]) = (&sheet.gap, [layout.episode, layout.step, layout.action]) {
            let error = mistake("this empty row could be a missing reading, the end of an episode, or nothing", gap);
            return Err(error.help("write `NA` for a missing reading, add a column `episode`, or remove the row"));
        }
        let is_action = |text: &str| !is_blank(text) || task.is_some_and(|task| task.action_named(text).is_some());
        let is_action =
            layout.action.iter().flat_map(|at| &sheet.columns[*at].texts).map(|text| is_action(text)).collect();
        let mut log = Self { sheet, layout, seen: options.seen, is_action, episodes: Vec::new() };
        log.episodes = log.layout.episode.map_or_else(|| log.runs(), |column| log.labelled(column))?;
        Ok(log)
    }

    /// What a reader should know of how the log was taken, since a wrong guess would not show otherwise.
    pub fn notes(&self) -> Vec<String> {
        let name = self.name();
        let unlabelled = self.layout.episode.is_none().then(|| {
            format!("{name} has no column `episode`, and is taken as {}", counted(self.episodes.len(), "episode"))
        });
        let spare = Some(&self.layout.passed_over).filter(|spare| !spare.is_empty()).map(|spare| {
            format!("not used from {name}: {}", abridged(spare.iter().map(|heading| format!("`{heading}`")), 8))
        });
        unlabelled.into_iter().chain(spare).collect()
    }

    pub fn name(&self) -> &str {
        self.sheet.header.source().name()
    }

    pub fn episodes(&self) -> usize {
        self.episodes.len()
    }

    pub fn says_where_episodes_end(&self) -> bool {
        self.layout.ended.is_some()
    }

    /// Of every episode in turn.
    pub fn steps(&self) -> Result<Vec<Step>, Diagnostic> {
        let mut steps = Vec::with_capacity(self.sheet.rows());
        self.episodes.iter().try_for_each(|rows| self.add_steps(rows, &mut steps))?;
        match steps.iter().all(Step::is_opening) {
            true => Err(mistake("every episode of the log has only its opening row", &self.sheet.header)),
            false => Ok(steps),
        }
    }

    /// Of the episode with this label, or else that of the last row.
    pub fn steps_of(&self, label: Option<&str>) -> Result<Vec<Step>, Diagnostic> {
        let labels = self.layout.episode.map(|column| &self.sheet.columns[column]);
        let is_wanted = |rows: &&Vec<u32>| match label {
            Some(label) => labels.is_some_and(|labels| labels.text(rows[0] as usize) == label),
            None => rows.last() == Some(&(self.sheet.rows() as u32 - 1)),
        };
        let rows = self.episodes.iter().find(is_wanted).ok_or_else(|| {
            let label = label.unwrap_or_default();
            let error = mistake(format!("the log has no episode `{label}`"), &self.sheet.header);
            error.offer(label, labels.iter().flat_map(|labels| &labels.texts))
        })?;
        let mut steps = Vec::new();
        self.add_steps(rows, &mut steps).map(|()| steps)
    }

    /// The line of a step's readings, or of its action. They differ if the readings were seen before.
    pub fn line(&self, Step { seen, done, .. }: Step, of_readings: bool) -> Option<Span> {
        (if of_readings { seen.or(done) } else { done.or(seen) }).map(|row| self.sheet.line(row as usize))
    }

    pub(super) fn cell(&self, column: Option<usize>, row: u32) -> Option<&str> {
        column.map(|column| self.sheet.columns[column].text(row as usize))
    }

    pub(super) fn at(&self, row: u32, message: impl Into<String>) -> Diagnostic {
        mistake(message, &self.sheet.line(row as usize))
    }

    fn labelled(&self, column: usize) -> Result<Vec<Vec<u32>>, Diagnostic> {
        let labels = &self.sheet.columns[column];
        if let Some(blank) = labels.texts.iter().position(|label| label.is_empty()) {
            return Err(mistake("this row does not say which episode it is of", &self.sheet.line_with(column, blank)));
        }
        let mut episodes = vec![Vec::new(); labels.texts.len()];
        (0..).zip(&labels.cells).for_each(|(row, label)| episodes[*label as usize].push(row));
        Ok(episodes)
    }

    /// Without labels, an episode begins after an ending, where the steps start again, or at an opening row.
    fn runs(&self) -> Result<Vec<Vec<u32>>, Diagnostic> {
        let is_opening = |row| self.has_action(row) == Some(false) && !self.has_reward(row);
        let has_openings = is_opening(0) && self.seen != Some(Seen::Before);
        let mut episodes = vec![vec![0]];
        for row in 1..self.sheet.rows() as u32 {
            let begins = match self.number(row)?.zip(self.number(row - 1)?) {
                Some((step, before)) => step <= before.min(1),
                None => has_openings && is_opening(row),
            };
            match (begins || self.ends(row - 1)?, episodes.last_mut()) {
                (false, Some(rows)) => rows.push(row),
                _ => episodes.push(vec![row]),
            }
        }
        Ok(episodes)
    }

    fn has_action(&self, row: u32) -> Option<bool> {
        self.layout.action.map(|column| self.is_action[self.sheet.columns[column].cells[row as usize] as usize])
    }

    fn has_reward(&self, row: u32) -> bool {
        self.cell(self.layout.reward, row).is_some_and(|text| !is_blank(text))
    }

    fn number(&self, row: u32) -> Result<Option<u64>, Diagnostic> {
        let Some(text) = self.cell(self.layout.step, row) else { return Ok(None) };
        let whole = number(text).filter(|step| *step >= 0.0 && step.fract() == 0.0).map(|step| step as u64);
        whole.map(Some).ok_or_else(|| self.out_of_step(row, format!("the step `{text}` is not a whole number")))
    }

    fn ends(&self, row: u32) -> Result<bool, Diagnostic> {
        let Some(text) = self.cell(self.layout.ended, row).filter(|text| !is_blank(text)) else { return Ok(false) };
        truth(text).ok_or_else(|| self.at(row, format!("`ended` is true or false, not `{text}`")))
    }

    fn out_of_step(&self, row: u32, message: String) -> Diagnostic {
        self.at(row, message)
            .help("the steps of an episode count up from 0 or 1, with a row for each, even if nothing was seen")
            .help("`--ignore step` takes the rows in the order of the file")
    }

    /// The rows by their steps, and the number of the first, if the log has steps.
    fn in_order(&self, rows: &[u32]) -> Result<(Vec<u32>, Option<u64>), Diagnostic> {
        let mut numbered =
            rows.iter().map(|row| Ok((self.number(*row)?, *row))).collect::<Result<Vec<_>, Diagnostic>>()?;
        numbered.sort_unstable();
        let first = numbered[0].0.map(|first| first.min(1));
        for (expected, (step, row)) in (first.unwrap_or(0)..).zip(&numbered) {
            if let Some(step) = step.filter(|step| *step != expected) {
                let episode = self.cell(self.layout.episode, *row).map(|label| format!(" of episode {label}"));
                let message =
                    format!("expected step {expected}{}, but this is step {step}", episode.unwrap_or_default());
                return Err(self.out_of_step(*row, message));
            }
        }
        Ok((numbered.into_iter().map(|(_, row)| row).collect(), first))
    }

    /// Whether the first row of an episode holds only its opening observation.
    fn opens(&self, row: u32, step: Option<u64>) -> Result<bool, Diagnostic> {
        match (self.has_action(row), step, self.seen) {
            (Some(true), Some(0), None) => {
                Err(self.at(row, "step 0 holds the opening observation, and has no action").help(WHEN_SEEN))
            }
            (Some(false), None | Some(1), _)
                if self.cell(self.layout.reward, row).and_then(number).is_some_and(|paid| paid != 0.0) =>
            {
                Err(self.at(row, "this step has a reward, but no action"))
            }
            (Some(has_action), ..) => Ok(!has_action),
            (None, _, Some(_)) => Ok(false),
            (None, Some(step), _) => Ok(step == 0),
            (None, None, _) => Ok(!self.has_reward(row)),
        }
    }

    fn add_steps(&self, rows: &[u32], steps: &mut Vec<Step>) -> Result<(), Diagnostic> {
        let (rows, first) = self.in_order(rows)?;
        let (last, is_before) = (rows[rows.len() - 1], self.seen == Some(Seen::Before));
        for pair in rows.windows(2) {
            if self.ends(pair[0])? && !(is_before && pair[1] == last && self.has_action(last) == Some(false)) {
                let error = self.at(pair[1], "this row comes after the end of its episode");
                return Err(error.label(&self.sheet.line(pair[0] as usize), "it ended here"));
            }
        }
        let all = rows.iter().copied().map(Some);
        let (seen, done): (Vec<_>, &[u32]) = match is_before {
            true => {
                (all.chain([None]).collect(), &rows[..rows.len() - usize::from(self.has_action(last) == Some(false))])
            }
            false if self.opens(rows[0], first)? => (all.collect(), &rows[1..]),
            false => ([None].into_iter().chain(all).collect(), &rows),
        };
        if let Some(row) = done.iter().find(|row| self.has_action(**row) == Some(false)) {
            let error = self.at(*row, "this step has no action");
            return Err(error.help("if nothing was done, give that a name too, such as `wait`"));
        }
        let ended = self.ends(last)? || done.last().map_or(Ok(false), |row| self.ends(*row))?;
        let pairs = [None].into_iter().chain(done.iter().copied().map(Some)).zip(seen);
        steps.extend(pairs.enumerate().map(|(at, (taken, seen))| {
            let ended = if at < done.len() { Some(false) } else { self.layout.ended.map(|_| ended) };
            Step { done: taken, seen, ended }
        }));
        Ok(())
    }
}
