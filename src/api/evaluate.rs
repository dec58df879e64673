//! Evaluates a policy: by playing it, and exactly where that can be done.

use std::path::PathBuf;

use super::execute::{monitored, note_plain_means};
use super::host::Host;
use super::load::Input;
use super::ranges::check_count;
use super::reply::{Reply, reply};
use super::{ScoringOptions, policies};
use crate::experiment::{Basis, EXACT_WORK, EvaluationMethod, Policy, TICKS_PER_RUN, beaten, evaluate_online};
use crate::formats::results::{Evaluated, Measures, interval};
use crate::formats::scale::ScaleKeys;
use crate::lint::before_scoring;
use crate::stats::student_quantile;

pub struct EvaluateOptions {
    /// A path, or the name of a written policy with any arguments.
    pub policy: PathBuf,
    pub episodes: u64,
    /// By default 0, or a saved agent's own, which repeats its last evaluation.
    pub seed: Option<u64>,
    pub scoring: ScoringOptions,
}

pub(crate) fn evaluate(host: &Host<'_>, input: &Input, options: &EvaluateOptions) -> Reply<Evaluated> {
    reply(|remarks| {
        let &EvaluateOptions { episodes, seed, scoring, .. } = options;
        check_count("episodes", Some(episodes))?;
        scoring.check()?;
        let (loaded, model, policy) = policies::open(host, input, &options.policy, remarks)?;
        policy.check_episodes_end(&model)?;
        let (own_seed, steps) = policy.saved.as_ref().map_or((0, 0), |saved| (saved.seed, saved.steps));
        let (seed, exploration) = (seed.unwrap_or(own_seed), scoring.evaluation_exploration.unwrap_or(0.0));
        let fixed = policy.fixed.as_ref().filter(|_| exploration == 0.0);
        let exact_return = fixed.map_or(Ok(None), |fixed| fixed.exact_return(&model, EXACT_WORK, host.is_cancelled))?;

        // It is scored under the rule that it was made for.
        let basis = Basis::new(policy.rewards, scoring.planning_effort.unwrap_or(1.0));
        let yardsticks = loaded.project().yardsticks(&model, basis, host.is_cancelled)?;
        remarks.warn(before_scoring(loaded.project(), &model));
        remarks.warn(yardsticks.warning.clone().filter(|_| model.interface.rewards.is_none()));
        scoring.control_variates.then(|| note_plain_means(&model, remarks));
        let mut scale = yardsticks.scale.clone().ok();
        scale.iter_mut().zip(exact_return).for_each(|(scale, exact)| scale.raise(exact));

        let control_variates = scoring.control_variates.then_some((yardsticks, policy.rewards));
        let method = EvaluationMethod { episodes, exploration, control_variates };
        let played = match &policy.fixed {
            Some(Policy::Online(planner)) => monitored(host, "evaluating", 1, remarks, |monitor| {
                let played = evaluate_online(planner, &model, &method, seed, (monitor, TICKS_PER_RUN))?;
                Ok((played.evaluation, Some(played.lost_beliefs)))
            }),
            _ => policy
                .agent(&model.interface)
                .evaluate(&model, &method, seed, steps)
                .map(|evaluation| (evaluation, None)),
        };
        let (evaluation, lost_beliefs) = played?;
        remarks.warn(scale.and_then(|scale| beaten(&model, &scale, &policy.name, &evaluation)));
        let margin = evaluation
            .standard_error
            .zip(student_quantile(episodes as f64 - 1.0))
            .map(|(error, factor)| error * factor);
        Ok(Evaluated {
            is_trained: policy.saved.is_some(),
            agent: policy.name,
            trained_on: policy.made_for,
            task: model.name.clone(),
            seed,
            episodes,
            measures: Measures::of(evaluation, scale),
            interval: interval(evaluation.mean_return, margin),
            exact_return,
            lost_beliefs,
            scale: ScaleKeys(scale),
            defines_success: model.outline.defines_success,
        })
    })
}
