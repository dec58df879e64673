//! Counting the different states that walks meet.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    Known,
    NewToThisWalk,
    NewToAll,
}

pub(super) trait Census {
    fn add(&mut self, packed_state: &[u64]) -> Novelty;

    /// At least this many different states have been added.
    fn count(&self) -> usize;
}

/// One bit for each hash, for a single walk. It is far quicker than a set, and a collision only lowers the count.
pub(super) struct HashCount {
    bits: Vec<u64>,
    count: usize,
}

impl HashCount {
    /// It has 16 bits for each state, and takes at most 32 MB.
    pub fn new(states: usize) -> Self {
        Self { bits: vec![0; (states / 4).clamp(1, 4_000_000)], count: 0 }
    }
}

impl Census for HashCount {
    fn add(&mut self, packed_state: &[u64]) -> Novelty {
        let bit = FxBuildHasher.hash_one(packed_state) % (64 * self.bits.len() as u64);
        let (word, mask) = (&mut self.bits[(bit / 64) as usize], 1 << (bit % 64));
        if *word & mask != 0 {
            return Novelty::Known;
        }
        *word |= mask;
        self.count += 1;
        Novelty::NewToAll
    }

    fn count(&self) -> usize {
        self.count
    }
}
