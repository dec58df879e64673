//! Says what a task hides, and how much that costs.

use super::host::Host;
use super::load::{Input, reference};
use super::ranges::FRACTION;
use super::reply::{Reply, reply};
use crate::analysis::Options;
use crate::diagnostic::Diagnostic;
use crate::formats::json::Analyzed;
use crate::plan::visible_rewards;

#[derive(Default)]
pub struct AnalyzeOptions {
    pub observe_reward: bool,
    /// What Q-learning is held to: an action, or an expression over the sensors. By default, the best memoryless policy.
    pub policy: Option<String>,
    /// Q-learning's chance of a random action.
    pub exploration: f64,
}

pub(crate) fn analyze(host: &Host<'_>, input: &Input, options: &AnalyzeOptions) -> Reply<Analyzed> {
    reply(|remarks| {
        let &AnalyzeOptions { observe_reward, ref policy, exploration } = options;
        FRACTION.check("exploration", Some(exploration))?;
        if observe_reward && policy.is_some() {
            return Err(Diagnostic::error("usage", "`policy` cannot be used with `observe_reward`").into());
        }
        let (loaded, model) = input.model(host, remarks)?;
        let pomdp = &model.exact()?.pomdp;
        let policy = policy.as_ref().map(|policy| {
            let agent = reference("--policy", &format!("q_learning(policy = {policy})"))?;
            loaded.project().policy_by_observation(&agent, &model)
        });
        let policy = policy.transpose()?;
        let perceptual: Vec<bool> = model.interface.actions.iter().map(|action| action.perceptual).collect();
        let (horizon, noise) = (model.interface.horizon, Some(&model.exact()?.noise));
        let options = Options { perceptual: &perceptual, policy: policy.as_ref(), exploration, horizon, noise };
        let visible = observe_reward.then(|| visible_rewards(pomdp).pomdp);
        let analysis = crate::analysis::analyze(visible.as_ref().unwrap_or(pomdp), options);
        if let Some(fault) = analysis.fault {
            return Err(Diagnostic::from(fault).into());
        }
        Ok(Analyzed { task: model.name.clone(), analysis })
    })
}
