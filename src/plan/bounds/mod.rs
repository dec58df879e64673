//! Point-based search that narrows a lower and an upper bound on the optimal value.
//!
//! It descends from HSVI (Smith and Simmons, 2004) and SARSOP (Kurniawati, Hsu and Lee, 2008): alpha vectors below, a
//! set of belief points above, and backups only at beliefs that the start can lead to. Those planners improve both
//! bounds along one trial. Here each bound has methods of its own, and the work goes to whichever is gaining most.
//!
//! `blocks` and `dynamics` lay the model out, and `initial` gives the first bounds. `search` then shares the work among
//! `sweeps`, `trials` and `policy_iteration`, which raise `lower`, and `expansion`, which brings `upper` down.
//! Under a long horizon, `induction` does both. `schedule` says whose `turn` it is. In `solve`, two workers take turns side
//! by side in `rounds`, and `erasure` may give a second upper bound.

mod action_bound;
pub(super) mod blocks;
pub(super) mod dynamics;
mod erasure;
mod expansion;
pub(super) mod induction;
pub(super) mod initial;
mod interpolation;
pub(super) mod lower;
mod occupancy;
pub(super) mod policy_iteration;
pub(super) mod rounds;
mod schedule;
pub(super) mod search;
mod sweeps;
pub(super) mod table;
mod tolerances;
mod trials;
mod turn;
pub(super) mod upper;
mod worker;
