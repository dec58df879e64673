//! Fits hidden Markov models with actions and rewards to experience.
//!
//! A step from state `s` under action `a` pays reward `r` and reaches `s'`, or ends the episode, with probability
//! `T(r, s' | s, a)`. Then each sensor shows a value that depends on `s'`, and perhaps on `a` too.
//!
//! [`Experience`] is what happened, [`Counts`] are how often each thing is thought to have happened, and an [`Hmm`] is
//! the probabilities that counts and a [`Prior`] give. Baum-Welch goes round from counts to a model and back.
//! A [`Search`] chooses the number of states too, and may multiply them by hidden bits (`factors`).

mod bins;
mod counts;
mod dense;
mod experience;
mod factors;
mod filter;
mod hmm;
mod learn;
pub(crate) mod parameters;
mod prior;
mod reward_classes;
mod smoothing;
mod structure;
pub(crate) mod tables;
#[cfg(test)]
mod tests;
mod to_pomdp;

pub(crate) use bins::Bins;
pub(crate) use counts::{Counts, Edge};
pub(crate) use experience::{ALWAYS, BEGIN, END, Experience, MISSING, UNREAD};
pub(crate) use filter::Belief;
pub(crate) use hmm::Hmm;
pub(crate) use learn::{MOST_STATES, learn};
pub(crate) use prior::Prior;
pub(crate) use reward_classes::RewardClasses;
pub(crate) use smoothing::{PairPosterior, baum_welch};
pub(crate) use structure::{Fit, Rivals, Search};
pub(crate) use to_pomdp::to_pomdp;
