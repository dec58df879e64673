//! A finite task laid out flat, so that a step is one look-up.

use crate::interface::Reading;

pub(super) struct Table {
    /// One for each node and action, then one for the start.
    pub cells: Vec<Cell>,
    /// The outcomes of the cells that have several, and the running sums of their probabilities.
    pub successors: Vec<Successor>,
    pub thresholds: Vec<f64>,
    /// For each emission without chance in it, what the sensors show.
    pub readings: Vec<Reading>,
}

#[derive(Clone, Copy)]
pub(super) enum Cell {
    Deterministic(Successor),
    Stochastic { first: u32, count: u32 },
}

#[derive(Clone, Copy, Default)]
pub(super) struct Successor {
    pub reward: f64,
    /// Where the next node's cells begin.
    pub row: u32,
    pub emission: u32,
    pub terminal: bool,
    pub noisy: bool,
}
