//! Horizons of hundreds of steps and more.

use super::models::{t_maze, tiger};
use super::oracles::policy_value;
use super::solved;
use crate::plan::StopReason;

/// Tiger's optimal value, by dynamic programming over the steps left and the lead of one side's growls.
fn tiger_value(discount: f64, steps: usize) -> f64 {
    const WIDEST: usize = 40;
    let belief = |lead: usize| 1.0 / (1.0 + (0.15_f64 / 0.85).powi(lead as i32));
    let mut values = vec![0.0; WIDEST + 1];
    for _ in 0..steps {
        let best = |lead: usize| {
            let (sure, agrees) = (belief(lead), 0.85 * belief(lead) + 0.15 * (1.0 - belief(lead)));
            let heard = agrees * values[WIDEST.min(lead + 1)] + (1.0 - agrees) * values[lead.abs_diff(1)];
            f64::max(discount * heard - 1.0, 10.0 * sure - 100.0 * (1.0 - sure) + discount * values[0])
        };
        values = (0..=WIDEST).map(best).collect();
    }
    values[0]
}

#[test]
fn tiger_over_a_thousand_steps_comes_within_a_thousandth() {
    for discount in [1.0, 0.999] {
        // About a third of a second.
        let (solution, optimum) = (solved(&tiger(discount), Some(1000), 200_000_000), tiger_value(discount, 1000));
        assert!(solution.lower - 1e-8 <= optimum && optimum <= solution.upper + 1e-8);
        assert!(solution.upper - solution.lower < 1e-3 * optimum, "{} to {}", solution.lower, solution.upper);
        assert!(policy_value(&tiger(discount), Some(1000), &solution.policy) >= solution.lower - 1e-8);
    }
}

#[test]
fn a_limit_that_the_discount_hides_costs_no_more_work() {
    let unlimited = solved(&tiger(0.95), None, u64::MAX);
    for steps in [1000, 1_000_000, u32::MAX] {
        let limited = solved(&tiger(0.95), Some(steps), u64::MAX);
        assert_eq!(limited.ending, StopReason::Converged);
        assert!((limited.lower - tiger_value(0.95, 1000)).abs() < 2e-7 && limited.work <= unlimited.work);
    }
}

#[test]
fn a_limit_that_a_good_policy_never_meets_needs_no_tables() {
    for (discount, step_reward) in [(0.99999_f64, 0.0), (1.0, 0.0)] {
        let solution = solved(&t_maze(5, discount, step_reward), Some(500_000), 20_000_000);
        assert_eq!(solution.ending, StopReason::Converged);
        assert!((solution.lower - 4.0 * discount.powi(6)).abs() < 1e-6);
    }
}
