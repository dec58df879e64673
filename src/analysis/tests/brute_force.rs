//! The searches, held against trying every policy on small random models.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::analysis::{Options, analyze, judged_groups, look_alikes};
use crate::model::{Outcome, Pomdp};
use crate::plan::tests::models::{Rules, random_model};
use crate::plan::{
    Choices, SolverSettings, best_memoryless, bound_by_openings, evaluate_memoryless, fully_observed, is_state_tracked,
    random_value, solve,
};

/// The last observation and action if the window holds them, and the current observation.
type Context = (Option<(u32, usize)>, u32);

const DISCOUNT: f64 = 0.5;
const STEPS: i32 = 32;
const SLACK: f64 = 1e-8;

/// Pushes the distribution over states and contexts forward, step by step.
fn value(pomdp: &Pomdp, remembers: bool, chance: impl Fn(Context, usize) -> f64) -> f64 {
    let arrive = |outcome: &Outcome, past, weight: f64, onto: &mut BTreeMap<(u32, Context), f64>| {
        for &(seen, p) in &pomdp.emissions[outcome.emission as usize] {
            *onto.entry((outcome.next, (past, seen))).or_default() += weight * outcome.probability * p;
        }
    };
    let (mut now, mut total) = (BTreeMap::new(), 0.0);
    pomdp.start.iter().for_each(|outcome| arrive(outcome, None, 1.0, &mut now));
    for step in 0..STEPS {
        for ((state, context), mass) in std::mem::take(&mut now) {
            for action in (0..pomdp.actions.len()).filter(|&action| chance(context, action) > 0.0) {
                let weight = mass * chance(context, action);
                for outcome in pomdp.outcomes(state as usize, action) {
                    total += DISCOUNT.powi(step) * weight * outcome.probability * outcome.reward;
                    arrive(outcome, remembers.then_some((context.1, action)), weight, &mut now);
                }
            }
        }
    }
    total
}

fn best_deterministic(pomdp: &Pomdp, remembers: bool) -> f64 {
    let (actions, observations) = (pomdp.actions.len(), pomdp.observations.len());
    let digit = |(past, seen): Context| {
        past.map_or(0, |(before, action)| 1 + before as usize * actions + action) * observations + seen as usize
    };
    let contexts = observations * if remembers { 1 + observations * actions } else { 1 };
    let policy =
        |code: usize| move |context, action| f64::from(code / actions.pow(digit(context) as u32) % actions == action);
    (0..actions.pow(contexts as u32)).map(|code| value(pomdp, remembers, policy(code))).fold(f64::MIN, f64::max)
}

fn models() -> impl Strategy<Value = Pomdp> {
    any::<u64>().prop_map(|seed| random_model(seed, DISCOUNT, Rules::Ending(0.0)))
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn given_policies_have_their_exact_values(pomdp in models()) {
        let actions = pomdp.actions.len();
        prop_assert!((random_value(&pomdp).unwrap() - value(&pomdp, false, |_, _| 1.0 / actions as f64)).abs() < SLACK);
        let uneven = |seen: usize, action: usize| (1 + (seen + action) % actions) as f64 / (actions * (actions + 1) / 2) as f64;
        let table: Vec<f64> = (0..pomdp.observations.len() * actions).map(|cell| uneven(cell / actions, cell % actions)).collect();
        let expected = value(&pomdp, false, |(_, seen), action| uneven(seen as usize, action));
        prop_assert!((evaluate_memoryless(&pomdp, &table).unwrap().value - expected).abs() < SLACK);
    }

    #[test]
    fn the_best_memoryless_policy_is_found(pomdp in models()) {
        let mdp = fully_observed(&pomdp, None).unwrap();
        let (found, best) = (best_memoryless(&pomdp, &mdp, 1.0), best_deterministic(&pomdp, false));
        prop_assert!(found.is_exact && (found.deterministic.unwrap() - best).abs() < SLACK);
        let played = value(&pomdp, false, |(_, seen), action| f64::from(found.policy[seen as usize] as usize == action));
        prop_assert!((played - best).abs() < SLACK);
        let floor = best.max(random_value(&pomdp).unwrap());
        prop_assert!((floor - SLACK..=mdp.value + SLACK).contains(&found.stochastic.unwrap()));
    }

    #[test]
    fn openings_bound_the_best_deterministic_policy(pomdp in models()) {
        let (mdp, best) = (fully_observed(&pomdp, None).unwrap(), best_deterministic(&pomdp, false));
        let bound = |horizon, whole, enough| bound_by_openings((&pomdp, horizon), whole, Choices::Deterministic, enough, 0.01);
        // The steps that this horizon cuts off weigh less than the slack.
        for (horizon, whole) in [(None, Some((&pomdp, &mdp))), (Some(STEPS as u32), None)] {
            prop_assert!(bound(horizon, whole, best - 0.1) >= best - SLACK);
            prop_assert!(bound(horizon, whole, best + 0.1) <= best + 0.1 + SLACK);
        }
    }

    #[test]
    fn a_state_that_is_tracked_is_as_good_as_one_in_view(pomdp in models().prop_filter("tracked", is_state_tracked)) {
        let settings = SolverSettings { precision: 1e-6, horizon: None, work: Some(10_000_000) };
        let upper = solve(&pomdp, &settings, &mut |_| false).unwrap().upper;
        prop_assert!(upper >= fully_observed(&pomdp, None).unwrap().value - SLACK);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_best_window_of_one_step_is_found(
        pomdp in models().prop_filter("few enough policies", |pomdp| pomdp.actions.len() == 2 && pomdp.observations.len() <= 2 && pomdp.states.len() > 3)
    ) {
        let (analysis, best) = (analyze(&pomdp, Options::default()), best_deterministic(&pomdp, true));
        let (values, is_optimal) = (&analysis.values, analysis.memory_depth.is_some_and(|depth| depth <= 1));
        let found = values.windows.first().map_or(values.memoryless, |window| window.value.filter(|_| window.exact));
        prop_assert!((found.unwrap() - best).abs() < 1e-6, "{found:?} is not {best}");
        prop_assert!(best <= values.optimal.upper.unwrap() + SLACK);
        prop_assert!(!is_optimal || best >= values.optimal.upper.unwrap() - 1e-6);
    }
}

#[test]
fn the_groups_that_are_judged_are_those_that_are_drawn() {
    for text in [super::CORRIDOR, &super::t_maze(5, 0.9)] {
        let (pomdp, _) = super::compiled(text);
        let named = |group: &Vec<u32>| group.iter().map(|&state| pomdp.states[state as usize].clone()).collect();
        let drawn: Vec<Vec<_>> = look_alikes(&pomdp).iter().map(named).collect();
        assert_eq!(judged_groups(&pomdp, None).into_iter().map(|group| group.states).collect::<Vec<_>>(), drawn);
    }
}
