//! `tune`: tries each candidate for an agent's settings on seeds of their own, and keeps the best for the runs that count.

use std::sync::Arc;

use indexmap::IndexMap;

use super::case::{Case, Tuning};
use super::design::Design;
use super::record::Tuned;
use crate::compile::Value;
use crate::diagnostic::{Diagnostic, Fallible};
use crate::stats::mean;

impl Tuned {
    /// `runs` has each candidate's seeds in turn. If every candidate fails, so does the choice.
    pub(super) fn of(tuning: &Tuning, runs: Vec<Fallible<f64>>) -> Fallible<Self> {
        let means = runs
            .chunks(tuning.seeds.len())
            .map(|own| Some(mean(&own.iter().map(|run| run.clone().ok()).collect::<Option<Vec<_>>>()?)));
        let tuned = Self { returns: means.collect() };
        let failure = runs.into_iter().find_map(Result::err).filter(|_| tuned.returns.iter().all(Option::is_none));
        failure.map_or(Ok(tuned), |cause| Err(Box::new(cause.help("in tuning, every candidate had a run that failed"))))
    }
}

impl Design<'_> {
    /// Until now, what is tuned has been treated as the last sweeps. This makes the cases that differ only in it into one.
    pub(super) fn gather_candidates(&mut self, seeds: Arc<[u64]>) -> Result<(), Diagnostic> {
        let Some(first) = self.sweeps.iter().position(|(name, _)| self.is_tuned(name)) else { return Ok(()) };
        self.tuned = self.sweeps.split_off(first);
        let refusal = |message: String| Diagnostic::error("experiment", message).at(&self.tuned[0].0.span);
        if let Some(seed) = seeds.iter().find(|seed| self.seeds.contains(seed)) {
            let error = refusal(format!("seed {seed} would both choose the settings and be reported"));
            return Err(error.help("give `tune on seeds` others, as in `tune on seeds 100..104`"));
        }
        let mut groups = IndexMap::<_, IndexMap<String, (Vec<Value>, Case)>>::new();
        for mut case in self.cases.drain(..).filter_map(Arc::into_inner) {
            let (agent, values) = (case.agent_identity(), case.point.split_off(first));
            let group = groups
                .entry((format!("{:?}", case.point), case.task.label.clone(), case.agent.label.clone()))
                .or_default();
            if group.values().take(1).any(|(_, other)| !case.is_trained_as(other)) {
                return Err(refusal(
                    "`tune` may change only agents, but this changes a task or its training".to_owned(),
                ));
            }
            group.entry(agent).or_insert((values, case));
        }
        for group in groups.into_values() {
            let mut candidates = Vec::from_iter(group.into_values());
            let varies = |place: &usize| candidates.iter().any(|(values, _)| values[*place] != candidates[0].0[*place]);
            let places = Vec::from_iter((0..self.tuned.len()).filter(varies));
            candidates
                .iter_mut()
                .for_each(|(values, _)| *values = places.iter().map(|place| values[*place].clone()).collect());
            let (case, names) =
                (candidates[0].1.clone(), places.iter().map(|place| self.tuned[*place].0.text.clone()).collect());
            let tuning = (candidates.len() > 1).then(|| Arc::new(Tuning { names, seeds: seeds.clone(), candidates }));
            self.cases.push(Arc::new(Case { tuning, ..case }));
        }
        Ok(())
    }
}
