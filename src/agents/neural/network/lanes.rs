//! Sixteen numbers at a time, and the few kernels that networks are made of.
//!
//! Each lane is worked out alone and sums have one fixed order, so any vector width gives the same bits.
//! Everything is inlined, so that it is compiled anew for each instruction set that is dispatched to.

use std::ops::{Add, Div, Mul, Sub};

pub(in crate::agents::neural) const WIDTH: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(in crate::agents::neural) struct Lanes(pub [f32; WIDTH]);

macro_rules! elementwise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..WIDTH {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}
elementwise!(Add add, Sub sub, Mul mul, Div div);

#[inline(always)]
pub(super) fn all(value: f32) -> Lanes {
    Lanes([value; WIDTH])
}

impl Lanes {
    #[inline(always)]
    pub(super) fn map(mut self, function: impl Fn(f32) -> f32) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] = function(self.0[lane]);
        }
        self
    }

    /// Lambert's continued fraction, cut off at the seventh term. It is within 1e-4 of tanh.
    #[inline(always)]
    pub(super) fn tanh(self) -> Self {
        let x = self.map(|x| if x > 4.97 { 4.97 } else { x }).map(|x| if x < -4.97 { -4.97 } else { x });
        let square = x * x;
        let above = x * (all(135_135.0) + square * (all(17_325.0) + square * (all(378.0) + square)));
        above / (all(135_135.0) + square * (all(62_370.0) + square * (all(3150.0) + square * all(28.0))))
    }

    #[inline(always)]
    pub(super) fn sigmoid(self) -> Self {
        all(0.5) + all(0.5) * (all(0.5) * self).tanh()
    }
}

#[inline(always)]
pub(in crate::agents::neural) fn at(vector: &[Lanes], index: usize) -> f32 {
    vector[index / WIDTH].0[index % WIDTH]
}

#[inline(always)]
pub(in crate::agents::neural) fn at_mut(vector: &mut [Lanes], index: usize) -> &mut f32 {
    &mut vector[index / WIDTH].0[index % WIDTH]
}

/// Adds `count` rows of a matrix to `sum`. `term` gives each one's row and factor. A row is as long as `sum`.
#[inline(always)]
pub(super) fn add_rows(sum: &mut [Lanes], matrix: &[Lanes], count: usize, term: impl Fn(usize) -> (usize, f32) + Copy) {
    let (width, mut done) = (sum.len(), 0);
    while done < width {
        done += match width - done {
            1 => add_strip::<1>(&mut sum[done..], &matrix[done..], width, count, term),
            2 | 4 | 5 => add_strip::<2>(&mut sum[done..], &matrix[done..], width, count, term),
            3 => add_strip::<3>(&mut sum[done..], &matrix[done..], width, count, term),
            _ => add_strip::<6>(&mut sum[done..], &matrix[done..], width, count, term),
        };
    }
}

/// A strip of known width stays in registers.
#[inline(always)]
fn add_strip<const N: usize>(
    sum: &mut [Lanes],
    matrix: &[Lanes],
    width: usize,
    count: usize,
    term: impl Fn(usize) -> (usize, f32),
) -> usize {
    let mut totals = [Lanes::default(); N];
    totals.copy_from_slice(&sum[..N]);
    for position in 0..count {
        let (row, factor) = term(position);
        let row = &matrix[row * width..][..N];
        for strip in 0..N {
            totals[strip] = totals[strip] + all(factor) * row[strip];
        }
    }
    sum[..N].copy_from_slice(&totals);
    N
}

#[inline(always)]
pub(super) fn add_scaled(sum: &mut [Lanes], factor: f32, vector: &[Lanes]) {
    for (total, lanes) in sum.iter_mut().zip(vector) {
        *total = *total + all(factor) * *lanes;
    }
}

/// Sets `transposed` to a matrix's columns. `width` is the length of the matrix's rows.
#[inline(always)]
pub(super) fn transpose(matrix: &[Lanes], width: usize, transposed: &mut [Lanes]) {
    let height = matrix.len() / width / WIDTH;
    for (row_block, rows) in matrix.chunks_exact(width * WIDTH).enumerate() {
        for (column_block, columns) in transposed.chunks_exact_mut(height * WIDTH).enumerate() {
            let block: [Lanes; WIDTH] = std::array::from_fn(|row| rows[row * width + column_block]);
            for column in 0..WIDTH {
                columns[column * height + row_block] = Lanes(std::array::from_fn(|row| block[row].0[column]));
            }
        }
    }
}
