//! `hidden-state analyze`.

use super::flags::fraction;
use super::input::{Input, reference};
use super::{Status, terminal};
use crate::analysis::{Analysis, Options, analyze};
use crate::export::{analysis, json};
use crate::plan::visible_rewards;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Let the agent see its rewards, as a learner does
    #[arg(long)]
    observe_reward: bool,
    /// The policy that Q-learning is held to: an action, or an expression over the sensors [default: the best memoryless]
    #[arg(long, value_name = "EXPR", conflicts_with = "observe_reward")]
    policy: Option<String>,
    /// Q-learning's chance of a random action; 0 gives the limit
    #[arg(long, value_name = "P", default_value = "0", value_parser = fraction)]
    exploration: f64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Named<'a> {
    task: &'a str,
    #[serde(flatten)]
    found: &'a Analysis,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let project = arguments.input.open(None)?;
    let model = arguments.input.model_in(&project)?;
    let pomdp = &model.exact()?.pomdp;
    let policy = arguments.policy.as_ref().map(|policy| {
        let agent = reference("--policy", &format!("q_learning(policy = {policy})"))?;
        project.policy_by_observation(&agent, &model)
    });
    let policy = policy.transpose()?;
    let perceptual: Vec<bool> = model.interface.actions.iter().map(|action| action.perceptual).collect();
    let options = Options { perceptual: &perceptual, policy: policy.as_deref(), exploration: arguments.exploration };
    let visible = arguments.observe_reward.then(|| visible_rewards(pomdp).pomdp);
    let found = analyze(visible.as_ref().unwrap_or(pomdp), options);
    terminal::print(&if arguments.json {
        json::document(Named { task: &model.name, found: &found })
    } else {
        analysis::write(&found, &model.name)
    })
}
