//! The last so many rows of a stream, as one slice.

use std::ops::{Deref, DerefMut};

#[derive(Clone, Default)]
pub(super) struct Window<T> {
    items: Vec<T>,
    first: usize,
}

impl<T: Copy> Window<T> {
    /// Drops the oldest row if there would be more than `most`. All rows must be equally long.
    pub fn push(&mut self, row: &[T], most: usize) {
        self.items.extend_from_slice(row);
        if self.len() > most.saturating_mul(row.len()) {
            self.first += row.len();
            if self.first >= self.len() {
                self.items.drain(..std::mem::take(&mut self.first));
            }
        }
    }

    pub fn reset(&mut self, item: T, count: usize) {
        self.items.clear();
        self.items.resize(count, item);
        self.first = 0;
    }
}

impl<T> Deref for Window<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[self.first..]
    }
}

impl<T> DerefMut for Window<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.first..]
    }
}
