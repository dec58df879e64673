//! Raises the lower bound in every cell where the state is known for good.
//!
//! Trials would need an episode through each such state. Gauss-Seidel value iteration, from the goal outward, needs a
//! few sweeps.

use super::lower::LowerBound;
use crate::plan::belief::Belief;
use crate::plan::fully_observed::largest;
use crate::plan::monitor::Monitor;

/// Beyond this, their vectors would take more memory than the search allows.
const MOST_CELLS: usize = 1 << 20;

pub(super) struct Sweeps {
    /// The last step first, and within a step the highest value first.
    cells: Vec<usize>,
}

impl Sweeps {
    /// `depths` has the most steps before each state, if the model keeps a clock of its own.
    pub fn new(lower: &LowerBound, depths: Option<&[u32]>, monitor: &mut Monitor) -> Self {
        let (dynamics, informed) = (&lower.dynamics, &lower.informed);
        let known = |cell: usize| match *dynamics.states(cell) {
            [state] if informed.stays_known[state as usize] => {
                let step = (dynamics.layer(cell), depths.map_or(0, |depths| depths[state as usize]));
                Some((step, largest(informed.at_state(dynamics.layer(cell), state)), cell))
            }
            _ => None,
        };
        let mut cells: Vec<_> = (0..dynamics.cells()).rev().filter_map(known).take(MOST_CELLS).collect();
        monitor.spend(10 * dynamics.cells() + 50 * cells.len());
        cells.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        Self { cells: cells.into_iter().map(|(_, _, cell)| cell).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn run(&self, lower: &mut LowerBound, least_gain: f64, monitor: &mut Monitor) {
        let mut belief = Belief { cell: 0, weights: vec![(0, 1.0)] };
        for &cell in &self.cells {
            belief.cell = cell;
            lower.back_up(&belief, least_gain, monitor);
        }
    }
}
