//! The search that narrows a lower and an upper bound on the optimal value.
//!
//! `blocks` and `dynamics` lay the model out, and `initial` gives the first bounds. `search` then shares the work among
//! `sweeps`, `trials` and `sketch`, which raise `lower`, and `refine`, which brings `upper` down.

mod action_bound;
mod blocks;
pub(super) mod dynamics;
pub(super) mod initial;
pub(super) mod lower;
mod packing;
mod refine;
pub(super) mod search;
pub(super) mod sketch;
mod sweeps;
pub(super) mod table;
mod tolerances;
mod trials;
pub(super) mod upper;
mod visits;
