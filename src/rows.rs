//! Compact storage for many small records: states, observations, outcomes.

use std::hash::{BuildHasher, Hash};
use std::ops::{Index, Range};

use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxBuildHasher;

/// Rows of any length, stored end to end.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rows<T> {
    items: Vec<T>,
    bounds: Vec<u32>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T> Rows<T> {
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.bounds.push(self.items.len() as u32);
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.bounds.truncate(1);
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// How many items there are, in all the rows.
    pub fn items(&self) -> usize {
        self.items.len()
    }

    /// Where a row lies among all the items.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.bounds[row] as usize..self.bounds[row + 1] as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|row| &self[row])
    }
}

impl<T> Index<usize> for Rows<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.range(row)]
    }
}

impl<T, R: IntoIterator<Item = T>> FromIterator<R> for Rows<T> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let mut all = Self::default();
        rows.into_iter().for_each(|row| all.push(row));
        all
    }
}

/// Distinct rows, numbered in order of first sight.
#[derive(Clone)]
pub(crate) struct RowSet<T> {
    rows: Rows<T>,
    numbers: HashTable<u32>,
}

impl<T> Default for RowSet<T> {
    fn default() -> Self {
        Self { rows: Rows::default(), numbers: HashTable::new() }
    }
}

impl<T: Copy + Eq + Hash> RowSet<T> {
    pub fn intern(&mut self, row: &[T]) -> u32 {
        let rows = &mut self.rows;
        let same = |number: &u32| rows[*number as usize] == *row;
        let rehash = |number: &u32| FxBuildHasher.hash_one(&rows[*number as usize]);
        match self.numbers.entry(FxBuildHasher.hash_one(row), same, rehash) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                rows.push(row.iter().copied());
                *place.insert(rows.len() as u32 - 1).get()
            }
        }
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.numbers.clear();
    }

    pub fn find(&self, row: &[T]) -> Option<u32> {
        self.numbers.find(FxBuildHasher.hash_one(row), |number| self.rows[*number as usize] == *row).copied()
    }

    pub fn rows(&self) -> &Rows<T> {
        &self.rows
    }

    pub fn into_rows(self) -> Rows<T> {
        self.rows
    }
}

/// Packs integers with known bounds into as few words as hold them.
#[derive(Clone)]
pub(crate) struct Packer {
    fields: Vec<Field>,
    words: usize,
}

#[derive(Clone)]
struct Field {
    least: i64,
    word: usize,
    shift: u32,
    mask: u64,
}

impl Packer {
    pub fn new(bounds: impl IntoIterator<Item = (i64, i64)>) -> Self {
        let (mut word, mut shift) = (0, 0);
        let mut fields = Vec::new();
        for (least, most) in bounds {
            let width = (u64::BITS - most.abs_diff(least).leading_zeros()).max(1);
            if shift + width > u64::BITS {
                (word, shift) = (word + 1, 0);
            }
            fields.push(Field { least, word, shift, mask: u64::MAX >> (u64::BITS - width) });
            shift += width;
        }
        Self { fields, words: word + 1 }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    #[inline]
    pub fn pack(&self, values: &[i64], packed: &mut Vec<u64>) {
        packed.clear();
        packed.resize(self.words, 0);
        for (field, value) in self.fields.iter().zip(values) {
            packed[field.word] |= (value.wrapping_sub(field.least) as u64) << field.shift;
        }
    }

    #[inline]
    pub fn unpack<'a>(&'a self, packed: &'a [u64]) -> impl Iterator<Item = i64> + 'a {
        self.fields
            .iter()
            .map(|field| field.least.wrapping_add((packed[field.word] >> field.shift & field.mask) as i64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_the_ends_of_every_range() {
        let bounds = [(-1, 1), (5, 5), (i64::MIN, i64::MAX), (0, 1), (0, 1 << 40), (0, 1 << 40)];
        let packer = Packer::new(bounds);
        for values in [bounds.map(|(least, _)| least), bounds.map(|(_, most)| most)] {
            let mut packed = Vec::new();
            packer.pack(&values, &mut packed);
            assert_eq!(packer.unpack(&packed).collect::<Vec<_>>(), values);
        }
    }

    #[test]
    fn equal_rows_share_a_number() {
        let mut set = RowSet::default();
        let numbers = [&[1, 2][..], &[], &[1], &[1, 2]].map(|row| set.intern(row));
        assert_eq!(numbers, [0, 1, 2, 0]);
        assert_eq!((set.find(&[1]), set.find(&[2])), (Some(2), None));
    }
}
