//! A task as a world to sample and, if finite, as a transition graph.

mod enumerate;
mod finite;
mod flatten;
pub(crate) mod import;
mod listed;
mod machine;
mod pomdp;
mod replay;
mod sampled_world;
mod table_world;
#[cfg(test)]
pub(crate) mod tests;
mod world;

use std::sync::OnceLock;

pub(crate) use enumerate::{TooLarge, readings_in};
pub(crate) use finite::Finite;
pub(crate) use flatten::Flat;
pub(crate) use pomdp::{Outcome, Pomdp};
pub(crate) use sampled_world::SampledWorld;
pub(crate) use table_world::TableWorld;
pub(crate) use world::{Step, World};

use crate::compile::{Limit, Outline, Program};
use crate::diagnostic::{Checked, Diagnostic};
use crate::interface::Interface;
use crate::random::{Purpose, Stream};

const PROBE_EPISODES: usize = 100;
const PROBE_STEPS: u64 = 200;

pub(crate) struct Model {
    /// With its arguments, such as `TMaze(length = 9)`.
    pub name: String,
    pub interface: Interface,
    pub limit: Option<Limit>,
    pub outline: Outline,
    pub form: Form,
    flat: OnceLock<Option<Flat>>,
}

pub(crate) enum Form {
    Finite(Box<Finite>),
    Sampled(Box<Program>, TooLarge),
}

impl Model {
    /// Enumerates the task if that can be done. Every fault that this brings out is an error.
    pub fn build(name: String, program: Program) -> Checked<Self> {
        let (interface, limit, outline) = (program.interface.clone(), program.limit, program.outline.clone());
        Ok(Self { name, interface, limit, outline, form: enumerate::enumerate(program)?, flat: OnceLock::new() })
    }

    pub fn finite(&self) -> Result<&Finite, TooLarge> {
        match &self.form {
            Form::Finite(finite) => Ok(finite),
            Form::Sampled(_, cause) => Err(*cause),
        }
    }

    /// Seeks the faults of a sampled task by taking random actions.
    pub fn probe(&self) -> Result<(), Diagnostic> {
        let Form::Sampled(program, _) = &self.form else { return Ok(()) };
        let (mut world, mut stream) = (SampledWorld::new(program), Stream::new(0, Purpose::Search));
        let length = self.limit.map_or(PROBE_STEPS, |limit| limit.steps.min(PROBE_STEPS));
        let mut episode = || {
            let mut step = world.reset(&mut stream)?;
            for _ in 0..length {
                if !step.terminal {
                    step = world.step(stream.below(program.actions.len()), &mut stream)?;
                }
            }
            world.succeeded(&mut stream).map(drop)
        };
        (0..PROBE_EPISODES).try_for_each(|_| episode()).map_err(|fault| *fault)
    }

    /// As `flat`, for work that is worth doing only up to some size.
    pub fn flat_within(&self, most_states: usize) -> Result<&Flat, TooLarge> {
        if self.finite()?.nodes() > most_states { Err(TooLarge::ForPlanning) } else { self.flat() }
    }

    /// As `flat`, for a command that cannot do without.
    pub fn exact(&self) -> Result<&Flat, Diagnostic> {
        self.flat().map_err(|cause| {
            let error = Diagnostic::error("too-large", format!("`{}` has no exact model, as {cause}", self.name));
            error
                .at(&self.outline.name.span)
                .help("if it has a size, ask for a small one, as in `--task 'Name(size = 3)'`")
        })
    }

    /// The model with whole observations numbered, if there are few enough of them.
    pub fn flat(&self) -> Result<&Flat, TooLarge> {
        let finite = self.finite()?;
        self.flat.get_or_init(|| Flat::new(finite, &self.interface)).as_ref().ok_or(TooLarge::Observations)
    }
}
