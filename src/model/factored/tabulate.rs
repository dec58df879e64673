//! Fills in each factor's tables, by running a step down every path of that factor's draws.
//!
//! The other factors stand in their first states meanwhile, and their draws take their first branches. Independence
//! makes that harmless, and the reward of that arrangement is what each factor's own is measured from.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::independence::{Share, StepCode, Structure};
use super::{Arrival, Factor, Factored, Kernel, Transition};
use crate::compile::counts::Counts;
use crate::compile::op::Op;
use crate::interface::Action;
use crate::model::backtracker::Backtracker;
use crate::model::cost::ITERATION;
use crate::model::distribution::Distribution;
use crate::model::likelihood::distribution;
use crate::model::machine::Machine;
use crate::model::random::RandomSource;
use crate::model::{Finite, Outcome, Simulator};
use crate::rows::RowSet;

const MOST_STATES: usize = 100_000;
/// Of all the rows, and of one row's paths.
const MOST_ENTRIES: usize = 6_000_000;
const MOST_PATHS: usize = 300_000;
/// In instructions. It is a few seconds.
const MOST_WORK: u64 = 2_000_000_000;

/// Takes every branch of some draws in turn, and the first of the others.
struct OwnDraws<'s> {
    places: Option<&'s [usize]>,
    is_own: bool,
    /// For the others, and for its own.
    backtrackers: [Backtracker; 2],
}

impl OwnDraws<'_> {
    fn current(&mut self) -> &mut Backtracker {
        &mut self.backtrackers[usize::from(self.is_own)]
    }
}

impl RandomSource for OwnDraws<'_> {
    fn coin(&mut self, probability: f64) -> bool {
        self.current().coin(probability)
    }

    fn below(&mut self, count: usize) -> usize {
        self.current().below(count)
    }

    fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        self.current().weighted(weights)
    }

    fn count(&mut self, counts: Counts) -> i64 {
        self.current().count(counts)
    }

    fn unit(&mut self) -> f64 {
        self.current().unit()
    }

    fn normal(&mut self) -> f64 {
        self.current().normal()
    }

    fn pauses_at(&mut self, place: usize) -> bool {
        self.is_own = self.places.is_none_or(|places| places.binary_search(&place).is_ok());
        false
    }
}

/// Where a kernel comes from.
#[derive(Clone, Copy)]
struct Source<'s> {
    position: usize,
    step: &'s StepCode,
    share: &'s Share,
    base_reward: f64,
}

pub(super) struct Tabulator<'s> {
    simulator: &'s Simulator,
    machine: Machine<'s>,
    tables: Factored,
    /// The state with every factor in its first.
    base: Vec<i64>,
    arrivals: IndexSet<Arrival, FxBuildHasher>,
    distributions: RowSet<u64>,
    /// By kernel, if the sensors depend on that, and next state: the readings of the sure sensors, and the emission.
    sensed: FxHashMap<(usize, u32), (u32, u32)>,
    entries: usize,
    work: u64,
}

impl<'s> Tabulator<'s> {
    pub fn tabulate(simulator: &'s Simulator, structure: Structure) -> Option<Factored> {
        let (program, Structure { known_slots, known, factors, steps }) = (&simulator.program, structure);
        if steps.iter().flatten().flat_map(|step| &step.code).any(Op::draws_real) {
            return None;
        }
        let factors = factors.into_iter().map(|slots| Factor { slots, states: RowSet::default() }).collect();
        let known = Factor { slots: known_slots, states: known };
        let tables = Factored { actions: program.actions.len(), known, factors, ..Factored::default() };
        let (machine, base) = (Machine::new(program), program.pool.registers[program.state.clone()].to_vec());
        let (arrivals, distributions, sensed, entries, work) = Default::default();
        let mut this = Self { simulator, machine, tables, base, arrivals, distributions, sensed, entries, work };

        let mut sources = Vec::new();
        for (position, ways) in steps.iter().enumerate() {
            let transitions = ways.iter().map(|step| this.transition(position, step)).collect::<Option<Vec<_>>>()?;
            for (step, Transition { reward, .. }) in ways.iter().zip(&transitions) {
                sources.extend(step.shares.iter().map(|share| Source { position, step, share, base_reward: *reward }));
            }
            this.tables.steps.push(transitions);
        }
        steps[0].iter().find(|start| start.next.is_some())?;
        let (starts, mut by_factor) =
            (this.tables.steps[0].last()?.kernels.end, vec![Vec::new(); this.tables.factors.len()]);
        for (kernel, source) in sources.iter().enumerate() {
            if kernel < starts {
                this.add_row(kernel, *source, None)?
            } else {
                by_factor[source.share.factor].push(kernel)
            }
        }
        for (factor, kernels) in by_factor.into_iter().enumerate() {
            let mut state = 0;
            while state < this.tables.factors[factor].len() {
                kernels.iter().try_for_each(|kernel| this.add_row(*kernel, sources[*kernel], Some(state)))?;
                state += 1;
            }
        }
        Some(Factored { arrivals: this.arrivals.into_iter().collect(), ..this.tables })
    }

