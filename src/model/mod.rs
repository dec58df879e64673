//! A task as a world to sample and, if finite, as a transition graph.

mod any_world;
mod backtracker;
mod cost;
mod distribution;
#[cfg(test)]
mod draw_tests;
mod drawing;
mod enumerate;
mod estimate;
mod external;
mod factored;
mod filter;
mod finite;
mod flatten;
mod forward;
mod guarded;
mod likelihood;
mod listed;
mod listing_limits;
mod machine;
mod merging;
mod native;
mod noise;
mod policy_machine;
mod pomdp;
mod probe;
mod random;
mod records;
mod registers;
mod revealing;
mod sampled_world;
mod scorer;
mod simulator;
mod table;
mod table_world;
#[cfg(test)]
pub(crate) mod tests;
mod too_large;
mod world;

use std::sync::OnceLock;

pub(crate) use any_world::AnyWorld;
pub(crate) use drawing::{Cell, Cells, PLACE_MARK, cells};
pub(crate) use enumerate::readings_in;
pub(crate) use external::ExternalTask;
pub(crate) use factored::{Arrival, Factor, Factored, Kernel, Transition};
pub(crate) use filter::{Evidence, Filter};
pub(crate) use finite::Finite;
pub(crate) use flatten::Flat;
pub(crate) use forward::{Cause, RuledOut};
pub(crate) use listed::Imported;
#[cfg(any(test, fuzzing))]
pub(crate) use native::compare_with_interpreter;
pub(crate) use noise::Noise;
pub(crate) use policy_machine::{PolicyMachine, Situation};
pub(crate) use pomdp::{NO_OBSERVATION, Outcome, Pomdp};
pub(crate) use records::Records;
pub(crate) use revealing::revealing_guards;
pub(crate) use sampled_world::SampledWorld;
pub(crate) use scorer::Scorer;
pub(crate) use simulator::{Simulator, Stepper};
pub(crate) use table_world::TableWorld;
pub(crate) use too_large::TooLarge;
pub(crate) use world::{State, Step, World};

use crate::capacity::{Capacity, Quota};
use crate::compile::{Limit, Mark, Optimum, Outline, Program, op::Op};
use crate::diagnostic::{Checked, Diagnostic};
use crate::interface::{Interface, Rewards};

pub(crate) struct Model {
    /// With its arguments, such as `TMaze(length = 9)`.
    pub name: String,
    pub interface: Interface,
    pub limit: Option<Limit>,
    pub optimum: Option<Optimum>,
    pub outline: Outline,
    pub form: Form,
    pub capacity: Capacity,
    pub warm_up: native::WarmUp,
    flat: OnceLock<Option<Flat>>,
}

pub(crate) enum Form {
    Finite(Box<Finite>),
    Sampled(Box<Program>, TooLarge),
    External(ExternalTask),
}

impl Model {
    /// Enumerates the task if that can be done. Every fault that this brings out is an error.
    pub fn build(name: String, program: Program) -> Checked<Self> {
        let (interface, limit, outline) = (program.interface.clone(), program.limit, program.outline.clone());
        let capacity = program.capacity;
        Ok(Self {
            name,
            interface,
            limit,
            optimum: program.optimum.clone(),
            outline,
            capacity,
            form: enumerate::enumerate(program)?,
            warm_up: Default::default(),
            flat: OnceLock::new(),
        })
    }

    pub fn finite(&self) -> Result<&Finite, TooLarge> {
        match &self.form {
            Form::Finite(finite) => Ok(finite),
            Form::Sampled(_, cause) => Err(*cause),
            Form::External(_) => Err(TooLarge::External),
        }
    }

    /// Why a task has no exact model, if it has none but has code to plan with.
    pub fn only_code(&self) -> Option<TooLarge> {
        self.code().and_then(|_| self.flat().err())
    }

    fn code(&self) -> Option<&Program> {
        match &self.form {
            Form::Sampled(program, _) => Some(program),
            Form::External(_) => None,
            Form::Finite(finite) => match &finite.origin {
                finite::Origin::Program { program, .. } => Some(program),
                finite::Origin::Listed { .. } => None,
            },
        }
    }

    /// For an agent that follows this rule for rewards. `None` for a model that was read from a file of tables.
    pub fn simulator(&self, rule: Option<Rewards>) -> Option<Simulator> {
        self.code().map(|program| Simulator::new(program, rule))
    }

    /// The task's code, if that says how to draw a state.
    pub fn drawn(&self) -> Option<&Program> {
        let program = match &self.form {
            Form::Finite(finite) => finite.program()?,
            Form::Sampled(program, _) => program,
            Form::External(_) => return None,
        };
        (self.outline.picture.is_some() || !program.shows.is_empty()).then_some(program)
    }

