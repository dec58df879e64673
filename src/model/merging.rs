//! Lists the outcomes of code that draws many times, by merging the runs that have come to the same place.
//!
//! Twenty coins have a million paths, but their sum has 21 values. So all runs advance one draw at a time, and those
//! that agree on every register that may still be read go on as one.

use std::cmp::Reverse;
use std::mem::take;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::backtracker::Backtracker;
use super::cost::ITERATION;
use super::machine::Machine;
use crate::compile::op::Op;
use crate::compile::register::Register;
use crate::compile::{Fault, Program};

/// Past either of these, the runs are not merging enough to be worth it: words held at once, and instructions run.
const MOST_WORDS: usize = 2_000_000;
const MOST_WORK: u64 = 400_000_000;

/// All that a run's future depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Moment {
    /// The next instruction.
    place: usize,
    reward: u64,
    ended: bool,
    /// Of the registers that are live there.
    values: Vec<i64>,
}

struct Paths {
    probability: f64,
    /// The branches of the one that a depth-first search would meet first, so that states are numbered alike.
    first: Vec<usize>,
}

#[derive(Default)]
struct Runs {
    merged: IndexMap<Moment, Paths, FxBuildHasher>,
    words: usize,
}

impl Runs {
    fn add(&mut self, moment: Moment, paths: Paths) {
        if let Some(known) = self.merged.get_mut(&moment) {
            known.probability += paths.probability;
            known.first = take(&mut known.first).min(paths.first);
        } else {
            self.words += size_of::<(Moment, Paths)>() / 8 + moment.values.len() + paths.first.len();
            self.merged.insert(moment, paths);
        }
    }
}

/// The registers that a routine reads, each with the last place from which it may be. The latest come first.
struct Liveness(Vec<(Register, usize)>);

impl Liveness {
    /// Those that are `kept` outlive the routine, and come first of all.
    fn of(code: &[Op], kept: &[Register], program: &Program) -> Self {
        let (mut last_reads, mut outer_loop) = (FxHashMap::default(), 0..0);
        for (place, op) in code.iter().enumerate().rev() {
            if let Op::Repeat { back, .. } = op
                && !outer_loop.contains(&place)
            {
                outer_loop = place + 1 - *back as usize..place + 1;
            }
            let row = match *op {
                Op::Load { base, .. } => base..base + program.pool.local_arrays.get(&base).map_or(0, |n| *n as u32),
                _ => op.weights().unwrap_or(0..0),
            };
            for register in op.inputs().into_iter().flatten().chain(row) {
                last_reads.entry(register).or_insert(if outer_loop.contains(&place) { outer_loop.end } else { place });
            }
        }
        kept.iter().for_each(|register| _ = last_reads.remove(register));
        let mut others = Vec::from_iter(last_reads);
        others.sort_unstable_by_key(|&(register, last)| (Reverse(last), register));
        Self(kept.iter().map(|register| (*register, usize::MAX)).chain(others).collect())
    }

    fn at(&self, place: usize) -> impl Iterator<Item = Register> {
        self.0.iter().take_while(move |(_, last)| *last >= place).map(|(register, _)| *register)
    }
}

pub(super) struct Merger<'m, 'p> {
    machine: &'m mut Machine<'p>,
    program: &'p Program,
    /// The state, and any register that holds a result.
    kept: Vec<Register>,
    finished: Runs,
    /// The first at each location.
    pub faults: Vec<Fault>,
    pub work: u64,
}

/// One way that the code can end.
pub(super) struct Ending {
    /// The state, and then the result if there is one.
    pub values: Vec<i64>,
    pub reward: f64,
    pub ended: bool,
    pub probability: f64,
}

impl<'m, 'p> Merger<'m, 'p> {
    /// Starts from the machine as it is.
    pub fn new(machine: &'m mut Machine<'p>, program: &'p Program, result: Option<Register>) -> Self {
        let kept = program.state.clone().map(|register| register as Register).chain(result).collect();
        let mut merger = Self { machine, program, kept, finished: Runs::default(), faults: Vec::new(), work: 0 };
        let moment = merger.moment(0, merger.kept.iter().copied());
        merger.finished.add(moment, Paths { probability: 1.0, first: Vec::new() });
        merger
    }

    /// Runs the routines in turn. `cost` is that of one run. Gives nothing if too few runs merge.
    pub fn endings(&mut self, routines: &[&[Op]], cost: u64) -> Option<Vec<Ending>> {
        for code in routines {
            self.run(code, cost)?;
        }
        let ordered = take(&mut self.finished.merged).sorted_by(|_, a, _, b| a.first.cmp(&b.first));
        let ending = |(Moment { values, reward, ended, .. }, Paths { probability, .. })| Ending {
            values,
            reward: f64::from_bits(reward),
            ended,
            probability,
        };
        Some(ordered.map(ending).collect())
    }

    fn moment(&self, place: usize, registers: impl Iterator<Item = Register>) -> Moment {
        let values = registers.map(|register| self.machine.get(register)).collect();
        Moment { place, reward: self.machine.reward.to_bits(), ended: self.machine.ended, values }
    }

    fn run(&mut self, code: &[Op], cost: u64) -> Option<()> {
        let liveness = Liveness::of(code, &self.kept, self.program);
        // What earlier runs left in the other registers must not tell these runs apart.
        let others = self.moment(0, liveness.at(0).skip(self.kept.len())).values;
        let mut runs = take(&mut self.finished);
        let mut backtracker = Backtracker::default();
        while !runs.merged.is_empty() {
            for (moment, paths) in take(&mut runs).merged {
                backtracker.resumes_at = Some(moment.place);
                backtracker.begin();
                loop {
                    for (register, value) in liveness.at(moment.place).zip(moment.values.iter().chain(&others)) {
                        self.machine.set(register, *value);
                    }
                    (self.machine.reward, self.machine.ended) = (f64::from_bits(moment.reward), moment.ended);
                    let ran = self.machine.run(code, &mut backtracker);
                    let first = paths.first.iter().copied().chain(backtracker.branches()).collect();
                    let longer = Paths { probability: paths.probability * backtracker.probability, first };
                    match (ran, backtracker.paused_at) {
                        (Err(fault), _) if self.faults.iter().any(|known| known.location == fault.location) => {}
                        (Err(fault), _) => self.faults.push(fault),
                        (Ok(()), Some(place)) => runs.add(self.moment(place, liveness.at(place)), longer),
                        (Ok(()), None) => self.finished.add(self.moment(0, self.kept.iter().copied()), longer),
                    }
                    let copied = 4 * (liveness.0.len() + paths.first.len()) as u64;
                    self.work += cost + copied + ITERATION * take(&mut self.machine.iterations);
                    if self.work > MOST_WORK || runs.words + self.finished.words > MOST_WORDS {
                        return None;
                    }
                    if !backtracker.backtrack() {
                        break;
                    }
                }
            }
        }
        Some(())
    }
}
