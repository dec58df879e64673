//! The limits that are a matter of memory, and so may be raised. `docs/reference/limits.md` states them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Quota {
    FileSize,
    Tokens,
    Expansion,
    Members,
    States,
    Edges,
    Observations,
    Runs,
}

pub(crate) struct QuotaInfo {
    /// Without its dashes.
    pub flag: &'static str,
    pub default: usize,
    pub counts: &'static str,
}

impl Quota {
    pub const ALL: [Self; 8] = [
        Self::FileSize,
        Self::Tokens,
        Self::Expansion,
        Self::Members,
        Self::States,
        Self::Edges,
        Self::Observations,
        Self::Runs,
    ];

    pub fn info(self) -> QuotaInfo {
        let (flag, default, counts) = match self {
            Self::FileSize => ("max-file-size", 256_000_000, "Bytes in a file"),
            Self::Tokens => ("max-tokens", 3_000_000, "Words and marks in a .task file and those that it uses"),
            Self::Expansion => ("max-expansion", 60_000_000, "Work to write out one task's constants, loops and calls"),
            Self::Members => ("max-members", 200_000, "Elements of an array, or of a family of actions or sensors"),
            Self::States => ("max-states", 1_200_000, "States of a graph"),
            Self::Edges => ("max-edges", 12_000_000, "Transitions of a graph"),
            Self::Observations => ("max-observations", 4_000_000, "Entries in a table of whole observations"),
            Self::Runs => ("max-runs", 1_000_000, "Runs of an experiment"),
        };
        QuotaInfo { flag, default, counts }
    }

    /// For the help of a refusal.
    pub fn remedy(self) -> String {
        format!("given the memory, `--{}` raises the limit", self.info().flag)
    }
}

/// A value for each quota. It is stored as those that differ from their defaults.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Quota, usize>", into = "BTreeMap<Quota, usize>")]
pub struct Capacity([usize; Quota::ALL.len()]);

impl Capacity {
    /// States, edges and registers are numbered in 32 bits.
    const HIGHEST: usize = 4_000_000_000;

    /// A number that a quota may be set to. An error says which those are.
    pub(crate) fn amount(most: u64) -> Result<usize, String> {
        let amount = usize::try_from(most).ok().filter(|amount| (1..=Self::HIGHEST).contains(amount));
        amount.ok_or(format!("expected a number from 1 to {}", Self::HIGHEST))
    }

    pub(crate) fn of(&self, quota: Quota) -> usize {
        self.0[quota as usize]
    }

    pub(crate) fn with(mut self, quota: Quota, most: usize) -> Self {
        self.0[quota as usize] = most.clamp(1, Self::HIGHEST);
        self
    }

    /// A bound on something else, which keeps in step with a quota.
    pub(crate) fn scaled(&self, quota: Quota, at_default: u64) -> u64 {
        (at_default as f64 * (self.of(quota) as f64 / quota.info().default as f64)) as u64
    }

    pub(crate) fn changes(self) -> impl Iterator<Item = (Quota, usize)> {
        Quota::ALL.into_iter().zip(self.0).filter(|(quota, most)| *most != quota.info().default)
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self(Quota::ALL.map(|quota| quota.info().default))
    }
}

impl From<BTreeMap<Quota, usize>> for Capacity {
    fn from(changes: BTreeMap<Quota, usize>) -> Self {
        changes.into_iter().fold(Self::default(), |capacity, (quota, most)| capacity.with(quota, most))
    }
}

impl From<Capacity> for BTreeMap<Quota, usize> {
    fn from(capacity: Capacity) -> Self {
        capacity.changes().collect()
    }
}
