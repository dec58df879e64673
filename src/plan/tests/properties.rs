//! What must hold on every model, tried on small random ones.

use fearless_simd::Level;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::models::{Rules, random_model};
use super::oracles::{brute_force, controller_value, policy_value};
use super::{settings, solved};
use crate::model::{Outcome, Pomdp};
use crate::plan::bounds::table::Table;
use crate::plan::solve::solve_within;
use crate::plan::solver::Solver;
use crate::plan::{
    EpisodeLength, SolverSettings, StopReason, Threads, fully_observed, solve, solve_on, visible_rewards,
};

const SLACK: f64 = 1e-9;

/// A model of any kind, and a horizon.
fn problems() -> impl Strategy<Value = (Pomdp, Option<u32>)> {
    let kinds = prop_oneof![
        (0.0..0.95, Just(Rules::Ending(0.0)), Just(None)),
        (
            prop_oneof![Just(1.0), 0.5..1.0],
            Just(Rules::Ending(0.0)),
            prop_oneof![3 => 0..12_u32, 1 => 20..60_u32].prop_map(Some)
        ),
        (Just(1.0), Just(Rules::Ending(0.1)), Just(None)),
        (Just(1.0), Just(Rules::Looping), Just(None)),
    ];
    (any::<u64>(), kinds).prop_map(|(seed, (discount, rules, horizon))| (random_model(seed, discount, rules), horizon))
}

/// Spread over orders of magnitude, so that planning is cut off in every phase.
fn budgets() -> impl Strategy<Value = u64> {
    (6..21_u32, 0..1000_u64).prop_map(|(power, extra)| (1 << power) + extra)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn finite_horizons_converge_to_brute_force(seed: u64, discount in prop_oneof![Just(1.0), 0.0..1.0], horizon in 0..5_u32) {
        let pomdp = random_model(seed, discount, Rules::Ending(0.0));
        let (solution, optimum) = (solved(&pomdp, Some(horizon), 100_000_000), brute_force(&pomdp, horizon));
        prop_assert_eq!(solution.ending, StopReason::Converged);
        prop_assert!(solution.lower - SLACK <= optimum && optimum <= solution.upper + SLACK);
    }

    #[test]
    fn endless_horizons_surround_brute_force(seed: u64, undiscounted: bool, work in budgets()) {
        // Either way, at most 0.35 of the weight is left after each step.
        let pomdp = if undiscounted { random_model(seed, 1.0, Rules::Ending(0.65)) } else { random_model(seed, 0.35, Rules::Ending(0.0)) };
        let (solution, head) = (solved(&pomdp, None, work), brute_force(&pomdp, 5));
        let tail = 0.35_f64.powi(5) / 0.65;
        prop_assert!(solution.lower <= head + tail && head - tail <= solution.upper);
    }

    #[test]
    fn the_policy_earns_the_lower_bound_and_no_policy_beats_the_upper((pomdp, horizon) in problems(), work in budgets()) {
        let (hasty, patient) = (solved(&pomdp, horizon, work), solved(&pomdp, horizon, 3_000_000));
        for solution in [&hasty, &patient] {
            let value = policy_value(&pomdp, horizon, &solution.policy);
            prop_assert!(value >= solution.lower - SLACK, "{value} < {}", solution.lower);
            prop_assert!(value <= hasty.upper.min(patient.upper) + SLACK, "{value} > {} or {}", hasty.upper, patient.upper);
        }
    }

    #[test]
    fn a_controller_is_small_and_worth_what_it_says((pomdp, horizon) in problems(), most_nodes in 1..12_usize) {
        let solution = solved(&pomdp, horizon, 100_000);
        let Some(controller) = solution.controller(&pomdp, most_nodes, u64::MAX) else {
            prop_assert!(pomdp.discount == 1.0 && horizon.is_none());
            return Ok(());
        };
        prop_assert!(controller.nodes.len() <= most_nodes && controller.value <= solution.upper + SLACK);
        prop_assert!((controller.value - controller_value(&pomdp, horizon, &controller)).abs() < 1e-8);
    }

    #[test]
    fn seeing_more_is_worth_no_less((pomdp, horizon) in problems()) {
        let (hidden, visible) = (solved(&pomdp, horizon, 300_000), solved(&visible_rewards(&pomdp).pomdp, horizon, 300_000));
        prop_assert!(hidden.lower <= visible.upper + SLACK);
        prop_assert!(visible.lower <= fully_observed(&pomdp, horizon).unwrap().value + SLACK);
    }

    #[test]
    fn observing_the_state_gives_the_fully_observed_value((mut pomdp, horizon) in problems()) {
        let reveal = |row: &[Outcome]| row.iter().map(|&outcome| Outcome { emission: outcome.next, ..outcome }).collect::<Vec<_>>();
        (pomdp.start, pomdp.transitions) = (reveal(&pomdp.start), pomdp.transitions.iter().map(reveal).collect());
        pomdp.emissions = (0..pomdp.states.len() as u32).map(|state| [(state, 1.0)]).collect();
        pomdp.observations = pomdp.states.clone();
        let (solution, value) = (solved(&pomdp, horizon, 20_000_000), fully_observed(&pomdp, horizon).unwrap().value);
        prop_assert!(solution.lower - SLACK <= value && value <= solution.upper + SLACK);
        // At discount 1, the best policy may idle for ever in a way that no policy graph expresses.
        prop_assert!(solution.ending == StopReason::Converged || (pomdp.discount == 1.0 && horizon.is_none()));
    }

    #[test]
    fn neither_vector_width_nor_watching_changes_a_bit((pomdp, horizon) in problems()) {
        let settings = settings(horizon, 1_000_000);
        let (mut reports, length) = (Vec::new(), EpisodeLength::steps(horizon.map(u64::from)));
        let narrow = solve_within(Solver { level: Level::baseline(), ..Solver::new(settings.precision) }, &pomdp, length, settings.work, &mut |_| false).unwrap();
        let wide = solve(&pomdp, &settings, &mut |progress| { reports.push(*progress); false }).unwrap();
        prop_assert_eq!([narrow.lower, narrow.upper].map(f64::to_bits), [wide.lower, wide.upper].map(f64::to_bits));
        prop_assert_eq!(format!("{:?}", narrow.policy), format!("{:?}", wide.policy));
        prop_assert!(reports.iter().all(|report| report.lower <= wide.lower && wide.upper <= report.upper));
    }

    #[test]
    fn the_kernel_agrees_with_a_scalar_loop(
        columns in prop::collection::vec(prop::array::uniform5(prop_oneof![Just(1.0), -1.0..1.0]), 1..40),
        weights in prop::array::uniform3(0.01..1.0),
    ) {
        let weights = [(0, weights[0]), (2, weights[1]), (4, weights[2])];
        let product = |column: &[f64; 5]| weights.iter().fold(0.0, |sum, &(row, weight)| sum + weight * column[row as usize]);
        let first_best = columns.iter().map(product).enumerate().reduce(|best, other| if other.1 > best.1 { other } else { best });
        for level in [Level::baseline(), Level::new()] {
            let mut table = Table::new(level, 5, f64::NEG_INFINITY);
            columns.iter().for_each(|column| table.push((0..).zip(*column)));
            prop_assert_eq!(Some(table.best(&weights)), first_best);
        }
    }
}

