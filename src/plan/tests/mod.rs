mod beliefs;
mod examples;
mod long_horizons;
pub(crate) mod models;
pub(super) mod oracles;
mod properties;
mod undiscounted;
mod yardsticks;

use super::{Solution, SolverSettings, solve};
use crate::model::Pomdp;

fn settings(horizon: Option<u32>, work: u64) -> SolverSettings {
    SolverSettings { precision: 1e-7, horizon, work: Some(work) }
}

fn solved(pomdp: &Pomdp, horizon: Option<u32>, work: u64) -> Solution {
    solve(pomdp, &settings(horizon, work), &mut |_| false).unwrap()
}
