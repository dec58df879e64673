//! Holds a world to its task's guards: it refuses a forbidden action, and faults where none is allowed.

use super::backtracker::Backtracker;
use super::machine::Machine;
use super::{State, Step, World};
use crate::compile::{Fault, Outline};
use crate::diagnostic::{Diagnostic, Fallible, counted};
use crate::interface::{Action, Allowed, Interface, Observation, Observer, Reading};
use crate::random::Stream;

/// A longer name of a state would be of no help in a message.
const LONGEST_NAME: usize = 200;

pub(crate) struct Guarded<'m, W> {
    pub(super) world: W,
    interface: &'m Interface,
    outline: &'m Outline,
    /// In this episode. No action need be allowed at the horizon.
    steps: i64,
}

impl<'m, W: World> Guarded<'m, W> {
    pub(super) fn new(world: W, interface: &'m Interface, outline: &'m Outline) -> Self {
        Self { world, interface, outline, steps: 0 }
    }

    pub(super) fn allowed(&self) -> Allowed<'_> {
        self.interface.allowed(self.world.readings())
    }

    fn arrive(&mut self, step: Step, steps: i64) -> Fallible<Step> {
        self.steps = steps;
        if step.terminal || self.interface.horizon.map(i64::from) == Some(steps) || !self.allowed().is_none() {
            return Ok(step);
        }
        let error = dead_end(self.outline, &self.world.state().name);
        Err(Box::new(error.help(format!("this happens {} into an episode", counted(steps, "step")))))
    }
}

impl<W: World> World for Guarded<'_, W> {
    #[inline(never)]
    fn reset(&mut self, stream: &mut Stream) -> Fallible<Step> {
        self.world.reset(stream).and_then(|step| self.arrive(step, 0))
    }

    /// A forbidden action leaves the world as it is.
    #[inline(never)]
    fn step(&mut self, action: Action, stream: &mut Stream) -> Fallible<Step> {
        if !self.allowed().has(action) {
            let error = Diagnostic::error("forbidden", self.interface.refusal(action, self.allowed()));
            let guard = self.outline.guards[action].iter();
            return Err(Box::new(guard.fold(error, |error, guard| error.label(guard, "this does not hold"))));
        }
        self.world.step(action, stream).and_then(|step| self.arrive(step, self.steps + 1))
    }

    fn is_cut_off(&self) -> bool {
        self.world.is_cut_off()
    }

    #[inline(never)]
    fn readings(&self) -> &[Reading] {
        self.world.readings()
    }

    fn observation<'a>(&'a mut self, observer: &'a mut Observer) -> Observation<'a> {
        self.world.observation(observer)
    }

    fn state(&mut self) -> State {
        self.world.state()
    }

    fn bookmark(&mut self) -> Vec<i64> {
        [self.world.bookmark(), vec![self.steps]].concat()
    }

    fn resume(&mut self, bookmark: &[i64]) -> Option<()> {
        let (steps, rest) = bookmark.split_last()?;
        self.steps = *steps;
        self.world.resume(rest)
    }

    fn succeeded(&mut self, stream: &mut Stream) -> Fallible<Option<bool>> {
        self.world.succeeded(stream)
    }
}

/// The fault of a state that is not terminal, and allows no action.
pub(super) fn dead_end(outline: &Outline, state: &str) -> Diagnostic {
    let state = if state.len() > LONGEST_NAME { "some state".to_owned() } else { format!("the state {state}") };
    let mut guards = Vec::from_iter(outline.guards.iter().flatten());
    guards.dedup();
    let error = Diagnostic::error("fault", format!("no action is allowed in {state}, but the episode goes on"));
    let error = guards.into_iter().fold(error, |error, guard| error.label(guard, "this does not hold"));
    error.help("end the episode there with `terminal when`, or add an action such as `action wait { }`")
}

/// Makes `mask` that of the state which the machine is in.
pub(super) fn read_guards(
    machine: &mut Machine<'_>,
    interface: &Interface,
    mask: &mut Vec<Reading>,
) -> Result<(), Fault> {
    mask.clear();
    // A guard makes no draws.
    let no_chance = &mut Backtracker::default();
    interface.mask_sensors().try_for_each(|sensor| machine.sense(sensor, no_chance).map(|holds| mask.push(holds)))
}
