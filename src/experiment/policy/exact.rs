//! The expected return of a policy, from the product of its memory and the task.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::agents::SolvedPolicy;
use crate::diagnostic::Diagnostic;
use crate::experiment::Limits;
use crate::interface::Reading;
use crate::model::{Finite, Model, Outcome};
use crate::plan::{Automaton, Memory, exact_return};

/// The most things that the sensors of a policy may show after one step.
const MOST_OBSERVATIONS: usize = 1 << 16;

/// A policy that numbers its memories as it meets them.
pub(super) trait Numbered {
    /// Those that it reads.
    fn sensors(&self) -> Vec<usize>;

    fn reads_rewards(&self) -> bool;

    /// An error is the fault that this memory stands for.
    fn chance(&self, memory: u32, action: usize) -> Result<f64, Diagnostic>;

    /// Adds the memories that may follow, with their probabilities. Gives the work done, or nothing to give up.
    fn next(&mut self, memory: Option<u32>, shown: &[Reading], reward: f64, next: &mut Vec<(u32, f64)>) -> Option<u64>;
}

/// The budget is charged only after a step, so one that is far past the whole of it has to be stopped on the way.
pub(super) fn most_for_a_step(work: u64) -> u64 {
    2 * work
}

pub(super) fn value(
    model: &Model,
    policy: &mut dyn Numbered,
    work: u64,
    stop: &dyn Fn() -> bool,
) -> Result<Option<f64>, Diagnostic> {
    let (Ok(finite), Ok(flat)) = (model.finite(), model.flat()) else { return Ok(None) };
    let perceptual = model.interface.perceptual();
    let (mut fault, known, successors) = Default::default();
    let most_work = most_for_a_step(work) as usize;
    let product = InTask { finite, most_work, sensors: policy.sensors(), policy, fault: &mut fault, known, successors };
    match (exact_return(&flat.pomdp, Limits::length(model, &perceptual), product, work, stop), fault) {
        (None, Some(fault)) => Err(fault),
        (value, _) => Ok(value),
    }
}

struct InTask<'a> {
    finite: &'a Finite,
    most_work: usize,
    sensors: Vec<usize>,
    policy: &'a mut dyn Numbered,
    fault: &'a mut Option<Diagnostic>,
    /// For a memory, an emission and the bits of a reward, where their successors lie.
    known: FxHashMap<(Option<u32>, u32, u64), Range<usize>>,
    successors: Vec<(u32, f64)>,
}

impl Automaton for InTask<'_> {
    fn chance(&mut self, memory: u32, action: usize) -> Option<f64> {
        self.policy.chance(memory, action).map_err(|fault| *self.fault = Some(fault)).ok()
    }

    fn follow(&mut self, memory: Option<u32>, outcome: &Outcome, add: &mut dyn FnMut(u32, f64)) -> Option<usize> {
        let reward = if self.policy.reads_rewards() { outcome.reward } else { 0.0 };
        let (key, mut work) = ((memory, outcome.emission, reward.to_bits()), 30);
        if !self.known.contains_key(&key) {
            let mut next = Vec::new();
            for (shown, chance) in
                self.finite.sensing.joint(outcome.emission as usize, &self.sensors, MOST_OBSERVATIONS)?
            {
                let first = next.len();
                work += 200 + self.policy.next(memory, &shown, reward, &mut next)? as usize;
                if work > self.most_work {
                    return None;
                }
                next[first..].iter_mut().for_each(|entry| entry.1 *= chance);
            }
            next.sort_by_key(|entry| entry.0);
            let (first, merged) = (self.successors.len(), next.chunk_by(|a, b| a.0 == b.0));
            self.successors.extend(merged.map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum::<f64>())));
            self.known.insert(key, first..self.successors.len());
        }
        self.successors[self.known[&key].clone()].iter().for_each(|&(memory, chance)| add(memory, chance));
        Some(work)
    }
}

impl Numbered for &SolvedPolicy {
    fn sensors(&self) -> Vec<usize> {
        self.sensors.clone()
    }

    fn reads_rewards(&self) -> bool {
        true
    }

    fn chance(&self, memory: u32, action: usize) -> Result<f64, Diagnostic> {
        Ok(self.policy.chance(Memory(memory), action))
    }

    fn next(&mut self, memory: Option<u32>, shown: &[Reading], reward: f64, next: &mut Vec<(u32, f64)>) -> Option<u64> {
        let seen = self.number(shown, reward);
        next.push((memory.map_or_else(|| self.policy.start(seen), |node| self.policy.next(Memory(node), seen)).0, 1.0));
        Some(0)
    }
}
