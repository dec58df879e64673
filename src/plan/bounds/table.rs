//! Dense columns over a block's states, tiled so that a sparse belief meets many columns at once.
//!
//! Each lane holds one column and adds its terms in the belief's order, so the vector width cannot change a result.

use fearless_simd::{Level, Simd, dispatch, f64x8, prelude::*};

use crate::plan::belief::{NEGLIGIBLE, Weights};

const LANES: usize = 16;
type Lanes = [f64; LANES];

#[derive(Clone)]
pub(in crate::plan) struct Table {
    level: Level,
    height: usize,
    len: usize,
    /// What the unused lanes of the last tile hold.
    padding: f64,
    /// One entry for each tile and row.
    tiles: Vec<Lanes>,
}

impl Table {
    pub fn new(level: Level, height: usize, padding: f64) -> Self {
        Self { level, height, len: 0, padding, tiles: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The work of one pass over `rows` rows of every column.
    pub fn work(&self, rows: usize) -> usize {
        20 + self.len.div_ceil(LANES) * (rows + 2)
    }

    /// Adds a column, whose other entries are the padding.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (u32, f64)>) {
        if self.len.is_multiple_of(LANES) {
            self.tiles.resize(self.tiles.len() + self.height, [self.padding; LANES]);
        }
        let tile = &mut self.tiles[self.len / LANES * self.height..];
        entries.into_iter().for_each(|(row, value)| tile[row as usize][self.len % LANES] = value);
        self.len += 1;
    }

    /// Removes a column, and puts the last one in its place.
    pub fn swap_remove(&mut self, column: usize) {
        self.len -= 1;
        for row in 0..self.height {
            let last = &mut self.tiles[self.len / LANES * self.height + row][self.len % LANES];
            let moved = std::mem::replace(last, self.padding);
            if column != self.len {
                self.tiles[column / LANES * self.height + row][column % LANES] = moved;
            }
        }
        self.tiles.truncate(self.len.div_ceil(LANES) * self.height);
    }

    pub fn column(&self, column: usize) -> Column<'_> {
        Column { tile: &self.tiles[column / LANES * self.height..][..self.height], lane: column % LANES }
    }

    /// The first column with the largest product with `weights`, and that product. The padding must be -∞.
    pub fn best(&self, weights: &Weights) -> (usize, f64) {
        dispatch!(self.level, simd => best(simd, self, weights))
    }

    /// For each column, the most of it that fits under the weights whose `reciprocals` are given, with 0 for the padding.
    /// The columns must be beliefs.
    pub fn fits(&self, reciprocals: &Weights, fits: &mut Vec<f64>) {
        fits.resize(padded(self.len), 0.0);
        dispatch!(self.level, simd => fit_columns(simd, self, reciprocals, fits));
    }

    /// The first column with the largest `scale * (gain - product with prices)`, and that amount.
    /// `gains` must be padded to the length of `scales`, which come from [`Table::fits`].
    pub fn most_profitable(&self, prices: &Weights, gains: &[f64], scales: &[f64]) -> (usize, f64) {
        dispatch!(self.level, simd => most_profitable(simd, self, prices, gains, scales))
    }
}

#[derive(Clone, Copy)]
pub(in crate::plan) struct Column<'a> {
    tile: &'a [Lanes],
    lane: usize,
}

impl Column<'_> {
    #[inline]
    pub fn at(self, row: usize) -> f64 {
        self.tile[row][self.lane % LANES]
    }

    pub fn dot(self, weights: &Weights) -> f64 {
        weights.iter().map(|&(row, weight)| weight * self.at(row as usize)).sum()
    }

    pub fn entries(self) -> impl Iterator<Item = f64> {
        self.tile.iter().map(move |lanes| lanes[self.lane % LANES])
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &[f64]) -> [f64x8<S>; 2] {
    [f64x8::from_slice(simd, &lanes[..8]), f64x8::from_slice(simd, &lanes[8..LANES])]
}

#[inline(always)]
fn products<S: Simd>(simd: S, tile: &[Lanes], weights: &Weights) -> [f64x8<S>; 2] {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for &(row, weight) in weights {
        let [low, high] = load(simd, &tile[row as usize]);
        sums = [sums[0] + low * weight, sums[1] + high * weight];
    }
    sums
}

