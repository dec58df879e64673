//! A task as something to act in.

use std::fmt;

use super::error::Error;
use super::project::Task;
use crate::api::{Environments, Fault, Halt};
use crate::diagnostic::Diagnostic;
use crate::interface::Scalar;

/// The episodes of a task, a step at a time. It shows what an agent sees, and never the state.
pub struct World {
    task: Task,
    environment: Environments,
    seed: Option<u64>,
}

/// What an action led to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What each sensor now shows.
    pub observation: Vec<Value>,
    /// Of this step alone, undiscounted.
    pub reward: f64,
    /// The episode has truly ended, so the future is worth 0.
    pub terminated: bool,
    /// The episode was cut off, so the future keeps its worth.
    pub truncated: bool,
}

/// What a sensor shows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A condition.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A real number.
    Real(f64),
    /// A symbol such as `left`, or a piece of text.
    Symbol(String),
}

impl Task {
    /// A world whose episodes are those of `hidden-state play --seed`.
    ///
    /// ```
    /// use hidden_state::{Project, Value};
    ///
    /// let text = "task Walk { var x: 0..2 = 0; action on { x += 1 }; reward x; terminal when x == 2 }";
    /// let mut world = Project::from_text("walk.task", text)?.first_task()?.world(0);
    /// assert_eq!(world.reset()?, [Value::Int(0)]);
    /// assert_eq!(world.step(0)?.reward, 1.0);
    /// assert!(world.step(0)?.terminated);
    /// # Ok::<(), hidden_state::Error>(())
    /// ```
    pub fn world(&self, seed: u64) -> World {
        World { task: self.clone(), environment: Environments::new(&self.0, 1), seed: Some(seed) }
    }
}

impl World {
    /// Begins an episode, and gives its first observation. If it is over at once, the first step says so and pays 0.
    pub fn reset(&mut self) -> Result<Vec<Value>, Error> {
        self.environment.reset(0, self.seed.take()).map_err(error)?;
        Ok(self.observation())
    }

    /// Takes the action at this position in [`Task::actions`].
    ///
    /// It fails if there is no such action, if no episode is under way, or if a sampled task meets a fault.
    /// It also fails if a guard forbids the action, and the episode can then go on with another.
    pub fn step(&mut self, action: usize) -> Result<Step, Error> {
        if action >= self.environment.actions() {
            let last = self.environment.actions() - 1;
            return Err(misuse(format!("{action} is not an action: they are numbered from 0 to {last}")));
        }
        let made = self.environment.step(0, action).map_err(error)?;
        let (reward, terminated, truncated) = (made.reward, made.terminated, made.truncated);
        Ok(Step { observation: self.observation(), reward, terminated, truncated })
    }

    /// For each of [`Task::actions`], whether its guard allows it now. Before the first episode, a task with guards
    /// allows nothing.
    ///
    /// ```
    /// let text = "task Walk { var x: 0..2 = 0; action back when x > 0 { x -= 1 }; action on when x < 2 { x += 1 } }";
    /// let mut world = hidden_state::Project::from_text("walk.task", text)?.first_task()?.world(0);
    /// world.reset()?;
    /// assert_eq!(world.action_mask(), [false, true]);
    /// assert!(world.step(0).is_err());
    /// world.step(1)?;
    /// assert_eq!(world.action_mask(), [true, true]);
    /// # Ok::<(), hidden_state::Error>(())
    /// ```
    pub fn action_mask(&self) -> Vec<bool> {
        let mask = &self.environment.observations().allowed.values;
        (0..self.environment.actions()).map(|action| mask.get(action) != Some(&0)).collect()
    }

    fn observation(&self) -> Vec<Value> {
        let shown = self.task.0.model.interface.own_sensors().iter().zip(self.environment.readings(0));
        let values = shown.map(|(sensor, reading)| match sensor.values.value(*reading) {
            Scalar::Bool(truth) => Value::Bool(truth),
            Scalar::Int(integer) => Value::Int(integer),
            Scalar::Real(real) => Value::Real(real),
            Scalar::Symbol(word) | Scalar::Text(word) => Value::Symbol(word.to_string()),
        });
        values.collect()
    }
}

fn error(halt: Halt) -> Error {
    match halt {
        Halt::NeedsReset => misuse("no episode is under way: call `reset` first".to_owned()),
        Halt::Forbidden(message) => Error::of([Diagnostic::error("forbidden", message)]),
        Halt::Fault(Fault(fault)) => Error::of([*fault]),
    }
}

fn misuse(message: String) -> Error {
    Error::of([Diagnostic::error("usage", message)])
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("task", &self.task).finish_non_exhaustive()
    }
}
