//! Exact values of policies with little or no memory, and the search for the best of them.
//!
//! `unfolding` joins a model with a window on the past. A policy makes that a chain, which `markov` solves.

pub(super) mod delay;
pub(super) mod effort;
pub(super) mod evaluate;
mod markov;
pub(super) mod memoryless;
mod policy_search;
mod unfolding;
pub(super) mod window;
mod window_policy;