    /// What is drawn of a state, or why that fails, if the task has a picture.
    pub fn cells(&self, state: &State) -> Option<Result<Cells, String>> {
        Some(cells(self.drawn()?, &[(state.values.clone(), 1.0)], |_| true))
    }

    /// The text that a picture lies over. It is empty if there is none.
    pub fn layout(&self) -> &str {
        self.outline.picture.as_ref().map_or("", |picture| &picture.layout)
    }

    /// Only this one holds to the task's guards, which a bare `TableWorld` or `SampledWorld` does not.
    pub fn world(&self) -> AnyWorld<'_> {
        let world = self.bare_world();
        match self.interface.has_guards {
            true => AnyWorld::Guarded(Box::new(guarded::Guarded::new(world, &self.interface, &self.outline))),
            false => world,
        }
    }

    fn bare_world(&self) -> AnyWorld<'_> {
        match &self.form {
            Form::Finite(finite) => AnyWorld::Table(TableWorld::new(finite)),
            Form::Sampled(program, _) => AnyWorld::Sampled(Box::new(SampledWorld::new(program, Some(&self.warm_up)))),
            Form::External(task) => AnyWorld::External((task.world)()),
        }
    }

    /// Seeks the faults of a sampled task by taking random actions. Gives the lowest reward that it meets, or 0.
    pub fn probe(&self) -> Result<f64, Diagnostic> {
        let Form::Sampled(program, _) = &self.form else { return Ok(0.0) };
        probe::lowest_reward(program).map_err(|fault| *fault)
    }

    pub fn has_negative_rewards(&self) -> bool {
        match &self.form {
            Form::Finite(finite) => finite.graph.edge_weights().any(|edge| edge.reward < 0.0),
            _ => self.probe().is_ok_and(|lowest| lowest < 0.0),
        }
    }

    /// Whether anything after the start is known to be left to chance, apart from sensors that are pure noise.
    pub fn has_chance(&self) -> bool {
        match &self.form {
            Form::Finite(finite) => {
                let forks =
                    |node| (0..self.interface.actions.len()).any(|action| finite.outcomes(node, action).len() > 1);
                finite.live().any(forks)
                    || !(0..finite.sensing.emissions()).all(|emission| finite.sensing.is_sure_of_world(emission))
            }
            Form::Sampled(program, _) => {
                let sensors = program.sensors.iter().filter(|sensor| sensor.reads.state).map(|sensor| &sensor.code);
                program.actions.iter().chain([&program.after_overt]).chain(sensors).flatten().any(Op::draws)
            }
            Form::External(_) => false,
        }
    }

    /// Whether it reads `elapsed`, and so has the time in its states.
    pub fn keeps_time(&self) -> bool {
        self.outline.marks.iter().any(|(mark, _)| *mark == Mark::Horizon)
    }

    /// As `finite`, for a command that needs a belief.
    pub fn listed(&self) -> Result<&Finite, Diagnostic> {
        self.finite().map_err(|cause| {
            Diagnostic::error("too-large", format!("`{}` has no exact belief, as {cause}", self.name))
                .help(cause.instead())
        })
    }

    /// Whether a sensor can say anything about the world.
    pub fn is_informed_by(&self, sensor: usize) -> bool {
        match &self.form {
            Form::Finite(finite) => finite.sensing.informs(sensor),
            Form::Sampled(program, _) => {
                program.sensors[sensor].reads.state || program.sensors[sensor].reads.last_action
            }
            Form::External(_) => true,
        }
    }

    /// As `flat`, for work that is worth doing only up to some size.
    pub fn flat_within(&self, most_states: usize) -> Result<&Flat, TooLarge> {
        if self.finite()?.nodes() > most_states { Err(TooLarge::ForPlanning) } else { self.flat() }
    }

    /// As `flat`, for a command that cannot do without.
    pub fn exact(&self) -> Result<&Flat, Diagnostic> {
        self.flat().map_err(|cause| {
            let error = Diagnostic::error("too-large", format!("`{}` has no exact model, as {cause}", self.name));
            error.at(&self.outline.name.span).help(cause.instead()).help(cause.remedy())
        })
    }

    /// The model with whole observations numbered, if there are few enough of them.
    pub fn flat(&self) -> Result<&Flat, TooLarge> {
        let (finite, most) = (self.finite()?, self.capacity.of(Quota::Observations));
        self.flat.get_or_init(|| Flat::new(finite, &self.interface, most)).as_ref().ok_or(TooLarge::Observations)
    }
}
