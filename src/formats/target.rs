//! The task for which another solver's policy is read. Such a file has only numbers, which must be matched to the task.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Original;
use super::pomdp::as_written;
use crate::capacity::Quota;
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::experiment::{AlphaVector, Policy, VectorPolicy};
use crate::interface::{Action, Rewards};
use crate::model::{Model, Pomdp};
use crate::plan::{RewardObservations, visible_rewards};

/// Of a graph, and as many vectors.
pub(super) const MOST_NODES: (Quota, u64) = (Quota::States, 1_200_000);
/// In all the vectors: as many as the largest file could list.
const MOST_VALUES: (Quota, u64) = (Quota::FileSize, 128_000_000);

/// As in [`VectorPolicy`].
pub(super) type Places = [Vec<(u64, usize)>; 2];

pub(crate) struct Target<'a> {
    pub original: Original<'a>,
    /// It must be finite.
    pub model: &'a Arc<Model>,
    /// If it comes from a POMDPX file, whether that calls each variable fully observed.
    pub observed: Option<&'a [bool]>,
}

pub(super) fn damaged(cause: &str, span: &Span) -> Diagnostic {
    Diagnostic::error("policy-file", format!("cannot use {}: {cause}", span.source().name())).at(span)
}

pub(super) fn finite_number(word: &Span) -> Result<f64, Diagnostic> {
    let number = word.text().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| damaged(&format!("`{}` is not a number", word.text()), word))
}

impl Target<'_> {
    /// Those that the policy may have been made for, the likelier first.
    pub(super) fn rules(&self) -> Vec<Rewards> {
        self.model.interface.rewards.map_or(vec![Rewards::Hidden, Rewards::Visible], |rule| vec![rule])
    }

    pub(super) fn under(&self, rule: Rewards) -> (Cow<'_, Pomdp>, RewardObservations) {
        let pomdp = self.original.pomdp;
        match (rule == Rewards::Visible).then(|| visible_rewards(pomdp)) {
            Some(visible) => (Cow::Owned(visible.pomdp), visible.reward_observations),
            None => (Cow::Borrowed(pomdp), RewardObservations::hidden(pomdp)),
        }
    }

    pub(super) fn misfit(&self, cause: &str, own: &str, span: &Span) -> Diagnostic {
        damaged(&format!("it is a policy for another model: {cause}, but `{}` has {own}", self.model.name), span)
    }

    /// A file may have `at_default` of something, or more if the quota is raised.
    pub(super) fn check_size(
        &self,
        count: usize,
        what: &str,
        (quota, at_default): (Quota, u64),
        span: &Span,
    ) -> Result<(), Diagnostic> {
        // A quota that is lowered for the task's sake says nothing of the memory.
        let most = self.model.capacity.scaled(quota, at_default).max(at_default);
        let refusal = || damaged(&format!("it has more than {most} {what}"), span).help(quota.remedy());
        if count as u64 > most { Err(refusal()) } else { Ok(()) }
    }

    /// A sparse vector is filled in, so a short file can stand for many values.
    pub(super) fn check_vectors(&self, count: usize, length: usize, span: &Span) -> Result<(), Diagnostic> {
        self.check_size(count, "vectors", MOST_NODES, span)?;
        self.check_size(count.saturating_mul(length), "values, counting those that are 0", MOST_VALUES, span)
    }

    pub(super) fn action(&self, word: &Span) -> Result<Action, Diagnostic> {
        let number: Action = word.text().parse().map_err(|_| damaged("expected the number of an action", word))?;
        let actions = self.model.interface.actions.len();
        let cause = || format!("it has an action numbered {number}, counting from 0");
        if number < actions { Ok(number) } else { Err(self.misfit(&cause(), &counted(actions, "action"), word)) }
    }

    /// For each node of the model, its state in the original's tables, which may have more.
    pub(super) fn table_states(&self) -> Vec<usize> {
        let (states, finite) = (&self.original.pomdp.states, self.model.finite().expect("it is finite"));
        if self.original.model.is_some() {
            return (0..states.len()).collect();
        }
        let numbers: FxHashMap<&str, usize> = states.iter().map(|name| &**name).zip(0..).collect();
        (0..finite.nodes()).map(|node| numbers[&*finite.name(node)]).collect()
    }

    /// For vectors of this length over the model's own states, or over those of the `.POMDP` file that is written for it.
    pub(super) fn flat_places(&self, length: usize) -> Option<(Places, Rewards)> {
        let fits = |rule: &Rewards| {
            length == self.original.pomdp.states.len()
                || as_written(&self.under(*rule).0).is_ok_and(|written| written.pomdp.states.len() == length)
        };
        let places: Vec<_> = self.table_states().into_iter().map(|state| (0, state)).collect();
        self.rules().into_iter().find(fits).map(|rule| ([places.clone(), places], rule))
    }

    pub(super) fn vectors(&self, vectors: FxHashMap<u64, Vec<AlphaVector>>, places: Places, rule: Rewards) -> Policy {
        let sees_rewards = rule == Rewards::Visible;
        Policy::Vectors(Arc::new(VectorPolicy { model: self.model.clone(), sees_rewards, vectors, places }))
    }
}
