//! The yardsticks, held against brute force with every kind of length and either rule for rewards.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::models::{Rules, model, random_model, t_maze, tiger};
use super::oracles::{brute_force_within, expected_return, policy_value_within};
use crate::model::Pomdp;
use crate::plan::yardsticks::{YardstickSettings, Yardsticks, yardsticks};
use crate::plan::{Bounds, EpisodeLength, RewardObservations, visible_rewards};
use crate::random::{Purpose, Stream};

const SLACK: f64 = 1e-8;
const FIRST_LOOKS: &[bool] = &[true];

fn measured(pomdp: &Pomdp, length: EpisodeLength, rewards_visible: bool, effort: f64) -> Yardsticks {
    yardsticks(pomdp, &YardstickSettings { rewards_visible, length, effort, search_effort: 1.0 }, &mut |_| false)
        .unwrap()
}

fn ends(bounds: Bounds) -> (f64, f64) {
    (bounds.lower.unwrap_or(f64::NEG_INFINITY), bounds.upper.unwrap_or(f64::INFINITY))
}

fn memoryless_value(pomdp: &Pomdp, length: EpisodeLength, chance: impl Fn(usize, usize) -> f64) -> f64 {
    expected_return(pomdp, length, |seen| seen, chance, |_, seen| seen)
}

fn overt(steps: Option<u64>, overt: u64, looks: u64) -> EpisodeLength<'static> {
    EpisodeLength { steps, overt_steps: Some(overt), perceptual_steps: Some(looks), perceptual: FIRST_LOOKS }
}

/// Short enough to try every history.
fn short_lengths() -> impl Strategy<Value = EpisodeLength<'static>> {
    prop_oneof![
        (1..5_u64).prop_map(|steps| EpisodeLength::steps(Some(steps))),
        (prop::option::of(2..5_u64), 1..4_u64, 1..3_u64).prop_map(|(steps, n, looks)| overt(steps, n, looks)),
    ]
}

fn long_lengths() -> impl Strategy<Value = EpisodeLength<'static>> {
    prop_oneof![
        Just(EpisodeLength::default()),
        prop_oneof![20..40_u64, Just(1000)].prop_map(|steps| EpisodeLength::steps(Some(steps))),
        (1..6_u64, 10..30_u64).prop_map(|(n, looks)| overt(None, n, looks)),
    ]
}

/// All that can be checked without knowing the optimum.
fn check(pomdp: &Pomdp, length: EpisodeLength, visible: bool, found: &Yardsticks) -> Result<(), TestCaseError> {
    let (actions, (lower, upper), (simple, simple_upper)) =
        (pomdp.actions.len(), ends(found.optimal), ends(found.memoryless));
    let random = memoryless_value(pomdp, length, |_, _| 1.0 / actions as f64);
    prop_assert!((found.random.unwrap() - random).abs() < SLACK, "{:?} is not {random}", found.random);
    prop_assert!(random <= simple + SLACK && simple <= lower + SLACK);

    let ignores_rewards = found.reward_observations.0 == RewardObservations::hidden(pomdp).0;
    prop_assert!(visible || ignores_rewards);
    let seen = if ignores_rewards { pomdp.clone() } else { visible_rewards(pomdp).pomdp };
    let earned = policy_value_within(&seen, length, &found.policy);
    prop_assert!(lower - SLACK <= earned && earned <= upper + SLACK, "{earned} is not in {:?}", found.optimal);

    let mut stream = Stream::new(0, Purpose::Search);
    for power in [1, 4, 64].repeat(3) {
        let odds: Vec<f64> = (0..pomdp.observations.len() * actions).map(|_| stream.unit().powi(power)).collect();
        let chance =
            |seen: usize, action| odds[seen * actions + action] / odds[seen * actions..][..actions].iter().sum::<f64>();
        let value = memoryless_value(pomdp, length, chance);
        prop_assert!(value <= simple_upper + SLACK, "{value} is above {:?}", found.memoryless);
    }
    let start: Vec<(u32, f64)> = (0..pomdp.states.len() as u32).map(|s| (s, 1.0 / pomdp.states.len() as f64)).collect();
    prop_assert!([0, 1, 5000].iter().all(|&steps| found.belief_values.at(&start, steps).is_finite()));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn short_episodes_are_settled_at_brute_force(seed: u64, discount in prop_oneof![Just(1.0), 0.3..1.0], length in short_lengths(), visible: bool) {
        let pomdp = random_model(seed, discount, Rules::Ending(0.0));
        let found = measured(&pomdp, length, visible, 0.02);
        let optimum = brute_force_within(&if visible { visible_rewards(&pomdp).pomdp } else { pomdp.clone() }, length);
        let (lower, upper) = ends(found.optimal);
        prop_assert!(lower - SLACK <= optimum && optimum <= upper + SLACK && upper - lower < 1e-6, "{optimum}, {:?}", found.optimal);
        check(&pomdp, length, visible, &found)?;
    }

    #[test]
    fn long_episodes_have_sound_bounds_at_any_effort(
        seed: u64,
        (discount, rules) in prop_oneof![(0.3..0.9, Just(Rules::Ending(0.0))), (0.01..0.1, Just(Rules::Ending(0.0))), (Just(1.0), Just(Rules::Ending(0.15)))],
        length in long_lengths(),
        visible: bool,
        effort in prop_oneof![Just(1e-5), Just(1e-4)],
    ) {
        let pomdp = random_model(seed, discount, rules);
        let (hasty, patient) = (measured(&pomdp, length, visible, effort), measured(&pomdp, length, visible, 0.005));
        check(&pomdp, length, visible, &hasty)?;
        check(&pomdp, length, visible, &patient)?;
        for (one, other) in [(&hasty, &patient), (&patient, &hasty)] {
            prop_assert!(ends(one.optimal).0 <= ends(other.optimal).1 + SLACK);
            prop_assert!(ends(one.memoryless).0 <= ends(other.memoryless).1 + SLACK);
        }
    }
}

