//! Policies, which act and do not learn: as agents, and with their exact returns.

mod exact;
mod vectors;
mod written;

use std::sync::Arc;

pub(crate) use vectors::{AlphaVector, VectorPolicy};

use crate::agents::{Agent, Online, Planner, SolvedPolicy};
use crate::compile::PolicyProgram;
use crate::diagnostic::Diagnostic;
use crate::model::Model;
use crate::plan::online::OnlinePlanner;

/// The work that an exact return may take: a second or two.
pub(crate) const EXACT_WORK: u64 = 1_000_000_000;

#[derive(Clone)]
pub(crate) enum Policy {
    /// A policy graph.
    Solved(Arc<SolvedPolicy>),
    Written(Arc<PolicyProgram>),
    Vectors(Arc<VectorPolicy>),
    Online(Arc<OnlinePlanner>),
}

impl Policy {
    pub fn agent(&self) -> Box<dyn Agent> {
        match self {
            Self::Solved(policy) => Box::new(Planner::new(policy.clone())),
            Self::Written(policy) => Box::new(written::Written::new(policy.clone())),
            Self::Vectors(policy) => Box::new(vectors::Follower::new(policy.clone())),
            Self::Online(planner) => Box::new(Online(planner.clone())),
        }
    }

    /// Whether it is a written one that reads `last_reward`.
    pub fn reads_rewards(&self) -> bool {
        matches!(self, Self::Written(policy) if policy.last_reward.is_some())
    }

    /// Over the episodes that are run. There is none if the pairs of a memory and a state cannot be listed within `work`.
    /// An error is a fault that the policy can meet.
    pub fn exact_return(&self, model: &Model, work: u64, stop: &dyn Fn() -> bool) -> Result<Option<f64>, Diagnostic> {
        match self {
            Self::Solved(policy) => exact::value(model, &mut &**policy, work, stop),
            Self::Written(policy) => exact::value(model, &mut written::Memories::new(policy, work), work, stop),
            Self::Vectors(policy) => exact::value(model, &mut vectors::Beliefs::new(policy), work, stop),
            Self::Online(_) => Ok(None),
        }
    }
}
