//! The representation monitor: it finds the internal states that stand for situations with different futures.

use super::controller::Controller;
use super::relevance::Relevance;
use super::{Experience, State};

/// How far a value may exceed its target by rounding, as a share of it.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone)]
pub(super) enum Monitor {
    /// In a deterministic task without negative rewards, values that start at 0 only rise, unless a state is inconsistent.
    /// With `Relevance`, it also measures which evidence would explain the fall.
    Overestimation(Option<Relevance>),
    /// A state is inconsistent if something that it leaves out predicts its rewards, by a t-test.
    Statistical(Relevance),
}

#[derive(Clone)]
pub(super) struct Inconsistency {
    pub state: State,
    /// The pieces of evidence that would resolve it, each with its power to. Empty where none was gathered.
    pub candidates: Vec<(usize, f64)>,
}

impl Monitor {
    /// Is called before the controller learns from the step.
    pub fn examine(&mut self, step: &Experience, controller: &Controller, inconsistencies: &mut Vec<Inconsistency>) {
        for &state in &step.buffer {
            let candidates = match self {
                Self::Overestimation(relevance) => {
                    relevance.iter_mut().for_each(|relevance| _ = relevance.record(state, step));
                    let overestimates =
                        controller.values(state)[step.choice] > step.target + TOLERANCE * step.target.abs();
                    overestimates.then(|| {
                        relevance
                            .as_mut()
                            .map(|relevance| relevance.explanations(state, step.choice))
                            .unwrap_or_default()
                    })
                }
                Self::Statistical(relevance) => {
                    let is_due = relevance.record(state, step);
                    is_due
                        .then(|| relevance.significant(state, step.choice))
                        .filter(|candidates| !candidates.is_empty())
                }
            };
            inconsistencies.extend(candidates.map(|candidates| Inconsistency { state, candidates }));
        }
    }
}
