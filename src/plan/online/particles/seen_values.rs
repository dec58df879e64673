//! What a state would be worth to one who saw it, learned from simulation as a table over a few of the variables.
//!
//! Acting on the mean of that over the particles is QMDP (Littman, Cassandra and Kaelbling, 1995). It never pays to look,
//! but where acting and looking are one, as in a hunt, it is hard to beat.

use super::belief::{ParticleBelief, STRIDE};
use super::pilot::{Pilot, Ranges};
use crate::interface::Action;
use crate::model::Stepper;
use crate::plan::online::outlook::Outlook;
use crate::plan::online::{Advice, Allowance};
use crate::random::Stream;
use crate::rows::{RowSet, Rows};

const RANGES: usize = 16;
const DISCRETE_RANGES: usize = 64;
/// A variable is left out if, with it, the pilot met each row of the table fewer times than this on average.
const FEWEST_MEETINGS: usize = 4;
const ROUNDS: u64 = 6;
const MOST_BACKUPS: usize = 2_000_000;
const MOST_SWEEPS: usize = 300;
const ENDED: u32 = u32::MAX;

pub(in crate::plan::online) struct SeenValues {
    slots: Vec<(usize, Ranges)>,
    keys: RowSet<u8>,
    /// `None` for a row that has been come to, but never acted from.
    values: Vec<Option<f64>>,
    discount: f64,
}

impl SeenValues {
    /// Takes whole variables, those with the fewest values first, while the table stays small.
    fn new(stepper: &Stepper<'_>, pilot: &Pilot, discount: f64) -> Self {
        let simulator = stepper.simulator;
        let ranged = |slot: &usize| {
            (*slot, pilot.of_variable(stepper, *slot, if simulator.is_real(*slot) { RANGES } else { DISCRETE_RANGES }))
        };
        let variables = simulator.slots.chunk_by(|a, b| simulator.variable(*a) == simulator.variable(*b));
        let mut variables = Vec::from_iter(variables.map(|slots| Vec::from_iter(slots.iter().map(ranged))));
        let rows = |slots: &[(usize, Ranges)]| {
            let (mut keys, mut key) = (RowSet::default(), Vec::new());
            pilot.states.iter().for_each(|state| _ = keys.intern(key_of(slots, stepper, state, &mut key)));
            keys.rows().len()
        };
        variables.sort_by_cached_key(|slots| rows(slots));
        let mut slots = Vec::new();
        for variable in variables.into_iter().take(DISCRETE_RANGES) {
            let more = [&slots[..], &variable].concat();
            if variable.len() <= RANGES && rows(&more) * FEWEST_MEETINGS <= pilot.states.len() {
                slots = more;
            }
        }
        Self { slots, keys: RowSet::default(), values: Vec::new(), discount }
    }

    /// In each round it plays episodes, noting where every action would have led, and then iterates on all that it has noted.
    pub fn learn(stepper: &mut Stepper<'_>, pilot: &Pilot, outlook: Outlook, budget: u64) -> Self {
        let (mut table, stream) = (Self::new(stepper, pilot, outlook.discount), &mut Stream::seeded(0));
        let (mut from, mut backups) = (Vec::new(), Rows::<(f64, u32)>::default());
        for round in 1..=ROUNDS {
            let end = stepper.work + budget / ROUNDS / 2;
            while stepper.work < end && backups.items() < MOST_BACKUPS * round as usize / ROUNDS as usize {
                let exploration = if round == 1 { 1.0 } else { stream.unit() };
                table.play(stepper, outlook.length, exploration, (&mut from, &mut backups), stream);
            }
            let sweeps = (budget / ROUNDS / 2 / (1 + 4 * backups.items() as u64)).clamp(10, MOST_SWEEPS as u64);
            (0..sweeps).for_each(|_| table.sweep(&from, &backups));
        }
        table
    }

    fn row(&mut self, stepper: &Stepper<'_>, key: &mut Vec<u8>) -> u32 {
        let row = self.keys.intern(key_of(&self.slots, stepper, stepper.state(), key));
        self.values.resize(self.keys.rows().len(), None);
        row
    }