    fn action(&self, position: usize) -> Option<Action> {
        position.checked_sub(1).map(|position| position % self.tables.actions)
    }

    /// Loads the base, the known values that a step starts from, and the results of its draws that are seen.
    fn load(&mut self, position: usize, step: &StepCode) {
        step.chosen.iter().for_each(|(register, value)| self.machine.set(*register, *value));
        self.machine.state().copy_from_slice(&self.base);
        if let Some(position) = position.checked_sub(1) {
            put(&mut self.machine, &self.tables.known, position / self.tables.actions);
        }
    }

    /// Also adds the step's kernels, as yet without rows.
    fn transition(&mut self, position: usize, step: &StepCode) -> Option<Transition> {
        let (first, mut reward) = (self.tables.kernels.len(), 0.0);
        if step.shares.iter().all(|share| share.draws.is_some()) {
            self.load(position, step);
            self.machine.prepare(self.action(position));
            self.machine.run(&step.code, &mut Backtracker::default()).ok()?;
            reward = self.machine.reward;
            if position == 0 && step.next.is_some() {
                self.base = self.machine.state().to_vec();
            }
        }
        let is_visible = self.simulator.interface().sees_rewards();
        for share in &step.shares {
            let (noisy, sure) = share.sensors.iter().partition(|sensor| self.simulator.noisy.contains(sensor));
            let shows_reward = is_visible && share.decides_reward;
            self.tables.kernels.push(Kernel { factor: share.factor, sure, noisy, shows_reward, ..Kernel::default() });
        }
        // A factor with no variables has its one state from the start.
        for factor in self.tables.factors.iter_mut().filter(|factor| position == 0 && factor.slots.is_empty()) {
            factor.states.intern(&[]);
        }
        let shows_reward = is_visible && step.shares.iter().all(|share| !share.decides_reward);
        Some(Transition {
            probability: step.probability,
            next: step.next,
            reward,
            kernels: first..self.tables.kernels.len(),
            shown: step.shown.clone(),
            shows_reward,
        })
    }

    fn add_row(&mut self, kernel: usize, source: Source<'_>, state: Option<usize>) -> Option<()> {
        let (Source { position, step, share, base_reward }, action) = (source, self.action(source.position));
        let mut draws = OwnDraws { places: share.draws.as_deref(), is_own: true, backtrackers: Default::default() };
        let (mut row, mut reward, is_whole) = (Vec::new(), Some(0.0), share.draws.is_none());
        let guard =
            action.and_then(|action| self.simulator.interface().mask_sensors().nth(action)).filter(|_| is_whole);
        draws.backtrackers[1].begin();
        for path in 0.. {
            self.load(position, step);
            state.into_iter().for_each(|state| put(&mut self.machine, &self.tables.factors[share.factor], state));
            if guard
                .is_some_and(|guard| path == 0 && !self.machine.sense(guard, &mut draws).is_ok_and(|holds| holds == 1))
            {
                reward = None;
                break;
            }
            self.machine.prepare(action);
            draws.backtrackers[0].begin();
            let (ran, own) = (self.machine.run(&step.code, &mut draws), &mut draws.backtrackers[1]);
            // In a whole task a fault is the world's to report. Among factors, it may be of a state that cannot be.
            if ran.is_ok() {
                let paid = self.machine.reward - base_reward;
                reward = reward.map(|mean| mean + own.probability * if share.decides_reward { paid } else { 0.0 });
                if step.next.is_some() && !(share.decides_ending && self.machine.ended) {
                    row.extend(self.arrival(kernel, action, is_whole).map(|arrival| (arrival, own.probability)));
                }
            }
            self.work +=
                (step.code.len() + self.base.len()) as u64 + ITERATION * std::mem::take(&mut self.machine.iterations);
            let is_too_large = own.estimated_paths().max(path) > MOST_PATHS
                || self.tables.factors[share.factor].len() > MOST_STATES
                || self.entries + row.len() > MOST_ENTRIES;
            if is_too_large || self.work > MOST_WORK || ran.is_err() && !is_whole {
                return None;
            } else if !own.backtrack() {
                break;
            }
        }
        self.entries += 1 + push_row(&mut self.tables.kernels[kernel], row, reward);
        Some(())
    }

