//! Models whose values are known.

use super::models::{model, t_maze, tiger};
use super::oracles::policy_value;
use super::{settings, solved};
use crate::model::Pomdp;
use crate::plan::{Solution, StopReason, Unplannable, fully_observed, solve, visible_rewards};
use crate::random::{Purpose, Stream};

/// A few tens of milliseconds.
const QUICK: u64 = 20_000_000;

#[track_caller]
fn converged(pomdp: &Pomdp, optimum: f64) -> Solution {
    let solution = solved(pomdp, None, QUICK);
    assert_eq!(solution.ending, StopReason::Converged, "{} to {}", solution.lower, solution.upper);
    assert!((solution.lower - optimum).abs() < 1e-6, "{} is not {optimum}", solution.lower);
    solution
}

fn refusal(pomdp: &Pomdp, horizon: Option<u32>) -> Option<Unplannable> {
    solve(pomdp, &settings(horizon, QUICK), &mut |_| false).err()
}

#[test]
fn tiger_needs_five_nodes() {
    let pomdp = tiger(0.95);
    let controller = converged(&pomdp, 19.371368).controller(&pomdp, 50, u64::MAX).unwrap();
    assert_eq!(controller.nodes.len(), 5);
    assert!((controller.value - 19.371368).abs() < 1e-6);
    let seen = fully_observed(&pomdp, None).unwrap();
    let rounded: Vec<f64> = seen.action_values(0).iter().map(|value| (value * 1e6).round() / 1e6).collect();
    assert_eq!(rounded, [189.0, 90.0, 200.0]);
    assert!((seen.value - 200.0).abs() < 1e-9);
}

#[test]
fn a_long_corridor_folds_into_four_nodes() {
    for (discount, step_reward) in [(0.9_f64, 0.0), (0.999, 0.0), (1.0, 0.0), (1.0, -0.01)] {
        let pomdp = t_maze(50, discount, step_reward);
        let optimum = 4.0 * discount.powi(51) + 51.0 * step_reward;
        let controller = converged(&pomdp, optimum).controller(&pomdp, 8, u64::MAX).unwrap();
        assert!((controller.value - optimum).abs() < 1e-9);
        assert_eq!(controller.nodes.len(), 4, "at discount {discount}");
    }
}

#[test]
fn waiting_for_free_at_discount_one_reveals_nothing() {
    let guess = |prize: f64| {
        model(1.0, [2, 3, 1], &[(0.5, 0, 0, 0.0), (0.5, 1, 0, 0.0)], |state, action| match action {
            0 => vec![(1.0, 1 - state, 0, 0.0)],
            door => vec![(1.0, 2, 0, if door - 1 == state { prize } else { -1.0 })],
        })
    };
    converged(&guess(3.0), 1.0);
    converged(&guess(0.5), 0.0);
}

#[test]
fn values_that_may_be_unbounded_ask_for_a_horizon() {
    assert!(matches!(refusal(&tiger(1.0), None), Some(Unplannable::EndlessReward { certain: false, .. })));
    let farm = t_maze(1, 1.0, 0.5);
    assert!(matches!(refusal(&farm, None), Some(Unplannable::EndlessReward { certain: true, .. })));
    assert!(fully_observed(&farm, None).is_err());
    assert_eq!(refusal(&farm, Some(10)), None);
    assert!(matches!(refusal(&farm, Some(u32::MAX)), Some(Unplannable::HorizonTooLong { .. })));
}

#[test]
fn odd_models_are_planned_or_refused() {
    let one_state = |discount, actions, reward| {
        model(discount, [1, actions, 1], &[(1.0, 0, 0, 0.0)], |_, _| vec![(1.0, 0, 0, reward)])
    };
    assert_eq!(refusal(&one_state(0.5, 0, 1.0), None), Some(Unplannable::NoActions));
    for (discount, reward) in [(0.5, f64::NAN), (0.5, f64::MAX), (1.5, 1.0), (f64::NAN, 1.0)] {
        assert_eq!(refusal(&one_state(discount, 1, reward), None), Some(Unplannable::OutOfRange));
    }
    converged(&one_state(1.0, 1, 0.0), 0.0);
    converged(&one_state(0.0, 2, 3.0), 3.0);
    converged(&model(0.9, [1, 1, 1], &[(1.0, 1, 0, 0.0)], |_, _| vec![(1.0, 0, 0, 1.0)]), 0.0);
}

#[test]
fn a_precision_beyond_rounding_still_ends() {
    let settings = crate::plan::SolverSettings { precision: -1.0, horizon: None, work: None };
    assert_eq!(solve(&tiger(0.95), &settings, &mut |_| false).unwrap().ending, StopReason::Stalled);
}

#[test]
fn stopping_at_once_leaves_sound_bounds() {
    let pomdp = tiger(0.95);
    let solution = solve(&pomdp, &settings(None, QUICK), &mut |_| true).unwrap();
    assert_eq!(solution.ending, StopReason::Stopped);
    assert!(solution.lower <= policy_value(&pomdp, None, &solution.policy) && solution.upper > 19.38);
}

#[test]
fn a_policy_plays_on_after_impossible_observations() {
    let policy = solved(&t_maze(2, 0.9, 0.0), None, QUICK).policy;
    let mut stream = Stream::new(0, Purpose::Search);
    let mut memory = policy.start(usize::MAX);
    for observation in [3, 99, 3, 0, 1, 2] {
        assert!(policy.action(memory, &mut stream) < 4);
        memory = policy.next(memory, observation);
    }
}

#[test]
fn a_visible_reward_gives_the_state_away() {
    let pomdp = model(0.9, [2, 2, 1], &[(0.5, 0, 0, 0.0), (0.5, 1, 0, 0.0)], |state, action| {
        vec![(1.0, state, 0, f64::from(state == action))]
    });
    converged(&pomdp, 5.0);
    let visible = visible_rewards(&pomdp);
    converged(&visible.pomdp, 9.5);
    let name =
        |reward| visible.reward_observations.observation(0, reward).map(|seen| &*visible.pomdp.observations[seen]);
    assert_eq!([name(-0.0), name(1.0 + 1e-15)], [Some("o0,reward=0"), Some("o0,reward=1")]);
    assert_eq!(visible.reward_observations.observation(7, 0.0), None);
}

#[test]
fn the_search_for_a_controller_keeps_to_its_budget() {
    let pomdp = tiger(0.95);
    let solution = converged(&pomdp, 19.371368);
    let value = |work| solution.controller(&pomdp, 50, work).map(|controller| controller.value);
    let values: Vec<_> = (0..30).map(|power| value(1 << power)).collect();
    assert!(values.is_sorted() && values[0].is_none() && values[29] == value(u64::MAX), "{values:?}");
    assert!(values.iter().flatten().any(|value| *value < 19.0), "a small budget finds a poorer one: {values:?}");
}
