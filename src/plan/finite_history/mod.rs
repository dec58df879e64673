//! Exact values of policies that see only the last few steps, or none, and the search for the best of them.
//!
//! `window_model` joins a model with a window on the past. A policy makes that a chain, which `markov` solves.

pub(super) mod delay;
pub(super) mod evaluate;
pub(super) mod lifting;
pub(super) mod memoryless;
pub(super) mod opening;
mod policy_search;
pub(super) mod window;
mod window_model;
mod window_policy;