    /// A row with no value is taken to be worth what the one before it was.
    fn backed_up(&self, from: u32, (reward, next): (f64, u32)) -> f64 {
        let ahead = self.values.get(next as usize).map_or(Some(0.0), |value| value.or(self.values[from as usize]));
        reward + self.discount * ahead.unwrap_or(0.0)
    }

    fn play(
        &mut self,
        stepper: &mut Stepper<'_>,
        length: u32,
        exploration: f64,
        (from, backups): (&mut Vec<u32>, &mut Rows<(f64, u32)>),
        stream: &mut Stream,
    ) {
        let (mut is_over, mut key, actions) =
            (stepper.start(&mut Vec::new(), stream).terminal, Vec::new(), stepper.simulator.interface().actions.len());
        for _ in 0..length {
            let allowed = Vec::from_iter((0..actions).filter(|action| stepper.allowed().has(*action)));
            if is_over || allowed.is_empty() {
                return;
            }
            let (state, row, seed) = (stepper.state().to_vec(), self.row(stepper, &mut key), stream.bits());
            backups.push(allowed.iter().map(|action| {
                let step = stepper.step_from(&state, *action, &mut Stream::seeded(seed));
                stepper.work += 40 + 6 * self.slots.len() as u64;
                (step.reward, if step.terminal { ENDED } else { self.row(stepper, &mut key) })
            }));
            let (outcomes, first) = (&backups[from.len()], stream.below(allowed.len()));
            let value = |at: &usize| self.backed_up(row, outcomes[*at]);
            let best = (first..first + allowed.len())
                .map(|at| at % allowed.len())
                .max_by(|a, b| value(a).total_cmp(&value(b)));
            from.push(row);
            let action = allowed[best.filter(|_| !stream.coin(exploration)).unwrap_or(first)];
            is_over = stepper.step_from(&state, action, stream).terminal;
        }
    }

    fn sweep(&mut self, from: &[u32], backups: &Rows<(f64, u32)>) {
        let mut sums = vec![(0.0, 0.0); self.values.len()];
        for (row, outcomes) in from.iter().zip(backups.iter()) {
            let best = outcomes.iter().map(|outcome| self.backed_up(*row, *outcome)).fold(f64::MIN, f64::max);
            sums[*row as usize] = (sums[*row as usize].0 + best, sums[*row as usize].1 + 1.0);
        }
        self.values = sums.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect();
    }

    pub fn advise(
        &self,
        belief: &ParticleBelief,
        left: u32,
        allowance: Allowance,
        stepper: &mut Stepper<'_>,
        stream: &mut Stream,
    ) -> Advice {
        let allowed = stepper.simulator.interface().allowed(&belief.readings);
        let actions = (0..stepper.simulator.interface().actions.len()).filter(|action| allowed.has(*action));
        let (mut sums, mut key, begun) =
            (Vec::<(Action, f64)>::from_iter(actions.map(|action| (action, 0.0))), Vec::new(), stepper.work);
        let value = |stepper: &Stepper<'_>, state: &[u8], key: &mut Vec<u8>| {
            self.values[self.keys.find(key_of(&self.slots, stepper, state, key))? as usize]
        };
        let mut count = 0;
        while count < belief.len() && (count == 0 || !allowance.is_spent(count as u64, stepper.work - begun)) {
            let (state, seed) = (belief.state(count * STRIDE % belief.len()), stream.bits());
            let own = value(stepper, state, &mut key);
            for (action, sum) in &mut sums {
                let step = stepper.step_from(state, *action, &mut Stream::seeded(seed));
                let ahead = (!step.terminal && left > 1).then(|| value(stepper, stepper.state(), &mut key).or(own));
                *sum += step.reward + self.discount * ahead.flatten().unwrap_or(0.0);
                stepper.work += 40 + 6 * self.slots.len() as u64;
            }
            count += 1;
        }
        Advice::best_of(sums.into_iter().map(|(action, sum)| (action, sum / count as f64)).collect())
    }
}

#[inline]
fn key_of<'k>(slots: &[(usize, Ranges)], stepper: &Stepper<'_>, state: &[u8], key: &'k mut Vec<u8>) -> &'k [u8] {
    key.clear();
    key.extend(slots.iter().map(|(slot, ranges)| ranges.range(stepper.simulator.value(state, *slot)) as u8));
    key
}
