//! The only training loop, with seeds, sweeps, evaluation and claims around it.

mod answers;
mod archive;
mod case;
mod checking;
mod claims;
mod control_variates;
mod cut_off;
mod declared;
mod design;
mod episodes;
mod facts;
mod findings;
mod label;
mod looping;
mod outcome;
mod policy;
mod pooled;
mod preset;
mod project;
mod queries;
mod record;
mod recorder;
mod replay;
mod rewards_rule;
mod run;
mod runner;
mod scale;
mod session;
#[cfg(test)]
mod tests;
mod trained;
mod training_schedule;
mod yardsticks;

pub(crate) use archive::{Archive, RunKey};
pub(crate) use case::Case;
pub(crate) use cut_off::{check_episodes_can_end, check_episodes_end, check_horizon, limit_matters};
pub(crate) use declared::{beaten, check_declared};
pub(crate) use design::{Design, Overrides};
pub(crate) use episodes::Limits;
pub(crate) use findings::{Claim, ResultTable};
pub(crate) use looping::Looping;
pub(crate) use outcome::{CaseResult, Comparison, CurvePoint, Failure, Outcome};
pub(crate) use policy::{AlphaVector, EXACT_WORK, Policy, VectorPolicy};
pub(crate) use project::{Adjustments, Project};
#[cfg(test)]
pub(crate) use queries::FUNCTIONS as RESULT_FUNCTIONS;
pub(crate) use record::{Checkpoint, Evaluation, Moment, Run};
pub(crate) use replay::{Replay, beliefs_along};
pub(crate) use rewards_rule::{checks_rule, undeclared_rule};
pub(crate) use run::{Monitor, TICKS_PER_RUN};
pub(crate) use runner::Runner;
pub(crate) use scale::{OptimalSource, Scale, Share};
pub(crate) use session::Session;
pub(crate) use trained::{EvaluationMethod, Trained, TrainedAgent};
pub(crate) use training_schedule::ScheduleOverrides;
pub(crate) use yardsticks::Basis;
