//! The logs that a fit is given, and their likelihood under a task.

use std::path::PathBuf;

use crate::api::host::Host;
use crate::api::misplaced::{Kind, redirected};
use crate::api::reply::Remarks;
use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, counted};
use crate::formats::log::{Log, LogOptions, Step};
use crate::interface::Interface;
use crate::model::{Cause, Model, Records, RuledOut, Scorer};

pub enum LogSource {
    Path(PathBuf),
    /// What messages call it, and its text.
    Text(String, String),
}

pub struct Logs {
    pub log: LogSource,
    /// It is scored, and not fitted to.
    pub held_out: Option<LogSource>,
    pub options: LogOptions,
}

/// A log that has been read.
pub(super) struct Opened {
    pub log: Log,
    pub steps: Vec<Step>,
}

/// A total log likelihood, and how many rows it is of.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub total: f64,
    /// The sum of each row's square.
    squares: f64,
    pub rows: usize,
}

pub(super) fn warning(message: String) -> Diagnostic {
    Diagnostic::warning("fit", message)
}

impl LogSource {
    pub(in crate::api) fn read(
        &self,
        host: &Host<'_>,
        capacity: Capacity,
        options: &LogOptions,
        task: Option<&Interface>,
    ) -> Result<Log, Diagnostic> {
        let source = match self {
            Self::Path(path) => host.files.read_within(path, capacity)?,
            Self::Text(name, text) => Source::new(name, &**text),
        };
        Log::read(&source, options, task, capacity)
    }
}

impl Logs {
    pub(super) fn open(
        &self,
        host: &Host<'_>,
        capacity: Capacity,
        task: Option<&Interface>,
        remarks: &mut Remarks,
    ) -> Result<(Opened, Option<Opened>), Diagnostic> {
        let mut open = |source: &LogSource| {
            let log = source.read(host, capacity, &self.options, task).map_err(|error| match source {
                LogSource::Path(path) => redirected(host, path, Kind::Log, error),
                LogSource::Text(..) => error,
            })?;
            log.notes().into_iter().for_each(|note| remarks.note(note));
            Ok::<_, Diagnostic>(Opened { steps: log.steps()?, log })
        };
        Ok((open(&self.log)?, self.held_out.as_ref().map(open).transpose()?))
    }
}

impl Opened {
    /// Each episode's steps, and whether it ended.
    pub fn lengths(&self) -> impl Iterator<Item = (u32, bool)> {
        let episodes = self.steps.chunk_by(|_, next| !next.is_opening());
        episodes.map(|steps| (steps.len() as u32 - 1, steps[steps.len() - 1].ended == Some(true)))
    }

    /// Of the rows after step 0: first those that were fitted to, and then those that were set aside.
    pub fn score(
        &self,
        scorer: &Scorer,
        records: &Records,
        is_set_aside: impl Fn(usize) -> bool,
    ) -> Result<[Score; 2], Diagnostic> {
        let mut scores = [Score::default(); 2];
        let passed = scorer.forward(records, |step, chance| {
            if !self.steps[step].is_opening() {
                scores[usize::from(is_set_aside(step))].add(libm::log(chance));
            }
        });
        passed.map(|()| scores).map_err(|ruled_out| self.refusal(&scorer.model, records, &ruled_out))
    }

    pub fn refusal(&self, model: &Model, records: &Records, RuledOut { step, cause }: &RuledOut) -> Diagnostic {
        let (evidence, interface) = (records.evidence(*step), &model.interface);
        let action =
            evidence.action.map_or("the start".to_owned(), |action| format!("`{}`", interface.actions[action].name));
        let (reason, help) = match *cause {
            Cause::Underflow => {
                let message = format!("under `{}`, this row's probability is too small for a real to hold", model.name);
                let error = Diagnostic::error("log", message).help("`--sensors` reads fewer of the columns");
                return self.log.line(self.steps[*step], true).iter().fold(error, Diagnostic::at);
            }
            Cause::PastHorizon => {
                (format!("its episodes end after {}", counted(interface.horizon.unwrap_or(0), "step")), None)
            }
            Cause::Forbidden => (format!("{action} is not allowed here"), None),
            Cause::Reward => (
                format!("{action} cannot pay {} here", evidence.reward.unwrap_or_default()),
                Some("`--ignore reward` leaves the rewards out"),
            ),
            Cause::Ending if evidence.terminal == Some(true) => (
                format!("the episode cannot end with {action} here"),
                Some("`ended` is false where an episode was only cut off"),
            ),
            Cause::Ending => (format!("the episode would have ended with {action}"), None),
            Cause::Reading(sensor) if interface.mask_sensors().contains(&sensor) => {
                (format!("those cannot be the allowed actions after {action} here"), None)
            }
            Cause::Reading(sensor) => {
                (format!("`{}` cannot show that after {action} here", interface.sensors[sensor].name), None)
            }
        };
        let error = Diagnostic::error("log", format!("`{}` rules this row out: {reason}", model.name));
        let is_seen = matches!(cause, Cause::Reading(_));
        help.into_iter()
            .fold(self.log.line(self.steps[*step], is_seen).iter().fold(error, Diagnostic::at), Diagnostic::help)
    }
}

impl Score {
    fn add(&mut self, row: f64) {
        *self = Self { total: self.total + row, squares: self.squares + row * row, rows: self.rows + 1 };
    }

    /// Of the mean, as if the rows were independent.
    pub fn variance(self) -> f64 {
        (self.squares / self.rows as f64 - self.mean() * self.mean()).max(0.0) / self.rows as f64
    }

    pub fn mean(self) -> f64 {
        self.total / self.rows as f64
    }
}
