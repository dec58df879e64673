//! A policy that is written in the language.

use std::sync::Arc;

use super::exact::{Numbered, most_for_a_step};
use crate::agents::{Actor, Agent, Decision, Stateful};
use crate::compile::PolicyProgram;
use crate::diagnostic::Diagnostic;
use crate::interface::{Action, Allowed, Interface, Observation, Reading};
use crate::model::{PolicyMachine, Situation};
use crate::random::Stream;
use crate::rows::RowSet;
use crate::stored::{Restored, Stored};

self_cell::self_cell!(
    struct Running {
        owner: Arc<PolicyProgram>,
        #[covariant]
        dependent: PolicyMachine,
    }
);

pub(super) struct Written {
    running: Running,
    last_action: Action,
    readings: Vec<Reading>,
}

impl Written {
    pub fn new(policy: Arc<PolicyProgram>) -> Self {
        Self {
            running: Running::new(policy, |policy| PolicyMachine::new(policy)),
            last_action: 0,
            readings: Vec::new(),
        }
    }
}

impl Stateful for Written {
    fn last_action(&mut self) -> &mut Action {
        &mut self.last_action
    }

    /// It pays only for the sensors that it reads.
    fn decide(
        &mut self,
        last_step: Option<(Action, f64)>,
        seen: &mut Observation<'_>,
        stream: &mut Stream,
    ) -> Decision {
        let (last_action, reward) = last_step.map_or((None, 0.0), |(action, reward)| (Some(action), reward));
        self.running.with_dependent_mut(|policy, machine| {
            self.readings.clear();
            self.readings.extend(policy.sensors.iter().map(|input| seen.read(input.sensor)));
            machine.decide(Situation { last_action, reward, readings: &self.readings, allowed: seen.allowed() }, stream)
        })
    }
}

/// Its source is all that there is to keep.
impl Agent for Written {
    fn frozen(&self) -> Box<dyn Actor + '_> {
        Box::new(Self::new(self.running.borrow_owner().clone()))
    }

    fn store(&self, _: &mut Stored) {}

    fn restore(&mut self, _: &Stored, _: &Interface) -> Restored {
        Ok(())
    }
}

/// A memory is the action that has been chosen, and then the values of the variables.
/// A fault is a memory too, since one that comes after an episode's last step does not count.
pub(super) struct Memories<'p> {
    policy: &'p PolicyProgram,
    machine: PolicyMachine<'p>,
    /// In place of an action, the complement of a position among the faults.
    rows: RowSet<i64>,
    faults: Vec<Diagnostic>,
    most_work: u64,
}

impl<'p> Memories<'p> {
    pub fn new(policy: &'p PolicyProgram, work: u64) -> Self {
        Self {
            policy,
            machine: PolicyMachine::new(policy),
            rows: RowSet::default(),
            faults: Vec::new(),
            most_work: most_for_a_step(work),
        }
    }
}

impl Numbered for Memories<'_> {
    fn sensors(&self) -> Vec<usize> {
        self.policy
            .sensors
            .iter()
            .map(|input| input.sensor)
            .chain(self.policy.program.interface.mask_sensors())
            .collect()
    }

    fn reads_rewards(&self) -> bool {
        self.policy.last_reward.is_some()
    }

    fn chance(&self, memory: u32, action: usize) -> Result<f64, Diagnostic> {
        match self.rows.rows()[memory as usize][0] {
            fault @ ..0 => Err(self.faults[!fault as usize].clone()),
            chosen => Ok(f64::from(chosen as usize == action)),
        }
    }

    fn next(
        &mut self,
        memory: Option<u32>,
        readings: &[Reading],
        reward: f64,
        next: &mut Vec<(u32, f64)>,
    ) -> Option<u64> {
        let (before, first) =
            (memory.map_or(Vec::new(), |memory| self.rows.rows()[memory as usize].to_vec()), next.len());
        let (last_action, (readings, mask)) =
            (before.first().map(|action| *action as Action), readings.split_at(self.policy.sensors.len()));
        let situation = Situation { last_action, reward, readings, allowed: Allowed(mask) };
        let cost = |work: u64, ways: usize| 3 * work + (ways * (100 + 40 * self.policy.program.slots.len())) as u64;
        let work = self.machine.each_decision(
            before.get(1..).unwrap_or_default(),
            situation,
            |decision, variables, chance, work| {
                let row = match decision {
                    Ok(action) => [&[action as i64], variables].concat(),
                    Err(fault) => {
                        let known = self.faults.iter().position(|known| known.span() == fault.span());
                        self.faults.extend(known.is_none().then_some(*fault));
                        vec![!(known.unwrap_or(self.faults.len() - 1) as i64)]
                    }
                };
                next.push((self.rows.intern(&row), chance));
                cost(work, next.len() - first) <= self.most_work
            },
        )?;
        Some(cost(work, next.len() - first))
    }
}
