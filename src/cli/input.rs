//! The flags that name a file and a task, and say how to read them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::flags::{at_least_one, fraction, positive, whole_number};
use crate::api::{Input, LoadOptions, Origin, Player, ScoringOptions};
use crate::capacity::Capacity;
use crate::interface::Rewards;

#[derive(clap::Args)]
pub(super) struct InputFlags {
    /// A .task, .POMDP or .pomdpx file, or a bundled one such as @tasks/cheese.task
    file: PathBuf,
    /// The task, with any arguments: 'TMaze(length = 9)' [default: the file's first]
    #[arg(long)]
    task: Option<String>,
    #[command(flatten)]
    load: LoadFlags,
}

/// For a command that plays episodes.
#[derive(clap::Args)]
pub(super) struct EpisodeFlags {
    #[command(flatten)]
    input: InputFlags,
    /// Cut episodes off after this many steps, in place of the task's own limit
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    limit: Option<u64>,
}

#[derive(clap::Args)]
pub(super) struct LoadFlags {
    /// Supply the discount, or replace the file's
    #[arg(long, value_parser = fraction)]
    discount: Option<f64>,
    /// End every episode after this many steps, which planners know
    #[arg(long, value_name = "N")]
    horizon: Option<u32>,
    /// Whether a policy may depend on past rewards, in place of the task's own rule
    #[arg(long, value_name = "RULE", value_parser = rule())]
    rewards: Option<Rewards>,
    /// In a .POMDP file, let the agent observe the first state
    #[arg(long)]
    first_observation: bool,
    /// Give a constant another value; repeat it for several
    #[arg(long = "set", value_name = "NAME=VALUE")]
    constants: Vec<String>,
    #[command(flatten)]
    capacity: Capacity,
}

/// For a command that plans.
#[derive(clap::Args)]
pub(super) struct PlanningFlags {
    #[command(flatten)]
    input: InputFlags,
    /// The same as `--rewards visible`
    #[arg(long, conflicts_with = "rewards")]
    observe_reward: bool,
}

/// For a command that scores agents.
#[derive(clap::Args)]
pub(super) struct ScoringFlags {
    /// Spend this many times the usual work on the memoryless and optimal values
    #[arg(long, value_name = "X", value_parser = positive)]
    planning_effort: Option<f64>,
    /// Estimate mean returns with less noise, from the task's model
    #[arg(long)]
    control_variates: bool,
    /// In evaluation, take a random action with this probability
    #[arg(long, value_name = "P", value_parser = fraction)]
    evaluation_exploration: Option<f64>,
}

/// For a command that lets an agent or a policy act.
#[derive(clap::Args)]
pub(super) struct PlayerFlags {
    /// Train this agent, and let it act
    #[arg(long, group = "player")]
    agent: Option<String>,
    /// How many steps to train it for, with seed 0
    #[arg(long, value_name = "N", default_value = "10000", value_parser = whole_number, requires = "agent")]
    steps: u64,
    /// Let a policy act: a saved one, a saved agent, or a written one by its name
    #[arg(long, value_name = "POLICY", group = "player")]
    load: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Jobs {
    /// How many threads to use; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

fn rule() -> impl TypedValueParser<Value = Rewards> {
    PossibleValuesParser::new([Rewards::Hidden, Rewards::Visible].map(Rewards::word))
        .try_map(|word| word.parse::<Rewards>())
}

impl LoadFlags {
    pub fn options(self) -> LoadOptions {
        let Self { discount, horizon, rewards, first_observation, constants, capacity } = self;
        LoadOptions { discount, horizon, rewards, first_observation, constants, capacity, ..LoadOptions::default() }
    }
}

impl InputFlags {
    pub fn input(self) -> Input {
        self.with_limit(None)
    }

    fn with_limit(self, limit: Option<u64>) -> Input {
        Input { origin: Origin::Path(self.file, LoadOptions { limit, ..self.load.options() }), task: self.task }
    }
}

impl EpisodeFlags {
    pub fn input(self) -> Input {
        self.input.with_limit(self.limit)
    }
}

impl PlanningFlags {
    pub fn input(mut self) -> Input {
        self.input.load.rewards = self.input.load.rewards.or(self.observe_reward.then_some(Rewards::Visible));
        self.input.input()
    }
}

impl PlayerFlags {
    pub fn player(self) -> Option<Player> {
        self.agent.map(|agent| Player::Agent { agent, steps: self.steps }).or(self.load.map(Player::Policy))
    }
}

impl ScoringFlags {
    pub fn options(self) -> ScoringOptions {
        let Self { planning_effort, control_variates, evaluation_exploration } = self;
        ScoringOptions { planning_effort, control_variates, evaluation_exploration }
    }
}
