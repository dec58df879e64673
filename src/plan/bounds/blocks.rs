//! Finds the fully observed part of the state, as blocks of states that no belief straddles.
//!
//! This is mixed observability (Ong, Png, Hsu and Lee, 2010), but found from the tables and not declared.
//! States that one history of actions and observations can lead to fall into one class. Within a class,
//! the last observation may narrow the state much further; such a subset is a block of its own.

use std::collections::VecDeque;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::monitor::Monitor;
use crate::plan::problem::Problem;
use crate::rows::{RowSet, Rows};

/// A class is left whole if its subsets would list its states more than this many times over.
const MOST_OVERLAP: usize = 4;

pub(in crate::plan) struct Blocks {
    /// The states of each block, in order. Blocks may overlap.
    pub states: Rows<u32>,
    /// The first observations, in order.
    pub starts: Vec<Start>,
    class_of: Vec<u32>,
    by_class_and_observation: FxHashMap<(u32, u32), u32>,
}

pub(in crate::plan) struct Start {
    pub observation: u32,
    pub block: u32,
    /// `(place in the block, probability)`, which sum to the probability of the observation.
    pub weights: Vec<(u32, f64)>,
}

impl Blocks {
    /// Gives nothing if the monitor halts.
    pub fn find(problem: &Problem, monitor: &mut Monitor) -> Option<Self> {
        let firsts = problem.affords_start(monitor).then(|| firsts(problem))?;
        let class_of = classes(problem, &firsts, monitor)?;

        let mut sets = RowSet::default();
        let mut by_class_and_observation = FxHashMap::default();
        for arrivals in arrivals(problem, &class_of, monitor).chunk_by(|a, b| a.0 == b.0) {
            monitor.spend(200 + 30 * arrivals.len());
            let mut whole: Vec<u32> = arrivals.iter().map(|arrival| arrival.2).collect();
            whole.sort_unstable();
            whole.dedup();
            let subsets: Vec<(u32, Vec<u32>)> = (arrivals.chunk_by(|a, b| a.1 == b.1))
                .map(|run| (run[0].1, run.iter().map(|arrival| arrival.2).collect()))
                .collect();
            let is_narrow = |subset: &Vec<u32>| 2 * subset.len() <= whole.len();
            let narrow: FxHashSet<&Vec<u32>> =
                subsets.iter().map(|(_, subset)| subset).filter(|s| is_narrow(s)).collect();
            let split = narrow.iter().map(|subset| subset.len()).sum::<usize>() <= MOST_OVERLAP * whole.len();
            let mut whole_block = None;
            for (seen, subset) in &subsets {
                let block = if split && is_narrow(subset) {
                    sets.intern(subset)
                } else {
                    *whole_block.get_or_insert_with(|| sets.intern(&whole))
                };
                by_class_and_observation.insert((arrivals[0].0, *seen), block);
            }
        }

        let mut starts = Vec::new();
        for run in firsts.chunk_by(|a, b| a.0 == b.0) {
            let by_state = || run.chunk_by(|a, b| a.1 == b.1);
            let support: Vec<u32> = by_state().map(|same| same[0].1).collect();
            let usual = by_class_and_observation.get(&(class_of[support[0] as usize], run[0].0)).copied();
            let holds = |block: &u32| support.iter().all(|s| sets.rows()[*block as usize].binary_search(s).is_ok());
            let block = usual.filter(holds).unwrap_or_else(|| sets.intern(&support));
            let states = &sets.rows()[block as usize];
            let weights = by_state().map(|same| (place(states, same[0].1), same.iter().map(|first| first.2).sum()));
            let weights: Vec<(u32, f64)> = weights.filter(|(_, weight)| *weight > 0.0).collect();
            if !weights.is_empty() {
                starts.push(Start { observation: run[0].0, block, weights });
            }
        }
        Some(Self { states: sets.into_rows(), starts, class_of, by_class_and_observation })
    }

    /// The block that holds the belief after a step into `state` that shows `observation`, and the state's place in it.
    pub fn locate(&self, state: u32, observation: u32) -> (u32, u32) {
        let block = self.by_class_and_observation[&(self.class_of[state as usize], observation)];
        (block, place(&self.states[block as usize], state))
    }
}

