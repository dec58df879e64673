//! The steps that an agent has lived through, with readings and rewards numbered in order of first sight.

use rustc_hash::FxHashMap;

use super::reward_classes::RewardClasses;
use crate::interface::{Action, Interface, Reading};
use crate::rows::RowSet;
use crate::stored::{Restored, Stored};

/// The action of an episode's first step.
pub const BEGIN: u32 = u32::MAX;

/// The percept, and the state, of a step that ends its episode. A truncated episode just stops.
pub const END: u32 = u32::MAX;

/// A sensor's values beyond this many are all taken for its last.
const MOST_VALUES: usize = 256;

/// How a moment was arrived at, and what it showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub action: u32,
    /// A position in [`Experience::rewards`], or 0 at the beginning.
    pub reward: u32,
    pub percept: u32,
}

/// One value of one sensor.
pub struct Symbol {
    pub sensor: usize,
    pub reading: Reading,
}

pub struct Experience {
    pub actions: usize,
    pub steps: Vec<Step>,
    pub symbols: Vec<Symbol>,
    /// For each sensor, its symbols.
    pub alphabets: Vec<Vec<u32>>,
    pub rewards: RewardClasses,
    numbers: Vec<FxHashMap<Reading, u32>>,
    /// Each is a symbol for every sensor.
    percepts: RowSet<u32>,
    shown: Vec<u32>,
}

impl Experience {
    pub fn new(interface: &Interface) -> Self {
        Self::sized(interface.actions.len(), interface.sensors.len())
    }

    pub fn sized(actions: usize, sensors: usize) -> Self {
        let (steps, symbols, rewards, percepts, shown) = Default::default();
        let (alphabets, numbers) = (vec![Vec::new(); sensors], vec![FxHashMap::default(); sensors]);
        Self { actions, steps, symbols, alphabets, rewards, numbers, percepts, shown }
    }

    pub fn begin(&mut self, readings: &[Reading]) {
        let percept = self.number(readings);
        self.steps.push(Step { action: BEGIN, reward: 0, percept });
    }

    /// There are no readings at a terminal step.
    pub fn record(&mut self, action: Action, reward: f64, readings: Option<&[Reading]>) {
        let reward = self.rewards.add(reward);
        let percept = readings.map_or(END, |readings| self.number(readings));
        self.steps.push(Step { action: action as u32, reward, percept });
    }

    /// Keeps only the latest `kept` steps. Percepts are numbered afresh; symbols and rewards are not.
    pub fn forget(&mut self, kept: usize) {
        let Some(excess @ 1..) = self.steps.len().checked_sub(kept) else { return };
        self.steps.drain(..excess);
        let old = std::mem::take(&mut self.percepts);
        for step in self.steps.iter_mut().filter(|step| step.percept != END) {
            step.percept = self.percepts.intern(&old.rows()[step.percept as usize]);
        }
    }

    /// The number of different percepts.
    pub fn percepts(&self) -> usize {
        self.percepts.rows().len()
    }

    /// A percept's symbol for each sensor.
    pub fn percept(&self, percept: u32) -> &[u32] {
        &self.percepts.rows()[percept as usize]
    }

    /// `None` for a value never seen.
    pub fn symbol(&self, sensor: usize, reading: Reading) -> Option<u32> {
        self.numbers[sensor].get(&reading).or(self.alphabets[sensor].get(MOST_VALUES - 1)).copied()
    }

    /// Stores only how readings and rewards are numbered.
    pub fn store(&self, stored: &mut Stored) {
        stored.put("symbol_sensors", self.symbols.iter().map(|symbol| symbol.sensor));
        stored.put("symbol_readings", self.symbols.iter().map(|symbol| symbol.reading));
        self.rewards.store(stored);
    }

    pub fn restore(&mut self, stored: &Stored) -> Restored {
        let sensors = stored.below("symbol_sensors", self.alphabets.len())?;
        for (reading, sensor) in stored.exactly("symbol_readings", sensors.len())?.into_iter().zip(sensors) {
            self.add_symbol(sensor, reading);
        }
        self.rewards = RewardClasses::restore(stored)?;
        Ok(())
    }

    fn add_symbol(&mut self, sensor: usize, reading: Reading) -> u32 {
        let symbol = self.symbols.len() as u32;
        self.symbols.push(Symbol { sensor, reading });
        self.alphabets[sensor].push(symbol);
        self.numbers[sensor].insert(reading, symbol);
        symbol
    }

    fn number(&mut self, readings: &[Reading]) -> u32 {
        self.shown.clear();
        for (sensor, &reading) in readings.iter().enumerate() {
            let symbol = self.symbol(sensor, reading).unwrap_or_else(|| self.add_symbol(sensor, reading));
            self.shown.push(symbol);
        }
        self.percepts.intern(&self.shown)
    }
}
