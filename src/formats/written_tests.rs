//! What is written reads back as the same problem.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{ReadOptions, pomdp, task};
use crate::analysis::tests::{assert_near, compiled, t_maze};
use crate::diagnostic::Source;
use crate::model::Pomdp;
use crate::plan::tests::models::{Rules, random_model};
use crate::plan::{SolverSettings, fully_observed, random_value, solve};

const LISTENING: &str = "discount: 0.95  values: reward
states: tiger-left tiger-right  actions: listen open-left open-right  observations: hear-left hear-right
T: * uniform  T: listen identity
O: * uniform  O: listen 0.85 0.15 0.15 0.85
R: * : * : * : * 10  R: listen : * : * : * -1
R: open-left : tiger-left : * : * -100  R: open-right : tiger-right : * : * -100";

fn read(text: &str) -> Pomdp {
    let imported = pomdp::read(&Source::new("test.POMDP", text), ReadOptions::default());
    let imported = imported.unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    assert!(imported.warnings.is_empty(), "{:?} in\n{text}", imported.warnings);
    imported.pomdp
}

fn as_pomdp(model: &Pomdp) -> String {
    pomdp::write(model, "Test").unwrap().text
}

fn bounds(model: &Pomdp) -> (f64, f64) {
    let settings = SolverSettings { precision: 1e-8, horizon: None, work: Some(20_000_000) };
    solve(model, &settings, &mut |_| false).map(|solution| (solution.lower, solution.upper)).unwrap()
}

#[track_caller]
fn assert_survives_both_formats(model: &Pomdp) {
    let (lower, upper) = bounds(model);
    for copy in [read(&as_pomdp(model)), compiled(&task::write(model, "Test")).0] {
        assert_near(random_value(&copy), random_value(model).unwrap());
        assert_near(fully_observed(&copy, None).unwrap().value, fully_observed(model, None).unwrap().value);
        let (least, most) = bounds(&copy);
        assert!(least <= upper + 1e-7 && lower <= most + 1e-7, "{least} to {most} misses {lower} to {upper}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_round_trip_keeps_the_values(seed in any::<u64>(), discount in prop_oneof![Just(1.0), 0.1..0.7]) {
        assert_survives_both_formats(&random_model(seed, discount, Rules::Ending(0.3)));
    }
}

#[test]
fn an_informative_first_observation_and_the_endings_are_kept() {
    let copy = read(&as_pomdp(&compiled(&t_maze(3, 0.9)).0));
    assert_near(bounds(&copy).0, 4.0 * 0.9_f64.powi(3));
    assert_eq!(copy.terminal.iter().filter(|ends| **ends).count(), 2);
}

#[test]
fn a_first_observation_cannot_be_kept_at_discount_zero() {
    assert_eq!(pomdp::write(&compiled(&t_maze(1, 0.0)).0, "Test").err().unwrap().code, "unwritable");
}

#[test]
fn discount_one_is_kept_with_a_warning() {
    let written = pomdp::write(&compiled(&t_maze(1, 1.0)).0, "Test").unwrap();
    assert_eq!((read(&written.text).discount, written.warnings.len()), (1.0, 1));
}

#[test]
fn a_reward_that_depends_on_the_observation_still_does() {
    let model = read(&format!("{LISTENING}  R: listen : * : * : hear-left -3"));
    for copy in [read(&as_pomdp(&model)), compiled(&task::write(&model, "Test")).0] {
        for outcome in copy.outcomes(0, 0) {
            let [(seen, _)] = copy.emissions[outcome.emission as usize] else {
                panic!("one outcome for each observation")
            };
            assert_eq!(outcome.reward, if copy.observations[seen as usize].contains("left") { -3.0 } else { -1.0 });
        }
    }
}

#[test]
fn awkward_names_become_legal_and_distinct() {
    let names = [
        "start", "T", "reset", "if", "none", "state", "seen", "match", "pays", "reward", "min", "task", "Test", "a b",
        "a_b", "a-b", "go(1)", "go(-1)", "", "7", "é", "木", "#\n", "a b", "step", "let", "text", "bool", "action",
        "terminal",
    ];
    let count = names.len();
    let cycle: String = (0..count).map(|state| format!("T: * : {state} : {} 1.0 ", (state + 1) % count)).collect();
    let sights: String = (0..count).map(|n| format!("O: {n} : * : {n} 1.0  R: {n} : {n} : * : * {n} ")).collect();
    let sizes = format!("states: {count} actions: {count} observations: {count}");
    let mut model = read(&format!("discount: 0.5 values: reward {sizes} start include: 0 {cycle} {sights}"));
    for list in [&mut model.states, &mut model.actions, &mut model.observations] {
        list.iter_mut().zip(names).for_each(|(name, awkward)| *name = awkward.into());
    }
    assert_survives_both_formats(&model);
    assert_eq!(&*read(&as_pomdp(&model)).states[14], "a_b");
}

#[test]
fn a_bare_model_is_padded_for_the_solvers() {
    let bare = read("discount: 0.5 values: reward states: 2 actions: 1 observations: 1 T: * uniform O: * uniform");
    let text = pomdp::write(&bare, "two\nlines").unwrap().text;
    assert!(text.contains("observations: o0 unused\n") && text.contains("R: * : * : * : * 0.0"), "{text}");
    assert!(text.starts_with("# two lines, written by hidden-state. Format version 1.\n"));
}

#[test]
fn the_files_are_fit_to_read() {
    insta::assert_snapshot!("listening_as_task", task::write(&read(LISTENING), "tiger"));
    insta::assert_snapshot!("t_maze_as_pomdp", as_pomdp(&compiled(&t_maze(1, 0.8)).0));
}
