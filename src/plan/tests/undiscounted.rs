//! Discount 1, with traps and with loops that pay.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::models::{Way, model};
use super::oracles::policy_value;
use super::settings;
use crate::model::Pomdp;
use crate::plan::{StopReason, Unplannable, fully_observed, solve};
use crate::random::{Purpose, Stream};

fn value(pomdp: &Pomdp) -> Result<f64, Unplannable> {
    let solution = solve(pomdp, &settings(None, 100_000_000), &mut |_| false)?;
    assert_eq!(solution.ending, StopReason::Converged, "{} to {}", solution.lower, solution.upper);
    assert!(policy_value(pomdp, None, &solution.policy) >= solution.lower - 1e-8);
    Ok((solution.lower * 1e6).round() / 1e6)
}

/// Two states in view. The first action goes round, and the second leaves.
fn round_trip([there, back]: [f64; 2], exits: [f64; 2]) -> Pomdp {
    model(1.0, [2, 2, 2], &[(1.0, 0, 0, 0.0)], |state, action| match action {
        0 => vec![(1.0, 1 - state, 1 - state, [there, back][state])],
        _ => vec![(1.0, 2, 0, exits[state])],
    })
}

#[test]
fn a_loop_is_judged_by_what_it_pays_on_the_whole() {
    assert_eq!(value(&round_trip([1.0, -2.0], [0.0, 0.5])), Ok(1.5));
    assert_eq!(value(&round_trip([1.0, -1.0], [3.0, 0.0])), Ok(3.0));
    assert!(matches!(
        value(&round_trip([2.0, -1.0], [0.0, 0.0])),
        Err(Unplannable::EndlessReward { certain: true, .. })
    ));
    assert!(matches!(value(&round_trip([1.0, -1.0], [0.0, -5.0])), Err(Unplannable::NoLimit { .. })));
}

/// One of two doors leads to a pit. Asking costs 1, and names the safe door with some probability.
fn two_doors(accuracy: f64) -> Pomdp {
    model(1.0, [3, 3, 3], &[(0.5, 0, 2, 0.0), (0.5, 1, 2, 0.0)], |state, action| match (state, action) {
        (2, _) => vec![(1.0, 2, 2, -1.0)],
        (_, 2) => vec![
            (0.5, state, 2, -1.0),
            (0.5 * accuracy, state, state, -1.0),
            (0.5 - 0.5 * accuracy, state, 1 - state, -1.0),
        ],
        (_, door) => vec![(1.0, if door == state { 3 } else { 2 }, 2, 10.0)],
    })
}

#[test]
fn a_trap_is_avoided_only_by_an_agent_that_can_be_sure() {
    assert_eq!(value(&two_doors(1.0)), Ok(8.0));
    assert_eq!(value(&two_doors(0.99)), Err(Unplannable::EndlessCost));
    let seeing = fully_observed(&two_doors(0.99), None).unwrap();
    assert_eq!((seeing.value, seeing.action_values(0)), (10.0, &[10.0, f64::NEG_INFINITY, 9.0][..]));
}

#[test]
fn an_episode_that_never_ends_may_come_to_rest() {
    let pomdp = model(1.0, [2, 2, 1], &[(1.0, 0, 0, 0.0)], |state, action| match (state, action) {
        (0, 0) => vec![(0.5, 0, 0, -1.0), (0.5, 1, 0, -1.0)],
        (1, 0) => vec![(1.0, 1, 0, 0.0)],
        _ => vec![(1.0, state, 0, -3.0)],
    });
    assert_eq!(value(&pomdp), Ok(-2.0));
}

/// Few endings, and mostly costs, so that every kind of loop and trap comes up.
fn tangled(seed: u64, is_seen: bool) -> Pomdp {
    let mut stream = Stream::new(seed, Purpose::Search);
    let states = 2 + stream.below(4);
    let seen = move |state: usize| if is_seen { state % states } else { state % 2 };
    model(1.0, [states, 2, states], &[(1.0, 0, 0, 0.0)], |state, _| -> Vec<Way> {
        let (count, reward) = (1 + stream.below(2), [-3.0, -2.0, -1.0, -1.0, 0.0, 1.0][stream.below(6)]);
        let mut next = || if state == 1 && seed.is_multiple_of(2) { 1 } else { stream.below(states + 1) };
        (0..count).map(|_| next()).map(|next| (1.0 / count as f64, next, seen(next), reward)).collect()
    })
}

/// The best return over so many steps of any deterministic policy that sees the state and has no clock.
fn best_stationary(pomdp: &Pomdp, steps: usize) -> f64 {
    let states = pomdp.states.len();
    let value = |code: usize| {
        let back_up = |state: usize, values: &[f64]| -> f64 {
            let outcomes = pomdp.outcomes(state, code >> state & 1).iter();
            outcomes.map(|to| to.probability * (to.reward + values[to.next as usize])).sum()
        };
        (0..steps).fold(vec![0.0; states], |values, _| (0..states).map(|state| back_up(state, &values)).collect())[0]
    };
    (0..1 << (states - 1)).map(value).fold(f64::NEG_INFINITY, f64::max)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_verdict_agrees_with_trying_every_policy_for_a_long_time(seed: u64) {
        let pomdp = tangled(seed, true);
        let (early, late) = (best_stationary(&pomdp, 600), best_stationary(&pomdp, 1200));
        match fully_observed(&pomdp, None) {
            Ok(seeing) => prop_assert!((seeing.value - late).abs() < 1e-6, "{} is not {late}", seeing.value),
            Err(Unplannable::EndlessCost) => prop_assert!(late < early - 1.0),
            Err(Unplannable::EndlessReward { certain, .. }) => prop_assert!(!certain || late > early + 1.0),
            Err(cause) => prop_assert!(matches!(cause, Unplannable::NoLimit { .. }), "{cause}"),
        }
    }

    #[test]
    fn the_policy_earns_its_bound_among_traps(seed: u64, is_seen: bool) {
        let pomdp = tangled(seed, is_seen);
        match solve(&pomdp, &settings(None, 2_000_000), &mut |_| false) {
            Ok(solution) => {
                let value = policy_value(&pomdp, None, &solution.policy);
                prop_assert!(value >= solution.lower - 1e-6, "{value} < {}", solution.lower);
                prop_assert!(solution.lower.is_infinite() || value <= solution.upper + 1e-6, "{value} > {}", solution.upper);
                prop_assert!(!is_seen || solution.upper >= best_stationary(&pomdp, 1200) - 1e-6);
            }
            Err(cause) => prop_assert!(cause.unless_fault().is_ok()),
        }
    }
}