#[test]
fn the_best_memoryless_values_of_the_classic_tasks_are_proved() {
    // Listening for ever; setting out on one sign only; and a fair coin between two actions that each suit one state.
    let alternate = model(0.5, [2, 2, 1], &[(0.5, 0, 0, 0.0), (0.5, 1, 0, 0.0)], |state, action| {
        vec![(1.0, if action == state { 1 - state } else { state }, 0, f64::from(action == state))]
    });
    for (pomdp, value) in [(tiger(0.95), -20.0), (t_maze(2, 0.9, 0.0), 2.0 * 0.729), (alternate, 1.0)] {
        let (lower, upper) = ends(measured(&pomdp, EpisodeLength::default(), false, 1.0).memoryless);
        assert!((lower - value).abs() < 1e-7 && upper - lower < 1e-6, "{lower} to {upper}, not {value}");
    }
}

#[test]
fn an_observation_that_comes_once_needs_no_coin() {
    // A cue, then a guess that sees nothing.
    let pomdp = model(0.9, [4, 2, 3], &[(0.5, 0, 0, 0.0), (0.5, 1, 1, 0.0)], |state, action| match state {
        0 | 1 => vec![(1.0, state + 2, 2, 0.0)],
        _ => vec![(1.0, 4, 0, if action == state - 2 { 1.0 } else { -1.0 })],
    });
    assert_eq!(ends(measured(&pomdp, EpisodeLength::default(), false, 0.01).memoryless), (0.0, 0.0));
}

#[test]
fn a_task_with_its_own_clock_is_solved_from_the_last_step_back() {
    // Each of 400 steps shows a bit and pays for naming it.
    let pomdp = model(1.0, [800, 2, 800], &[(1.0, 0, 0, 0.0)], |state, action| {
        let next = |bit: usize| (state / 2 * 2 + 2 + bit).min(800);
        (0..2).map(|bit| (0.5, next(bit), next(bit) % 800, f64::from(action == state % 2))).collect()
    });
    let settings = crate::plan::SolverSettings { precision: 1e-7, horizon: Some(400), work: Some(30_000_000) };
    assert_eq!(crate::plan::solve(&pomdp, &settings, &mut |_| false).unwrap().lower, 400.0);
}

#[test]
fn a_memoryless_policy_is_played_if_it_is_the_best_known() {
    let (pomdp, length) = (t_maze(2, 0.9, 0.0), EpisodeLength::default());
    let found = measured(&pomdp, length, true, 1e-6);
    assert!(!found.policy.chances.is_empty() && found.optimal.lower == found.memoryless.lower);
    check(&pomdp, length, true, &found).unwrap();
}

#[test]
fn a_belief_is_valued_by_the_steps_left() {
    let found = measured(&tiger(1.0), EpisodeLength::steps(Some(3)), false, 0.1);
    let (even, sure) = ([(1, 0.5), (0, 0.5)], [(0, 1.0)]);
    assert!((found.belief_values.at(&even, 0) - 2.72).abs() < 1e-9);
    assert_eq!([found.belief_values.at(&sure, 2), found.belief_values.at(&even, 3)], [10.0, 0.0]);
}

#[test]
fn stopping_at_once_leaves_sound_yardsticks() {
    let settings = YardstickSettings {
        rewards_visible: false,
        length: EpisodeLength::steps(Some(1000)),
        effort: 1e6,
        search_effort: 1.0,
    };
    let (lower, upper) = ends(yardsticks(&tiger(0.95), &settings, &mut |_| true).unwrap().optimal);
    assert!(lower < 19.0 && upper > 20.0);
}