/// Only a long search has two workers, so this picks out the models that take one.
#[test]
fn two_workers_give_true_bounds_and_the_same_on_one_thread_as_on_two() {
    let mut shared = 0;
    for seed in 0..60 {
        let (discount, rules, horizon) =
            [(0.9, Rules::Ending(0.0), None), (1.0, Rules::Ending(0.0), Some(25)), (1.0, Rules::Ending(0.1), None)]
                [seed % 3];
        let pomdp = random_model(seed as u64, discount, rules);
        let settings = SolverSettings { precision: 1e-9, horizon, work: Some(25_000_000) };
        let alone = solve(&pomdp, &settings, &mut |_| false).unwrap();
        if alone.ending != StopReason::OutOfWork {
            continue;
        }
        let [one, two] = [Threads::One, Threads::Two]
            .map(|threads| solve_on(Some(threads), &pomdp, &settings, &mut |_| false).unwrap());
        assert_eq!((one.lower, one.upper, one.work), (two.lower, two.upper, two.work), "seed {seed}");
        assert_eq!(format!("{:?}", one.policy), format!("{:?}", two.policy));
        // The oracle drops the least likely pairs of a node and a state, and there are many.
        assert!(policy_value(&pomdp, horizon, &two.policy) >= two.lower - 100.0 * SLACK, "seed {seed}");
        assert!(alone.lower <= two.upper + SLACK, "seed {seed}");
        shared += usize::from(two.work != alone.work);
    }
    assert!(shared >= 3, "{shared}");
}
