//! Writes a belief as a mixture of stored beliefs and a remainder of single states.
//!
//! The optimal value is convex, so every such mixture bounds it from above. The best is a linear program, which GapMin
//! solves in full. The first pivot of the simplex method gives the sawtooth bound (Hauskrecht, 2000) that HSVI2 and
//! SARSOP use, and every further pivot improves on it. We stop after a few.

use super::table::Table;
use crate::plan::belief::{ROUNDING, Weights, mass};
use crate::plan::monitor::Monitor;

const MOST_PIVOTS: usize = 12;
const SMALLEST_PIVOT: f64 = 1e-9;

/// The result, and space to work in. Rows are the target's states, each scaled so that its capacity is 1.
#[derive(Default)]
pub(super) struct Interpolation {
    /// `(column, weight)`.
    pub parts: Vec<(u32, f64)>,
    /// `(place in the block, weight)`.
    pub remainder: Vec<(u32, f64)>,
    reciprocals: Vec<(u32, f64)>,
    fits: Vec<f64>,
    /// For each row, the column that is basic in it, if not a slack, and that variable's level.
    basis: Vec<Option<usize>>,
    levels: Vec<f64>,
    /// Rows that have been pivots. The inverse of the basis differs from the identity in these columns only.
    pivoted: Vec<usize>,
    inverse: Vec<f64>,
    duals: Vec<f64>,
    prices: Vec<(u32, f64)>,
    direction: Vec<f64>,
    entering: Vec<f64>,
}

impl Interpolation {
    /// Whether the target is a stored belief or a single state.
    pub fn is_exact(&self) -> bool {
        self.parts.len() + self.remainder.len() == 1
    }

    /// `gains` says for each column how far its bound lies below the mixture of its states' bounds.
    pub fn interpolate(
        &mut self,
        table: &Table,
        gains: &[f64],
        target: &Weights,
        tolerance: f64,
        monitor: &mut Monitor,
    ) {
        self.parts.clear();
        self.remainder.clear();
        if target.len() == 1 || table.len() == 0 {
            return self.remainder.extend_from_slice(target);
        }
        self.reciprocals.clear();
        self.reciprocals.extend(target.iter().map(|&(place, weight)| (place, 1.0 / weight)));
        table.fits(&self.reciprocals, &mut self.fits);
        monitor.spend(table.work(3 * target.len() / 2 + 10) + 8 * target.len());
        let total = mass(target);
        if let Some(same) = self.fits.iter().position(|&fit| fit >= total * (1.0 - ROUNDING)) {
            return self.parts.push((same as u32, total));
        }

        self.basis.clear();
        self.basis.resize(target.len(), None);
        self.levels.clear();
        self.levels.resize(target.len(), 1.0);
        self.pivoted.clear();
        self.inverse.clear();
        self.duals.clear();
        for _ in 0..MOST_PIVOTS {
            monitor.spend(table.work(self.pivoted.len() + 2) + 40 + target.len() * (4 + self.pivoted.len() / 2));
            let Some((column, profit)) = self.choose_entering(table, gains, tolerance) else { break };
            if !self.pivot(column, profit) {
                break;
            }
        }
        self.read_mixture(table, target, monitor);
    }

    /// Picks a column, or else a slack, that improves the mixture, and sets `direction` to what it displaces.
    fn choose_entering(&mut self, table: &Table, gains: &[f64], tolerance: f64) -> Option<(Option<usize>, f64)> {
        let rows = self.levels.len();
        self.prices.clear();
        for (&row, &dual) in self.pivoted.iter().zip(&self.duals).filter(|(_, dual)| **dual != 0.0) {
            self.prices.push((self.reciprocals[row].0, dual * self.reciprocals[row].1));
        }
        let (column, profit) = table.most_profitable(&self.prices, gains, &self.fits);
        self.direction.clear();
        let cheapest = (0..self.duals.len()).min_by(|&a, &b| self.duals[a].total_cmp(&self.duals[b]));
        if let Some(slack) = cheapest.filter(|&slack| -self.duals[slack] > profit.max(tolerance)) {
            self.direction.extend_from_slice(&self.inverse[slack * rows..][..rows]);
            return Some((None, -self.duals[slack]));
        }
        if profit <= tolerance {
            return None;
        }
        let (entries, fit) = (table.column(column), self.fits[column]);
        self.direction.extend(self.reciprocals.iter().map(|&(place, scale)| entries.at(place as usize) * scale * fit));
        self.entering.clear();
        self.entering.extend(self.pivoted.iter().map(|&row| std::mem::take(&mut self.direction[row])));
        for (inverse, &entry) in self.inverse.chunks_exact(rows).zip(&self.entering) {
            add_multiple(&mut self.direction, entry, inverse);
        }
        Some((Some(column), profit))
    }

    fn pivot(&mut self, column: Option<usize>, profit: f64) -> bool {
        let rows = self.levels.len();
        let (mut leaving, mut level, mut pivot) = (usize::MAX, 1.0, 0.0);
        for (row, (&room, &rate)) in self.levels.iter().zip(&self.direction).enumerate() {
            if rate > SMALLEST_PIVOT && room * pivot < level * rate {
                (leaving, level, pivot) = (row, room, rate);
            }
        }
        if leaving == usize::MAX {
            return false;
        }
        if !self.pivoted.contains(&leaving) {
            self.pivoted.push(leaving);
            self.duals.push(0.0);
            self.inverse.resize(self.inverse.len() + rows, 0.0);
            self.inverse[(self.pivoted.len() - 1) * rows + leaving] = 1.0;
        }
        let eliminate = |vector: &mut [f64]| {
            let step = vector[leaving] / pivot;
            add_multiple(vector, -step, &self.direction);
            vector[leaving] = step;
            step
        };
        eliminate(&mut self.levels);
        for (inverse, dual) in self.inverse.chunks_exact_mut(rows).zip(&mut self.duals) {
            *dual += profit * eliminate(inverse);
        }
        self.levels.iter_mut().for_each(|level| *level = if *level > 0.0 { *level } else { 0.0 });
        self.basis[leaving] = column;
        true
    }

    /// Measures the mixture afresh and shrinks it to fit, so that no error in the pivots can make it unsound.
    fn read_mixture(&mut self, table: &Table, target: &Weights, monitor: &mut Monitor) {
        let used = &mut self.direction;
        used.clear();
        used.resize(target.len(), 0.0);
        for &row in &self.pivoted {
            let Some(column) = self.basis[row] else { continue };
            let (entries, weight) = (table.column(column), self.levels[row] * self.fits[column]);
            if weight > 0.0 && weight.is_finite() {
                self.parts.push((column as u32, weight));
                used.iter_mut().zip(target).for_each(|(used, entry)| *used += weight * entries.at(entry.0 as usize));
            }
        }
        monitor.spend(target.len() * self.parts.len());
        let shrink =
            1.0 / used.iter().zip(&self.reciprocals).fold(1.0_f64, |most, (used, scale)| most.max(used * scale.1));
        self.parts.iter_mut().for_each(|part| part.1 *= shrink);
        for (&(place, weight), used) in target.iter().zip(used) {
            let left = weight - *used * shrink;
            if left > weight * ROUNDING {
                self.remainder.push((place, left));
            }
        }
    }
}

#[inline]
fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    if factor != 0.0 {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
    }
}
