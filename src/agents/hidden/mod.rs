//! Hidden Markov models with actions and rewards, for the agents that learn one.
//!
//! A step from state `s` under action `a` pays reward `r` and reaches `s'`, or ends the episode, with probability
//! `T(r, s' | s, a)`. Then each sensor shows a value that depends on `s'` alone.
//!
//! [`Experience`] is what happened, [`Counts`] are how often each thing is thought to have happened, and an [`Hmm`] is
//! the probabilities that counts and a [`Prior`] give. Baum-Welch goes round from counts to a model and back.

mod counts;
mod experience;
mod filter;
mod hmm;
mod portrait;
mod prior;
mod smoothing;
#[cfg(test)]
mod tests;

pub(super) use counts::{Counts, Edge};
pub(super) use experience::{BEGIN, END, Experience};
pub(super) use filter::Belief;
pub(super) use hmm::Hmm;
pub(super) use portrait::{discrete_sensors, portrait};
pub(super) use prior::Prior;
pub(super) use smoothing::{Passage, baum_welch};
