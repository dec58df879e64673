//! `hidden-state dot`.

use std::path::PathBuf;

use super::flags::whole_number;
use super::input::PlanningFlags;
use super::{Status, host, terminal};
use crate::api;
use crate::present::dot::Options;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: PlanningFlags,
    /// What to draw
    #[arg(long, value_enum, default_value = "world")]
    view: View,
    /// Also draw the moves that go nowhere and gain nothing
    #[arg(long)]
    self_loops: bool,
    /// For the policy: the most nodes that it may have
    #[arg(long, value_name = "N", default_value = "40", value_parser = clap::value_parser!(u16).range(1..=2000))]
    nodes: u16,
    /// For `learned` and `decisions`: the agent to train, such as 'cs_ql'
    #[arg(long, required_if_eq_any([("view", "learned"), ("view", "decisions")]))]
    agent: Option<String>,
    /// For `learned` and `decisions`: how many steps to train for, with seed 0
    #[arg(long, value_name = "N", default_value = "100000", value_parser = whole_number)]
    steps: u64,
    /// For `decisions`: the seed of the episode
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// For `decisions`: the last step to draw, counted from 0
    #[arg(long, value_name = "STEP", value_parser = clap::value_parser!(u64).range(..=100_000))]
    until: Option<u64>,
    /// Write to this file: a picture if its name ends in .svg, or DOT if in .dot
    #[arg(short, long, value_name = "PATH")]
    out: Option<PathBuf>,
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
    /// Pairs of states that look alike, from the groups that matter most
    LookAlikes,
    /// In one episode: the neighbours that vote in NSM, or Lion's looks and overt steps
    Decisions,
}

pub(super) fn run(Arguments { input, view, self_loops, nodes, agent, steps, seed, until, out }: Arguments) -> Status {
    let view = match view {
        View::World => api::View::World(Options { self_loops }),
        View::Perceived => api::View::Perceived(Options { self_loops }),
        View::Policy => api::View::Policy { most_nodes: nodes.into() },
        View::Learned => api::View::Learned { agent: agent.unwrap_or_default(), steps },
        View::LookAlikes => api::View::LookAlikes,
        View::Decisions => api::View::Decisions { agent: agent.unwrap_or_default(), steps, seed, until },
    };
    match out {
        Some(out) => host::call(|host| api::draw_to(host, &input.input(), &view, &out), Ok),
        None => host::call(|host| api::draw(host, &input.input(), &view), |dot| terminal::print(&dot)),
    }
}
