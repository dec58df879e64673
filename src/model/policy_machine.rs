//! Runs the code of a written policy: once with a random stream, or down every path of its draws.

use super::backtracker::Backtracker;
use super::machine::Machine;
use super::random::RandomSource;
use crate::compile::op::Op;
use crate::compile::register::bits;
use crate::compile::{Fault, PolicyProgram};
use crate::diagnostic::{Diagnostic, Fallible};
use crate::interface::{Action, Allowed, Reading};
use crate::random::Stream;

/// A decision with more ways to go is not listed.
const MOST_PATHS: usize = 1 << 16;

pub(crate) struct PolicyMachine<'p> {
    policy: &'p PolicyProgram,
    machine: Machine<'p>,
}

/// What a policy is told before it acts.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    /// With none, an episode begins.
    pub last_action: Option<Action>,
    pub reward: f64,
    /// One for each sensor that the policy reads.
    pub readings: &'a [Reading],
    pub allowed: Allowed<'a>,
}

impl<'p> PolicyMachine<'p> {
    pub fn new(policy: &'p PolicyProgram) -> Self {
        Self { policy, machine: Machine::new(&policy.program) }
    }

    pub fn decide(&mut self, situation: Situation<'_>, stream: &mut Stream) -> Fallible<Action> {
        self.run(situation, stream)
    }

    /// As `decide`, for a caller that has no use for the fault.
    pub fn attempt(&mut self, situation: Situation<'_>, stream: &mut Stream) -> Option<Action> {
        self.choose(situation, stream).ok().filter(|action| situation.allowed.has(*action))
    }

    pub fn variables(&mut self) -> &mut [i64] {
        self.machine.state()
    }

    /// Shows `visit` each way that a decision can go from these values of the variables: the action or the fault, the
    /// new values, and the probability. Gives the number of instructions at stake, or nothing if the ways are too many.
    /// `visit` is told that number so far, and says whether to go on.
    pub fn each_decision(
        &mut self,
        variables: &[i64],
        situation: Situation<'_>,
        mut visit: impl FnMut(Fallible<Action>, &[i64], f64, u64) -> bool,
    ) -> Option<u64> {
        let routines = || self.policy.program.routines();
        if routines().flatten().any(Op::draws_real) {
            return None;
        }
        let (mut backtracker, mut work, length) = (Backtracker::default(), 0, routines().flatten().count() as u64);
        backtracker.begin();
        for _ in 0..MOST_PATHS {
            self.machine.state().iter_mut().zip(variables).for_each(|(register, value)| *register = *value);
            let decision = self.run(situation, &mut backtracker);
            work += length + 10 * std::mem::take(&mut self.machine.iterations);
            let goes_on = visit(decision, self.machine.state(), backtracker.probability, work);
            if !goes_on || backtracker.estimated_paths() > MOST_PATHS {
                break;
            } else if !backtracker.backtrack() {
                return Some(work);
            }
        }
        None
    }

    fn choose(&mut self, situation: Situation<'_>, random: &mut impl RandomSource) -> Result<Action, Fault> {
        let (PolicyProgram { program, sensors, last_reward, .. }, machine) = (self.policy, &mut self.machine);
        for (input, reading) in sensors.iter().zip(situation.readings) {
            machine.set(input.register, input.encoded(*reading));
        }
        last_reward.iter().for_each(|register| machine.set(*register, bits(situation.reward)));
        machine.set_last_action(situation.last_action);
        let start = if situation.last_action.is_none() { &program.start[..] } else { &[] };
        let observed = machine.run(start, random).and_then(|()| machine.run(&program.after_overt, random));
        Ok(observed.and_then(|()| machine.sense(0, random))? as Action)
    }

    fn run(&mut self, situation: Situation<'_>, random: &mut impl RandomSource) -> Fallible<Action> {
        let PolicyProgram { program, act, .. } = self.policy;
        let action = self.choose(situation, random).map_err(|fault| Box::new(program.pool.explain(fault)))?;
        if situation.allowed.has(action) {
            return Ok(action);
        }
        let error = Diagnostic::error("forbidden", program.interface.refusal(action, situation.allowed)).at(act);
        Err(Box::new(error.help(format!("a policy can test `allowed[{}]`", program.interface.actions[action].name))))
    }
}