/// In each lane, the largest score so far and its tile.
struct Leaders<S: Simd> {
    scores: [f64x8<S>; 2],
    tiles: [f64x8<S>; 2],
}

impl<S: Simd> Leaders<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { scores: [f64x8::splat(simd, f64::NEG_INFINITY); 2], tiles: [f64x8::splat(simd, 0.0); 2] }
    }

    #[inline(always)]
    fn offer(&mut self, simd: S, tile: usize, scores: [f64x8<S>; 2]) {
        for (half, scores) in scores.into_iter().enumerate() {
            let better = scores.simd_gt(self.scores[half]);
            self.scores[half] = better.select(scores, self.scores[half]);
            self.tiles[half] = better.select(f64x8::splat(simd, f64::from(tile as u32)), self.tiles[half]);
        }
    }

    #[inline(always)]
    fn winner(self, simd: S) -> (usize, f64) {
        let (mut scores, mut columns) = ([0.0; LANES], [0.0; LANES]);
        for half in 0..2 {
            self.scores[half].store_slice(&mut scores[8 * half..][..8]);
        }
        let top = largest(scores);
        let lanes = load(simd, &std::array::from_fn::<_, LANES, _>(|lane| lane as f64));
        for half in 0..2 {
            let negated = -(self.tiles[half] * LANES as f64 + lanes[half]);
            let leading = self.scores[half].simd_eq(f64x8::splat(simd, top));
            leading.select(negated, f64x8::splat(simd, f64::NEG_INFINITY)).store_slice(&mut columns[8 * half..][..8]);
        }
        (-largest(columns) as usize, top)
    }
}

#[inline(always)]
fn largest(mut lanes: Lanes) -> f64 {
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] = if lanes[lane + width] > lanes[lane] { lanes[lane + width] } else { lanes[lane] };
        }
    }
    lanes[0]
}

#[inline(always)]
fn best<S: Simd>(simd: S, table: &Table, weights: &Weights) -> (usize, f64) {
    let mut leaders = Leaders::new(simd);
    for (number, tile) in table.tiles.chunks_exact(table.height).enumerate() {
        leaders.offer(simd, number, products(simd, tile, weights));
    }
    leaders.winner(simd)
}

#[inline(always)]
fn fit_columns<S: Simd>(simd: S, table: &Table, reciprocals: &Weights, fits: &mut [f64]) {
    let zero = f64x8::splat(simd, 0.0);
    for (tile, fits) in table.tiles.chunks_exact(table.height).zip(fits.chunks_exact_mut(LANES)) {
        let (mut ratios, mut covered) = ([zero; 2], [zero; 2]);
        for &(row, reciprocal) in reciprocals {
            let [low, high] = load(simd, &tile[row as usize]);
            ratios = [ratios[0].max(low * reciprocal), ratios[1].max(high * reciprocal)];
            covered = [covered[0] + low, covered[1] + high];
        }
        for half in 0..2 {
            let within = covered[half].simd_gt(f64x8::splat(simd, 1.0 - NEGLIGIBLE / 2.0));
            within.select(f64x8::splat(simd, 1.0) / ratios[half], zero).store_slice(&mut fits[8 * half..][..8]);
        }
    }
}

#[inline(always)]
fn most_profitable<S: Simd>(simd: S, table: &Table, prices: &Weights, gains: &[f64], scales: &[f64]) -> (usize, f64) {
    let mut leaders = Leaders::new(simd);
    let lanes = gains.chunks_exact(LANES).zip(scales.chunks_exact(LANES));
    for (number, (tile, (gains, scales))) in table.tiles.chunks_exact(table.height).zip(lanes).enumerate() {
        let (costs, gains, scales) = (products(simd, tile, prices), load(simd, gains), load(simd, scales));
        leaders.offer(simd, number, [scales[0] * (gains[0] - costs[0]), scales[1] * (gains[1] - costs[1])]);
    }
    leaders.winner(simd)
}

/// The length to which a list with one entry for each of `columns` is padded.
pub(in crate::plan) fn padded(columns: usize) -> usize {
    columns.next_multiple_of(LANES)
}
