//! A good policy without memory, for a task that can only be sampled.

use super::budget::DecisionBudget;
use super::outlook::Outlook;
use super::particles::{Pilot, Reaction, Reactive, Stimulus};
use crate::interface::{Action, Interface, Reading};
use crate::model::{Model, Stepper};
use crate::random::Stream;

pub(crate) struct Memoryless {
    policy: Reactive,
    interface: Interface,
}

impl Memoryless {
    /// The task must have code.
    pub fn learn(model: &Model, budget: DecisionBudget, is_cancelled: &dyn Fn() -> bool) -> Self {
        let simulator = model.simulator(None).expect("only a task with code is sampled");
        let (stepper, outlook) = (&mut Stepper::new(&simulator), Outlook::new(&model.interface, model.limit));
        let pilot = Pilot::fly(stepper, outlook);
        let policy = Reactive::learn(stepper, &pilot, outlook, false, budget.preparation(), is_cancelled);
        Self { policy, interface: model.interface.clone() }
    }

    /// Draws an action for what the sensors show.
    pub fn player(&self) -> impl FnMut(&[Reading], &mut Stream) -> Action + Send + Sync {
        let mut reaction = Reaction::default();
        move |readings, stream| {
            self.policy
                .react(Stimulus { readings, allowed: self.interface.allowed(readings), before: None }, &mut reaction);
            reaction.draw(stream)
        }
    }
}
