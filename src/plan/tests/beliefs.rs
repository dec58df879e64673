//! Values at beliefs that the start need not lead to, held to brute force.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::models::{Rules, random_model, tiger};
use super::oracles::brute_force;
use super::solved;
use crate::model::{Outcome, Pomdp};
use crate::plan::{Effort, action_values, value_functions};

/// The model that begins with one action at a belief, and the reward of that action.
fn after(pomdp: &Pomdp, belief: &[(u32, f64)], action: usize) -> (Pomdp, f64) {
    let weighted = |&(state, weight): &(u32, f64)| {
        pomdp
            .outcomes(state as usize, action)
            .iter()
            .map(move |way| Outcome { probability: weight * way.probability, ..*way })
    };
    let start: Vec<Outcome> = belief.iter().flat_map(weighted).collect();
    let reward = start.iter().map(|way| way.probability * way.reward).sum();
    (Pomdp { start, ..pomdp.clone() }, reward)
}

fn action_value(pomdp: &Pomdp, belief: &[(u32, f64)], action: usize, steps: u32) -> f64 {
    let (model, reward) = after(pomdp, belief, action);
    reward + pomdp.discount * brute_force(&model, steps - 1)
}

fn spread(pomdp: &Pomdp, weights: &[f64]) -> Vec<(u32, f64)> {
    let live: Vec<_> =
        (0..pomdp.states.len() as u32).filter(|state| !pomdp.terminal[*state as usize]).zip(weights).collect();
    let total: f64 = live.iter().map(|entry| entry.1).sum();
    live.into_iter().map(|(state, weight)| (state, weight / total)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_action_is_worth_what_brute_force_finds(seed: u64, steps in 1..5_u32, weights in prop::collection::vec(0.01..1.0, 1..5)) {
        let pomdp = random_model(seed, 0.9, Rules::Ending(0.1));
        let belief = spread(&pomdp, &weights);
        let values = action_values(&pomdp, &belief, Some(steps), Effort::Precision(1e-8), &mut || false).unwrap();
        for (action, [lower, upper]) in values.bounds.into_iter().enumerate() {
            let value = action_value(&pomdp, &belief, action, steps);
            prop_assert!((lower - value).abs() < 1e-7 && (upper - value).abs() < 1e-7, "{lower} to {upper}, not {value}");
        }
    }

    #[test]
    fn one_search_for_all_actions_agrees_with_one_for_each(seed: u64, horizon in prop::option::of(20..30_u32)) {
        let pomdp = random_model(seed, 0.8, Rules::Ending(0.0));
        let belief = spread(&pomdp, &[0.3, 0.7]);
        let values = action_values(&pomdp, &belief, horizon, Effort::Usual, &mut || false).unwrap();
        for (action, [lower, upper]) in values.bounds.into_iter().enumerate() {
            let (model, reward) = after(&pomdp, &belief, action);
            let own = solved(&model, horizon.map(|steps| steps - 1), 1_000_000);
            let [least, most] = [own.lower, own.upper].map(|end| reward + 0.8 * end);
            prop_assert!(lower <= most + 1e-8 && least <= upper + 1e-8, "{lower} to {upper} misses {least} to {most}");
        }
    }
}

#[test]
fn the_value_function_over_two_states_is_that_of_brute_force() {
    let models = (0..300).map(|seed| random_model(seed, 0.9, Rules::Ending(0.1))).chain([tiger(0.9)]);
    let mut checked = 0;
    for pomdp in models {
        for function in value_functions(&pomdp, Some(4), [f64::NEG_INFINITY, f64::INFINITY]) {
            for segment in &function.segments {
                let second = segment.from.midpoint(segment.to);
                let belief = [(function.states[0], 1.0 - second), (function.states[1], second)];
                let values: Vec<f64> =
                    (0..pomdp.actions.len()).map(|action| action_value(&pomdp, &belief, action, 4)).collect();
                let claimed = segment.vector[0] + second * (segment.vector[1] - segment.vector[0]);
                assert!(
                    (values[segment.action] - claimed).abs() < 1e-6
                        && values.iter().all(|value| *value < claimed + 1e-6)
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "{checked}");
}

#[test]
fn a_value_function_that_the_bounds_rule_out_is_not_given() {
    assert_eq!(value_functions(&tiger(0.95), None, [19.37, 19.38]).len(), 1);
    assert!(value_functions(&tiger(0.95), None, [19.5, 20.0]).is_empty());
}