    /// At the state that the machine is in. Gives nothing if a sensor meets a fault.
    fn arrival(&mut self, kernel: usize, action: Option<Action>, is_whole: bool) -> Option<u32> {
        let (program, Factored { kernels, factors, signatures, emissions, distributions, .. }) =
            (&self.simulator.program, &mut self.tables);
        let Kernel { factor, sure, noisy, shows_reward, .. } = &kernels[kernel];
        let values = Vec::from_iter(factors[*factor].slots.iter().map(|slot| self.machine.state()[*slot]));
        let (next, paid) = (factors[*factor].states.intern(&values), self.machine.reward);
        let is_shared = is_whole && !sure.iter().chain(noisy).any(|sensor| program.sensors[*sensor].reads.last_action);
        let key = (if is_shared { 0 } else { kernel }, next);
        if !self.sensed.contains_key(&key) {
            self.machine.set_last_action(action);
            let readings = sure.iter().map(|sensor| self.machine.sense(*sensor, &mut Backtracker::default()).ok());
            let readings = signatures.intern(&readings.collect::<Option<Vec<_>>>()?);
            let mut emission = Vec::new();
            for sensor in noisy {
                let (found, runs) = distribution(&mut self.machine, program, *sensor);
                self.work += runs * program.sensors[*sensor].code.len() as u64;
                emission.push(self.distributions.intern(&found.key()));
                if self.distributions.rows().len() > distributions.len() {
                    self.entries += 4 * found.size();
                    distributions.push(found);
                }
            }
            self.entries += 2 + noisy.len() / 4;
            self.sensed.insert(key, (readings, emissions.intern(&emission)));
        }
        let (mut signature, emission) = self.sensed[&key];
        if *shows_reward {
            signature = signatures.intern(&[&signatures.rows()[signature as usize], &[paid.to_bits() as i64]].concat());
        }
        Some(self.arrivals.insert_full(Arrival { signature, next, emission }).0 as u32)
    }
}

fn put(machine: &mut Machine<'_>, factor: &Factor, state: usize) {
    factor.slots.iter().zip(&factor.states.rows()[state]).for_each(|(slot, value)| machine.state()[*slot] = *value);
}

/// Gives its length, once the paths to one arrival have been added up.
fn push_row(kernel: &mut Kernel, mut row: Vec<(u32, f64)>, reward: Option<f64>) -> usize {
    row.sort_by_key(|entry| entry.0);
    kernel.rows.push(row.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum())));
    kernel.rewards.push(reward);
    kernel.rows[kernel.rewards.len() - 1].len()
}

/// A file of tables has one sensor.
pub(super) fn from_graph(finite: &Finite, shows_reward: bool) -> Factored {
    let (mut tables, mut factor) = (Factored { actions: finite.actions, ..Factored::default() }, Factor::default());
    let mut arrivals = IndexSet::<Arrival, FxBuildHasher>::default();
    (0..finite.nodes() as i64).for_each(|node| _ = factor.states.intern(&[node]));
    tables.known.states.intern(&[]);
    tables.factors.push(Factor { slots: vec![0], ..factor });
    for emission in 0..finite.sensing.emissions() {
        tables.emissions.intern(&[emission as u32]);
        tables.distributions.push(Distribution::new(
            finite.sensing.distribution(emission, 0).to_vec(),
            Vec::new(),
            false,
        ));
    }
    for action in [None].into_iter().chain((0..finite.actions).map(Some)) {
        let mut kernel = Kernel { noisy: vec![0], shows_reward, ..Kernel::default() };
        for node in 0..action.map_or(1, |_| finite.nodes()) {
            let outcomes =
                action.map_or_else(|| finite.start.clone(), |action| finite.outcomes(node, action).collect());
            let reward = outcomes.iter().map(|outcome| outcome.probability * outcome.reward).sum();
            let arrival = |&Outcome { next, emission, probability, reward }: &Outcome| {
                let signature = tables.signatures.intern(&[reward.to_bits() as i64][..usize::from(shows_reward)]);
                (arrivals.insert_full(Arrival { signature, next, emission }).0 as u32, probability)
            };
            let row = outcomes.iter().filter(|outcome| !finite.node(outcome.next as usize).terminal).map(arrival);
            push_row(&mut kernel, row.collect(), Some(reward));
        }
        let kernels = tables.kernels.len()..tables.kernels.len() + 1;
        let (shown, shows_reward) = (Vec::new(), false);
        tables.steps.push([Transition { probability: 1.0, next: Some(0), reward: 0.0, kernels, shown, shows_reward }]);
        tables.kernels.push(kernel);
    }
    Factored { arrivals: arrivals.into_iter().collect(), ..tables }
}
