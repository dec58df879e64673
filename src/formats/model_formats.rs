//! The formats that hold a model, listed in one table. A file's extension picks one.

use std::path::Path;
use std::sync::Arc;

use super::{matrices, pomdp, pomdpx, task};
use crate::agents::SolvedPolicy;
use crate::capacity::Capacity;
use crate::diagnostic::{Checked, Diagnostic, Source, listed};
use crate::model::{Imported, Model, Pomdp};
use crate::plan::{Policy, RewardObservations};
use crate::rows::RowSet;

/// The first is the format of any file whose extension is not listed.
static MODEL_FORMATS: &[&ModelFormat] = &[&task::FORMAT, &pomdp::FORMAT, &pomdpx::FORMAT, &matrices::FORMAT];

pub(crate) struct ModelFormat {
    /// Without its dot. Files may have it in any case.
    pub extension: &'static str,
    /// Those of files that are read, but never written.
    pub other_extensions: &'static [&'static str],
    pub holds_horizon: bool,
    pub reader: Reader,
    pub write: fn(Original<'_>) -> Result<Written, Diagnostic>,
}

/// A finite model to write.
#[derive(Clone, Copy)]
pub(crate) struct Original<'a> {
    pub title: &'a str,
    pub pomdp: &'a Pomdp,
    /// The task whose exact form it is. A file of tables has none.
    pub model: Option<&'a Model>,
    pub horizon: Option<u32>,
}

impl Original<'_> {
    /// A policy for these tables, as one that reads the sensors.
    pub fn solved(&self, policy: Policy, pairings: RewardObservations) -> SolvedPolicy {
        let (sensors, readings) = match self.model.and_then(|model| model.flat().ok()) {
            Some(flat) => (flat.sensors.clone(), flat.readings.clone()),
            None => {
                let mut readings = RowSet::default();
                (0..self.pomdp.observations.len() as i64).for_each(|seen| _ = readings.intern(&[seen]));
                (vec![0], readings)
            }
        };
        SolvedPolicy { policy, pairings, sensors, readings }
    }
}

/// A factored model in the language.
pub(crate) struct Translation {
    pub text: String,
    /// For each variable in turn, whether the file calls it fully observed.
    pub observed: Vec<bool>,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) enum Reader {
    /// The compiler reads it, so it may hold many tasks, and experiments.
    Language,
    /// It holds one factored model, which is put into the language.
    Translated(fn(&Arc<Source>, ReadOptions) -> Result<Translation, Diagnostic>),
    /// It holds the tables of one model.
    Tables(fn(&Arc<Source>, ReadOptions) -> Checked<Imported>),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReadOptions {
    /// Supplies the discount, or overrides the file's.
    pub discount: Option<f64>,
    /// Whether the first state is observed before the first action, as in recent papers on deep RL.
    pub first_observation: bool,
    pub capacity: Capacity,
}

pub(crate) struct Written {
    pub text: String,
    pub warnings: Vec<Diagnostic>,
}

impl ModelFormat {
    pub fn for_reading(path: impl AsRef<Path>) -> &'static Self {
        let path = path.as_ref();
        let reads = |format: &&&Self| {
            format.writes(path) || format.other_extensions.iter().any(|extension| has_extension(path, extension))
        };
        MODEL_FORMATS.iter().find(reads).unwrap_or(&MODEL_FORMATS[0])
    }

    /// An error says which names would do.
    pub fn for_writing(path: &Path) -> Result<&'static Self, String> {
        MODEL_FORMATS.iter().copied().find(|format| format.writes(path)).ok_or_else(|| {
            let extensions = MODEL_FORMATS.iter().map(|format| format!(".{}", format.extension));
            format!("its name must end in {}", listed(extensions, "or"))
        })
    }

    pub fn writes(&self, path: &Path) -> bool {
        has_extension(path, self.extension)
    }

    pub fn is_language(&self) -> bool {
        matches!(self.reader, Reader::Language)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
