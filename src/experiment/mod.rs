//! The only training loop, with seeds, sweeps, evaluation and claims around it.

mod claims;
mod entrant;
mod episodes;
mod facts;
mod outcome;
mod plan;
mod pooled;
mod preset;
mod project;
mod queries;
mod run;
mod scale;
mod timetable;
mod witness;

pub(crate) use claims::{Claim, Exhibit};
pub(crate) use outcome::{CaseResult, Checkpoint, Evaluation, Measure, Outcome, Run};
pub(crate) use plan::{Overrides, Plan};
pub(crate) use project::{Adjustments, Project};
pub(crate) use run::TICKS_PER_RUN;
pub(crate) use scale::Ceiling;