/// Each first observation and live state that can come together, in order, with their probability.
pub(in crate::plan) fn firsts(problem: &Problem) -> Vec<(u32, u32, f64)> {
    let mut firsts = Vec::new();
    for outcome in problem.continuing(&problem.pomdp.start) {
        firsts.extend(problem.emitted(outcome.emission).map(|(seen, p)| (seen, outcome.next, p * outcome.probability)));
    }
    firsts.sort_by_key(|&(seen, state, _)| (seen, state));
    firsts
}

fn place(states: &[u32], state: u32) -> u32 {
    states.partition_point(|&other| other < state) as u32
}

/// Every `(class, observation, state)` that a step can end in, in order.
fn arrivals(problem: &Problem, class_of: &[u32], monitor: &mut Monitor) -> Vec<(u32, u32, u32)> {
    let mut emissions_by_state = vec![Vec::new(); class_of.len()];
    for state in problem.live_states() {
        for action in 0..problem.actions {
            for outcome in problem.continuing(problem.pomdp.outcomes(state, action)) {
                monitor.spend(10);
                let emissions: &mut Vec<u32> = &mut emissions_by_state[outcome.next as usize];
                if emissions.last() != Some(&outcome.emission) {
                    emissions.push(outcome.emission);
                }
            }
        }
    }
    let mut arrivals = Vec::new();
    for (state, mut emissions) in emissions_by_state.into_iter().enumerate() {
        emissions.sort_unstable();
        emissions.dedup();
        let mut seen: Vec<u32> = emissions.iter().flat_map(|&row| problem.emitted(row)).map(|(seen, _)| seen).collect();
        monitor.spend(50 + 20 * seen.len());
        seen.sort_unstable();
        seen.dedup();
        arrivals.extend(seen.iter().map(|&seen| (class_of[state], seen, state as u32)));
    }
    arrivals.sort_unstable();
    arrivals
}

/// The finest partition in which a class, an action and an observation settle the next class.
pub(in crate::plan) fn classes(
    problem: &Problem,
    firsts: &[(u32, u32, f64)],
    monitor: &mut Monitor,
) -> Option<Vec<u32>> {
    let states = problem.live.len();
    let mut classes = UnionFind::<u32>::new(states);
    // For each class, one state that each action and observation lead to.
    let mut leads: Vec<FxHashMap<(u32, u32), u32>> = vec![FxHashMap::default(); states];
    let mut alike: Vec<(u32, u32)> =
        firsts.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[0].1, pair[1].1)).collect();
    let mut queue: VecDeque<u32> = firsts.iter().map(|first| first.1).collect();
    let mut visited = vec![false; states];
    loop {
        while let Some((one, other)) = alike.pop() {
            let (one, other) = (classes.find_mut(one), classes.find_mut(other));
            if classes.union(one, other) {
                let mut both = [one, other].map(|class| std::mem::take(&mut leads[class as usize]));
                both.sort_by_key(|leads| leads.len());
                let [fewer, mut more] = both;
                monitor.spend(30 + 20 * fewer.len());
                alike.extend(fewer.into_iter().map(|(key, next)| (next, *more.entry(key).or_insert(next))));
                leads[classes.find_mut(one) as usize] = more;
            }
        }
        let Some(state) = queue.pop_front() else { return Some(classes.into_labeling()) };
        if monitor.halted() {
            return None;
        }
        if std::mem::replace(&mut visited[state as usize], true) {
            continue;
        }
        let leads = &mut leads[classes.find_mut(state) as usize];
        for action in 0..problem.actions {
            for outcome in problem.continuing(problem.pomdp.outcomes(state as usize, action)) {
                queue.extend((!visited[outcome.next as usize]).then_some(outcome.next));
                for (seen, _) in problem.emitted(outcome.emission) {
                    monitor.spend(15);
                    alike.push((outcome.next, *leads.entry((action as u32, seen)).or_insert(outcome.next)));
                }
            }
        }
    }
}
