//! `hidden-state dot`.

use super::input::Input;
use super::{Status, terminal};
use crate::export::dot::{self, Options};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[arg(long, value_enum, default_value = "world")]
    view: View,
    /// Also draw the moves that go nowhere and gain nothing
    #[arg(long)]
    self_loops: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// The true states; those that look alike share a colour
    World,
    /// The observations, as an agent without memory takes them to follow each other
    Perceived,
}

pub(super) fn run(arguments: &Arguments) -> Status {
    let (model, options) = (arguments.input.model()?, Options { self_loops: arguments.self_loops });
    terminal::print(&match arguments.view {
        View::World => dot::world(&model, options)?,
        View::Perceived => dot::perceived(&model, options)?,
    })
}
