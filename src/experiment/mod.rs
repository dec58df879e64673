//! The only training loop, with seeds, sweeps, evaluation and claims around it.

mod answers;
mod archive;
mod campaign;
mod case;
mod checking;
mod claims;
mod entrant;
mod episodes;
mod facts;
mod findings;
mod outcome;
mod plan;
mod pooled;
mod preset;
mod project;
mod queries;
mod record;
mod run;
mod scale;
mod session;
mod timetable;
mod trained;
mod witness;

pub(crate) use archive::{Archive, RunKey};
pub(crate) use campaign::Campaign;
pub(crate) use case::{Case, check_episodes_end};
pub(crate) use episodes::Limits;
pub(crate) use findings::{Claim, Exhibit};
pub(crate) use outcome::{CaseResult, Comparison, Failure, Outcome};
pub(crate) use plan::{Overrides, Plan};
pub(crate) use project::{Adjustments, Project};
#[cfg(test)]
pub(crate) use queries::FUNCTIONS as RESULT_FUNCTIONS;
pub(crate) use record::{Checkpoint, Evaluation, Run};
pub(crate) use run::{Monitor, TICKS_PER_RUN};
pub(crate) use scale::{Ceiling, Scale};
pub(crate) use session::Session;
pub(crate) use trained::{Graduate, Trained};
