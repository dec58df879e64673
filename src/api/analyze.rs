//! Says what a task hides, and how much that costs.

use super::execute::monitored;
use super::host::Host;
use super::load::{Input, Tables, reference};
use super::problem::Problem;
use super::ranges::{FRACTION, POSITIVE};
use super::reply::{Reply, reply};
use crate::analysis::{Options, analyze_seeing_rewards};
use crate::diagnostic::Diagnostic;
use crate::experiment::{Monitor, TICKS_PER_RUN, estimate};
use crate::formats::analyzed::{Analyzed, Estimated};
use crate::interface::Rewards;

#[derive(Default)]
pub struct AnalyzeOptions {
    /// What Q-learning is held to: an action, or an expression over the sensors. By default, the best memoryless policy.
    pub policy: Option<String>,
    /// Q-learning's chance of a random action.
    pub exploration: f64,
    /// A multiple of the usual work on each search.
    pub planning_effort: Option<f64>,
}

pub(crate) fn analyze(host: &Host<'_>, input: &Input, options: &AnalyzeOptions) -> Reply<Analyzed> {
    reply(|remarks| {
        let &AnalyzeOptions { ref policy, exploration, planning_effort } = options;
        FRACTION.check("exploration", Some(exploration))?;
        POSITIVE.check("planning_effort", planning_effort)?;
        let (loaded, model) = input.model(host, remarks)?;
        if let Some(cause) = model.only_code() {
            if policy.is_some() || exploration > 0.0 {
                remarks.note("Q-learning is not analysed in a task that cannot be listed, so its policy and exploration are ignored");
            }
            if let Some(quota) = cause.quota() {
                remarks.note(format!("the exact analysis needs the task listed: {}", quota.remedy()));
            }
            let (rule, effort) = (model.interface.rewards.unwrap_or(Rewards::Hidden), planning_effort.unwrap_or(1.0));
            let work = |monitor: Monitor<'_>| estimate(&model, rule, effort, (monitor, TICKS_PER_RUN));
            let estimates = monitored(host, "estimating", 1, remarks, work).map_err(|fault| *fault)?;
            return Ok(Analyzed::Estimated(Box::new(Estimated::new(&model, cause.to_string(), estimates))));
        }
        let tables = Tables::of(loaded.clone(), model.clone());
        let problem = Problem::new(&tables)?;
        let policy = policy.as_ref().map(|policy| {
            let agent = reference("--policy", &format!("q_learning(policy = {policy})"))?;
            loaded.project().policy_by_observation(&agent, &model)
        });
        let policy = policy.transpose()?;
        let perceptual: Vec<bool> = model.interface.actions.iter().map(|action| action.perceptual).collect();
        let (horizon, noise) = (model.interface.horizon, Some(&model.exact()?.noise));
        let options =
            Options { perceptual: &perceptual, policy: policy.as_ref(), exploration, horizon, noise, planning_effort };
        let analysis = match &problem.visible {
            Some(visible) => analyze_seeing_rewards(problem.hidden, visible, options),
            None => crate::analysis::analyze(problem.hidden, options),
        };
        if let Some(fault) = analysis.fault {
            return Err(Diagnostic::from(fault).into());
        }
        problem.review(analysis.values.optimal, remarks);
        Ok(Analyzed::Listed { task: model.name.clone(), analysis: Box::new(analysis) })
    })
}
