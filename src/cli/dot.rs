//! `hidden-state dot`.

use super::flags::whole_number;
use super::input::PlanningFlags;
use super::{Status, host, terminal};
use crate::api;
use crate::present::dot::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: PlanningFlags,
    #[arg(long, value_enum, default_value = "world")]
    view: View,
    /// Also draw the moves that go nowhere and gain nothing
    #[arg(long)]
    self_loops: bool,
    /// For the policy: the most nodes that it may have
    #[arg(long, value_name = "N", default_value = "40", value_parser = clap::value_parser!(u16).range(1..=2000))]
    nodes: u16,
    /// For what is learned: the agent to train, such as 'cs_ql'
    #[arg(long, required_if_eq("view", "learned"))]
    agent: Option<String>,
    /// For what is learned: how many steps to train for, with seed 0
    #[arg(long, value_name = "N", default_value = "100000", value_parser = whole_number)]
    steps: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// The true states; those that look alike share a colour
    World,
    /// The observations, as an agent without memory takes them to follow each other
    Perceived,
    /// The best controller that the planner finds
    Policy,
    /// The tree that an agent grows over the sensors, or the model that it learns
    Learned,
}

pub(super) fn run(Arguments { input, view, self_loops, nodes, agent, steps }: Arguments) -> Status {
    let view = match view {
        View::World => api::View::World(Options { self_loops }),
        View::Perceived => api::View::Perceived(Options { self_loops }),
        View::Policy => api::View::Policy { most_nodes: nodes.into() },
        View::Learned => api::View::Learned { agent: agent.unwrap_or_default(), steps },
    };
    host::call(|host| api::draw(host, &input.input(), &view), |dot| terminal::print(&dot))
}
