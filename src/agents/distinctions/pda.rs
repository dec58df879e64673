//! The Perceptual Distinctions Approach: Chrisman (1992), from published outlines of it.
//!
//! What follows a true state and an action does not depend on the policy. So a state of the model is split if, by a χ²
//! test, its expected transitions differ between the earlier and the later half of the experience. One twin starts from
//! each half. `distinctions` has the learning rule and our departures.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::learner::{Learner, Splitter};
use super::split_model::SplitModel;
use super::{BATCH, CAPACITY, EXPLORE, LEARNING_RATE, MOST_STATES, REPLAY, SIGNIFICANCE, upper_tail};
use crate::agents::settings::{Choice, DISCOUNT, Hyperparameter, Paper};
use crate::agents::{Algorithm, Build, Requirements, discrete_sensors};
use crate::fit::Edge;

const PAPER: Paper = Paper {
    sets: &[
        ("batch", "500", "The model is refitted between long batches of steps."),
        ("replay", "false", "Replaying steps after a refit is our addition."),
        ("significance", "0.05", "The usual level, where our default is lenient."),
        ("learning_rate", "0.1", "A constant, where our default falls."),
        ("explore", "epsilon(0.2)", "The rate is not given."),
    ],
    leaves_open: &[
        "McCallum's paper only cites this algorithm, so every number here is ours, as are the details of the test that splits a state.",
    ],
};

pub(in crate::agents) static ALGORITHM: Algorithm = Algorithm {
    name: Cow::Borrowed("pda"),
    summary: "Perceptual Distinctions: learns a hidden Markov model, and splits the states that predict badly",
    explanation: "Chrisman (1992). It needs discrete sensors, and copes with noise in them. It notices a hidden distinction only \
        when its own changing behaviour shifts what follows a state. `dot --view learned` draws the model.",
    hyperparameters: &[
        PAPER.setting(),
        BATCH,
        CAPACITY,
        MOST_STATES,
        LENIENT,
        LEARNING_RATE,
        REPLAY,
        EXPLORE,
        DISCOUNT,
    ],
    directives: &[],
    requirements: Requirements { lacks: discrete_sensors, ..Requirements::NONE },
    build: Build::Learner(|settings, interface| {
        Box::new(Learner::new(Prediction { significance: settings.real(SIGNIFICANCE.name) }, settings, interface))
    }),
};

/// The test has little power, and a needless split costs little.
const LENIENT: Hyperparameter = Hyperparameter { default: Choice::Fraction(0.4), ..SIGNIFICANCE };

/// Outcomes that are counted less often than this, in both halves together, are left out of the test.
const RARE: f64 = 3.0;

/// How much of a twin's transitions comes from its own half. The rest is from the whole, so that none is lost.
const OWN_SHARE: f64 = 0.8;

struct Prediction {
    significance: f64,
}

/// Pearson's χ² and its degrees of freedom, for whether two rows of counts have one distribution.
fn chi_squared(rows: [&[Edge]; 2]) -> (f64, f64) {
    let mut outcomes = IndexMap::<_, [f64; 2]>::new();
    for (half, row) in rows.into_iter().enumerate() {
        row.iter().for_each(|edge| outcomes.entry((edge.reward, edge.next)).or_default()[half] += edge.weight);
    }
    outcomes.retain(|_, [early, late]| *early + *late >= RARE);
    let [before, after] = [0, 1].map(|half| outcomes.values().map(|counts| counts[half]).sum::<f64>());
    if before < 1.0 || after < 1.0 {
        return (0.0, 0.0);
    }
    let term =
        |[early, late]: &[f64; 2]| (early * after - late * before) * (early * after - late * before) / (early + late);
    (outcomes.values().map(term).sum::<f64>() / (before * after), outcomes.len() as f64 - 1.0)
}

/// By Wilson and Hilferty's approximation.
fn chance_of(chi_squared: f64, freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom);
    if freedom > 0.0 { upper_tail((libm::cbrt(chi_squared / freedom) - 1.0 + variance) / variance.sqrt()) } else { 1.0 }
}

impl Splitter for Prediction {
    fn split(&self, model: &mut SplitModel) {
        let (hmm, steps, actions) = (model.hmm(), model.experience.steps.len(), model.experience.actions as u32);
        let mut halves = [0..steps / 2, steps / 2..steps].map(|times| hmm.expect(&model.experience, times).counts);
        let chance = |state: u32| {
            let tests = (0..actions).map(|action| chi_squared(halves.each_ref().map(|half| half.row(state, action))));
            let (total, freedom) = tests.fold((0.0, 0.0), |sums, test| (sums.0 + test.0, sums.1 + test.1));
            (chance_of(total, freedom), state)
        };
        let mut candidates: Vec<_> =
            (0..model.q.len() as u32).map(chance).filter(|(chance, _)| *chance < self.significance).collect();
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, state) in candidates {
            if model.is_full() {
                break;
            }
            let twin = model.split(state, |_, _, _| 0.5);
            for (half, copy) in halves.iter_mut().zip([state, twin]) {
                half.split(state, |_, _| 0.5);
                let rows = model.counts.rows[1..].chunks_mut(actions as usize).nth(copy as usize);
                rows.into_iter().flatten().flatten().for_each(|edge| edge.weight *= 1.0 - OWN_SHARE);
                for (action, edge) in
                    (0..actions).flat_map(|action| half.row(state, action).iter().map(move |edge| (action, edge)))
                {
                    model.counts.add(copy, action, Edge { weight: 2.0 * OWN_SHARE * edge.weight, ..*edge });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_agrees_with_the_tables() {
        let row = |weights: [f64; 2]| [0, 1].map(|next| Edge { reward: 0, next, weight: weights[next as usize] });
        // For [[a, b], [c, d]], χ² is n (ad − bc)² over the product of the margins.
        let (statistic, freedom) = chi_squared([&row([10.0, 20.0]), &row([30.0, 5.0])]);
        assert!((statistic - 65.0 * 550.0 * 550.0 / (30.0 * 35.0 * 40.0 * 25.0)).abs() < 1e-9 && freedom == 1.0);
        for (critical, freedom, level) in [(3.841, 1.0, 0.05), (11.07, 5.0, 0.05), (23.21, 10.0, 0.01)] {
            assert!((chance_of(critical, freedom) / level - 1.0).abs() < 0.06);
        }
    }
}
