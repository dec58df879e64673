//! The policy that plays simulated episodes out: the learned one, or one that the user has written.

use super::reactive::{Reaction, Reactive, Stimulus};
use crate::compile::PolicyProgram;
use crate::interface::{Action, Allowed, Reading};
use crate::model::{PolicyMachine, Situation};
use crate::random::Stream;

/// The tree search first tries a written policy's action with this share of its attention.
const TRUST: f64 = 0.7;

pub(super) struct Rollout<'p> {
    policy: Policy<'p>,
    pub reaction: Reaction,
    readings: Vec<Reading>,
}

enum Policy<'p> {
    /// It remembers the last readings.
    Learned(&'p Reactive, Vec<Reading>),
    Written(&'p PolicyProgram, Box<PolicyMachine<'p>>),
}

impl<'p> Rollout<'p> {
    pub fn learned(policy: &'p Reactive) -> Self {
        Self { policy: Policy::Learned(policy, Vec::new()), reaction: Reaction::default(), readings: Vec::new() }
    }

    pub fn written(policy: &'p PolicyProgram) -> Self {
        let policy = Policy::Written(policy, Box::new(PolicyMachine::new(policy)));
        Self { policy, reaction: Reaction::default(), readings: Vec::new() }
    }

    /// In about nanoseconds.
    pub fn work(&self) -> u64 {
        match &self.policy {
            Policy::Learned(policy, _) => policy.work(),
            Policy::Written(policy, _) => 50 + policy.program.routines().map(Vec::len).sum::<usize>() as u64,
        }
    }

    pub fn memory(&mut self) -> Vec<i64> {
        match &mut self.policy {
            Policy::Learned(_, earlier) => earlier.clone(),
            Policy::Written(_, machine) => machine.variables().to_vec(),
        }
    }

    pub fn recall(&mut self, memory: &[i64]) {
        match &mut self.policy {
            Policy::Learned(_, earlier) => memory.clone_into(earlier),
            Policy::Written(_, machine) => {
                machine.variables().iter_mut().zip(memory).for_each(|(own, kept)| *own = *kept)
            }
        }
    }

    /// Takes in a step, or the start, and gives the action that it would take next. `reaction` then has its chances.
    #[inline]
    pub fn observe(
        &mut self,
        last: Option<(Action, f64)>,
        readings: &[Reading],
        allowed: Allowed<'_>,
        stream: &mut Stream,
    ) -> Action {
        match &mut self.policy {
            Policy::Learned(policy, earlier) => {
                let before = last.map(|(action, _)| (action, &earlier[..]));
                policy.react(Stimulus { readings, allowed, before }, &mut self.reaction);
                readings.clone_into(earlier);
                self.reaction.draw(stream)
            }
            Policy::Written(policy, machine) => {
                self.readings.clear();
                self.readings.extend(policy.sensors.iter().map(|input| readings[input.sensor]));
                let (last_action, reward) = (last.map(|last| last.0), last.map_or(0.0, |last| last.1));
                let situation = Situation { last_action, reward, readings: &self.readings, allowed };
                // The search takes it where it was never meant to go, so a fault there is no mistake of its author's.
                let actions = policy.program.interface.actions.len();
                let action = machine.attempt(situation, stream).unwrap_or_else(|| allowed.draw(actions, stream));
                self.reaction.chances.clear();
                self.reaction.chances.resize(actions, (1.0 - TRUST) / actions as f64);
                self.reaction.chances[action] += TRUST;
                action
            }
        }
    }
}
